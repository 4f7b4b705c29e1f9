package manual_test

import (
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/manual"
)

var root = os.DirFS("../../..")

func pages(t *testing.T) []manual.Page {
	t.Helper()
	all, err := manual.Read(root)
	require.NoError(t, err)
	return all
}

// goFiles returns the text of the repository's Go files, by path.
func goFiles(t *testing.T) map[string]string {
	t.Helper()
	files, err := readGoFiles()
	require.NoError(t, err)
	return files
}

var readGoFiles = sync.OnceValues(func() (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && (base == ".git" || base == "testdata" || base == "node_modules"):
			return fs.SkipDir
		case path.Ext(name) == ".go":
			var text []byte
			text, err = fs.ReadFile(root, name)
			files[name] = string(text)
		}
		return err
	})
})

// examples returns the code that a page may quote, without its indentation, and the output that go test holds it to.
func examples(t *testing.T) (code, outputs []string) {
	t.Helper()
	for name, text := range goFiles(t) {
		quotable := path.Base(name) == "example_test.go" || strings.HasPrefix(name, "examples/") || strings.HasPrefix(name, "internal/dev/manual/snippets/")
		if !quotable || strings.HasPrefix(name, "conformance/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		require.NoError(t, err)
		code = append(code, unindent(text))
		for _, example := range doc.Examples(file) {
			outputs = append(outputs, example.Output)
		}
	}
	return code, outputs
}

func unindent(code string) string {
	var flat strings.Builder
	for line := range strings.Lines(code) {
		flat.WriteString(strings.TrimSpace(line) + "\n")
	}
	return flat.String()
}
