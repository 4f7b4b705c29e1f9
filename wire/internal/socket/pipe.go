package socket

import (
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// pipe is one end of a connection in memory. It has TCP's addresses and errors, by which clients decide whether to retry.
type pipe struct {
	net.Conn
	local, remote address
	closed        atomic.Bool
}

func (p *pipe) LocalAddr() net.Addr  { return p.local }
func (p *pipe) RemoteAddr() net.Addr { return p.remote }

func (p *pipe) Close() error {
	p.closed.Store(true)
	return p.Conn.Close()
}

func (p *pipe) Read(b []byte) (int, error) {
	n, err := p.Conn.Read(b)
	return n, p.asTCP("read", err, syscall.ECONNRESET)
}

func (p *pipe) Write(b []byte) (int, error) {
	n, err := p.Conn.Write(b)
	return n, p.asTCP("write", err, syscall.ECONNRESET)
}

func (p *pipe) SetDeadline(t time.Time) error { return p.asTCP("set", p.Conn.SetDeadline(t), nil) }
func (p *pipe) SetReadDeadline(t time.Time) error {
	return p.asTCP("set", p.Conn.SetReadDeadline(t), nil)
}
func (p *pipe) SetWriteDeadline(t time.Time) error {
	return p.asTCP("set", p.Conn.SetWriteDeadline(t), nil)
}

// asTCP tells which end has closed. peerGone is the error, if any, that TCP gives for the other.
func (p *pipe) asTCP(op string, err, peerGone error) error {
	switch {
	case !errors.Is(err, io.ErrClosedPipe):
		return err
	case p.closed.Load():
		err = net.ErrClosed
	case peerGone == nil:
		return nil
	default:
		err = peerGone
	}
	return &net.OpError{Op: op, Net: "tcp", Source: p.local, Addr: p.remote, Err: err}
}

// Caller returns the number that the dialer of a connection in memory was given by [bubble.WithCaller], or 0.
func Caller(conn net.Conn) int {
	remote, _ := conn.RemoteAddr().(address)
	return remote.port
}
