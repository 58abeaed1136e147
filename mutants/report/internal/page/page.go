// Package page writes the HTML report as one file that needs no network.
//
// The template renders the overview, so that the ruling and its causes can be
// read even where scripts are blocked. The scripts in the directory script draw
// every other view from [Data].
package page

import (
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"strings"
)

// A Page is the content of a report.
type Page struct {
	// Name is the name of the project.
	Name string
	// Ruling is "PASS", "FAIL" or "NO VERDICT", and Causes are the reasons for it.
	Ruling string
	Passed bool
	Causes []string
	// Error is the error that ended the run, if there was one.
	Error string
	// Notes state the limits of the run, and Totals are its figures.
	Notes, Totals []string
	// Failures are shown first. Named, which holds the named mutants that pass
	// the gate, comes next, and then Gaps.
	Failures, Gaps []Section
	Named          []Finding
	Data           Data
}

// A Section is a list of findings of one kind.
type Section struct {
	Title    string
	Findings []Finding
	// More is the number of findings that are left out.
	More int
}

// A Finding is something for the reader to act on.
type Finding struct {
	Mutant *Mutant
	// File is the mutant's file, and Place names the finding's location for the reader.
	File, Place, Func string
	// Related counts the other mutants of a gap, in words.
	Related string

	Summary, Notes string
	Removed, Added []string
}

var (
	//go:embed page.html
	layout string
	//go:embed style.css
	style string
	//go:embed script/*.js
	scripts embed.FS
)

// Write writes p as an HTML document.
func Write(w io.Writer, p *Page) error {
	t, err := template.New("page").Parse(layout)
	if err != nil {
		return err
	}
	script, err := joinScripts()
	if err != nil {
		return err
	}
	data, err := compress(p.Data)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	return t.Execute(w, struct {
		*Page
		Style  template.CSS
		Script template.JS
		// ScriptHash names the only script that the page's security policy allows.
		ScriptHash, Compressed string
	}{p, template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(hash[:]), data})
}

// joinScripts returns the scripts as one program, which ends by calling main.
func joinScripts() (string, error) {
	names, err := fs.Glob(scripts, "script/*.js")
	if err != nil {
		return "", err
	}
	var program strings.Builder
	for _, name := range names {
		text, err := scripts.ReadFile(name)
		if err != nil {
			return "", err
		}
		program.Write(text)
	}
	// A browser turns each line end into "\n" before it hashes a script.
	return strings.ReplaceAll(program.String(), "\r\n", "\n") + "main();\n", nil
}

// compress encodes data as JSON, then with gzip, and then in base64.
func compress(data Data) (string, error) {
	var out strings.Builder
	encoded := base64.NewEncoder(base64.StdEncoding, &out)
	zipped := gzip.NewWriter(encoded)
	err := errors.Join(json.NewEncoder(zipped).Encode(data), zipped.Close(), encoded.Close())
	return out.String(), err
}
