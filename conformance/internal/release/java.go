package release

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
)

// Java is a release's way to run a program, which then logs at the level INFO.
type Java struct {
	// Command is the command line up to the classpath.
	Command   []string
	Classpath string
	// Dir is where the release keeps its files.
	Dir string
}

// Compile compiles a class against the release's client, unless that has been done.
func (j Java) Compile(ctx context.Context, class string, source []byte) error {
	file := filepath.Join(j.Dir, class+".java")
	if old, _ := os.ReadFile(file + ".compiled"); bytes.Equal(old, source) {
		return nil
	}
	if err := os.WriteFile(file, source, 0o644); err != nil {
		return err
	}
	// A Java without the program javac may still have its module.
	if _, err := jvm.Output(ctx, slices.Concat([]string{"java"}, jvm.Small,
		[]string{"-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none", "-cp", j.Classpath, "-d", j.Dir, file})...); err != nil {
		return fmt.Errorf("compile %s: %w", class, err)
	}
	return os.Rename(file, file+".compiled")
}

// Run returns the command line that runs a compiled class. args has any options of the JVM, the class and its arguments.
func (j Java) Run(args ...string) []string {
	return slices.Concat(j.Command, []string{"-cp", j.Classpath + ":" + j.Dir}, args)
}
