package importer

import (
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// tokenBytes is what a partition of unknown size holds, so that it has something to lose.
	tokenBytes = engine.FillBatchBytes
	// nudgeBytes is enough to leave a follower behind, or to have a leader look at its HW again.
	nudgeBytes = 100
	// lasting is how long a throttled copy of unknown size goes on.
	lasting = 15 * time.Minute
	// A load's batch of batchRecords fits under every release's max.message.bytes.
	recordBytes, batchRecords = 10_000, 90
	mostWriteRate             = 10_000_000_000
)

func (p *partition) size() (bytes int64, known bool) {
	if p.pasted == nil {
		return 0, true
	}
	if bytes, known = p.pasted.Bytes(); !known && p.leaderless() { // nobody who has it all can be asked
		for _, l := range p.pasted.Logs {
			bytes, known = max(bytes, l.Bytes), known || l.Bytes > 0
		}
	}
	return bytes, known
}

func (p *partition) batchBytes() int64 { return cmp.Or(p.pasted.WriteUnit, engine.FillBatchBytes) }

// weigh decides how much each partition holds, and which replicas copy at the pace of a throttle.
func (b *builder) weigh() {
	sharing := map[kafka.BrokerID]int64{}
	for _, t := range b.topics {
		b.findThrottled(t)
		for _, p := range t.partitions {
			for _, id := range p.paced {
				sharing[id]++
			}
		}
	}
	for _, p := range b.partitions {
		var known bool
		if p.bytes, known = p.size(); !known {
			p.bytes = tokenBytes
			for _, id := range p.paced {
				rate := cmp.Or(b.snapshot.Rate(id, snapshot.FollowerRate), b.snapshot.Rate(p.leader, snapshot.LeaderRate))
				p.bytes = max(p.bytes, int64(min(float64(*rate)*lasting.Seconds()/float64(sharing[id]), limit.FillBytes)))
			}
		}
		// A follower that lacks nothing is never out of sync.
		if p.bytes == 0 && b.mustShrink(p) {
			p.bytes = nudgeBytes
		}
	}
	unsized := func(p *partition) bool { _, known := p.size(); return !known }
	b.caveatFor("A partition of unknown size holds one record of "+phrase.ExactSize(tokenBytes)+": %s. Add kafka-log-dirs, or give --size for those that move.",
		func(p *partition) bool { return unsized(p) && p.paced == nil })
	b.caveatFor("A throttled partition of unknown size holds enough to copy for 15 minutes: %s. Add kafka-log-dirs, or give --size.",
		func(p *partition) bool { return unsized(p) && p.paced != nil })
	b.caveatFor("A replica of unknown size that has left the ISR lacks only the last record: in %s.", func(p *partition) bool {
		return p.bytes > 0 && slices.ContainsFunc(p.behind, func(id kafka.BrokerID) bool { _, shown := p.pasted.Logs[id]; return !shown })
	})
}

// holds returns the bytes of one replica.
func (p *partition) holds(id kafka.BrokerID) int64 {
	if !slices.Contains(p.behind, id) && !slices.Contains(p.copying, id) {
		return p.bytes
	}
	shown, known := p.pasted.Logs[id]
	if !known && slices.Contains(p.behind, id) {
		shown.Bytes = p.bytes
	}
	bytes := max(min(shown.Bytes, p.bytes-1), 0)
	return bytes - bytes%p.batchBytes()
}

func (p *partition) fill() *script.Fill {
	c := &script.Fill{Target: p.id.String(), Size: p.bytes, BatchSize: int(p.pasted.WriteUnit)}
	for _, id := range p.stalled() {
		if bytes := p.holds(id); bytes > 0 {
			if c.Held == nil {
				c.Held = map[kafka.BrokerID]int64{}
			}
			c.Held[id] = bytes
		}
	}
	return c
}

// fill gives the chosen partitions their data: in one line, where all of a topic's get the same.
func (b *builder) fill(chosen func(*partition) bool) {
	for _, t := range b.topics {
		var fills []*script.Fill
		for _, p := range t.partitions {
			if p.bytes > 0 && chosen(p) {
				fills = append(fills, p.fill())
			}
		}
		if len(fills) == len(t.partitions) && !slices.ContainsFunc(fills, func(c *script.Fill) bool {
			return c.Held != nil || c.Size != fills[0].Size || c.BatchSize != fills[0].BatchSize
		}) {
			fills[0].Target, fills = t.name, fills[:1]
		}
		for _, c := range fills {
			b.add(c)
		}
	}
}

// nudge gives the chosen partitions one more record.
func (b *builder) nudge(chosen func(*partition) bool) {
	for _, p := range b.partitions {
		if chosen(p) {
			b.add(&script.Fill{Target: p.id.String(), Size: nudgeBytes})
		}
	}
}

func (p *partition) written() bool {
	return p.pasted != nil && p.pasted.WriteRate != nil && *p.pasted.WriteRate > 0
}

// write starts the producers.
func (b *builder) write() {
	b.section("The writes.")
	for _, p := range b.partitions {
		if p.written() {
			rate := min(*p.pasted.WriteRate, mostWriteRate)
			size := max(min(rate/10, recordBytes), 1)
			perSecond := float64(rate) / float64(size)
			b.add(&script.Load{Target: p.id.String(), Rate: perSecond, Size: int(size), Batch: int(max(min(perSecond/10, batchRecords), 1))})
		}
	}
	if slices.ContainsFunc(b.partitions, (*partition).written) {
		b.wait(catchUpTime)
	}
}
