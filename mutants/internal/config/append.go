package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// Append adds e to the mutants.toml at path, creating the file if necessary. It keeps the existing
// bytes, and replaces the file atomically. The caller must check that no other file uses e's name.
func Append(path string, e Entry) error {
	path = tree.Resolve(path)
	text, err := readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Any other error in the old text is reported below, when the new text is parsed.
	if doc, err := parse(path, text, true); err == nil && doc.inline {
		return doc.top().key("mutant").errorf("cannot append to the inline form mutant = [...]: " +
			"rewrite each entry as a [[mutant]] table")
	}
	added := e.format()
	if old := plain(text); old != "" && !strings.HasSuffix(old, "\n\n") {
		added = "\n" + added
		if !strings.HasSuffix(old, "\n") {
			added = "\n" + added
		}
	}
	if strings.Contains(text, "\r\n") {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	doc, err := parse(path, text+added, true)
	if err != nil {
		return err
	}
	for i, other := range doc.Mutants[:len(doc.Mutants)-1] {
		if other.Name == e.Name {
			return doc.top().key("mutant").index(i).errorf("the name %q is already used here: choose another", e.Name)
		}
	}
	return replaceFile(path, text+added)
}

func replaceFile(path, text string) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+FileName+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(text)
	if err := cmp.Or(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// format returns e as a TOML table. It includes an empty why, for the user to fill in.
func (e Entry) format() string {
	out := "[[mutant]]\n" + line("name", e.Name) + line("why", e.Why) + e.Edit.format() +
		optional("patch", e.Patch) + optional("expect", e.Expect) +
		array("killed_by", e.KilledBy) + array("command", e.Command) + array("suites", e.Suites)
	for _, edit := range e.Edits {
		out += "\n[[mutant.edit]]\n" + edit.format()
	}
	return out
}

func (e Edit) format() string {
	out := optional("file", e.File) + optional("func", e.Func) + optional("find", e.Find) + optional("text", e.Text)
	if e.Replace != nil {
		out += line("replace", *e.Replace)
	}
	return out
}

func line(key, value string) string { return fmt.Sprintf("%-7s = %s\n", key, quote(value)) }

func optional(key, value string) string {
	if value == "" {
		return ""
	}
	return line(key, value)
}

func array(key string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, quote(value))
	}
	return fmt.Sprintf("%-7s = [%s]\n", key, strings.Join(quoted, ", "))
}

// quote returns s as a TOML string. It prefers the forms in which code needs no escapes.
func quote(s string) string {
	printable := !strings.ContainsFunc(s, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' })
	switch {
	case printable && !strings.ContainsAny(s, "\"\\\n"):
		return `"` + s + `"`
	case printable && strings.Contains(s, "\n") && !strings.Contains(s, "'''"):
		return "'''\n" + s + "'''"
	}
	data, _ := toml.Marshal(map[string]string{"s": s}) // every string has an encoding
	return strings.TrimSuffix(strings.TrimPrefix(string(data), "s = "), "\n")
}
