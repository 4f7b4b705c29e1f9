package repl

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// files remembers what the files that commands name held, so that a replay reads the same.
type files struct {
	held map[string][]byte // by absolute path
}

func (f *files) read(path string) ([]byte, error) {
	if data, ok := f.held[path]; ok {
		return data, nil
	}
	data, err := script.FilesBeside("")(path)
	if err == nil {
		if f.held == nil {
			f.held = map[string][]byte{}
		}
		f.held[path] = data
	}
	return data, err
}

// prepare is for a path that a new line names. It is read afresh, unless a step depends on what it held.
func (t *tape) prepare(path string) error {
	for _, line := range t.steps {
		if _, name := fileOf(line.Command); name != nil && *name == path {
			return t.files.unchanged(path)
		}
	}
	delete(t.files.held, path)
	return nil
}

func (f *files) unchanged(path string) error {
	if data, err := script.FilesBeside("")(path); err != nil || !bytes.Equal(data, f.held[path]) {
		return fmt.Errorf("%s has changed since an earlier command read it, and the session could not be replayed: restore it, and give the new text another name", path)
	}
	return nil
}

// fileOf returns a copy of a command that names a file, and the name within it; or nil.
func fileOf(command script.Command) (_ script.Command, name *string) {
	switch c := command.(type) {
	case *script.Reassign:
		c = new(*c)
		command, name = c, &c.Plan
	case *script.ReassignVerify:
		c = new(*c)
		command, name = c, &c.Plan
	case *script.ReassignCancel:
		c = new(*c)
		command, name = c, &c.Plan
	case *script.ReassignGenerate:
		c = new(*c)
		command, name = c, &c.File
	}
	if name == nil || *name == "" {
		return nil, nil
	}
	return command, name
}

// anchor makes absolute the name of any file in a line, which is relative to dir.
func (t *tape) anchor(line *script.Line, dir string) (err error) {
	command, name := fileOf(line.Command)
	if name == nil {
		return nil
	}
	if !filepath.IsAbs(*name) {
		if *name, err = filepath.Abs(filepath.Join(dir, *name)); err != nil {
			return err
		}
	}
	line.Command = command
	return t.prepare(*name)
}

// text returns the steps as a scenario that will be kept in dir.
func (t *tape) text(dir string) (_ string, changed error) {
	dir, _ = filepath.Abs(dir) // failing that, names stay absolute
	var text strings.Builder
	for _, line := range t.steps {
		if command, name := fileOf(line.Command); name != nil {
			changed = errors.Join(changed, t.files.unchanged(*name))
			if relative, err := filepath.Rel(dir, *name); err == nil {
				*name, line.Command = filepath.ToSlash(relative), command
			}
		}
		text.WriteString(line.String() + "\n")
	}
	return text.String(), changed
}

// Save writes a file, but over another only if overwrite says so.
func Save(path, text string, overwrite func() bool) error {
	err := create(path, text)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case !overwrite():
		return fmt.Errorf(`%s exists, and is left as it was: give another name, or add "overwrite"`, path)
	}
	return replace(path, text)
}

// create writes a new file, and returns [fs.ErrExist] if there is one.
func create(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// replace leaves a file as it was unless all of the new text has been written.
func replace(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	} else if info.Mode().Perm()&0o200 == 0 {
		return &fs.PathError{Op: "overwrite", Path: path, Err: fs.ErrPermission}
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".isrsim-*")
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Chmod(info.Mode().Perm()), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
