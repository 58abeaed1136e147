// Package gocache is a GOCACHEPROG that reads the user's build cache and writes
// to a private cache. Builds of mutants are then as quick as the user's own builds,
// and add nothing to the user's cache.
package gocache

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// marker is the argument that tells a process to act as the cache.
const marker = "redhanded-gocacheprog"

// Setting returns the environment entry that makes the go command use this
// executable, which must call [Init], as its cache.
func Setting(shared, private string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	words := []string{self, marker, shared, private}
	for i, word := range words {
		// The go command accepts single and double quotes, but no escapes.
		quote := `"`
		if strings.Contains(word, quote) {
			quote = `'`
		}
		words[i] = quote + word + quote
	}
	return "GOCACHEPROG=" + strings.Join(words, " "), nil
}

// Init returns at once unless the go command started this process as its cache.
// In that case it serves the requests and exits.
func Init() {
	if len(os.Args) != 4 || os.Args[1] != marker {
		return
	}
	if err := serve(os.Stdin, os.Stdout, os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "mutate: build cache:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// The protocol is that of cmd/go/internal/cacheprog.
type (
	request struct {
		ID                 int64
		Command            string
		ActionID, OutputID []byte
		BodySize           int64
	}
	response struct {
		ID            int64
		Err           string     `json:",omitempty"`
		KnownCommands []string   `json:",omitempty"`
		Miss          bool       `json:",omitempty"`
		OutputID      []byte     `json:",omitempty"`
		Size          int64      `json:",omitempty"`
		Time          *time.Time `json:",omitempty"`
		DiskPath      string     `json:",omitempty"`
	}
)

func serve(in io.Reader, out io.Writer, shared, private string) error {
	requests, responses := json.NewDecoder(bufio.NewReader(in)), json.NewEncoder(out)
	res := response{KnownCommands: []string{"get", "put", "close"}}
	for {
		if err := responses.Encode(res); err != nil {
			return err
		}
		var req request
		if err := requests.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		res = response{}
		switch req.Command {
		case "get":
			res = get(shared, req.ActionID)
			if res.Miss {
				res = get(private, req.ActionID)
			}
		case "put":
			var body []byte
			if req.BodySize > 0 {
				if err := requests.Decode(&body); err != nil {
					return err
				}
			}
			res = put(private, req, body)
		}
		res.ID = req.ID
	}
}

// Both caches have the layout of the go command's own cache. Each action has an
// index file of one line, and each output has a data file.
const indexFormat = "v1 %x %x %20d %20d\n"

func path(cache string, id []byte, kind string) string {
	return filepath.Join(cache, fmt.Sprintf("%02x", id[0]), fmt.Sprintf("%x-%s", id, kind))
}

func get(cache string, action []byte) response {
	index, err := os.ReadFile(path(cache, action, "a"))
	if err != nil {
		return response{Miss: true}
	}
	var (
		res   response
		nanos int64
	)
	if _, err := fmt.Sscanf(string(index), indexFormat, new([]byte), &res.OutputID, &res.Size, &nanos); err != nil {
		return response{Miss: true}
	}
	res.Time = new(time.Unix(0, nanos))
	res.DiskPath = path(cache, res.OutputID, "d")
	if info, err := os.Stat(res.DiskPath); err != nil || !info.Mode().IsRegular() || info.Size() != res.Size {
		return response{Miss: true}
	}
	return res
}

func put(cache string, req request, body []byte) response {
	output := path(cache, req.OutputID, "d")
	err := store(output, body)
	if err == nil {
		index := fmt.Appendf(nil, indexFormat, req.ActionID, req.OutputID, len(body), time.Now().UnixNano())
		err = store(path(cache, req.ActionID, "a"), index)
	}
	if err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: output}
}

// store writes a file atomically, because a test may run several go commands at once.
func store(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), "")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	err = os.Rename(f.Name(), name)
	if err != nil {
		// Windows cannot replace a file that is open, but the file may be right already.
		if old, _ := os.ReadFile(name); old != nil && bytes.Equal(old, data) {
			return os.Remove(f.Name())
		}
	}
	return err
}

// Keep stores data in a build cache and returns its path, which depends only on
// the data. The go command deletes the file once it has been unused for days.
func Keep(cache string, data []byte) (string, error) {
	id := sha256.Sum256(data)
	name := path(cache, id[:], "d")
	info, err := os.Stat(name)
	if err == nil && info.Size() == int64(len(data)) && time.Since(info.ModTime()) < 24*time.Hour {
		return name, nil
	}
	return name, store(name, data)
}
