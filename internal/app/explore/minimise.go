package explore

import (
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// maxReplays bounds the work of minimising by a count, so that the result is the same on any machine.
const maxReplays = 6000

// Minimise returns the shortest and plainest scenario that it can find that breaks the same invariant,
// and that keep accepts if it is not nil. If the context ends, it returns the best so far.
func Minimise(ctx context.Context, f *Finding, keep func(*Finding) bool) *Finding {
	m := &minimiser{ctx: ctx, best: f, keep: keep, tried: map[string]bool{}}
	if judged := f.replay(ctx, f.setup, f.faults); judged != nil && ctx.Err() == nil {
		m.best = judged
	}
	m.preferWriteback()
	// The dearer passes run only when the cheaper ones have nothing left.
	passes := []func() bool{m.dropRuns, m.simplifySetup, m.simplifyCommands, m.dropPairs, m.trade}
	for i := 0; i < len(passes); i++ {
		if passes[i]() && i > 0 {
			i = -1
		}
	}
	verdict := m.preferWriteback()
	return edited(m.best, func(f *Finding) { f.Writeback = verdict })
}

type minimiser struct {
	ctx   context.Context
	best  *Finding
	keep  func(*Finding) bool
	tried map[string]bool
}

// try takes the commands as the best if they still fail. None is tried twice, so minimising ends.
func (m *minimiser) try(setup, faults []script.Command) bool {
	if len(m.tried) >= maxReplays || m.ctx.Err() != nil {
		return false
	}
	text := script.New(slices.Concat(setup, faults)...).String()
	if m.tried[text] {
		return false
	}
	m.tried[text] = true
	f := m.best.replay(m.ctx, setup, faults)
	if f == nil || m.ctx.Err() != nil || f.Flaw != m.best.Flaw || m.keep != nil && !m.keep(f) {
		return false
	}
	m.best = f
	return true
}

func (m *minimiser) tryFaults(faults []script.Command) bool { return m.try(m.best.setup, faults) }

// spliced returns a copy with n commands replaced.
func spliced(commands []script.Command, at, n int, with ...script.Command) []script.Command {
	return slices.Concat(commands[:at], with, commands[min(at+n, len(commands)):])
}

// dropRuns takes out stretches of commands, the longest first, until none can go.
func (m *minimiser) dropRuns() (shrunk bool) {
	for again := true; again; shrunk = shrunk || again {
		again = false
		for n := len(m.best.faults) / 2; n > 0; n = max(n/2, min(n-1, 4)) {
			for at := 0; at < len(m.best.faults); {
				if m.tryFaults(spliced(m.best.faults, at, n)) {
					again = true
				} else {
					at += max(1, n/4)
				}
			}
		}
	}
	return shrunk
}

// dropPairs takes out two commands that need each other, such as a crash and its start.
func (m *minimiser) dropPairs() bool {
	faults := m.best.faults
	for i := range faults {
		for j := i + 2; j < len(faults); j++ {
			if m.tryFaults(spliced(spliced(faults, j, 1), i, 1)) {
				return true
			}
		}
	}
	return false
}

// trade takes out a command by changing another, or by putting one wait in place of several commands.
func (m *minimiser) trade() bool {
	faults := m.best.faults
	for i := range faults {
		for _, other := range alternatives(faults[i]) {
			changed := spliced(faults, i, 1, other)
			for j := range faults {
				if j != i && m.tryFaults(spliced(changed, j, 1)) {
					return true
				}
			}
		}
		for n := 2; n <= 4 && i+n <= len(faults); n++ {
			for _, d := range []time.Duration{time.Second, 10 * time.Second, time.Minute} {
				if m.tryFaults(spliced(faults, i, n, &script.Wait{Duration: d})) {
					return true
				}
			}
		}
	}
	return false
}

// alternatives are commands with a like effect. They are no simpler, so one is taken only to be rid of another command.
func alternatives(command script.Command) []script.Command {
	switch c := command.(type) {
	case *script.Wait, *script.WaitUntil:
		return []script.Command{&script.Wait{Duration: time.Minute}, &script.Wait{Duration: 10 * time.Second}}
	case *script.Produce:
		return []script.Command{&script.Produce{Partition: c.Partition, Values: c.Values, Acks: c.Acks, Via: c.Via}}
	case *script.Cut:
		return []script.Command{&script.Cut{Broker: c.Broker, Nodes: c.Nodes}}
	}
	return nil
}

func (m *minimiser) simplifyCommands() (simplified bool) {
	simplified = len(mergeWaits(m.best.faults)) < len(m.best.faults) && m.tryFaults(mergeWaits(m.best.faults))
	for i := 0; i < len(m.best.faults); i++ {
		for _, simpler := range m.best.space.simpler(m.best.faults[i]) {
			if m.tryFaults(spliced(m.best.faults, i, 1, simpler)) {
				simplified = true
				break
			}
		}
	}
	return simplified
}

// simpler returns plainer commands that might do as well, the plainest first. They use only the space's faults.
func (s *Space) simpler(command script.Command) (plainer []script.Command) {
	add := func(applies bool, c script.Command) {
		if applies {
			plainer = append(plainer, c)
		}
	}
	if plainer = eachAlone(command); plainer != nil {
		return plainer
	}
	switch c := command.(type) {
	case *script.Wait:
		for _, d := range []time.Duration{time.Second, 10 * time.Second, c.Duration.Truncate(time.Second), c.Duration.Truncate(time.Millisecond)} {
			add(0 < d && d < c.Duration, &script.Wait{Duration: d})
		}
	case *script.WaitUntil:
		add(c.Within != 0, &script.WaitUntil{Check: c.Check})
	case *script.Produce:
		add(c.Count > 1, edited(c, func(c *script.Produce) { c.Count, c.Batch = 0, 0 }))
		add(c.Size != 0, edited(c, func(c *script.Produce) { c.Size = 0 }))
		add(c.Txn != "" && c.Async, edited(c, func(c *script.Produce) { c.Async = false }))
		add(c.Via != nil, edited(c, func(c *script.Produce) { c.Via = nil }))
		add(c.Timeout != 0, edited(c, func(c *script.Produce) { c.Timeout, c.Async = 0, false }))
	case *script.Txn:
		add(c.Async, edited(c, func(c *script.Txn) { c.Async = false }))
		add(c.Timeout != 0, edited(c, func(c *script.Txn) { c.Timeout = 0 }))
	case *script.Inject:
		add(c.Count > 1, edited(c, func(c *script.Inject) { c.Count = 0 }))
	case *script.Load:
		if tp, err := kafka.ParseTopicPartition(c.Target + "-0"); err == nil {
			add(true, &script.Produce{Partition: tp, Acks: s.Acks})
		}
	case *script.Fault:
		halts := c.Kind == event.Stop || c.Kind == event.Pause || c.Kind == event.PowerOff
		add(halts && s.has(Crash), &script.Fault{Kind: event.Crash, Broker: c.Broker})
	case *script.Disk:
		add(s.has(Crash) && !c.Wipe, &script.Fault{Kind: event.Crash, Broker: c.Broker})
	case *script.Link:
		add(s.has(Cut), &script.Cut{Broker: c.Broker, From: c.To})
		add(c.OneWay, edited(c, func(c *script.Link) { c.OneWay = false }))
	case *script.Cut:
		add(s.has(Crash), &script.Fault{Kind: event.Crash, Broker: c.Broker})
		for _, id := range c.From {
			add(len(c.From) > 1, &script.Cut{Broker: c.Broker, From: brokers.Without(c.From, id)})
		}
	}
	return plainer
}

// simplifySetup tries less of what was drawn. What the user chose stays.
func (m *minimiser) simplifySetup() bool {
	space, setup := m.best.space, m.best.setup
	cluster := setup[0].(*script.Cluster)
	try := func(at int, command script.Command) bool {
		return m.try(spliced(setup, at, 1, command), m.best.faults)
	}
	tryCluster := func(edit func(*script.Cluster)) bool { return try(0, edited(cluster, edit)) }
	if cluster.Seed != space.cluster.Seed && tryCluster(func(c *script.Cluster) { c.Seed = space.cluster.Seed }) {
		return true
	}
	if m.simplifyDisks(tryCluster) {
		return true
	}
	if space.Base != nil {
		return false
	}
	if cluster.Racks != nil && tryCluster(space.withoutRacks) || space.Transactions && m.dropInternalTopics() {
		return true
	}
	topic := setup[1].(*script.Topic)
	return space.Partitions == 0 && len(topic.Replicas) > 1 && try(1, edited(topic, func(t *script.Topic) { t.Replicas = t.Replicas[:1] })) ||
		cluster.Controller != nil && tryCluster(func(c *script.Cluster) { c.Controller = nil }) ||
		space.Brokers == 0 && cluster.Brokers > space.ReplicationFactor && tryCluster(func(c *script.Cluster) {
			c.Brokers--
			if c.Racks = c.Racks[:min(len(c.Racks), c.Brokers)]; c.Controller != nil {
				c.Controller = new(min(*c.Controller, kafka.BrokerID(c.Brokers)))
			}
		})
}

// mergeWaits returns a copy in which waits that follow one another are one.
func mergeWaits(commands []script.Command) (merged []script.Command) {
	var last *script.Wait
	for _, command := range commands {
		wait, ok := command.(*script.Wait)
		switch {
		case !ok:
			merged, last = append(merged, command), nil
		case last == nil:
			last = &script.Wait{Duration: wait.Duration}
			merged = append(merged, last)
		default:
			last.Duration += wait.Duration
		}
	}
	return merged
}
