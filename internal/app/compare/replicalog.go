package compare

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// A replicaLog knows which records a replica holds, to tell a truncation that is fetched again from one that is for good.
type replicaLog struct {
	spans   []span
	missing []missing
}

// A span is records whose offsets and ids both run on.
type span struct {
	offset, end int64
	first       kafka.RecordID
}

type missing struct {
	first      kafka.RecordID
	truncation *fact
}

func (l *replicaLog) append(e *event.Appended) {
	if e.Count == 0 {
		return
	}
	l.missing = slices.DeleteFunc(l.missing, func(m missing) bool {
		m.truncation.passing = e.First <= m.first && m.first < e.First+kafka.RecordID(e.Count)
		return m.truncation.passing
	})
	if n := len(l.spans); n > 0 {
		if last := &l.spans[n-1]; last.end == e.Offset && last.first+kafka.RecordID(last.end-last.offset) == e.First {
			last.end += int64(e.Count)
			return
		}
	}
	l.spans = append(l.spans, span{e.Offset, e.Offset + int64(e.Count), e.First})
}

// truncate returns the first record that it drops.
func (l *replicaLog) truncate(to int64) (first kafka.RecordID, held bool) {
	for n := len(l.spans); n > 0 && l.spans[n-1].end > to; n = len(l.spans) {
		last := &l.spans[n-1]
		first, held = last.first+kafka.RecordID(max(0, to-last.offset)), true
		if last.end = to; last.offset >= to {
			l.spans = l.spans[:n-1]
		}
	}
	return first, held
}
