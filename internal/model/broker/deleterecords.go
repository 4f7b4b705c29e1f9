package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// deletion is a DeleteRecords that waits for the followers. A partition that still waits has the answer of a timeout.
type deletion struct {
	c        *connection
	request  *protocol.DeleteRecords
	required []int64 // for each partition
}

func (c *connection) serveDeleteRecords(request *protocol.DeleteRecords) {
	b, d := c.b, &deletion{c: c, request: request, required: make([]int64, len(request.Partitions))}
	for i := range request.Partitions {
		part := &request.Partitions[i]
		part.LowWatermark = -1
		var p *partition
		switch p, part.Err = b.lookup(part.Partition); {
		case !b.profile.Has(rule.DeleteRecords):
			part.Err = kafka.ErrUnsupportedVersion
		case kafka.IsInternalTopic(part.Partition.Topic):
			part.Err = kafka.ErrInvalidTopic
		case p != nil:
			start := p.Log().Start()
			if d.required[i], part.Err = p.DeleteRecords(part.Before); part.Err == kafka.NoError {
				part.Err = kafka.ErrRequestTimedOut
				b.noteStart(p, start)
				b.wakeFetches(p)
			}
		}
	}
	if d.check() {
		c.returnAsAnswer(request)
		return
	}
	c.parked, b.deletions = d, append(b.deletions, d)
	c.timer.Reset(max(request.Timeout, 0))
}

// check updates the answer, and reports whether it is final.
func (d *deletion) check() (done bool) {
	done = true
	for i := range d.request.Partitions {
		part := &d.request.Partitions[i]
		if part.Err != kafka.ErrRequestTimedOut {
			continue
		}
		switch p, err := d.c.b.lookup(part.Partition); {
		case p == nil:
			part.Err, part.LowWatermark = err, -1
		case !p.IsLeader():
			part.Err, part.LowWatermark = kafka.ErrNotLeaderOrFollower, -1
		default:
			if part.LowWatermark = d.c.b.lowWatermark(p); part.LowWatermark >= d.required[i] {
				part.Err = kafka.NoError
			} else {
				done = false
			}
		}
	}
	return done
}

// lowWatermark returns the lowest log start among the replicas that the leader believes alive, in the ISR or not.
func (b *Broker) lowWatermark(p *partition) int64 {
	low := p.Log().Start()
	for _, id := range p.State().Replicas {
		if known, ok := b.image.Broker(id); id == b.id || !ok || known.Fenced {
			continue
		}
		low = min(low, p.followerLogStart(id))
	}
	return low
}

func (d *deletion) expire() {
	d.c.b.deletions = slices.DeleteFunc(d.c.b.deletions, func(other *deletion) bool { return other == d })
	d.c.returnAsAnswer(d.request)
}

// recheckDeletions must follow a follower's fetch, and a change of role.
func (b *Broker) recheckDeletions() {
	if len(b.deletions) > 0 {
		b.answerDeletions()
	}
}

func (b *Broker) answerDeletions() {
	for i := len(b.deletions) - 1; i >= 0; i-- {
		if d := b.deletions[i]; d.check() {
			d.expire()
		}
	}
}
