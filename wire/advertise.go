package wire

import (
	"math"
	"net"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/socket"
)

type endpoint struct {
	host string
	port int
}

// advertisement is where clients are told to connect, if that is not where the brokers listen.
type advertisement struct {
	host string // for a broker that is not listed
	// shift is from a broker's own port to the one that it is known by, if it is not listed.
	shift  int
	listed map[kafka.BrokerID]endpoint
}

// Advertise replaces [Options.Advertise]. It is for a server in a container, whose ports are mapped only after it has started.
func (s *Server) Advertise(where string) error {
	a, ids := &advertisement{host: strings.Trim(where, "[]"), listed: map[kafka.BrokerID]endpoint{}}, s.brokerIDs()
	if strings.Contains(where, "://") {
		return engine.Invalid("give the address to advertise without a protocol, as in localhost:9092, and not %.80q", where)
	}
	if _, notNumber := strconv.Atoi(where); notNumber == nil || strings.ContainsAny(where, ":, ") && net.ParseIP(a.host) == nil {
		addrs := strings.Split(where, ",")
		if len(addrs) != 1 && len(addrs) != len(ids) {
			return engine.Invalid("advertise one address, or one for each of the %d brokers, and not %d", len(ids), len(addrs))
		}
		for i, id := range ids {
			host, port, _ := net.SplitHostPort(strings.TrimSpace(addrs[i%len(addrs)]))
			number, err := strconv.Atoi(port)
			if host == "" || err != nil || number < 1 || number+i/len(addrs) > math.MaxUint16 {
				return engine.Invalid("the address to advertise must be HOST, HOST:PORT, or a HOST:PORT for each broker with commas between them, not %.80q", where)
			}
			a.listed[id] = endpoint{host, number + i/len(addrs)}
		}
		if first := a.listed[ids[0]]; len(addrs) == 1 && s.base != 0 {
			a.shift = first.port - s.base
		}
		a.host = a.listed[ids[0]].host
	}
	s.advertised.Store(a)
	return nil
}

// endpoint returns where clients are told to find a broker.
func (s *Server) endpoint(id kafka.BrokerID) (host string, port int32) {
	p := s.port(id)
	if p == nil {
		return "", -1
	}
	e := s.advertised.Load().of(id, p, s.options.InMemory)
	return e.host, int32(e.port)
}

func (a *advertisement) of(id kafka.BrokerID, p *socket.Port, inMemory bool) endpoint {
	switch listed, ok := a.listed[id]; {
	case inMemory:
	case ok:
		return listed
	case a.host != "":
		return endpoint{a.host, p.Number() + a.shift}
	case net.ParseIP(p.Host()).IsUnspecified():
		return endpoint{loopback, p.Number()}
	}
	return endpoint{p.Host(), p.Number()}
}
