package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// headSize is as much of a file as it takes to tell who wrote it.
const headSize = 1 << 20

// An outFile is the file that a flag names for a subcommand's result.
type outFile struct {
	flag, path string
	force      bool
	// ours reports whether a file that begins with head is an earlier result of this kind.
	ours func(head string) bool
}

// check refuses a file that cannot be written or would lose somebody's work. It comes before a long run.
func (o outFile) check() error {
	if o.path == "" {
		return nil
	}
	if strings.HasPrefix(o.path, "-") {
		return fmt.Errorf("%s takes the name of a file, not %q. If you mean a file of that name, write ./%s", o.flag, o.path, o.path)
	}
	if info, err := os.Stat(filepath.Dir(o.path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s: there is no directory %q", o.flag, filepath.Dir(o.path))
	}
	switch info, err := os.Stat(o.path); {
	case err != nil: // the write says why, unless there is just no file yet
		return nil
	case info.IsDir():
		return fmt.Errorf("%s takes a file, and %q is a directory", o.flag, o.path)
	case o.force || !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	}
	f, err := os.Open(o.path)
	if err != nil {
		return fmt.Errorf("%s: %w", o.flag, err)
	}
	defer func() { _ = f.Close() }()
	if head, err := io.ReadAll(io.LimitReader(f, headSize)); err != nil || !o.ours(string(head)) {
		return fmt.Errorf("%s would replace %q, which it did not write: name another file, or add --force", o.flag, o.path)
	}
	return nil
}

// write checks again, since the file may have appeared during the run.
func (o outFile) write(data []byte) error {
	if err := o.check(); err != nil {
		return err
	}
	if err := os.WriteFile(o.path, data, 0o666); err != nil {
		return fmt.Errorf("%s: %w", o.flag, err)
	}
	return nil
}
