package report_test

import (
	"context"
	"fmt"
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
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A browser is a tab of Chromium that records every request and console error.
type browser struct {
	*testing.T
	ctx  context.Context
	mu   sync.Mutex
	seen []string
}

func startBrowser(t *testing.T) *browser {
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
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b := &browser{T: t}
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

// searching defines the JavaScript function all, which finds elements inside the viewer's shadow roots.
const searching = `
function all(selector, root = document) {
  const hosts = [...root.querySelectorAll("*")].filter(e => e.shadowRoot);
  return [...root.querySelectorAll(selector), ...hosts.flatMap(e => all(selector, e.shadowRoot))];
}
function text(selector) { return all(selector).map(e => e.textContent).join("\n"); }
function click(selector, label = "") {
  return all(selector).find(e => e.textContent.includes(label))?.dispatchEvent(new MouseEvent("click", {bubbles: true})) && "clicked";
}`

func (b *browser) open(r *mutant.Result) {
	file := filepath.Join(b.TempDir(), "report.html")
	require.NoError(b, os.WriteFile(file, []byte(asHTML(b.T, r)), 0o666))
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(file)}
	require.NoError(b, chromedp.Do(b.ctx, chromedp.Navigate(address.String()), chromedp.Evaluate[chromedp.Void](searching)))
}

// await returns the value of a JavaScript expression, once it is not empty.
func (b *browser) await(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Poll[string](expression))
	require.NoError(b, err, "%s\n%q", expression, b.noted())
	return value
}

func TestHTMLInABrowser(t *testing.T) {
	b := startBrowser(t)

	b.open(shop())
	assert.Contains(t, b.await(`text("body > header")`), "FAIL 1 named mutant survived")
	b.await(`click("td a", "fee.go")`)
	const dot = `svg[data-mutant-id=a41f09c2]`
	assert.Equal(t, "4", b.await(`all("`+dot+`").map(e => all("tr.line").indexOf(e.closest("tr")) + 1).join()`))
	assert.Equal(t, "cents > limit", b.await(`text("span.Survived[data-mutant-id=a41f09c2]").replaceAll("\n", "")`))
	assert.Contains(t, b.await(`text(".token.keyword")`), "func")
	b.await(`click("` + dot + `")`)
	assert.Contains(t, b.await(`text("tr.diff-new")`), "if cents >= limit {")

	const killed = `all("svg[data-mutant-id='0c0ffee0']").length`
	assert.Equal(t, "0", b.await(`String(`+killed+`)`))
	b.await(`click("input[value=Killed]")`)
	b.await(killed + ` && "shown"`)

	b.await(`click("a", "Tests")`)
	b.await(`click("td a", "fee_test.go")`)
	assert.Contains(t, b.await(`text("button[data-test-id]")`), "TestRefund")

	r := marked()
	const file = "größe, #1.go"
	for name, source := range r.Sources {
		if strings.HasSuffix(name, "c.go") {
			r.Sources[file] = source
			delete(r.Sources, name)
			for _, o := range r.Outcomes {
				if o.Edits[0].File == name {
					o.Edits[0].File = file
				}
			}
		}
	}
	b.open(r)
	b.await(`click("td a", "größe")`)
	assert.Contains(t, b.await(`text("tr.line")`), "var s = `</script><b id=loose><img src=x onerror=alert(1)>")
	b.await(`click("svg[data-mutant-id=generated0]")`)
	assert.Contains(t, b.await(`text("tr.diff-new")`), "!`</script><b id=loose>")
	assert.Contains(t, b.await(`text("mte-drawer")`), "</script><b id=loose>")
	assert.Equal(t, "0", b.await(`String(all("#loose, img").length)`))

	b.open(&mutant.Result{})
	assert.Contains(t, b.await(`text("body > header")`), "PASS no mutant to test")
	b.await(`all("mte-metrics-table").length && "shown"`)
	assert.Empty(t, b.noted())

	b.await(`(console.error("a control"), "done")`)
	assert.Equal(t, []string{"console: error"}, b.noted())
}
