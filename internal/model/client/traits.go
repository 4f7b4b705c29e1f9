package client

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Traits are what few payloads have. They never change.
type Traits struct {
	// Keys is how many distinct keys records without content take in turn.
	Keys int
	// Skew is how far the producer's clock is ahead of the brokers'.
	Skew time.Duration
	// Date is set if the records have timestamps of their own, and is the brokers' date as they were handed over.
	Date time.Time
}

// Same reports whether two payloads with these traits, which may be nil, could share a batch.
func (t *Traits) Same(other *Traits) bool {
	return t == other || t != nil && other != nil && *t == *other
}

func (t *Traits) apply(b *log.Batch, records []log.Record) *log.Batch {
	if t == nil {
		return b
	}
	if t.Date.IsZero() {
		return b.WithKeys(t.Keys).WithSkew(t.Skew)
	}
	oldest, newest := kafka.Never, -kafka.Never
	for i := range records {
		// Whole seconds hide the instant between the caller's look at the clock and the engine's, so that runs repeat.
		skew := records[i].Timestamp.Sub(t.Date).Round(time.Second)
		oldest, newest = min(oldest, skew), max(newest, skew)
	}
	return b.WithOwnTimestamps(oldest, newest)
}

// NeedKeys has the load's records take so many keys from now on, unless they have keys already.
func (p *Producer) NeedKeys(distinct int) {
	if p.config.Burst.Traits == nil {
		p.config.Burst.Traits = &Traits{Keys: distinct}
	}
}
