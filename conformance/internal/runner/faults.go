package runner

import (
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

func (s *session) fault(ctx context.Context, f *script.Fault) error {
	m := s.broker(f.Broker)
	if needs := faultNeeds[f.Kind]; needs != nil && !slices.Contains(needs, m.status()) {
		return fmt.Errorf("cannot %s broker %v, which is %s", f.Kind, m.ID, m.status())
	}
	switch f.Kind {
	case event.Crash:
		m.process.Kill()
		return nil
	case event.Start:
		return s.start(ctx, m)
	case event.Stop:
		s.answer = new(kafka.NoError) // it counts as an admin command
		if err := m.process.Signal(syscall.SIGTERM); err != nil {
			return err
		}
		if err := m.process.Wait(ctx); err != nil {
			return err
		}
		return m.flush()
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

// start returns once the broker serves or, if it cannot reach the store, once it tries to.
// The model has nothing like the seconds that a JVM takes to get there.
func (c *cluster) start(ctx context.Context, m *machine) error {
	if m.failed {
		return fmt.Errorf("cannot start broker %v, whose disk has failed: wipe it first", m.ID)
	}
	if err := c.launch(ctx, m); err != nil {
		return err
	}
	return release.Await(ctx, patience, "the broker to start", func() (bool, error) {
		if c.network.IsCut(m.ID, kafka.Quorum) {
			return m.process.Ended() || c.network.Registering(m.ID), nil
		}
		return m.process.Ended() || c.kafka.Serving(ctx, m.Node), nil
	})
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

func (c *cluster) disk(d *script.Disk) error {
	m := c.broker(d.Broker)
	switch {
	case !d.Fail && !d.Wipe:
		return release.Skip("the runner cannot slow a disk down: use link with a rate")
	case d.Wipe && m.status() != isrsim.Down:
		return fmt.Errorf("cannot wipe the disk of broker %v, which is %s", m.ID, m.status())
	}
	m.process.Kill()
	m.failed, m.flushed = d.Fail, nil
	return os.RemoveAll(m.Dir)
}

// peers returns the named nodes or, if there are none, every broker and the others given.
func (c *cluster) peers(of kafka.BrokerID, named []kafka.BrokerID, others ...kafka.BrokerID) []kafka.BrokerID {
	if len(named) > 0 {
		return named
	}
	for _, m := range c.brokers {
		others = append(others, m.ID)
	}
	return slices.DeleteFunc(others, func(id kafka.BrokerID) bool { return id == of })
}

func (c *cluster) cut(cut *script.Cut) error {
	for _, peer := range c.peers(cut.Broker, cut.From, kafka.Quorum) {
		c.network.Cut(cut.Broker, peer)
	}
	return c.network.Tight()
}

func (c *cluster) link(l *script.Link) error {
	if l.Loss > 0 {
		return release.Skip("a proxy cannot lose packets")
	}
	out, in := proxy.Fault{Delay: l.Delay}, proxy.Fault{Delay: l.Delay}
	if l.Rate > 0 {
		out.Rate, in.Rate = &proxy.Rate{Bytes: l.Rate}, &proxy.Rate{Bytes: l.Rate}
	}
	for _, peer := range c.peers(l.Broker, l.To, kafka.Quorum, kafka.Clients) {
		if c.network.Slow(l.Broker, peer, out); !l.OneWay {
			c.network.Slow(peer, l.Broker, in)
		}
	}
	return nil
}
