package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/app/web"
)

// The browser tests run the real engine, which takes a minute to compile.
func built(wasm string) func(context.Context) (web.Engine, error) {
	return func(context.Context) (web.Engine, error) {
		return web.Engine{Wasm: []byte(wasm), Loader: []byte("loader")}, nil
	}
}

func read(t *testing.T, parts ...string) string {
	data, err := os.ReadFile(filepath.Join(parts...))
	require.NoError(t, err)
	return string(data)
}

func TestASiteHasEveryFileThatItsIndexNames(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my site", "kafka")
	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{dir}, &out, built("engine")))
	assert.Contains(t, out.String(), "MB gzipped")

	index := read(t, dir, "index.html")
	assert.Contains(t, index, "connect-src 'self'", "no host sends the policy, so the page carries it")
	named := regexp.MustCompile(`(?:href|src|content)="([^":; ]+\.(?:js|css))"`).FindAllStringSubmatch(index, -1)
	require.Greater(t, len(named), 3)
	for _, name := range named {
		assert.False(t, strings.HasPrefix(name[1], "/"), "%s would not load from a folder", name[1])
		assert.FileExists(t, filepath.Join(dir, name[1]))
	}
}

func TestOnlyAnEarlierSiteIsReplaced(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o777))
	require.NoError(t, run(t.Context(), []string{dir}, io.Discard, built("old")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "CNAME"), []byte("mine"), 0o666))
	require.NoError(t, run(t.Context(), []string{dir}, io.Discard, built("new")))
	assert.Equal(t, "new", read(t, dir, "isrsim.wasm"))
	assert.Equal(t, "mine", read(t, dir, "CNAME"))

	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("my blog"), 0o666))
	require.ErrorContains(t, run(t.Context(), []string{dir}, io.Discard, built("newer")), "name a new or empty directory")
	assert.Equal(t, "my blog", read(t, dir, "index.html"))
	require.ErrorContains(t, run(t.Context(), []string{filepath.Join(dir, "CNAME")}, io.Discard, built("")), "CNAME")
}

func TestNothingIsWrittenAfterAMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, args := range [][]string{nil, {""}, {"--out"}, {"a", "b"}} {
		require.ErrorContains(t, run(t.Context(), args, io.Discard, built("")), "usage:")
	}
	broken := errors.New("no compiler")
	require.ErrorIs(t, run(t.Context(), []string{"site"}, io.Discard, func(context.Context) (web.Engine, error) { return web.Engine{}, broken }), broken)
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Empty(t, entries)
}
