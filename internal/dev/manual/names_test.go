package manual_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	goName   = regexp.MustCompile(`^\*?(\w+)\.([A-Z]\w*)(?:\.([A-Z]\w*))?(?:$|[({])`)
	repoPath = regexp.MustCompile(`^(?:\./)?((?:internal|cmd|examples|docs|conformance|\.ci)/[\w./*-]*)$`)
)

// declared returns what the public packages export, as "package.Name" and "Type.Member", and the first part of each.
func declared(t *testing.T) map[string]bool {
	names, embeds := map[string]bool{}, map[string][]string{}
	members := map[string][]string{}
	for name, text := range goFiles(t) {
		if strings.Contains(name, "internal/") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		add := func(owner string, idents ...*ast.Ident) {
			for _, ident := range idents {
				members[owner] = append(members[owner], ident.Name)
			}
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if n.Recv != nil {
					add(typeName(n.Recv.List[0].Type), n.Name)
				} else {
					add(file.Name.Name, n.Name)
				}
				return false
			case *ast.ValueSpec:
				add(file.Name.Name, n.Names...)
			case *ast.TypeSpec:
				add(file.Name.Name, n.Name)
				if s, ok := n.Type.(*ast.StructType); ok {
					for _, field := range s.Fields.List {
						if add(n.Name.Name, field.Names...); field.Names == nil {
							embeds[n.Name.Name] = append(embeds[n.Name.Name], typeName(field.Type))
						}
					}
				}
			}
			return true
		})
	}
	for owner, own := range members {
		names[owner] = true
		for _, embedded := range embeds[owner] {
			own = append(append(own, embedded), members[embedded]...)
		}
		for _, member := range own {
			names[owner+"."+member] = true
		}
	}
	return names
}

func typeName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.IndexExpr:
		return typeName(e.X)
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return fmt.Sprint(e)
}

// resolve says what is wrong with a span that is a path, or begins with one of our packages or types.
func resolve(names map[string]bool, span string) error {
	if m := repoPath.FindStringSubmatch(span); m != nil {
		if found, _ := fs.Glob(root, strings.TrimRight(m[1], "./")); found == nil {
			return errors.New("there is no such file")
		}
	}
	m := goName.FindStringSubmatch(span)
	for i := 1; m != nil && i < 3 && m[i+1] != "" && names[m[i]]; i++ {
		if !names[m[i]+"."+m[i+1]] {
			return fmt.Errorf("%s has no %s", m[i], m[i+1])
		}
	}
	return nil
}

func TestNamesAndPathsExist(t *testing.T) {
	names := declared(t)
	for _, page := range pages(t) {
		for _, span := range page.Spans {
			if err := resolve(names, span.Text); err != nil {
				t.Errorf("%v: %s: %v", span, span.Text, err)
			}
		}
	}
	for _, stale := range []string{"isrsim.Nothing", "Cluster.Explode(1)", "isrsim.Config.Nothing", "internal/nothing"} {
		assert.Error(t, resolve(names, stale), stale)
	}
}
