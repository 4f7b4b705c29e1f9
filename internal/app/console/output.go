package console

import (
	"io"
	"os"
	"sync/atomic"
)

// Output remembers the first write that failed, so that those who print need not look.
type Output struct {
	io.Writer
	failed atomic.Pointer[error]
}

func (o *Output) Write(p []byte) (int, error) {
	n, err := o.Writer.Write(p)
	if err != nil {
		o.failed.CompareAndSwap(nil, new(err))
	}
	return n, err
}

// Err returns the error of that write, or nil.
func (o *Output) Err() error {
	if err := o.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// fileOf returns the file behind a stream, if there is one.
func fileOf(stream any) (*os.File, bool) {
	if o, ok := stream.(*Output); ok {
		stream = o.Writer
	}
	f, ok := stream.(*os.File)
	return f, ok
}
