package manual_test

import (
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/manual"
)

func TestReadFindsPagesAtAnyDepth(t *testing.T) {
	want := []string{"README.md", "CONTRIBUTING.md", "docs/a.md", "docs/guides/b.md", "docs/guides/more/c.md"}
	files := fstest.MapFS{"docs/guides/picture.png": {}}
	for _, path := range want {
		files[path] = &fstest.MapFile{}
	}
	all, err := manual.Read(files)
	require.NoError(t, err)
	var got []string
	for _, page := range all {
		got = append(got, page.Path)
	}
	assert.Equal(t, want, got)
}

// A page that is put anywhere else at the top would escape every test of the manual.
func TestNoPageAtTheTopIsSkipped(t *testing.T) {
	top, err := fs.Glob(root, "*.md")
	require.NoError(t, err)
	for _, path := range top {
		assert.True(t, slices.ContainsFunc(pages(t), func(page manual.Page) bool { return page.Path == path }), "Read skips %s", path)
	}
}

func TestParse(t *testing.T) {
	page := manual.Parse("a.md", []byte("# The `HW`, again?\r\n\n```sh\nls\n```\n\n    indented\n\n"+
		"| A |\n|---|\n| `x\\|y` [b](b.md#c) |\n\n## The HW again\n\n![d](d.png) `two\nlines`\n"))
	assert.Equal(t, []manual.Snippet{{"a.md", 3, "sh", "ls\n"}, {"a.md", 7, "", "indented\n"}}, page.Blocks)
	assert.Equal(t, []manual.Snippet{{"a.md", 1, "", "HW"}, {"a.md", 11, "", "x|y"}, {"a.md", 15, "", "two lines"}}, page.Spans)
	assert.Equal(t, []manual.Snippet{{"a.md", 11, "", "b.md#c"}, {"a.md", 15, "", "d.png"}}, page.Links)
	assert.Equal(t, map[string]bool{"the-hw-again": true, "the-hw-again-1": true}, page.Anchors)
}

func TestShows(t *testing.T) {
	const output = "one 1.5s \ntwo\n\nthree\n"
	for shown, want := range map[string]bool{
		"one 1.5s\ntwo\n\nthree": true,
		"one …s\n…\nthree\n":     true,
		"…\ntwo\n…":              true,
		"…\none…\n…\nthree\n…":   true,
		"one 1x5s\n…":            false,
		"one 1.5s\ntwo":          false,
		"one …three":             false,
		"…\nthree\n…\ntwo\n…":    false,
		"…\nwo\n…":               false,
		"":                       false,
	} {
		assert.Equal(t, want, manual.Shows(shown, output), shown)
	}
}
