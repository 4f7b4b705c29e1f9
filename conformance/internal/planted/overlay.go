package planted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Switch is the variable of the environment that names the one bug that is on.
const Switch = "ISRSIM_PLANTED"

// switchSource is added to each package that has a bug, so that no edit needs an import.
const switchSource = `package %s

import "os"

var plantedBug = os.Getenv(%q)

func planted[T any](name string, sound, buggy T) T {
	if plantedBug == name {
		return buggy
	}
	return sound
}
`

// Overlay writes the edited files into dir, and returns the file that go build takes as its -overlay.
func Overlay(root, dir string, bugs []Bug) (string, error) {
	sources, err := Sources(root, bugs)
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		if err := os.WriteFile(replace[path], []byte(source), 0o600); err != nil {
			return "", err
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	data, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // strings cannot fail
	return overlay, os.WriteFile(overlay, data, 0o600)
}

// Sources returns, by path, the files that differ once the bugs are planted.
func Sources(root string, bugs []Bug) (map[string]string, error) {
	byFile := map[string][]Bug{}
	for _, bug := range bugs {
		byFile[bug.File] = append(byFile[bug.File], bug)
	}
	sources := map[string]string{}
	for name, bugs := range byFile {
		path := filepath.Join(root, name)
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("bug %s: %w", bugs[0].Name, err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		if sources[path], err = plant(file, string(source), bugs); err != nil {
			return nil, err
		}
		sources[filepath.Join(filepath.Dir(path), "planted.go")] = fmt.Sprintf(switchSource, file.Name.Name, Switch)
	}
	return sources, nil
}

type edit struct {
	Bug
	from, to int
}

// plant keeps the sound code beside each bug, so with every switch off the file does what it did.
func plant(file *ast.File, source string, bugs []Bug) (string, error) {
	var edits []edit
	for _, bug := range bugs {
		e, err := locate(source, bug)
		if err != nil {
			return "", err
		}
		edits = append(edits, e)
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.from < done {
			return "", fmt.Errorf("bug %s overlaps another in %s", e.Name, e.File)
		}
		out.WriteString(source[done:e.from])
		if sound := source[e.from:e.to]; isValue(file, e) {
			fmt.Fprintf(&out, "planted(%q, %s, %s)", e.Name, sound, e.Becomes)
		} else {
			fmt.Fprintf(&out, "if plantedBug == %q { %s } else { %s }", e.Name, e.Becomes, sound)
		}
		done = e.to
	}
	return out.String() + source[done:], nil
}

func locate(source string, bug Bug) (edit, error) {
	before, rest, _ := strings.Cut(bug.At, "«")
	sound, after, marked := strings.Cut(rest, "»")
	if !marked {
		return edit{}, fmt.Errorf("bug %s marks nothing with « and »", bug.Name)
	}
	anchor := before + sound + after
	if n := strings.Count(source, anchor); n != 1 {
		return edit{}, fmt.Errorf("bug %s: %s has %q %d times, not once: move the bug to where that code is now", bug.Name, bug.File, anchor, n)
	}
	from := strings.Index(source, anchor) + len(before)
	return edit{bug, from, from + len(sound)}, nil
}

// isValue reports whether an edit is of an expression that is not a statement of its own.
func isValue(file *ast.File, e edit) bool {
	for node := range ast.Preorder(file) {
		if int(node.Pos()-file.FileStart) == e.from && int(node.End()-file.FileStart) == e.to {
			_, ok := node.(ast.Expr)
			return ok
		}
	}
	return false
}
