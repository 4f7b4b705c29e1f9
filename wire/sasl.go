package wire

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/mirror"
	"github.com/isrsim/isrsim/wire/internal/sasl"
)

// login is who a connection's client is. It is the reader's.
type login struct {
	user      string    // empty for an anonymous one
	step      sasl.Step // not nil between the handshake and the end of a login
	mechanism string
	// bare means that the login's messages come without a request around them, as after version 0 of the handshake.
	bare bool
	done bool
}

// user returns the name by which ACLs know the client.
func (c *conn) user() string { return cmp.Or(c.login.user, "ANONYMOUS") }

// checkLogin refuses a request from a client that should have logged in first. Once the login has begun, it gets an answer that says so.
func (c *conn) checkLogin(h *header, request kmsg.Request) (*exchange, error) {
	switch begun := c.login.step != nil; {
	case c.s.users == nil || c.login.done || h.greets() && begun == (h.key == kmsg.SASLAuthenticate):
		return nil, nil
	case begun:
		refusal := mirror.Refuse(request, kerr.IllegalSaslState.Code)
		if r, ok := request.(*kmsg.MetadataRequest); ok {
			refusal = refuseMetadata(r, kafka.Error(kerr.IllegalSaslState.Code))
		}
		x := refused(request, refusal)
		x.last = fmt.Errorf("%w: the client sent %s in the middle of its login", errBadRequest, h.key.Name())
		return x, nil
	}
	return nil, fmt.Errorf("%w: the server takes only clients that log in with SASL, and this one sent %s first", errBadRequest, h.key.Name())
}

// saslHandshake is served even without users, or a client would see only a connection that closes.
func (c *conn) saslHandshake(r *kmsg.SASLHandshakeRequest) *exchange {
	if c.s.users == nil {
		c.s.logf("broker %v refuses SASL %.40q: the server was given no users", c.broker, r.Mechanism)
	}
	if c.s.users == nil || c.login.done { // a login does not expire, so it cannot be renewed
		return answered(&kmsg.SASLHandshakeResponse{ErrorCode: kerr.IllegalSaslState.Code})
	}
	response := &kmsg.SASLHandshakeResponse{SupportedMechanisms: sasl.Mechanisms()}
	x := answered(response)
	if c.login.step = c.s.users.Begin(r.Mechanism); c.login.step == nil {
		response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		x.last = fmt.Errorf("%w: the client asks for SASL %.40q, and isrsim has only %s", errBadRequest, r.Mechanism, strings.Join(sasl.Mechanisms(), ", "))
		return x
	}
	c.login.mechanism, c.login.bare = r.Mechanism, r.Version == 0
	return x
}

func (c *conn) saslAuthenticate(r *kmsg.SASLAuthenticateRequest) *exchange {
	response := &kmsg.SASLAuthenticateResponse{}
	x := answered(response)
	if c.login.step == nil {
		response.ErrorCode, response.ErrorMessage = kerr.IllegalSaslState.Code, new("SaslAuthenticate must follow SaslHandshake")
		return x
	}
	answer, user, err := c.login.step(r.SASLAuthBytes)
	switch {
	case err != nil:
		response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Authentication failed: "+err.Error())
		x.last = fmt.Errorf("%w: its login by %s failed: %w", errBadRequest, c.login.mechanism, err)
		return x
	case user != "":
		c.login = login{user: user, done: true}
	}
	response.SASLAuthBytes = answer
	return x
}

// bareLogin takes a message of a login that has no request around it. Its only way to fail is to close the connection.
func (c *conn) bareLogin(frame []byte) (*exchange, error) {
	x := c.saslAuthenticate(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: frame})
	x.key, x.bare = kmsg.SASLAuthenticate, true
	return x, x.last
}
