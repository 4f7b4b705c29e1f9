package wire

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

// Request is what a client has sent to a broker.
type Request struct {
	Broker   kafka.BrokerID
	ClientID string
	// User is the name by which ACLs know the client.
	User string
	// Body is a pointer to one of kmsg's requests. A change to it is what the broker gets.
	Body kmsg.Request
}

// Refuse returns the answer that gives an error for the request, and for each topic, partition or group that it lists.
func (r Request) Refuse(err kafka.Error) kmsg.Response { return mirror.Refuse(r.Body, int16(err)) }

type hook struct{ see func(Request) kmsg.Response }

// Intercept shows a function each request of a real client, before the broker gets it. If the function returns an
// answer, the client gets that and the broker does no work. If it returns nil, the request goes on to the next function.
//
// The function is called for several connections at once. It may call the server, and may block, which holds up only its
// connection. It never sees SaslAuthenticate, which has passwords. What it does is not part of [Server.Scenario].
func (s *Server) Intercept(see func(Request) kmsg.Response) (stop func()) {
	if see == nil {
		return func() {}
	}
	h := &hook{see}
	edit := func(change func([]*hook) []*hook) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hooks.Store(new(change(slices.Clone(s.currentHooks()))))
	}
	edit(func(all []*hook) []*hook { return append(all, h) })
	return func() {
		edit(func(all []*hook) []*hook { return slices.DeleteFunc(all, func(other *hook) bool { return other == h }) })
	}
}

func (s *Server) currentHooks() []*hook {
	if all := s.hooks.Load(); all != nil {
		return *all
	}
	return nil
}

// intercept returns a hook's answer, or nil. The hooks have a goroutine of their own, so that none can keep the server from closing.
func (c *conn) intercept(hooks []*hook, h *header, request kmsg.Request) (kmsg.Response, error) {
	if len(hooks) == 0 || h.key == kmsg.SASLAuthenticate {
		return nil, nil
	}
	var response kmsg.Response
	shown, done := Request{Broker: c.broker, ClientID: h.clientID, User: c.user(), Body: request}, make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; i < len(hooks) && response == nil; i++ {
			response = hooks[i].see(shown)
		}
	}()
	if err := c.holding(done, nil); err != nil {
		return nil, err
	}
	if response != nil && response.Key() != h.key.Int16() {
		return nil, fmt.Errorf("%w: a function given to Intercept answered %s with %T", errBadRequest, h.key.Name(), response)
	}
	return response, nil
}
