package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// This file is a short cut, and no rule. The lag check visits every replica, and in a large cluster nearly all
// are settled: a follower, or a leader whose followers are quiet and so are as fresh as their sessions.

// unsettle has the next lag check look at a replica. It must come with any change to its role, ISR or sessions.
func (b *Broker) unsettle(p *partition) {
	if !p.unsettled {
		p.unsettled = true
		b.tasks.unsettled = append(b.tasks.unsettled, p)
	}
}

func (p *partition) settled() bool {
	active := func(sp *sessionPartition) bool { return sp.active }
	return p.deleted || !p.IsLeader() || p.Tracker().Shared() && !slices.ContainsFunc(p.sessions, active)
}

// nobodyLags reports whether [Broker.shrinkISRs] is sure to do nothing, and if so what it would return.
func (b *Broker) nobodyLags() (sure bool, idleUntil time.Duration) {
	b.tasks.unsettled = slices.DeleteFunc(b.tasks.unsettled, func(p *partition) bool {
		p.unsettled = !p.settled()
		return !p.unsettled
	})
	if len(b.locks.held) > 0 || b.static.plainFetches {
		return false, 0
	}
	now, idleUntil := b.env.Now(), kafka.Never
	for _, c := range b.connections {
		if s := &c.session; len(s.active) < s.partitions.Len() && !c.conn.Asleep() {
			if now-s.LastFetch > b.host.MaxLag {
				return false, 0
			}
			idleUntil = 0
		}
	}
	for _, p := range b.tasks.unsettled {
		if !p.cannotLag() {
			if p.catchUp(); p.Tracker().OutOfSync(now, p.Log().End()) != nil {
				return false, 0
			}
			idleUntil = 0
		}
	}
	return true, idleUntil
}
