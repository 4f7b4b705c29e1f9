package broker

import (
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

// budget shares one response's byte limit among its partitions, and decides whether it is worth sending yet.
type budget struct {
	limited  bool // rule.FetchResponseLimit
	maxBytes int
	bytes    int
	// urgent is set by what must not wait: an error, divergence, or more to read in a later segment.
	urgent bool
}

func (b *Broker) newBudget(maxBytes int) budget {
	return budget{limited: b.profile.Has(rule.FetchResponseLimit), maxBytes: maxBytes}
}

// limit gives a partition its share. The first batch of a response is exempt, so that an oversized one cannot stall the reader.
func (b *budget) limit(req *replica.FetchRequest) {
	req.WholeFirst = b.limited && b.bytes == 0
	if b.limited {
		req.MaxBytes = min(req.MaxBytes, max(b.maxBytes-b.bytes, 0))
	}
}

func (b *budget) spend(resp *replica.FetchResponse) {
	if b.limited && len(resp.Entries) == 0 {
		resp.Slice = log.Slice{} // a part of a batch alone is not sent
	}
	b.bytes += resp.Bytes
	b.urgent = b.urgent || resp.Err != kafka.NoError || resp.Diverged || resp.More
}

func (b *budget) satisfied(minBytes int) bool { return b.urgent || b.bytes >= minBytes }
