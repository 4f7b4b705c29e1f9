package socket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
)

// ErrBadFrame is a length that no request may have.
var ErrBadFrame = errors.New("bad request size")

// ErrTLS is the start of a TLS handshake in place of a frame.
var ErrTLS = errors.New("the client speaks TLS, and the server was not started with it")

const (
	prefixSize  = 4
	firstBuffer = 2 << 10
)

// Frames reads requests, each of which follows its length. Its buffer
// grows with what has arrived, and never with what a length claims.
type Frames struct {
	*Intake
	conn   net.Conn
	read   func([]byte) (int, error)
	limit  int
	buffer []byte
	taken  int // how much of the buffer has been returned
}

// NewFrames returns a reader of frames of at most limit bytes.
func NewFrames(conn net.Conn, limit int) *Frames {
	f := &Frames{Intake: newIntake(conn, conn.SetReadDeadline), conn: conn, limit: limit}
	f.read = f.readSocket
	return f
}

func (f *Frames) readSocket(p []byte) (n int, err error) {
	err = f.await(func() (err error) {
		n, err = f.conn.Read(p)
		return err
	})
	return n, err
}

// Next returns a frame without its length. It is valid until the next call.
func (f *Frames) Next() ([]byte, error) {
	if err := f.fill(prefixSize); err != nil {
		return nil, err
	}
	prefix := f.buffer[f.taken:]
	size := int(int32(binary.BigEndian.Uint32(prefix)))
	switch {
	case size >= 0 && size <= f.limit:
	case prefix[0] == 0x16 && prefix[1] == 3:
		return nil, ErrTLS
	default:
		return nil, fmt.Errorf("%w: %d bytes, and socket.request.max.bytes is %d", ErrBadFrame, size, f.limit)
	}
	if err := f.fill(prefixSize + size); err != nil {
		return nil, err
	}
	f.taken += prefixSize + size
	return f.buffer[f.taken-size : f.taken : f.taken], nil
}

// fill reads until the buffer holds n bytes that have not been returned.
func (f *Frames) fill(n int) error {
	if len(f.buffer)-f.taken >= n {
		return nil
	}
	f.buffer, f.taken = f.buffer[:copy(f.buffer, f.buffer[f.taken:])], 0
	for len(f.buffer) < n {
		if len(f.buffer) == cap(f.buffer) {
			f.buffer = slices.Grow(f.buffer, max(len(f.buffer), firstBuffer))
		}
		read, err := f.read(f.buffer[len(f.buffer):cap(f.buffer)])
		if f.buffer = f.buffer[:len(f.buffer)+read]; err != nil && len(f.buffer) < n {
			return err
		}
	}
	return nil
}
