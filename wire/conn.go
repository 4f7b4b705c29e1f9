package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/batch"
	"github.com/isrsim/isrsim/wire/internal/ledger"
	"github.com/isrsim/isrsim/wire/internal/socket"
)

const (
	// maxInFlight is how many of a connection's requests may await their answers. After
	// that nothing more is read from it, so a client that stops reading holds up only itself.
	maxInFlight = 32
	// lastWords is how long a client has to read the answers that a broker gave before it ended.
	lastWords = time.Second
)

// conn is one client's connection to one broker. One goroutine reads its requests and
// passes them to the link, and another writes the answers in the same order.
type conn struct {
	s      *Server
	broker kafka.BrokerID
	socket net.Conn
	link   link
	queue  chan *exchange
	// ctx ends when either the client or the broker has gone.
	ctx    context.Context
	cancel context.CancelFunc

	// The reader's.
	frames     *socket.Frames
	login      login
	batches    batch.Reader
	sources    ledger.Connection
	unanswered int // bytes produced with acks=0 since the broker was last heard from

	places ledger.Places // used only while the world is stopped

	// The writer's.
	answers      io.Writer // the socket, or TLS on it
	out, records []byte
	librdkafka   bool   // the client has said that it is built on that
	farewell     []byte // set before the queue is closed
}

func (s *Server) accept(id kafka.BrokerID, client net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		_ = client.Close()
		return
	}
	limit := s.engine.Setup().Broker.SocketRequestMaxBytes
	c := &conn{s: s, broker: id, socket: client, answers: client, queue: make(chan *exchange, maxInFlight), frames: socket.NewFrames(client, limit)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.link.c, c.batches.Limit, c.places = c, limit, ledger.Places{}
	s.conns[c] = struct{}{}
	s.running.Go(c.read)
	s.running.Go(c.write)
}

// hangUp ends both goroutines. It may be called from anywhere.
func (c *conn) hangUp() {
	c.cancel()
	_ = c.socket.Close() // it may be closed already
}

func (c *conn) read() {
	defer close(c.queue)
	defer c.frames.Hold()
	err := c.s.do(func(*driver.World) { c.link.dial() })
	if err == nil {
		err = c.secure()
	}
	var barrier *exchange
	for err == nil {
		var frame []byte
		var x *exchange
		if frame, err = c.frames.Next(); err == nil {
			x, err = c.parse(frame)
		}
		if err == nil && barrier != nil {
			err = c.holding(barrier.done, nil)
		}
		if barrier = nil; err == nil {
			if err = c.submit(x); x.done != nil {
				barrier = x
			}
			err = cmp.Or(err, x.last)
		}
	}
	switch {
	case errors.Is(err, socket.ErrTLS):
		c.farewell = tlsHandshakeFailure
		fallthrough
	case errors.Is(err, errBadRequest), errors.Is(err, socket.ErrBadFrame):
		// The requests before this one still get their answers.
		c.s.logf("broker %v closes the connection from %v: %v", c.broker, c.socket.RemoteAddr(), err)
	case c.ctx.Err() == nil:
		c.hangUp()
	}
}

// submit gives an exchange its place among the answers, and sends it to the broker.
func (c *conn) submit(x *exchange) error {
	if !x.oneWay {
		x.finished = make(chan struct{})
		select {
		case c.queue <- x:
		default:
			if err := c.holding(nil, x); err != nil {
				return err
			}
		}
	}
	if err := c.s.do(func(*driver.World) { c.link.send(x) }); err != nil {
		return err
	}
	// Nothing tells a producer with acks=0 to wait, but for the socket's buffer. This stands in for that.
	const socketBuffer = 1 << 20
	if c.unanswered > socketBuffer {
		c.unanswered = 0
		return c.submit(&exchange{})
	}
	return nil
}

// holding waits until done is closed, or until x fits into the queue. A jump does not wait for it meanwhile.
func (c *conn) holding(done <-chan struct{}, x *exchange) error {
	var queue chan<- *exchange
	if x != nil {
		queue = c.queue
	}
	select {
	case <-done:
		return nil
	default:
	}
	c.frames.Hold()
	defer c.frames.Resume()
	select {
	case <-done:
	case queue <- x:
	case <-c.ctx.Done():
	}
	return c.ctx.Err()
}

func (c *conn) write() {
	defer c.finish()
	for x := c.next(); x != nil; x = c.next() {
		if !c.await(x) {
			return
		}
		if x.respond == nil {
			continue
		}
		response := c.respond(x)
		if x.done != nil {
			close(x.done)
		}
		if response == nil || c.reply(x, response) != nil {
			return
		}
	}
	if c.ctx.Err() == nil && c.farewell != nil {
		c.sayFarewell()
	}
}

// next returns the oldest exchange, or nil once there will be no more.
func (c *conn) next() (x *exchange) {
	select {
	case x = <-c.queue:
	case <-c.ctx.Done():
		select {
		case x = <-c.queue:
		default:
		}
	}
	return x
}

// await reports whether the broker answered. An answer that came before it ended still counts.
func (c *conn) await(x *exchange) bool {
	select {
	case <-x.finished:
	case <-c.ctx.Done():
		select {
		case <-x.finished:
		default:
			return false
		}
	}
	return x.image != nil
}

// call is a round trip to the broker of the writer's own.
func (c *conn) call(x *exchange) bool {
	x.finished = make(chan struct{})
	return c.s.do(func(*driver.World) { c.link.send(x) }) == nil && c.await(x)
}

func (c *conn) reply(x *exchange, response kmsg.Response) error {
	if x.bare {
		message := response.(*kmsg.SASLAuthenticateResponse).SASLAuthBytes
		_, err := c.answers.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...))
		return err
	}
	response.SetVersion(x.version)
	out := binary.BigEndian.AppendUint32(append(c.out[:0], 0, 0, 0, 0), uint32(x.correlation))
	// A client reads the answer to ApiVersions before it knows the versions, so that header never has tags.
	if response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16() {
		out = append(out, 0)
	}
	if c.out = response.AppendTo(out); c.out == nil {
		return errors.New("the answer has a field that is too long for the protocol")
	}
	binary.BigEndian.PutUint32(c.out, uint32(len(c.out)-4))
	_, err := c.answers.Write(c.out)
	return err
}

// sayFarewell reads on for a while, because closing a socket with unread data can destroy what was written.
func (c *conn) sayFarewell() {
	_ = c.socket.SetDeadline(time.Now().Add(lastWords))
	if len(c.farewell) > 0 {
		go c.socket.Write(c.farewell) //nolint:errcheck // the client may have gone, or may still be writing
	}
	_, _ = io.Copy(io.Discard, c.socket)
}

// brokerGone has the writer finish what was answered, and hang up. It is called in the world, and must not block.
func (c *conn) brokerGone() {
	c.cancel()
	_ = c.socket.SetWriteDeadline(time.Now().Add(lastWords))
}

func (c *conn) finish() {
	c.hangUp()
	for range c.queue { // what the reader still sends must go before the link closes
	}
	_ = c.s.do(func(*driver.World) { c.link.close() }) // a closed cluster has no links
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	delete(c.s.conns, c)
}
