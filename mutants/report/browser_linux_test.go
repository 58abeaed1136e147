package report_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// A browser is a tab of Chromium that records every request and console error.
type browser struct {
	testing.TB
	ctx  context.Context
	mu   sync.Mutex
	seen []string
}

func startBrowser(t testing.TB) *browser {
	if testing.Short() {
		t.Skip("skipped the browser test: -short")
	}
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("skipped the browser test: chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1200, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// Chromium keeps a socket in TMPDIR, and a socket's path must be short.
		chromedp.Env("TMPDIR=/tmp"))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b := &browser{TB: t}
	b.ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(b.note))
	t.Cleanup(func() { assert.NoError(t, chromedp.Cancel(b.ctx)) })
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Type != network.ResourceTypeDocument && !strings.HasPrefix(e.Request.URL, "data:") {
			b.seen = append(b.seen, "request: "+e.Request.URL)
		}
	case *runtime.EventConsoleAPICalled:
		b.seen = append(b.seen, fmt.Sprint("console: ", e.Type))
	case *runtime.EventExceptionThrown:
		b.seen = append(b.seen, fmt.Sprintf("exception: %+v", e.ExceptionDetails.Exception))
	case *log.EventEntryAdded:
		b.seen = append(b.seen, "log: "+e.Entry.Text)
	}
}

func (b *browser) noted() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.seen
}

// do performs actions in the tab.
func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, actions...))
}

// open shows the report of r under a gate, and waits until its scripts have started.
func (b *browser) open(r *mutant.Result, g mutant.Gate) {
	b.Helper()
	file := filepath.Join(b.TempDir(), "report.html")
	page := written(b, func(w io.Writer) error { return report.HTML(w, r, decide(g, r)) })
	require.NoError(b, os.WriteFile(file, []byte(page), 0o666))
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(file)}
	b.do(chromedp.Navigate(address.String()))
	b.sees("#score", "Score")
}

// eval returns the value of a JavaScript expression, or of the promise that it gives, as a string.
func (b *browser) eval(expression string) string {
	b.Helper()
	script := "Promise.resolve(" + expression + ").then(String)"
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	require.NoError(b, err, "%s\n%q", expression, b.noted())
	return value
}

// visible returns an expression for the visible elements that match a selector.
func visible(selector string) string {
	return "[...document.querySelectorAll(" + quote(selector) + ")].filter(e => e.checkVisibility())"
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always has an encoding
	return string(quoted)
}

// text returns the text of the visible elements that match a selector, one to a line.
func (b *browser) text(selector string) string {
	b.Helper()
	return b.eval(visible(selector) + `.map(e => e.textContent).join("\n")`)
}

// sees waits until a visible element that matches a selector has the given text.
func (b *browser) sees(selector, want string) {
	b.Helper()
	found := visible(selector) + ".some(e => e.textContent.includes(" + quote(want) + "))"
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](found, chromedp.WithPollingInterval(10*time.Millisecond)))
	if err != nil {
		b.Fatalf("%s has %q, and not %q: %v\n%q", selector, b.text(selector), want, err, b.noted())
	}
}

// navigate evaluates an expression that changes the URL, and waits until the page has followed.
func (b *browser) navigate(expression string) {
	b.Helper()
	b.eval(`new Promise(done => { addEventListener("hashchange", done, {once: true}); ` + expression + ` })`)
}

// visit goes to a view by its URL.
func (b *browser) visit(fragment string) {
	b.Helper()
	b.navigate("location.hash = " + quote(fragment))
}

// follow clicks the first visible link that matches a selector and has the given text.
func (b *browser) follow(selector, label string) {
	b.Helper()
	b.navigate(visible(selector) + ".find(e => e.textContent.includes(" + quote(label) + ")).click()")
}

// press focuses the first visible element that matches a selector, and presses Enter.
func (b *browser) press(selector string) {
	b.Helper()
	b.eval(visible(selector) + "[0].focus()")
	b.do(chromedp.KeyEvent(kb.Enter))
}
