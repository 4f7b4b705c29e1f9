package node

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/kafka"
)

// script is a world with one timer, which writes down what is done to it.
type script struct {
	Env
	Periodic
	Polling
	fire func()
	seen []string
}

func (s *script) note(args ...any)                  { s.seen = append(s.seen, fmt.Sprint(args...)) }
func (s *script) NewTimer(fire func()) Timer        { s.fire = fire; return s }
func (s *script) Dial(kafka.BrokerID, Handler) Conn { s.note("dial"); return s }
func (s *script) Reset(d time.Duration)             { s.note("timer ", d) }
func (s *script) Stop()                             { s.note("stop") }
func (s *script) Peer() kafka.BrokerID              { return 2 }
func (s *script) Send(m Message)                    { s.note("send ", m) }
func (s *script) Close()                            { s.note("close") }
func (s *script) Wake()                             {}
func (s *script) Release()                          { s.Close() }

func (s *script) expect(t *testing.T, want ...string) {
	t.Helper()
	assert.Equal(t, want, s.seen)
	s.seen = nil
}

func TestCallerSendsOneAtATime(t *testing.T) {
	s := &script{}
	c := NewCaller(s, 2)
	for i, request := range []string{"a", "b", "c", "d"} {
		c.Call(request, time.Duration(i+1)*time.Second, func(answer Message, err kafka.Error) { s.note(request, ": ", answer, err) })
	}
	s.expect(t, "dial", "timer 1s", "send a")
	c.Receive(s, 1)
	s.expect(t, "timer 2s", "send b", "a: 1 NONE")
	s.fire()
	s.expect(t, "close", "dial", "timer 3s", "send c", "b: <nil> REQUEST_TIMED_OUT")
	c.Closed(s)
	s.expect(t, "close", "dial", "timer 4s", "send d", "c: <nil> NETWORK_EXCEPTION")
	c.Receive(s, 4)
	s.expect(t, "stop", "d: 4 NONE")
	c.Call("e", time.Second, nil)
	s.expect(t, "timer 1s", "send e") // at once, so nothing was outstanding
}

func TestClosedCallerForgetsAndCanBeReused(t *testing.T) {
	s := &script{}
	c := NewCaller(s, 2)
	c.Call("a", time.Second, func(Message, kafka.Error) { s.note("called back") })
	c.Close()
	s.expect(t, "dial", "timer 1s", "send a", "close", "stop")
	c.Call("b", time.Second, func(Message, kafka.Error) { c.Call("c", time.Second, nil) })
	c.Receive(s, nil)
	s.expect(t, "dial", "timer 1s", "send b", "stop", "timer 1s", "send c")
}

func TestEveryAsksForEachIntervalAndCannotSpin(t *testing.T) {
	s, interval := &script{}, time.Minute
	Every(s, time.Second, func() time.Duration { return interval }, func() { interval = 0 })
	s.fire()
	s.fire()
	s.expect(t, "timer 1s", "timer 1m0s", "timer 1ms")
}
