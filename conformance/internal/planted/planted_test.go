package planted

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

func TestEveryBugStillHasItsPlace(t *testing.T) {
	names := map[string]bool{}
	for _, bug := range All() {
		assert.False(t, names[bug.Name], "two bugs are named %s", bug.Name)
		names[bug.Name] = true
		_, err := Sources(root, []Bug{bug})
		assert.NoError(t, err)
	}
	sources, err := Sources(root, All())
	require.NoError(t, err)
	for path, source := range sources {
		_, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
		assert.NoError(t, err)
	}
}

func TestAnEditKeepsTheSoundCodeBehindItsSwitch(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.go")
	require.NoError(t, os.WriteFile(path, []byte("package a\nfunc f(n int) { if n > 0 { f(n - 1) } }"), 0o600))
	plant := func(bugs ...Bug) (string, error) {
		for i := range bugs {
			bugs[i].Name, bugs[i].File = string(rune('x'+i)), "a.go"
		}
		sources, err := Sources(dir, bugs)
		return sources[path], err
	}

	source, err := plant(Bug{At: "{ «f(n - 1)»"}, Bug{At: "if «n > 0»", Becomes: "n >= 0"})
	require.NoError(t, err)
	assert.Equal(t, "package a\n"+`func f(n int) { if planted("y", n > 0, n >= 0) { if plantedBug == "x" {  } else { f(n - 1) } } }`, source)

	for want, bugs := range map[string][]Bug{
		"0 times":       {{At: "«n < 0»"}},
		"2 times":       {{At: "«f(n»"}},
		"marks nothing": {{At: "n > 0"}},
		"overlaps":      {{At: "«n > 0»"}, {At: "«n» > 0"}},
	} {
		_, err := plant(bugs...)
		assert.ErrorContains(t, err, want)
	}
}
