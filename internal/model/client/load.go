package client

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// load is the application thread that calls a producer's send at a steady rate.
type load struct {
	timer    node.Timer
	interval time.Duration // between bursts; 0 while the load is off
	due      time.Duration // of the next burst
	turn     int
	blocked  bool          // by a full buffer
	giveUpAt time.Duration // while blocked
}

// SetRate sets the load, in records a second. Its first burst is at once, and 0 turns it off.
func (p *Producer) SetRate(rate float64) {
	p.load.interval, p.load.blocked = 0, false
	p.load.timer.Stop()
	if rate > 0 {
		nanoseconds := float64(p.config.Burst.Len()) * float64(time.Second) / rate
		p.load.interval = max(time.Duration(min(nanoseconds, float64(kafka.Never/2))), 1)
		p.load.due = p.env.Now()
		p.load.timer.Reset(0)
	}
}

// tick hands over every burst that is due. A real clock may be late by several.
func (p *Producer) tick() {
	l, now := &p.load, p.env.Now()
	for l.interval > 0 && l.due <= now {
		if !p.fits(p.config.Burst) {
			p.block()
			l.due = now + max(l.interval, node.MinRetry)
			break
		}
		l.blocked = false
		p.accumulate(p.nextOutbox(), p.config.Burst)
		l.due += l.interval
	}
	l.timer.Reset(l.due - now)
	p.send()
}

// block is send waiting for room. The application makes no records meanwhile,
// and loses the burst in its hands after max.block.ms.
func (p *Producer) block() {
	l, now := &p.load, p.env.Now()
	switch {
	case !l.blocked:
		l.blocked, l.giveUpAt = true, now+maxBlock
	case now >= l.giveUpAt && p.profile.Has(rule.ProducerRequestTimeout):
		l.blocked = false
		refused := &batch{outbox: p.nextOutbox(), payload: p.config.Burst}
		p.seal(refused)
		p.emitFailed(refused.name, kafka.NoBroker, kafka.ErrRequestTimedOut)
	}
}

// nextOutbox takes the partitions in turn. Like Kafka's partitioner for records
// without a key, it passes over those that it believes to have no leader.
func (p *Producer) nextOutbox() *outbox {
	if chosen := p.config.Partitions; chosen != nil {
		p.load.turn++
		return p.outbox(chosen[(p.load.turn-1)%len(chosen)])
	}
	count := max(p.config.TopicPartitions, len(p.leaders))
	for range count {
		if next := p.load.turn % count; next >= len(p.leaders) || p.leaders[next].id != kafka.NoBroker {
			break
		}
		p.load.turn++
	}
	p.load.turn++
	return p.outbox(int32((p.load.turn - 1) % count))
}
