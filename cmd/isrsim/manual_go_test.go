package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Example|Benchmark|Fuzz)\w*)\(`)
	// goFlags are those of the go command and of rapid that the manual uses.
	goFlags = strings.Fields("C v race tags short count cpu timeout parallel benchtime benchmem fuzztime cpuprofile memprofile all " +
		"rapid.checks rapid.seed rapid.nofailfile")
	// selects says which functions a flag of go test chooses among.
	selects = map[string]string{"run": "Test|Example|Fuzz", "bench": "Benchmark", "fuzz": "Fuzz"}
)

// checkGoCommand holds a go command to the source, since running it would take too long:
// its packages, files, flags and the functions that it selects must exist.
func checkGoCommand(dir string, args []string) error {
	if len(args) < 2 || !slices.Contains([]string{"run", "test", "install", "build", "vet", "generate", "doc"}, args[1]) {
		script, err := os.ReadFile(repository + "/.ci/install")
		if err == nil && !slices.Contains(strings.Split(string(script), "\n"), strings.Join(args, " ")) {
			return errors.New("this is not a line of .ci/install, and nothing else covers it")
		}
		return err
	}
	if i := slices.Index(args[:len(args)-1], "-C"); i >= 0 {
		dir = filepath.Join(dir, args[i+1])
	}
	source, err := sourceOfPackages(dir, args[2:])
	if err != nil {
		return err
	}
	for i, arg := range args {
		name, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !joined {
			value = append(args[:len(args):len(args)], "")[i+1]
		}
		switch {
		case filepath.Ext(arg) == ".isr":
			_, err = os.Stat(filepath.Join(dir, arg))
		case !strings.HasPrefix(arg, "-") || slices.Contains(goFlags, name):
		case args[1] == "test" && selects[name] != "":
			err = checkSelection(source, selects[name], value)
		case !strings.Contains(source, `"`+name+`",`):
			err = fmt.Errorf("its packages have no flag %s", arg)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sourceOfPackages returns the text of the packages among some arguments. For "/..." it reads only the top one.
func sourceOfPackages(dir string, args []string) (string, error) {
	packages := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg != "." && !strings.HasPrefix(arg, "./") })
	if len(packages) == 0 {
		packages = []string{"."}
	}
	var source strings.Builder
	for _, pkg := range packages {
		top, wild := strings.CutSuffix(pkg, "/...")
		files, _ := filepath.Glob(filepath.Join(dir, top, "*.go")) // the pattern is well formed
		if _, err := os.Stat(filepath.Join(dir, top)); err != nil || files == nil && !wild {
			return "", fmt.Errorf("there are no Go files in %s", pkg)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return "", err
			}
			source.Write(text)
		}
	}
	return source.String(), nil
}

func checkSelection(source, kinds, pattern string) error {
	pattern, _, _ = strings.Cut(pattern, "/") // subtests have no names in the source
	if pattern == "^$" {
		return nil
	}
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	kind := regexp.MustCompile("^(" + kinds + ")")
	for _, m := range testFunction.FindAllStringSubmatch(source, -1) {
		if kind.MatchString(m[1]) && selected.MatchString(m[1]) {
			return nil
		}
	}
	return fmt.Errorf("%s matches no %s function", pattern, kinds)
}
