package wire

import (
	"fmt"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/wire/internal/acl"
	"github.com/isrsim/isrsim/wire/internal/sasl"
)

// front is what stands between a client and the brokers. A request passes the login, the hooks and the ACLs, in that order.
type front struct {
	users      *sasl.Users // nil if nobody has to log in
	hooks      atomic.Pointer[[]*hook]
	authorizer acl.Authorizer
	advertised atomic.Pointer[advertisement]
}

func (s *Server) openFront() (err error) {
	o := s.options
	if o.TLS != nil && len(o.TLS.Certificates) == 0 && o.TLS.GetCertificate == nil && o.TLS.GetConfigForClient == nil {
		return fmt.Errorf("%w: Options.TLS has no certificate: NewCA can make one", isrsim.ErrInvalid)
	}
	if len(o.Users) > 0 {
		if s.users, err = sasl.New(o.Users); err != nil {
			return fmt.Errorf("%w: %w", isrsim.ErrInvalid, err)
		}
	}
	s.authorizer.AddSuperUsers(o.SuperUsers...)
	for _, a := range o.ACLs {
		if err := s.AddACL(a); err != nil {
			return err
		}
	}
	return nil
}

// admit returns the exchange for a request that has been decoded.
func (c *conn) admit(h header, hooks []*hook, request kmsg.Request, start func(*conn, kmsg.Request) *exchange) (*exchange, error) {
	if x, err := c.checkLogin(&h, request); x != nil || err != nil {
		return x, err
	}
	switch response, err := c.intercept(hooks, &h, request); {
	case err != nil:
		return nil, err
	case response != nil && isOneWay(request):
		return &exchange{}, nil
	case response != nil:
		return answered(response), nil
	}
	dropRepeats(request)
	if x := c.authorized(request, start); x != nil {
		return x, nil
	}
	return nil, fmt.Errorf("%w: a produce with acks=0 is invalid, and cannot be told so", errBadRequest)
}

// started returns the exchange for a request that the broker is to get, or nil for a bad one that expects no answer.
func (c *conn) started(request kmsg.Request, start func(*conn, kmsg.Request) *exchange) *exchange {
	x := start(c, request)
	if x != nil {
		x.asked = request
	}
	return x
}

// answered returns an exchange whose answer is known. It still visits the broker, which must be there to give it.
func answered(response kmsg.Response) *exchange {
	return &exchange{respond: func(*exchange) kmsg.Response { return response }}
}
