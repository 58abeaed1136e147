package report_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func asHTML(t *testing.T, r *mutant.Result) string {
	return written(t, func(w io.Writer) error { return report.HTML(w, r, mutant.Gate{}.Decide(r)) })
}

func TestHTMLEscapesTheUsersText(t *testing.T) {
	r := marked()
	r.Root = "/src/<b id=loose>"
	page := asHTML(t, r)
	assert.NotContains(t, page, "<b id=loose>")
	assert.Equal(t, 2, strings.Count(page, "</script>"))
	assert.Contains(t, page, "Apache License")
}
