package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/proxy"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// faultNeeds has the states in which a fault makes sense. Those not listed always do.
var faultNeeds = map[event.FaultKind][]isrsim.Status{
	event.Crash:  {isrsim.Running, isrsim.Paused},
	event.Start:  {isrsim.Down},
	event.Stop:   {isrsim.Running},
	event.Pause:  {isrsim.Running},
	event.Resume: {isrsim.Paused},
}

// fault strikes all its nodes at once. Of a rack, it passes over those to which it does not apply.
func (s *session) fault(ctx context.Context, f *script.Fault) error {
	ids, err := s.find(ctx, f.Who())
	if err != nil {
		return err
	}
	var struck []*machine
	for _, id := range ids {
		m, needs := s.node(id), faultNeeds[f.Kind]
		if needs == nil || slices.Contains(needs, m.status()) {
			struck = append(struck, m)
		} else if f.Who().Rack == "" {
			return fmt.Errorf("cannot %s node %v, which is %s", f.Kind, m.ID, m.status())
		}
	}
	if _, err := s.stored(ctx); err != nil { // the store may be about to go
		return err
	}
	if f.Kind == event.Stop || f.Kind == script.Restart {
		s.answer = new(kafka.NoError) // it counts as an admin command
	}
	switch f.Kind {
	case event.Start:
		return s.start(ctx, struck)
	case event.Stop:
		return stop(ctx, struck)
	case script.Restart:
		if err := stop(ctx, struck); err != nil {
			return err
		}
		return s.bringUp(ctx, struck...)
	}
	for _, m := range struck {
		if err := s.strike(f.Kind, m); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) strike(kind event.FaultKind, m *machine) error {
	switch kind {
	case event.Crash:
		m.process.Kill()
		return nil
	case event.Pause:
		m.paused = true
		return m.process.Signal(syscall.SIGSTOP)
	case event.Resume:
		return m.resume()
	case event.Flush:
		return m.flush()
	case event.PowerOff:
		if s.flushes {
			return release.Skip("the runner cannot see what a flush setting has written out")
		}
		return m.powerOff()
	}
	return release.Skip("the runner has no such fault")
}

// stop ends those that run in the controlled way.
func stop(ctx context.Context, machines []*machine) error {
	machines = slices.DeleteFunc(slices.Clone(machines), func(m *machine) bool { return m.process.Ended() })
	for _, m := range machines {
		if err := m.process.Signal(syscall.SIGTERM); err != nil {
			return err
		}
	}
	for _, m := range machines {
		if err := m.process.Wait(ctx); err != nil {
			return err
		}
		if err := m.flush(); err != nil {
			return err
		}
	}
	return nil
}

// start returns once each node serves or, if it cannot reach the store, once it tries to.
// The model has nothing like the seconds that a JVM takes to get there.
func (c *cluster) start(ctx context.Context, machines []*machine) error {
	for _, m := range machines {
		for i := 0; m.failed && i < len(m.Dirs); i++ { // a plain file is no log directory, so the broker ends as it starts
			c.line = ""
			if err := os.WriteFile(m.Dirs[i], nil, 0o644); err != nil {
				return err
			}
		}
		if err := c.launch(ctx, m); err != nil {
			return err
		}
	}
	return release.Await(ctx, patience, "a node to start", func() (bool, error) {
		return !slices.ContainsFunc(machines, func(m *machine) bool { return !c.started(ctx, m) }), nil
	})
}

func (c *cluster) started(ctx context.Context, m *machine) bool {
	if c.network.IsCut(m.ID, kafka.Quorum) || c.quorum.status() != isrsim.Running {
		return m.process.Ended() || c.network.Registering(m.ID)
	}
	return m.process.Ended() || c.kafka.Serving(ctx, m.Node)
}

func (m *machine) resume() error {
	m.paused = false
	return m.process.Signal(syscall.SIGCONT)
}

func (m *machine) flush() (err error) {
	m.flushed = map[kafka.TopicPartition]logdir.Log{}
	for _, tp := range m.partitions() {
		if m.flushed[tp], err = m.log(tp); err != nil {
			return err
		}
	}
	return nil
}

// powerOff is the worst that power loss can do to the logs. Checkpoint files survive, since Kafka syncs them.
func (m *machine) powerOff() error {
	m.process.Kill()
	for _, tp := range m.partitions() {
		log, err := m.log(tp)
		if err == nil {
			err = log.CutBack(m.flushed[tp])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// links calls visit for each node struck, with its peers: those named or, if none is, every other broker and the others given.
func (s *session) links(ctx context.Context, who script.Nodes, named, others []kafka.BrokerID, visit func(id kafka.BrokerID, peers []kafka.BrokerID)) error {
	ids, err := s.find(ctx, who)
	if err != nil {
		return err
	}
	for _, m := range s.brokers {
		others = append(others, m.ID)
	}
	if len(named) > 0 {
		others = slices.Clone(named)
	}
	others = slices.DeleteFunc(others, func(id kafka.BrokerID) bool { return slices.Contains(ids, id) })
	for _, id := range ids {
		visit(id, others)
	}
	return nil
}

func (s *session) cut(ctx context.Context, cut *script.Cut) error {
	err := s.links(ctx, cut.Who(), cut.From, []kafka.BrokerID{kafka.Quorum}, func(id kafka.BrokerID, peers []kafka.BrokerID) {
		for _, peer := range peers {
			s.network.Cut(id, peer)
		}
	})
	return cmp.Or(err, s.network.Tight())
}

func (s *session) link(ctx context.Context, l *script.Link) error {
	return s.links(ctx, l.Who(), l.To, []kafka.BrokerID{kafka.Quorum, kafka.Clients}, func(id kafka.BrokerID, peers []kafka.BrokerID) {
		out, in := proxy.Fault{Delay: l.Delay}, proxy.Fault{Delay: l.Delay}
		if l.Rate > 0 {
			out.Rate, in.Rate = &proxy.Rate{Bytes: l.Rate}, &proxy.Rate{Bytes: l.Rate}
		}
		for _, peer := range peers {
			if s.network.Slow(id, peer, out); !l.OneWay {
				s.network.Slow(peer, id, in)
			}
		}
	})
}
