package script

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

// FilesBeside returns an [Options.ReadFile] that finds a relative name in the directory of the scenario
// at path, or in the working directory for "". It can read any file, so it is only for scenarios that you trust.
func FilesBeside(path string) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(path), name)
		}
		return readRegular(name, os.Stat, os.Open)
	}
}

// FilesIn returns an [Options.ReadFile] that reads only from files.
func FilesIn(files fs.FS) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		if name = filepath.ToSlash(filepath.Clean(name)); !fs.ValidPath(name) {
			return nil, errors.New("it is outside the files that the scenario may read")
		}
		return readRegular(name, func(name string) (fs.FileInfo, error) { return fs.Stat(files, name) }, files.Open)
	}
}

// readRegular refuses a pipe, which would not survive being read to check it and again to run it.
func readRegular[File io.ReadCloser](name string, stat func(string) (fs.FileInfo, error), open func(string) (File, error)) ([]byte, error) {
	if info, err := stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return textfile.ReadBytes(file, limit.FileBytes)
}

// readFile passes a file that a command names to parse, and blames it for any error.
func (o Options) readFile(name string, parse func(io.Reader) error) error {
	if o.ReadFile == nil {
		return fmt.Errorf("%s cannot be read, because files are not allowed here: write what it holds in the command", shown(name))
	}
	data, err := o.ReadFile(name)
	if err == nil {
		err = parse(bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("%.200s: %w", name, err)
	}
	return nil
}

func (o Options) readPlan(name string) (moves []kafka.Move, warnings []string, err error) {
	err = o.readFile(name, func(r io.Reader) (err error) {
		moves, warnings, err = isrsim.ParsePlan(r)
		return err
	})
	return moves, warnings, err
}

func (o Options) readTopics(name string) (topics []string, err error) {
	err = o.readFile(name, func(r io.Reader) error {
		text, err := textfile.Read(r, limit.FileBytes)
		if err != nil {
			return err
		}
		if topics, err = plan.ParseTopics(text); err == nil && len(topics) == 0 {
			return errors.New("it lists no topics")
		}
		return err
	})
	return topics, err
}

func (sc *scope) needPlan(name string) {
	moves, warnings, err := sc.options.readPlan(name)
	sc.ok(err)
	for _, warning := range warnings {
		sc.warn(warning)
	}
	for i, known := 0, len(sc.mistakes); i < len(moves) && len(sc.mistakes) == known; i++ {
		sc.needPartition(moves[i].Partition)
	}
}
