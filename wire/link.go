package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
)

// exchange is one request on its way through a broker.
type exchange struct {
	header
	injected

	// request builds the message for the broker, and outcome hears whether it was answered.
	// Both run while the world is stopped. With no request the broker is only visited: that
	// takes as long, and hangs or fails alike, but what it believes is all that comes back.
	request func(believes *metadata.Image) node.Message
	outcome func(answered bool)
	oneWay  bool

	// respond runs on the writer once the broker has answered. It may block, and nil from it closes the connection.
	respond func(*exchange) kmsg.Response
	// done, if it is not nil, holds back the connection's next request until respond has returned.
	done chan struct{}

	// amend, if it is not nil, has the last word on the answer. last is why the connection ends after it.
	amend func(kmsg.Response)
	last  error

	finished chan struct{}
	// image is what the broker believed as it answered, and nil if it never did.
	image *metadata.Image
}

// link is the simulated connection that stands for a real one. It is used only while the world is stopped.
type link struct {
	c       *conn
	conn    node.Conn // nil once it has closed
	waiting fifo.Queue[*exchange]
	number  int // its place in a [lockstep]'s order, or 0 while it has only greeted
}

func (l *link) dial() { l.conn = l.c.s.engine.Door(l.c.broker).Dial(l) }

func (l *link) believes() *metadata.Image { return l.c.s.engine.Door(l.c.broker).Believes() }

// redial gives a link its number, and a simulated connection whose jitter follows from that and not from a race.
func (l *link) redial(number int) {
	if l.number = number; l.conn != nil && l.waiting.Len() == 0 {
		l.conn.Close()
		l.dial()
	}
}

func (l *link) send(x *exchange) {
	if ls := l.c.s.lockstep; ls != nil {
		ls.arrive(l, x)
	} else {
		l.transmit(x)
	}
}

func (l *link) transmit(x *exchange) {
	if l.conn == nil {
		if !x.oneWay {
			close(x.finished)
		}
		return
	}
	if x.request != nil {
		l.conn.Send(x.wrap(x.request(l.believes())))
	} else {
		l.conn.Send(x.wrap(&protocol.Metadata{}))
	}
	if !x.oneWay {
		l.waiting.Push(x)
	}
}

// Receive implements [node.Handler].
func (l *link) Receive(node.Conn, node.Message) {
	x := l.waiting.Pop()
	if visit, ok := x.unwrap().(*protocol.Metadata); ok {
		x.image = visit.Image
	} else {
		x.image = l.believes()
	}
	l.finish(x)
}

// Closed implements [node.Handler].
func (l *link) Closed(node.Conn) {
	l.hangUp()
	l.c.brokerGone()
}

// close follows all that has been sent.
func (l *link) close() {
	if ls := l.c.s.lockstep; ls != nil {
		ls.arrive(l, nil)
	} else {
		l.hangUp()
	}
}

func (l *link) hangUp() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
		l.c.places.Close()
	}
	for l.waiting.Len() > 0 {
		l.finish(l.waiting.Pop())
	}
}

func (l *link) finish(x *exchange) {
	if x.outcome != nil {
		x.outcome(x.image != nil)
	}
	if ls := l.c.s.lockstep; ls != nil {
		ls.finish(x)
	} else {
		close(x.finished)
	}
}
