package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

const longestLine = 1 << 20

// Lines reads from a pipe or a file what an [Editor] reads from a terminal.
type Lines struct{ scanner *bufio.Scanner }

// NewLines returns a reader of the lines of in.
func NewLines(in io.Reader) *Lines {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, longestLine)
	return &Lines{scanner}
}

// ReadLine returns the next line, or [io.EOF]. Once ctx has ended a read, there are no more.
func (l *Lines) ReadLine(ctx context.Context) (string, error) {
	return readUnlessDone(ctx, func() (string, error) {
		switch {
		case l.scanner.Scan():
			return strings.TrimPrefix(l.scanner.Text(), "\ufeff"), nil
		case errors.Is(l.scanner.Err(), bufio.ErrTooLong):
			return "", fmt.Errorf("a line is longer than the limit of %d MiB", longestLine>>20)
		case l.scanner.Err() != nil:
			return "", l.scanner.Err()
		}
		return "", io.EOF
	})
}

// readUnlessDone leaves read behind if ctx ends first, since a read of standard input cannot be cancelled.
func readUnlessDone(ctx context.Context, read func() (string, error)) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	var line string
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		line, err = read()
	}()
	select {
	case <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
