package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web"
)

// checkDir refuses a directory in which somebody's files could be replaced. Hidden ones, such as .git, never are.
func checkDir(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	if index, _ := os.ReadFile(filepath.Join(dir, "index.html")); web.IsSite(string(index)) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return fmt.Errorf("%q holds %q, and is no site that this command wrote: name a new or empty directory", dir, entry.Name())
		}
	}
	return nil
}

func write(dir string, files []web.File) error {
	for _, file := range files {
		path := filepath.Join(dir, filepath.FromSlash(file.Name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// gzipped is how many bytes a visitor downloads from a host that compresses.
func gzipped(files []web.File) int {
	var all bytes.Buffer
	for _, file := range files {
		w := gzip.NewWriter(&all)
		_, _ = w.Write(file.Data) // a buffer takes everything
		_ = w.Close()
	}
	return all.Len()
}
