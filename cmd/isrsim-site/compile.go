package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web"
)

const enginePackage = "github.com/isrsim/isrsim/internal/app/web/wasm"

// compile builds the engine. Its loader must come from the same toolchain.
func compile(ctx context.Context) (engine web.Engine, err error) {
	scratch, err := os.MkdirTemp("", "isrsim-site")
	if err != nil {
		return engine, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	built := filepath.Join(scratch, "engine.wasm")
	// Without inlining the download is a sixth smaller.
	if _, err := goCommand(ctx, "build", "-trimpath", "-tags=isrsim_worker", "-gcflags=all=-l", "-ldflags=-s -w", "-o", built, enginePackage); err != nil {
		return engine, fmt.Errorf("the engine did not compile. Run this in a clone of isrsim, or in a module that requires it: %w", err)
	}
	root, err := goCommand(ctx, "env", "GOROOT")
	if err != nil {
		return engine, err
	}
	if engine.Wasm, err = os.ReadFile(built); err != nil {
		return engine, err
	}
	engine.Loader, err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	return engine, err
}

func goCommand(ctx context.Context, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(complaints.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
