// Package socket is a broker's real port, over TCP or in memory, and the frames that arrive on it.
package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/isrsim/isrsim/internal/sim/bubble"
)

// Port is an address that accepts connections while it is open, and refuses them while it is shut.
type Port struct {
	addr     address
	inMemory bool
	serve    func(net.Conn)
	release  func() // gives up the reservation

	mu        sync.Mutex
	open      bool
	listener  net.Listener
	intake    *Intake
	accepting sync.WaitGroup
}

type address struct {
	host string
	port int
}

func (a address) Network() string { return "tcp" }
func (a address) String() string  { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

// TCP returns a port that is shut. Number 0 picks a free one. serve gets each connection, and must not block.
func TCP(host string, number int, serve func(net.Conn)) (*Port, error) {
	want, err := net.ResolveTCPAddr("tcp", address{host, number}.String())
	if err != nil {
		return nil, err
	}
	if want.IP == nil {
		want.IP = net.IPv4zero
	}
	number, release, err := reserve(want)
	if err != nil {
		return nil, fmt.Errorf("listen on %v: %w", want, err)
	}
	return &Port{addr: address{want.IP.String(), number}, serve: serve, release: release}, nil
}

// InMemory returns a port that is shut, and that only [Port.Dial] reaches.
func InMemory(host string, number int, serve func(net.Conn)) *Port {
	return &Port{addr: address{host, number}, inMemory: true, serve: serve, release: func() {}}
}

// Host returns the port's IP address, or the name of one in memory.
func (p *Port) Host() string { return p.addr.host }

// Number returns the port's number.
func (p *Port) Number() int { return p.addr.port }

// SetOpen opens or shuts the port. Connections that were made stay as they are.
func (p *Port) SetOpen(open bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case open == p.open || p.release == nil:
		return nil
	case p.inMemory:
	case open:
		var config net.ListenConfig
		config.SetMultipathTCP(false) // Go's default is not Kafka's, and costs twice as much for each socket
		listener, err := config.Listen(context.Background(), "tcp", p.addr.String())
		if err != nil {
			return err
		}
		intake := newIntake(listener, listener.(*net.TCPListener).SetDeadline)
		p.listener, p.intake = listener, intake
		p.accepting.Go(func() { p.accept(listener, intake) })
	default:
		_ = p.listener.Close() // it fails only if it is closed
	}
	p.open = open
	return nil
}

func (p *Port) accept(listener net.Listener, intake *Intake) {
	defer intake.Hold()
	for {
		var conn net.Conn
		err := intake.await(func() (err error) {
			conn, err = listener.Accept()
			return err
		})
		switch {
		case err == nil:
			p.serve(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default: // such as a lack of file descriptors, which passes
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// Drained is [Intake.Drained] for connections that wait to be accepted.
func (p *Port) Drained() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.intake == nil {
		return already()
	}
	return p.intake.Drained()
}

// Dial connects to the port.
func (p *Port) Dial(ctx context.Context) (net.Conn, error) {
	if !p.inMemory {
		return new(net.Dialer).DialContext(ctx, "tcp", p.addr.String())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.open {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: p.addr, Err: syscall.ECONNREFUSED}
	}
	near, far := net.Pipe()
	client := address{"127.0.0.1", bubble.Caller(ctx)}
	p.serve(&pipe{Conn: far, local: p.addr, remote: client})
	return &pipe{Conn: near, local: client, remote: p.addr}, nil
}

// Close shuts the port for good, and gives up its address.
func (p *Port) Close() {
	_ = p.SetOpen(false) // shutting cannot fail
	p.mu.Lock()
	if p.release != nil {
		p.release()
		p.release = nil
	}
	p.mu.Unlock()
	p.accepting.Wait()
}
