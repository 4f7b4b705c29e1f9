package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// cleaner is the thread that compacts logs. Kafka's looks at them all after every
// log.cleaner.backoff.ms. This one makes only those looks that may find work.
type cleaner struct {
	timer   node.Timer    // nil until the broker has a compacted replica
	started time.Duration // the backoffs count from the broker's start
	due     time.Duration // of the next look, or 0 if none is planned
	// watched has the replicas that have changed since the last look, or that time alone will make cleanable.
	watched []*partition
}

// watchForCleaning must follow every change of a replica's log, HW or settings.
func (b *Broker) watchForCleaning(p *partition) {
	if p.Config().Cleanup.Compacts() {
		b.watchCompacted(p)
	}
}

func (b *Broker) watchCompacted(p *partition) {
	if b.config.Cleaner {
		if !p.watchedByCleaner {
			p.watchedByCleaner, b.cleaner.watched = true, append(b.cleaner.watched, p)
		}
		b.planCleaning(b.env.Now())
	}
}

// planCleaning has the cleaner look no later than at the end of the backoff that a time falls in.
func (b *Broker) planCleaning(at time.Duration) {
	c, now, backoff := &b.cleaner, b.env.Now(), max(b.config.CleanerBackoff, node.MinRetry)
	if at >= kafka.Never || backoff >= kafka.Never {
		return
	}
	at = max(at, now+1)
	if at += (backoff - (at-c.started)%backoff) % backoff; c.due != 0 && c.due <= at {
		return
	}
	if c.timer == nil {
		c.timer = b.env.NewTimer(b.clean)
	}
	c.due = at
	c.timer.Reset(at - now)
}

func (b *Broker) clean() {
	c, now, next := &b.cleaner, b.env.Now(), kafka.Never
	if b.closed {
		return
	}
	for _, p := range c.watched {
		if p.deleted || !p.Config().Cleanup.Compacts() {
			continue
		}
		size, start := p.Log().Size(), p.Log().Start()
		p.Clean(now)
		p.ApplyRetention(now) // of a compacted log, that is this thread's job too
		if p.Log().Size() != size || p.Log().Start() != start {
			b.wakeFetches(p)
		}
	}
	c.watched = slices.DeleteFunc(c.watched, func(p *partition) bool {
		at := kafka.Never
		if !p.deleted && p.Config().Cleanup.Compacts() {
			at = p.Log().NextCleaning(now)
		}
		next, p.watchedByCleaner = min(next, at), at < kafka.Never
		return !p.watchedByCleaner
	})
	c.due = 0
	c.timer.Stop()
	b.planCleaning(next)
}
