package snapshot

import (
	"math"
	"time"

	"github.com/isrsim/isrsim/log"
)

// toSend returns the bytes that fetches will send from an offset to the end of a log, partial batches included.
// The rest of a long log is taken to be like its first few gigabytes.
func toSend(l *log.Log, from int64, fetchBytes int) (bytes int64) {
	const mostFetches = 10_000
	from = max(from, l.Start())
	offset := from
	for range mostFetches {
		slice := l.Read(offset, l.End(), fetchBytes, true)
		if len(slice.Entries) == 0 {
			return bytes
		}
		bytes, offset = bytes+int64(slice.Bytes), slice.Entries[len(slice.Entries)-1].End()
	}
	return int64(float64(bytes) * float64(l.End()-from) / float64(offset-from))
}

// recentWrites returns the bytes a second that a log has been taking lately, and the mean bytes of a batch
// and of a record. All are zero if that was a burst which has ended.
func recentWrites(l *log.Log, now time.Duration) (rate, batch, record int64) {
	const shortest, longest = 10 * time.Second, 160 * time.Second
	for window := shortest; window <= longest; window *= 2 {
		w := writesSince(l, max(now-window, 0))
		if w.batches < 2 {
			continue
		}
		// A steady stream is timed from batch to batch, since a window holds one more or less by chance.
		gap := (w.last - w.first) / time.Duration(w.batches-1)
		seconds := (gap * time.Duration(w.batches)).Seconds()
		if steady := gap > 0 && w.last-w.first+3*gap >= window && now-w.last <= 2*gap; !steady {
			if window > shortest || now-w.last > max(time.Second, 3*window/time.Duration(w.batches)) {
				break
			}
			seconds = window.Seconds()
		}
		return int64(float64(w.bytes) / seconds), w.bytes / w.batches, w.bytes / max(w.records, 1)
	}
	return 0, 0, 0
}

type writes struct {
	bytes, batches, records int64
	first, last             time.Duration
}

func writesSince(l *log.Log, since time.Duration) (w writes) {
	for offset, ok := l.OffsetForTime(since); ok && offset < l.End(); {
		slice := l.Read(offset, l.End(), math.MaxInt32, true)
		if len(slice.Entries) == 0 {
			break
		}
		for _, e := range slice.Entries {
			if offset = e.End(); e.Batch.Filler() {
				continue // nobody is writing it
			}
			if w.batches == 0 {
				w.first = e.Time
			}
			w.bytes, w.batches, w.records, w.last = w.bytes+int64(e.Batch.Size()), w.batches+1, w.records+int64(e.Batch.Count()), e.Time
		}
	}
	return w
}
