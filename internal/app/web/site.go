//go:build !isrsim_worker

package web

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed static
var embedded embed.FS

var static, _ = fs.Sub(embedded, "static") // the name is valid

// policy lets the page load only its own files, and send nothing elsewhere. A site may be framed, so that a lesson can be embedded.
const (
	policy     = "default-src 'none'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
	sitePolicy = policy + "; script-src 'self' 'wasm-unsafe-eval'"
)

// Engine is the program in folder wasm, compiled, with the script by which Go's toolchain starts it.
type Engine struct{ Wasm, Loader []byte }

// File is one file of a static site.
type File struct {
	Name string
	Data []byte
}

// workerTag tells engine.js that there is no server.
const workerTag = `<meta name="isrsim-worker" content="worker.js">`

// IsSite reports whether a text is the index of a [Site].
func IsSite(index string) bool { return strings.Contains(index, workerTag) }

// Site returns the page as files that need no server of ours. The index comes first, so that a half-written site is known as one.
func Site(engine Engine) []File {
	const first = `<meta charset="utf-8">`
	index, _ := fs.ReadFile(static, "index.html") // it is embedded
	head := fmt.Sprintf("%s\n<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n%s", first, sitePolicy, workerTag)
	files := []File{
		{"index.html", []byte(strings.Replace(string(index), first, head, 1))},
		{"isrsim.wasm", engine.Wasm},
		{"wasm_exec.js", engine.Loader},
	}
	_ = fs.WalkDir(static, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && name != "index.html" {
			data, _ := fs.ReadFile(static, name)
			files = append(files, File{name, data})
		}
		return nil
	})
	return files
}
