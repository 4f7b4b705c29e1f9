package broker

import (
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// Stalls has the partitions that a broker does not fetch, whatever its role. It outlives the process.
type Stalls map[kafka.TopicPartition]bool

// StallChanged applies a change to the broker's [Stalls].
func (b *Broker) StallChanged(tp kafka.TopicPartition) {
	switch p := b.partitions.Get(tp); {
	case p == nil || b.closed:
	case b.static.Stalls[tp]:
		b.detachFetcher(p)
		b.sweepFetchers()
	case p.fetcher == nil && p.Step() != replica.Stopped:
		b.attachFetcher(p)
	}
}
