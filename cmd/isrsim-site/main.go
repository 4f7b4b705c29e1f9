// Command isrsim-site writes the teaching page as a static site, with the engine in WebAssembly.
//
//	go run ./cmd/isrsim-site DIR
//
// It compiles the engine, so it needs Go and a module that has isrsim, such as a clone.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web"
)

const usage = `usage: go run ./cmd/isrsim-site DIR

It writes the teaching page into DIR, as files that any web server can host.
DIR must be new, empty, or a site that this command wrote before.`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, compile)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "isrsim-site:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string, out io.Writer, build func(context.Context) (web.Engine, error)) error {
	if len(args) == 1 && (args[0] == "-h" || args[0] == "-help" || args[0] == "--help") {
		_, err := fmt.Fprintln(out, usage)
		return err
	}
	if len(args) != 1 || args[0] == "" || strings.HasPrefix(args[0], "-") {
		return fmt.Errorf("it takes one directory and no flag\n%s", usage)
	}
	dir := args[0]
	if err := checkDir(dir); err != nil {
		return err
	}
	engine, err := build(ctx)
	if err != nil {
		return err
	}
	files := web.Site(engine)
	if err := write(dir, files); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "The site is in %q: %d files, %.1f MB gzipped. Put them on a web server, in any folder.\n", dir, len(files), float64(gzipped(files))/1e6)
	return err
}
