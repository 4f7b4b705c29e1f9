package wire

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
)

// CA is a certificate authority for a test. It lives only in memory.
type CA struct{ root tls.Certificate }

// NewCA returns an authority with a new key.
func NewCA() (*CA, error) {
	root, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "isrsim test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return nil, err
	}
	return &CA{root}, nil
}

// Certificate returns the one that clients must trust.
func (ca *CA) Certificate() *x509.Certificate { return ca.root.Leaf }

// Server returns a configuration for [Options.TLS]. Its certificate is good for loopback, for brokers in
// memory, and for the hosts given. For mutual TLS, set its ClientAuth to [tls.RequireAndVerifyClientCert].
func (ca *CA) Server(hosts ...string) (*tls.Config, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "isrsim"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range append([]string{"localhost", loopback, "::1", "*.invalid"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := issue(template, &ca.root)
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: ca.pool()}, nil
}

// Client returns a configuration that trusts the authority. Unless name is empty it has a certificate, whose user is "CN=" and the name.
func (ca *CA) Client(name string) (*tls.Config, error) {
	if name == "" {
		return &tls.Config{RootCAs: ca.pool()}, nil
	}
	certificate, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: name}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, &ca.root)
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: ca.pool(), Certificates: []tls.Certificate{certificate}}, nil
}

func (ca *CA) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.root.Leaf)
	return pool
}

// issue signs a certificate with its own key if there is no parent.
func issue(template *x509.Certificate, parent *tls.Certificate) (made tls.Certificate, err error) {
	// It is valid both on the wall clock and in a synctest bubble, where the year is 2000.
	template.NotBefore, template.NotAfter = time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return made, err
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return made, fmt.Errorf("make a certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// tlsHandshakeFailure is a fatal TLS alert. A client reports it more clearly than a closed connection, even if it does not speak TLS.
var tlsHandshakeFailure = []byte{0x15, 3, 3, 0, 2, 2, 40}

// secure makes the TLS handshake, if the server asks for one.
func (c *conn) secure() error {
	if c.s.options.TLS == nil {
		return nil
	}
	secured, err := c.frames.Secure(c.s.options.TLS)
	switch _, plain := errors.AsType[tls.RecordHeaderError](err); {
	case plain:
		c.farewell = tlsHandshakeFailure
		return fmt.Errorf("%w: the client speaks plaintext, and the server takes only TLS", errBadRequest)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), err != nil && c.ctx.Err() != nil:
		return err
	case err != nil:
		c.farewell = []byte{} // TLS has written its own
		return fmt.Errorf("%w: the TLS handshake failed: %w", errBadRequest, err)
	}
	if c.answers = secured; len(secured.ConnectionState().VerifiedChains) > 0 {
		c.login.user = secured.ConnectionState().PeerCertificates[0].Subject.String()
	}
	return nil
}
