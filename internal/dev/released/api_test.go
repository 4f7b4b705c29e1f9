package released

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	// So that a change in any public package ends a cached pass.
	_ "github.com/isrsim/isrsim/isrtest"
	_ "github.com/isrsim/isrsim/isrtest/apptest"
	_ "github.com/isrsim/isrsim/wire"
)

const module = "github.com/isrsim/isrsim"

// publicPackages returns the packages that users can import, as the compiler sees them.
func publicPackages(t *testing.T) (public []*types.Package) {
	list := func(args ...string) []string {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		require.NoError(t, err)
		return strings.Split(strings.TrimSpace(string(out)), "\n")
	}
	var paths []string
	for _, line := range list("-f", "{{.ImportPath}} {{.Name}} {{len .GoFiles}}", module+"/...") {
		if f := strings.Fields(line); f[1] != "main" && f[2] != "0" && !strings.Contains(f[0], "/internal/") {
			paths = append(paths, f[0])
		}
	}
	compiled := map[string]string{}
	for _, line := range list(append([]string{"-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...) {
		path, file, _ := strings.Cut(line, " ")
		compiled[path] = file
	}
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, path := range paths {
		p, err := from.Import(path)
		require.NoError(t, err)
		public = append(public, p)
	}
	return public
}

// api returns a line for each thing that a program can rely on, so that a compatible change only adds lines.
func api(p *types.Package) (lines []string) {
	short := func(path string) string {
		return strings.TrimPrefix(strings.TrimPrefix(path, module+"/"), strings.TrimSuffix(module, "isrsim"))
	}
	spell := func(t types.Type) string {
		return types.TypeString(unnamed(t), func(other *types.Package) string { return short(other.Path()) })
	}
	for _, name := range p.Scope().Names() {
		add := func(format string, args ...any) {
			lines = append(lines, short(p.Path())+"."+name+fmt.Sprintf(format, args...))
		}
		object := p.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			add(" const %s = %s", spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			add(" var %s", spell(object.Type()))
		case *types.Func:
			add(" %s", spell(object.Type()))
		case *types.TypeName:
			t := object.Type()
			if s, ok := t.Underlying().(*types.Struct); ok && !object.IsAlias() {
				add(" type struct")
				for field := range s.Fields() {
					if field.Exported() {
						add(".%s field %s", field.Name(), spell(field.Type()))
					}
					if field.Exported() && field.Embedded() {
						add(".%s embedded", field.Name())
					}
				}
			} else if object.IsAlias() {
				add(" type = %s", spell(types.Unalias(t)))
			} else {
				add(" type %s", spell(t.Underlying())) // an interface on one line, since it cannot gain a method
			}
			if types.Comparable(t) {
				add(" comparable")
			}
			byValue := types.NewMethodSet(t)
			for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
				if m := method.Obj(); m.Exported() {
					add(".%s method %s", m.Name(), spell(m.Type()))
					if byValue.Lookup(p, m.Name()) != nil {
						add(".%s by value", m.Name())
					}
				}
			}
		}
	}
	return lines
}

// unnamed returns a function's type without the names of its parameters, which are free to change.
func unnamed(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok || s.TypeParams() != nil {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(s.Params()), strip(s.Results()), s.Variadic())
}

func TestGoAPI(t *testing.T) {
	var lines []string
	for _, p := range publicPackages(t) {
		lines = append(lines, api(p)...)
	}
	Features(t, "testdata/api.txt", lines)
	internal := regexp.MustCompile(`\binternal/`)
	for _, line := range lines {
		assert.NotRegexp(t, internal, line, "users cannot name this type")
	}
}

func TestWhichChangesAreIncompatible(t *testing.T) {
	const before = `package p
		const C = 1
		type I interface{ M() }
		type S struct{ A int }
		func (S) M() {}
		func F(a int) {}`
	lines := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", source, 0)
		require.NoError(t, err)
		p, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		require.NoError(t, err)
		return api(p)
	}
	for change, breaks := range map[[2]string]bool{
		{"F(a int)", "F(b int)"}:           false,
		{"A int", "A, B int"}:              false,
		{"const C", "var V int\nconst C"}:  false,
		{"F(a int)", "F(a int, b ...int)"}: true,
		{"F(a int)", "f(a int)"}:           true,
		{"C = 1", "C = 2"}:                 true,
		{"{ M() }", "{ M(); N() }"}:        true,
		{"A int", "A int64"}:               true,
		{"A int", "A int; b []int"}:        true,
		{"(S)", "(*S)"}:                    true,
	} {
		gone := missing(lines(before), lines(strings.Replace(before, change[0], change[1], 1)))
		assert.Equal(t, breaks, len(gone) > 0, "%q loses %q", change, gone)
	}
}
