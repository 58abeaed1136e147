package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"path/filepath"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

var (
	// viewer is dist/mutation-test-elements.js of the npm package
	// mutation-testing-elements 3.9.0, unchanged.
	//
	//go:embed viewer/mutation-test-elements.js
	viewer string
	//go:embed viewer/LICENSE
	viewerLicense string
	//go:embed page.html
	pageTemplate string
)

// start hands the report to the viewer. The viewer has no grammar for Go, and
// highlights it as plain text, so start replaces the grammar of plain text.
const start = `
Prism.languages.plain = Prism.languages.extend("clike", {
  string: { pattern: /(["'])(?:\\.|(?!\1)[^\\\r\n])*\1|\x60[^\x60]*\x60/, greedy: true },
  keyword: /\b(?:break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|` +
	`interface|map|package|range|return|select|struct|switch|type|var)\b/,
  boolean: /\b(?:false|iota|nil|true)\b/,
});
const app = document.querySelector("mutation-test-report-app");
const follow = () => { document.body.style.backgroundColor = app.themeBackgroundColor; };
app.addEventListener("theme-changed", follow);
app.report = JSON.parse(document.getElementById("report").textContent);
`

type page struct {
	Name, Word, Why string
	Passed          bool
	Totals, Notes   []string
	Report          *jsonReport
	Script          template.JS
	// ScriptHash names the one script that the page's policy lets run.
	ScriptHash string
	License    string
}

// HTML writes r as one page that needs no network: the ruling, the scores by
// package and file, and the source with each mutant in its place.
func HTML(w io.Writer, r *mutant.Result, d mutant.Decision) error {
	report, err := encode(r)
	if err != nil {
		return err
	}
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	// A browser hashes a script after it has made each line end "\n".
	script := strings.ReplaceAll(viewer, "\r\n", "\n") + start
	hash := sha256.Sum256([]byte(script))
	p := page{
		Name:       filepath.Base(r.Root),
		Passed:     d.Ruling == mutant.Passed,
		Totals:     totals(r),
		Report:     report,
		Script:     template.JS(script),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
		License:    viewerLicense,
	}
	p.Notes = firstLines(lines(r.Error), itemsShown, "")
	for _, n := range notes(r) {
		p.Notes = append(p.Notes, n.line(itemsShown))
	}
	p.Word, p.Why = headline(r, d)
	return t.Execute(w, p)
}
