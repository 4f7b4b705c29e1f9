package replica

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// This file holds no rule of Kafka. It puts replicas where they would be had some data been written long ago.

// Filler is data that was there before: so many bytes, in batches of one record each, whose ids count up from First.
type Filler struct {
	First      kafka.RecordID
	Bytes      int64
	BatchBytes int32
}

// Level reports whether this replica's log ends as another's does, so that the same records can follow in both.
func (p *Partition) Level(other *Partition) bool {
	end := p.log.End()
	if end != other.log.End() {
		return false
	}
	mine, theirs := p.log.Read(end-1, end, 0, true).Entries, other.log.Read(end-1, end, 0, true).Entries
	if len(mine) == 0 || len(theirs) == 0 {
		return len(mine) == len(theirs)
	}
	return mine[0].Batch.First()-kafka.RecordID(mine[0].Offset) == theirs[0].Batch.First()-kafka.RecordID(theirs[0].Offset)
}

// Fill gives a leader some filler, and each of the followers, which must be [Partition.Level] with it, as many of
// those bytes as held says. The leader knows at once what its ISR has, and the HWs are on disk.
func (p *Partition) Fill(now time.Duration, f Filler, followers []*Partition, held []int64) {
	p.fill(now, f, p.state.LeaderEpoch)
	for i, follower := range followers {
		part := f
		if held[i] < f.Bytes {
			part.Bytes = held[i] - held[i]%int64(f.BatchBytes)
		}
		follower.fill(now, part, p.state.LeaderEpoch)
		if id := follower.host.Broker; slices.Contains(p.tracker.Committed(), id) {
			known, _ := p.tracker.Follower(id)
			p.tracker.RecordFetch(now, id, follower.log.End(), p.log.End(), known.BrokerEpoch)
		}
	}
	p.advanceHighWatermark(now)
	p.log.CheckpointHighWatermark()
	for _, follower := range followers {
		from := follower.log.HighWatermark()
		follower.log.SetHighWatermark(min(follower.log.End(), p.log.HighWatermark()))
		follower.log.CheckpointHighWatermark()
		follower.emitHighWatermark(from)
	}
}

func (p *Partition) fill(now time.Duration, f Filler, epoch int32) {
	if f.Bytes == 0 {
		return
	}
	from := p.log.End()
	p.log.Fill(now, f.First, f.Bytes, f.BatchBytes, epoch)
	p.emit(&event.Appended{
		Replica: p.id(), Leader: p.IsLeader(), Filled: true, Offset: from, Count: int(p.log.End() - from), Bytes: int(f.Bytes), Epoch: epoch, First: f.First,
	})
}
