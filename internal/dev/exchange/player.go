package exchange

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

const (
	// patience is how long a broker has to answer before it counts as [Silent].
	patience = 4 * time.Second
	// Pause is about how long a cluster is left to itself after a change.
	Pause = 200 * time.Millisecond
)

// Player carries out clients' steps on one cluster, one at a time.
type Player struct {
	// Heard, if set, is given each message that an answer has, which the answer's text leaves out.
	Heard func(message string)

	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	names   *names
	clients map[seat]*client
}

type seat struct {
	name   string
	broker kafka.BrokerID
}

// client is one connection.
type client struct {
	net.Conn
	frames chan []byte // closed when the broker hangs up
	sent   int32
	// asked is the last request, or nil after bytes. waiting means that it is yet to be answered.
	asked   kmsg.Request
	waiting bool
}

// NewPlayer takes the address of each broker, from broker 1 on.
func NewPlayer(addresses []string, dial func(ctx context.Context, network, address string) (net.Conn, error)) *Player {
	return &Player{dial: dial, names: newNames(addresses), clients: map[seat]*client{}}
}

// HangUp ends a sequence, and closes every connection.
func (p *Player) HangUp() {
	p.names.sequence++
	for s := range p.clients {
		p.hangUp(s)
	}
}

func (p *Player) hangUp(s seat) {
	if c := p.clients[s]; c != nil {
		_ = c.Close() // the broker may have done so
		for range c.frames {
		}
		delete(p.clients, s)
	}
}

// Frame returns what a step sends, and the request if it is one.
func (p *Player) Frame(step Step, correlation int32) ([]byte, kmsg.Request, error) {
	key, isRequest := step.Key()
	if !isRequest {
		frame, err := hex.DecodeString(strings.ReplaceAll(step.Text, " ", ""))
		return frame, nil, err
	}
	request := key.Request()
	if err := p.names.read(step.Text, request); err != nil {
		return nil, nil, err
	}
	request.SetVersion(step.Version)
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID(step.Client)).AppendRequest(nil, request, correlation), request, nil
}

// Play returns the answer to a client's step. A client that is still owed an answer sends its next request on a new connection.
func (p *Player) Play(ctx context.Context, step Step) (answer string, err error) {
	s := seat{step.Client, step.Broker}
	if step.Broker < 1 || int(step.Broker) > len(p.names.addresses) {
		return "", fmt.Errorf("there is no broker %v", step.Broker)
	}
	c := p.clients[s]
	if step.Verb == Receive {
		if c == nil || !c.waiting {
			return "", ErrNotWaiting
		}
		return p.receive(s)
	}
	if c == nil || c.waiting {
		if p.hangUp(s); p.connect(ctx, s) != nil {
			return Refused, ctx.Err()
		}
		c = p.clients[s]
	}
	c.sent++
	frame, request, err := p.Frame(step, c.sent)
	if err != nil {
		return "", err
	}
	c.asked, c.waiting = request, true
	_, _ = c.Write(frame) // if the broker has hung up, the reader says so
	return p.receive(s)
}

// ErrNotWaiting is the error of a [Receive] that no request is waiting for.
var ErrNotWaiting = errors.New("the client has had its answer")

func (p *Player) connect(ctx context.Context, s seat) error {
	conn, err := p.dial(ctx, "tcp4", p.names.addresses[s.broker-1])
	if err != nil {
		return err
	}
	c := &client{Conn: conn, frames: make(chan []byte)}
	p.clients[s] = c
	p.names.clientHost, _, _ = net.SplitHostPort(conn.LocalAddr().String())
	go func() {
		defer close(c.frames)
		for size := uint32(0); binary.Read(conn, binary.BigEndian, &size) == nil; {
			frame := make([]byte, size)
			if _, err := io.ReadFull(conn, frame); err != nil {
				return
			}
			c.frames <- frame
		}
	}()
	return nil
}

func (p *Player) receive(s seat) (string, error) {
	c := p.clients[s]
	select {
	case <-time.After(patience):
		return Silent, nil
	case frame, open := <-c.frames:
		if c.waiting = false; !open {
			p.hangUp(s)
			return Closed, nil
		}
		if c.asked == nil {
			return fmt.Sprintf("{Bytes: %q}", hex.EncodeToString(frame)), nil
		}
		response, err := c.decode(frame)
		if err != nil {
			return "", fmt.Errorf("the answer %x: %w", frame, err)
		}
		return p.names.spell(response, p.Heard), nil
	}
}

func (c *client) decode(frame []byte) (kmsg.Response, error) {
	r, response := kbin.Reader{Src: frame}, c.asked.ResponseKind()
	if correlation := r.Int32(); correlation != c.sent {
		return nil, fmt.Errorf("it is to request %d, and not to %d", correlation, c.sent)
	}
	if c.asked.Key() != kmsg.ApiVersions.Int16() && response.IsFlexible() {
		kmsg.SkipTags(&r)
	} else if peek := r; c.asked.Key() == kmsg.ApiVersions.Int16() && peek.Int16() == kerr.UnsupportedVersion.Code {
		response.SetVersion(0)
	}
	return response, response.ReadFrom(r.Src)
}
