package log

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// validate makes the tests of a batch's records that the topic's settings ask for.
func (l *Log) validate(b *Batch) kafka.Error {
	switch {
	case b.extra != nil && !l.acceptsTimestamps(b.extra):
		return kafka.ErrInvalidTimestamp
	case !l.config.Cleanup.Compacts() || !l.profile.Has(rule.KeylessRefused) || b.keyed():
		return kafka.NoError
	case l.profile.Has(rule.InvalidRecordError):
		return kafka.ErrInvalidRecord
	}
	return kafka.ErrCorruptMessage
}

func (l *Log) acceptsTimestamps(x *extra) bool {
	// A bound that is not set falls back on the older setting, which is for both sides.
	bound := func(own time.Duration) time.Duration {
		if own == kafka.Never {
			return l.config.TimestampDifferenceMax
		}
		return own
	}
	return l.config.TimestampType == kafka.LogAppendTime ||
		-x.oldest <= bound(l.config.TimestampBeforeMax) && x.newest <= bound(l.config.TimestampAfterMax)
}

// keyed reports whether every record has a key.
func (b *Batch) keyed() bool {
	if b.Sized() {
		return b.DistinctKeys() > 0
	}
	return !slices.ContainsFunc(b.produced(), func(r Record) bool { return r.Key == nil })
}
