// Package manual reads README.md, CONTRIBUTING.md and docs/, for the tests that hold them to the product.
//
// A block's language says what covers it, and a block of any other language fails:
//
//	isr      a whole scenario, which runs and passes
//	json     a plan of reassignment, which is read
//	go       lines of an example, or of a test in ./snippets, word for word
//	python   lines of the tests in examples/python, word for word
//	text     lines of the output of an Example function
//	layers   a diagram, which names every folder of internal that ships
//	sh       commands, which the tests of cmd/isrsim carry out
//	console  the same after "$ ", each followed by its output
//
// In output, "…" stands for any text, and on a line of its own for any lines. In Go, so does the line "// …".
package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Snippet is a part of a page.
type Snippet struct {
	Page string
	Line int
	// Language is that of a fenced block, and otherwise empty.
	Language string
	Text     string
}

// String returns its place.
func (s Snippet) String() string { return fmt.Sprintf("%s:%d", s.Page, s.Line) }

// A Page is what can be checked in a Markdown file.
type Page struct {
	Path, Text string
	// Spans are the code inside sentences and tables, and Links are the targets of links and images.
	Blocks, Spans, Links []Snippet
	Anchors              map[string]bool
}

// Read returns the pages of the repository at root: README.md, then CONTRIBUTING.md, then those at any depth in docs/.
func Read(root fs.FS) ([]Page, error) {
	paths := []string{"README.md", "CONTRIBUTING.md"}
	err := fs.WalkDir(root, "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var pages []Page
	for _, path := range paths {
		source, err := fs.ReadFile(root, path)
		if err != nil {
			return nil, err
		}
		pages = append(pages, Parse(path, source))
	}
	return pages, nil
}

// Parse reads Markdown as GitHub does.
func Parse(path string, source []byte) Page {
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	page := Page{Path: path, Text: string(source), Anchors: map[string]bool{}}
	add := func(to *[]Snippet, n ast.Node, language, text []byte) {
		line := 1 + bytes.Count(source[:max(n.Pos(), 0)], []byte("\n"))
		*to = append(*to, Snippet{path, line, string(language), string(text)})
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // this walker returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.FencedCodeBlock:
			add(&page.Blocks, n, n.Language(source), n.Lines().Value(source))
		case *ast.CodeBlock:
			add(&page.Blocks, n, nil, n.Lines().Value(source))
		case *ast.CodeSpan:
			add(&page.Spans, n, nil, bytes.ReplaceAll(words(n, source), []byte("\n"), []byte(" ")))
		case *ast.Link:
			add(&page.Links, n, nil, n.Destination)
		case *ast.Image:
			add(&page.Links, n, nil, n.Destination)
		case *ast.Heading:
			page.addAnchor(string(words(n, source)))
		}
		return ast.WalkContinue, nil
	})
	return page
}

// words returns the text below a node, without its markup.
func words(n ast.Node, source []byte) (all []byte) {
	if t, ok := n.(*ast.Text); ok {
		return t.Value(source)
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		all = append(all, words(child, source)...)
	}
	return all
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *Page) addAnchor(heading string) {
	first := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := first
	for n := 1; p.Anchors[anchor]; n++ {
		anchor = fmt.Sprint(first, "-", n)
	}
	p.Anchors[anchor] = true
}
