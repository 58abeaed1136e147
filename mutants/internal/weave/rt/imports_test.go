package rt

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePackageImportsOnlyWhatFmtDependsOn(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := func(field, pkg string) []string {
			cmd := exec.Command("go", "list", "-f", `{{join .`+field+` " "}}`, pkg)
			cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH=amd64")
			out, err := cmd.Output()
			require.NoError(t, err)
			return strings.Fields(string(out))
		}
		imports := list("Imports", ".")
		assert.Contains(t, imports, "reflect")
		assert.Subset(t, list("Deps", "fmt"), imports, system)
	}
}
