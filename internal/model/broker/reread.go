package broker

import (
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// This file is a short cut, and no rule. A consumer's parked fetch is read again at each change
// to any of its partitions, and most of them then have nothing for it, just as they had before.

// reading is one partition of a consumer's fetch, as it was last read.
type reading struct {
	p *partition // or nil
	// emptyAt is zero unless the answer was empty, and stays the same for as long as this does.
	emptyAt marks
}

// marks is all that a leader's answer to a consumer at its HW depends on.
type marks struct {
	state          *kafka.PartitionState
	start, hw, end int64
}

func (p *partition) marks() marks {
	return marks{p.State(), p.Log().Start(), p.Log().HighWatermark(), p.Log().End()}
}

// find is [Broker.lookup]. A consumer mostly names the same partitions as in its last fetch.
func (r *reading) find(b *Broker, tp kafka.TopicPartition) (_ *partition, err kafka.Error) {
	if r.p == nil || r.p.deleted || r.p.Name() != tp || b.static.plainFetches {
		r.p, err = b.lookup(tp)
	}
	return r.p, err
}

func (r *reading) stillEmpty() bool {
	return r.emptyAt.state != nil && !r.p.deleted && r.emptyAt == r.p.marks()
}

// note follows each read of the partition.
func (r *reading) note(f *consumerFetch, part *protocol.FetchPartition) {
	r.emptyAt = marks{}
	if part.Err == kafka.NoError && !part.Diverged && part.Offset == part.HW && r.p.IsLeader() && f.request.Rack == "" && !f.c.b.static.plainFetches {
		r.emptyAt = r.p.marks()
	}
}
