package wire

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/socket"
)

const (
	loopback    = "127.0.0.1"
	defaultPort = 9092
)

// bind gives each broker a port, which is shut.
func (s *Server) bind(brokers []isrsim.BrokerState) error {
	host, port, err := net.SplitHostPort(cmp.Or(s.options.Listen, ":0"))
	base, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil || int(base)+len(brokers)-1 > math.MaxUint16 {
		return fmt.Errorf("%w: the address to listen on must be HOST:PORT, such as 127.0.0.1:9092, with a port for each of the %d brokers, not %q",
			isrsim.ErrInvalid, len(brokers), s.options.Listen)
	}
	s.host, s.base = cmp.Or(host, loopback), int(base)
	for _, b := range brokers {
		if err := s.addPort(b.ID, s.nextPort()); err != nil {
			return fmt.Errorf("broker %v: %w", b.ID, err)
		}
	}
	return cmp.Or(s.Advertise(s.options.Advertise), s.openFront())
}

func (s *Server) nextPort() int {
	if s.base == 0 {
		return 0
	}
	return s.base + len(s.allPorts())
}

func (s *Server) addPort(id kafka.BrokerID, number int) (err error) {
	serve := func(socket net.Conn) { s.accept(id, socket) }
	// No resolver knows a name in .invalid, so a client that lacks the dialer reaches nobody.
	p := socket.InMemory(fmt.Sprintf("broker-%v.invalid", id), defaultPort, serve)
	if !s.options.InMemory {
		if p, err = socket.TCP(s.host, number, serve); err != nil {
			return err
		}
	}
	s.mu.Lock()
	closed := s.closed
	s.ports[id] = p
	s.mu.Unlock()
	if closed {
		p.Close()
	}
	return nil
}

// followBrokers has each real port open and shut with its broker's own.
func (s *Server) followBrokers(w *driver.World, brokers []isrsim.BrokerState) {
	follow := func(id kafka.BrokerID) {
		// A broker that is added takes any free port if the next one is taken.
		if s.port(id) == nil && s.addPort(id, s.nextPort()) != nil {
			if err := s.addPort(id, 0); err != nil {
				s.logf("broker %v has no port: %v", id, err)
			}
		}
		if w.State(id) != driver.Down {
			s.engine.Door(id).Watch(func(open bool) { s.setOpen(id, open) })
		}
	}
	for _, b := range brokers {
		follow(b.ID)
	}
	w.Tap(func(e event.Event) {
		switch fault, _ := e.(*event.Fault); {
		case fault == nil || fault.Broker == kafka.Quorum:
		case fault.Kind == event.Crash || fault.Kind == event.PowerOff:
			s.setOpen(fault.Broker, false)
		case fault.Kind == event.Start:
			id := fault.Broker
			node.After(s.engine.Clients().Env(), 0, func() { follow(id) }) // the event comes before the process
		}
	})
}

func (s *Server) setOpen(id kafka.BrokerID, open bool) {
	if p := s.port(id); p != nil {
		if err := p.SetOpen(open); err != nil {
			s.logf("broker %v cannot open its port: %v", id, err)
		}
	}
}

func (s *Server) port(id kafka.BrokerID) *socket.Port {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ports[id]
}

func (s *Server) allPorts() []*socket.Port {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.ports))
}

func (s *Server) brokerIDs() []kafka.BrokerID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.ports))
}
