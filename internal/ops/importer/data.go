package importer

import (
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	megabyte = 1_000_000
	// A batch of batchRecords fits under every release's max.message.bytes.
	recordBytes, batchRecords = 10_000, 90
	// Logs take no memory to speak of, but time to write. These bound the backlogs, and the logs that nothing waits for.
	mostBacklog, mostAtRest = 200_000 * megabyte, 20_000 * megabyte
	// standInRate holds back a replica for which the paste has no throttle.
	standInRate = megabyte
	// lasting is how long a backlog of unknown size keeps a replica out of sync.
	lasting = 15 * time.Minute
)

// produce writes so many bytes. Where a follower is cut off, it cannot wait for all.
func produce(id kafka.TopicPartition, bytes int64, leaderOnly bool) *script.Produce {
	c := &script.Produce{Partition: id, Count: int((bytes + recordBytes - 1) / recordBytes), Size: recordBytes}
	if c.Count > 1 {
		c.Batch = min(c.Count, batchRecords)
	}
	if leaderOnly {
		c.Acks = ack.Leader
	}
	return c
}

// backlog returns how far behind a held replica is to be.
func (b *builder) backlog(p *partition, id kafka.BrokerID) int64 {
	// Even a shut throttle lets one fetch through in each window, for as long as the rebuilding takes.
	least := int64(15+6*b.stages) * megabyte
	return max(int64(float64(b.wantedBacklog(p, id))*b.scale), least)
}

func (b *builder) wantedBacklog(p *partition, id kafka.BrokerID) int64 {
	if size, known := p.pasted.Bytes(); known {
		return max(size-p.pasted.Logs[id].Bytes, 0)
	}
	rate := int64(standInRate)
	if pasted := b.snapshot.Rate(id, snapshot.FollowerRate); pasted != nil {
		rate = min(*pasted, mostBacklog)
	}
	return rate * int64(lasting/time.Second) / b.heldOn[id]
}

// sizeBacklogs scales them down if together they would take too long to write.
func (b *builder) sizeBacklogs() {
	b.stages, b.heldOn = len(b.laggards())+len(b.crashes), map[kafka.BrokerID]int64{}
	for _, p := range b.partitions {
		for _, id := range p.held() {
			b.heldOn[id]++
		}
	}
	total := 0.0
	for _, p := range b.partitions {
		for _, id := range p.held() {
			total += float64(b.wantedBacklog(p, id))
		}
	}
	if b.scale = 1; total > mostBacklog {
		b.scale = mostBacklog / total
		b.caveat("Backlogs are cut to %.2g%% of their size, so that this runs quickly. Catching up really takes %.3g times as long.", 100*b.scale, 1/b.scale)
	}
	sized := func(p *partition) bool {
		_, known := p.pasted.Bytes()
		return known
	}
	b.caveatFor("No size is shown for %s, so each backlog is made up. Add kafka-log-dirs, or give --size.", func(p *partition) bool { return p.held() != nil && !sized(p) })
	b.caveatFor("The log of %s holds what its slowest replica has left to copy, or at least enough to keep that replica behind.", func(p *partition) bool {
		return p.held() != nil && sized(p)
	})
}

// fill gives a moving partition its backlog, and the others their sizes if those are known and not too much.
func (b *builder) fill() {
	b.sizeBacklogs()
	atRest := 0.0
	for _, p := range b.partitions {
		atRest += float64(p.sizeAtRest())
	}
	if atRest > mostAtRest {
		b.caveat("Partitions that nothing waits for are left empty: together they hold more than %s.", phrase.Size(mostAtRest))
	}
	b.section("The data.")
	for _, p := range b.partitions {
		var bytes int64
		if atRest <= mostAtRest {
			bytes = p.sizeAtRest()
		}
		for _, id := range p.copying {
			bytes = max(bytes, b.backlog(p, id))
		}
		if bytes > 0 {
			b.add(produce(p.id, bytes, false))
		}
	}
	b.hold()
}

func (p *partition) sizeAtRest() (bytes int64) {
	if p.pasted != nil && p.held() == nil {
		bytes, _ = p.pasted.Bytes()
	}
	return bytes
}

// write starts the producers.
func (b *builder) write() {
	b.section("The writes.")
	started := false
	for _, p := range b.partitions {
		if p.pasted == nil || p.pasted.WriteRate == nil || *p.pasted.WriteRate == 0 {
			continue
		}
		rate := min(*p.pasted.WriteRate, 10_000*megabyte)
		size := max(min(rate/10, recordBytes), 1)
		perSecond := float64(rate) / float64(size)
		b.add(&script.Load{Target: p.id.String(), Rate: perSecond, Size: int(size), Batch: int(max(min(perSecond/10, batchRecords), 1))})
		started = true
	}
	if started {
		b.wait(catchUpTime)
	}
}
