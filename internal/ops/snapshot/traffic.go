package snapshot

import (
	"math"
	"time"

	"github.com/isrsim/isrsim/log"
)

// toSend returns the bytes that fetches will send for a follower to reach the end of a log, partial batches included.
// Of a long backlog it reads fetches at intervals, and takes the rest to discard as much as those.
func toSend(leader, follower *log.Log, fetchBytes int) int64 {
	const samples = 128
	backlog := leader.Size() - follower.Size()
	stride := max(backlog/int64(max(fetchBytes, 1))/samples, 1)
	var sent, kept int64
	for offset, reads := max(follower.End(), leader.Start()), 0; reads < 8*samples; reads++ {
		slice := leader.Read(offset, leader.End(), fetchBytes, true)
		if len(slice.Entries) == 0 {
			if stride == 1 || kept == 0 {
				return sent
			}
			break
		}
		sent += int64(slice.Bytes)
		for _, e := range slice.Entries {
			kept += int64(e.Batch.Size())
		}
		offset += stride * (slice.Entries[len(slice.Entries)-1].End() - offset)
	}
	return int64(float64(max(backlog, kept)) * float64(sent) / float64(kept))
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
