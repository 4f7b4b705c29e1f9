package coordinator

import (
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// A read takes readLatency, and then as long as its bytes do at loadRate or at a slow disk's rate.
const (
	readLatency = time.Millisecond
	loadRate    = 50 << 20
)

// load replays the log into a shard, one read after another, and then calls done. A new leader's HW
// may be behind what the old one acknowledged, so a release that stops there can miss commits.
// One that reads on may act on records that the next leader lacks.
func (p *Partition) load(shard Shard, done func(end int64)) {
	var next int64
	var timer node.Timer
	timer = p.host.NewTimer(func() {
		if p.resigned {
			return
		}
		stored := p.host.Log(p.Name)
		p.stored = stored
		if next = max(next, stored.Start()); p.options.LoadsToHW && next >= stored.HighWatermark() {
			done(next)
			return
		}
		read := stored.Read(next, stored.End(), p.options.LoadBytes, true)
		if len(read.Entries) == 0 {
			if p.options.AwaitsHW != nil && p.options.AwaitsHW() && !p.Committed() {
				p.Write(Write{Done: func(kafka.Error) { timer.Reset(node.MinRetry) }})
			} else {
				done(stored.End())
			}
			return
		}
		next = replay(shard, read.Entries)
		rate := int64(loadRate)
		if slow := p.host.DiskRate(); slow > 0 {
			rate = min(rate, slow)
		}
		timer.Reset(readLatency + time.Duration(int64(read.Bytes)*int64(time.Second)/rate))
	})
	timer.Reset(0)
}

// replay gives a shard the records of one read, and returns the offset after them.
func replay(shard Shard, entries []log.Entry) (next int64) {
	for _, entry := range entries {
		if next = entry.End(); entry.Batch.First().Source() < firstSource {
			continue // only a scenario's own produce can put such records there, to give the partition a size
		}
		for offset, record := range entry.Records() {
			shard.Replay(Place{entry.Batch.First() + kafka.RecordID(offset-entry.Offset), offset}, entry.Batch, record)
		}
	}
	shard.EndRead()
	return next
}

// HighWatermark returns that of the log that was loaded.
func (p *Partition) HighWatermark() int64 { return p.stored.HighWatermark() }

// Replay gives a shard, at once, the records between two offsets. It returns the offset to go on from.
func (p *Partition) Replay(shard Shard, from, to int64) (next int64) {
	for next = max(from, p.stored.Start()); next < to; {
		read := p.stored.Read(next, to, p.options.LoadBytes, true)
		if len(read.Entries) == 0 {
			break
		}
		next = replay(shard, read.Entries)
	}
	return next
}
