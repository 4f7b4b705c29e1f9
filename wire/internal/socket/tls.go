package socket

import (
	"bytes"
	"crypto/tls"
	"net"
)

// Secure makes a TLS handshake, after which the frames are read through TLS. Answers must be written to the result.
func (f *Frames) Secure(config *tls.Config) (*tls.Conn, error) {
	under := &underTLS{Conn: f.conn, read: f.read, shaking: true, written: already()}
	secured := tls.Server(under, config)
	err := secured.Handshake()
	under.shaking, f.read = false, secured.Read
	return secured, err
}

// underTLS puts the intake below TLS, which comes back for more only when it has no whole record left.
type underTLS struct {
	net.Conn
	read    func([]byte) (int, error)
	shaking bool
	written <-chan struct{} // is closed once all that the handshake wrote has gone
}

func (u *underTLS) Read(p []byte) (int, error) { return u.read(p) }

// Write does not wait during the handshake. Both ends may then write at once, and a connection in memory has no buffer.
func (u *underTLS) Write(p []byte) (int, error) {
	before := u.written
	if !u.shaking {
		<-before
		return u.Conn.Write(p)
	}
	data, written := bytes.Clone(p), make(chan struct{})
	u.written = written
	go func() {
		defer close(written)
		<-before
		_, _ = u.Conn.Write(data) // the next read fails too
	}()
	return len(p), nil
}
