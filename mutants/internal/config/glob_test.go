package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
)

func TestCovers(t *testing.T) {
	for glob, want := range map[string]bool{
		"*.go": true, "gen": true, "gen/": true, "a/gen": true, "./a/gen/x.go": true, "a/**/x.go": true,
		"*.txt": false, "ge": false, "./gen": false, "gen/x.go": false, "a/*.go": false,
	} {
		assert.Equal(t, want, config.Covers([]string{"other", glob}, "a/gen/x.go"), glob)
	}
}
