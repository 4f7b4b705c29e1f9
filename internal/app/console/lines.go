package console

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/lang/textfile"
)

// Lines reads from a pipe or a file what an [Editor] reads from a terminal.
type Lines struct {
	scanner *bufio.Scanner
	afterCR bool
}

// NewLines returns a reader of the lines of in.
func NewLines(in io.Reader) *Lines {
	l := &Lines{scanner: bufio.NewScanner(in)}
	l.scanner.Buffer(nil, limit.LineBytes)
	l.scanner.Split(l.split)
	return l
}

// split ends a line at CR without waiting to see whether LF follows, since the writer may be waiting for the answer.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if l.afterCR && bytes.HasPrefix(data, []byte("\n")) {
		start = 1
	}
	if n := bytes.IndexAny(data[start:], "\r\n"); n >= 0 {
		l.afterCR = data[start+n] == '\r'
		return start + n + 1, data[start : start+n], nil
	}
	if atEOF && len(data) > start {
		return len(data), data[start:], nil
	}
	return 0, nil, nil
}

// ReadLine returns the next line, or [io.EOF]. Once ctx has ended a read, there are no more.
func (l *Lines) ReadLine(ctx context.Context) (string, error) {
	return UnlessDone(ctx, func() (string, error) {
		switch scanned := l.scanner.Scan(); {
		case scanned && bytes.IndexByte(l.scanner.Bytes(), 0) >= 0:
			return "", errors.New("the line holds NUL bytes, as UTF-16 does: pipe it as UTF-8, or name the file as an argument")
		case scanned:
			return textfile.Decode(l.scanner.Bytes())
		case errors.Is(l.scanner.Err(), bufio.ErrTooLong):
			return "", fmt.Errorf("a line is longer than the limit of %d MiB", limit.LineBytes>>20)
		case l.scanner.Err() != nil:
			return "", l.scanner.Err()
		}
		return "", io.EOF
	})
}
