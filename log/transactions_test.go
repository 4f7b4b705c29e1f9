package log_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// txnBatch is a batch of the reference, which is the list of all that were appended and not truncated.
type txnBatch struct {
	offset, count int64
	producer      log.Producer // zero outside a transaction
	marker        *log.Marker
	key           string
}

type txnHistory []txnBatch

// markerOf returns the marker that ends the transaction of a batch, or nil.
func (h txnHistory) markerOf(b txnBatch) *txnBatch {
	for i, later := range h {
		if later.offset > b.offset && later.producer.ID == b.producer.ID && later.marker != nil {
			return &h[i]
		}
	}
	return nil
}

func (h txnHistory) lastStable(start, hw int64) int64 {
	for _, b := range h {
		if end := h.markerOf(b); b.producer.ID > 0 && b.marker == nil && (end == nil || end.offset >= hw) {
			return min(max(b.offset, start), hw)
		}
	}
	return hw
}

// visible returns the offsets of the committed records in [from, to), and their keys.
func (h txnHistory) visible(from, to int64) map[int64]string {
	keys := map[int64]string{}
	for _, b := range h {
		for offset := max(b.offset, from); offset < min(b.offset+b.count, to) && b.marker == nil; offset++ {
			if b.producer.ID == 0 || h.markerOf(b).marker.Commit {
				keys[offset] = b.key
			}
		}
	}
	return keys
}

func (h txnHistory) producer(id int64) (state log.ProducerState, known bool) {
	state = log.ProducerState{ID: id, LastSequence: -1, CoordinatorEpoch: -1, TransactionStart: -1}
	for _, b := range h {
		if b.producer.ID != id {
			continue
		}
		if known = true; b.producer.Epoch != state.Epoch {
			state.Epoch, state.LastSequence = b.producer.Epoch, -1
		}
		if b.marker != nil {
			state.CoordinatorEpoch, state.TransactionStart = b.marker.CoordinatorEpoch, -1
		} else if state.LastSequence = b.producer.Sequence + int32(b.count) - 1; state.TransactionStart < 0 {
			state.TransactionStart = b.offset
		}
	}
	return state, known
}

// draw appends a plain batch, a transactional one or a marker to both the log and the history.
func (h *txnHistory) draw(t *rapid.T, l *log.Log, now time.Duration) {
	next := txnBatch{offset: l.End(), count: rapid.Int64Range(1, 2).Draw(t, "count"), key: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")}
	batch := log.NewBatch(0, slices.Repeat([]log.Record{{Key: []byte(next.key), Value: []byte("v")}}, int(next.count)))
	if id := rapid.Int64Range(0, 3).Draw(t, "producer"); id > 0 {
		state, _ := h.producer(id)
		next.producer = log.Producer{ID: id, Epoch: state.Epoch, Sequence: state.LastSequence + 1}
		if batch = batch.WithProducer(next.producer).WithTransaction(); rapid.Bool().Draw(t, "marker") {
			next.producer.Epoch += rapid.Int16Range(0, 1).Draw(t, "bump")
			next.marker = &log.Marker{Commit: rapid.Bool().Draw(t, "commit"), CoordinatorEpoch: state.CoordinatorEpoch + 1}
			batch, next.count = log.NewMarker(0, next.producer, *next.marker), 1
		}
	}
	_, duplicate, err := l.Check(batch)
	require.Equal(t, kafka.NoError, err)
	require.False(t, duplicate)
	l.Append(now, batch, 0)
	*h = append(*h, next)
}

// consume reads as the Java consumer does under read_committed, in fetches of at most so many bytes.
// It takes a producer's batches as aborted from an aborted transaction's first offset until it meets an ABORT marker.
func consume(l *log.Log, from int64, maxBytes int) map[int64]string {
	keys := map[int64]string{}
	for {
		entries := l.Read(from, l.LastStable(), maxBytes, true).Entries
		if len(entries) == 0 {
			return keys
		}
		end := entries[len(entries)-1].End()
		coming, aborting := l.Aborted(from, end), map[int64]bool{}
		slices.SortFunc(coming, func(a, b log.Aborted) int { return cmp.Compare(a.First, b.First) })
		for _, e := range entries {
			for ; len(coming) > 0 && coming[0].First < e.End(); coming = coming[1:] {
				aborting[coming[0].ProducerID] = true
			}
			if marker, ok := e.Batch.Marker(); ok && !marker.Commit && e.Batch.Len() > 0 {
				delete(aborting, e.Batch.Producer().ID)
			} else if !ok && !aborting[e.Batch.Producer().ID] {
				for offset, r := range e.RecordsFrom(from) {
					keys[offset] = string(r.Key)
				}
			}
		}
		from = end
	}
}

// copyOf returns a new follower that has fetched the whole log.
func copyOf(t require.TestingT, l *log.Log, follower *log.Log) *log.Log {
	for _, s := range l.Segments() {
		for _, e := range s.Entries {
			require.NoError(t, follower.AppendCopy(0, e))
		}
	}
	follower.SetHighWatermark(l.HighWatermark())
	return follower
}

func TestPropertyTransactionsAgreeWithANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		profile, config := release(t, rapid.SampledFrom([]string{"2.8", "4.4"}).Draw(t, "version"))
		config.SegmentBytes = rapid.SampledFrom([]int{200, 10_000}).Draw(t, "segment.bytes")
		l := log.New(profile, config)
		var h txnHistory
		boundary := func(t *rapid.T, from int64) int64 {
			offsets := []int64{l.End()}
			for _, b := range h {
				if b.offset >= from {
					offsets = append(offsets, b.offset)
				}
			}
			return rapid.SampledFrom(offsets).Draw(t, "offset")
		}
		cutTo := func(end int64) { h = slices.DeleteFunc(h, func(b txnBatch) bool { return b.offset+b.count > end }) }
		appendSome := func(t *rapid.T) {
			for range rapid.IntRange(1, 4).Draw(t, "batches") {
				h.draw(t, l, 0)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"append": appendSome, "append more": appendSome,
			"commit": func(t *rapid.T) { l.SetHighWatermark(boundary(t, l.HighWatermark())) },
			"truncate": func(t *rapid.T) {
				l.TruncateTo(rapid.Int64Range(l.Start(), l.End()).Draw(t, "offset")) // perhaps inside a batch
				cutTo(l.End())
			},
			"restart": func(t *rapid.T) {
				if l.CheckpointHighWatermark(); rapid.Bool().Draw(t, "power loss") && l.RecoveryPoint() >= l.Start() {
					l.DropUnflushed()
				}
				if cutTo(l.End()); len(h) > 0 && h[len(h)-1].offset >= l.Start() {
					l.Recover()
				} else {
					l.SetHighWatermark(min(l.HighWatermark(), l.End()))
				}
			},
			"delete records": func(t *rapid.T) { l.RaiseStart(boundary(t, l.Start())) },
			"forget that":    func(t *rapid.T) { l.LowerStart(boundary(t, 0)) },
			"": func(t *rapid.T) {
				stable := h.lastStable(l.Start(), l.HighWatermark())
				require.Equal(t, stable, l.LastStable())
				from := boundary(t, l.Start())
				require.Equal(t, h.visible(from, stable), consume(l, from, rapid.SampledFrom([]int{1, 300, 10_000}).Draw(t, "bytes")))
				for id := range int64(3) {
					want, known := h.producer(id + 1)
					got, ok := l.Producer(id + 1)
					require.Equal(t, known, ok)
					require.True(t, !known || want == got, "%+v, not %+v", want, got)
				}
			},
		})
	})
}

// Whenever the cleaner runs, a read_committed consumer gets only committed records, and among them the last of each key.
func TestPropertyTheCleanerRespectsTransactions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		profile, config := compacted(t, rapid.SampledFrom([]string{"2.8", "4.4"}).Draw(t, "version"), kafka.Settings{"delete.retention.ms": "1500"})
		config.SegmentBytes = 300
		l := log.New(profile, config)
		var h txnHistory
		for step := range rapid.IntRange(10, 60).Draw(t, "steps") {
			now := time.Duration(step) * 600 * time.Millisecond
			if h.draw(t, l, now); rapid.Bool().Draw(t, "commit") || !profile.Has(rule.CleanerStopsAtHW) {
				l.SetHighWatermark(l.End())
			}
			if before, _ := l.Clean(now); before == nil {
				continue
			}
			stable := h.lastStable(0, l.HighWatermark())
			committed, last := h.visible(0, stable), map[string]int64{}
			for offset, key := range committed {
				last[key] = max(last[key], offset)
			}
			require.Equal(t, stable, l.LastStable())
			got := consume(l, 0, 10_000)
			for offset, key := range got {
				require.Equal(t, committed[offset], key, "offset %d", offset)
			}
			for key, offset := range last {
				require.Equal(t, key, got[offset], "offset %d", offset)
			}
			follower := copyOf(t, l, log.New(profile, config))
			require.Equal(t, stable, follower.LastStable())
			require.Equal(t, got, consume(follower, 0, 10_000))
		}
	})
}

func TestAMarkerOutlivesItsRecordsAsATombstoneDoes(t *testing.T) {
	l := log.New(compacted(t, "4.4", kafka.Settings{"delete.retention.ms": "5000"}))
	by := log.Producer{ID: 1}
	l.Append(0, log.NewBatch(0, []log.Record{{Key: []byte("a"), Value: []byte("v")}}).WithProducer(by).WithTransaction(), 0)
	state := func(now time.Duration) (held []string) {
		write(l, now, "b")
		l.Clean(now)
		for _, e := range l.Read(0, 3, 1000, true).Entries {
			if e.Batch.Transactional() {
				held = append(held, fmt.Sprint(e.Offset, ":", e.Batch.Len()))
			}
		}
		return held
	}
	assert.Equal(t, []string{"0:1"}, state(2*time.Second), "the transaction is open")
	by.Epoch++
	l.Append(2*time.Second, log.NewMarker(0, by, log.Marker{}), 0)
	assert.Equal(t, []string{"2:1"}, state(4*time.Second))
	assert.Len(t, l.Aborted(0, 3), 1)
	assert.Equal(t, []string{"2:1"}, state(6*time.Second))
	assert.Empty(t, l.Aborted(0, 3))
	assert.Equal(t, []string{"2:1"}, state(10*time.Second))
	assert.Equal(t, []string{"2:0"}, state(12*time.Second), "its batch stays for its producer's epoch")
}

func TestALogRefusesWhatDoesNotFitATransaction(t *testing.T) {
	l := newLog(t, "4.4")
	check := func(b *log.Batch) kafka.Error {
		_, _, err := l.Check(b)
		return err
	}
	by := log.Producer{ID: 1, Epoch: 2}
	marker := log.NewMarker(0, by, log.Marker{CoordinatorEpoch: 5})
	assert.Equal(t, 78, marker.Size())
	l.Append(0, marker, 0)
	l.Append(0, sized(1).WithProducer(by).WithTransaction(), 0)

	assert.Equal(t, kafka.ErrInvalidTxnState, check(sized(1).WithProducer(log.Producer{ID: 1, Epoch: 2, Sequence: 1})))
	assert.Equal(t, kafka.ErrInvalidTxnState, check(sized(1).WithTransaction()))
	assert.Equal(t, kafka.ErrInvalidProducerEpoch, check(log.NewMarker(0, log.Producer{ID: 1, Epoch: 1}, log.Marker{CoordinatorEpoch: 5})))
	assert.Equal(t, kafka.ErrTransactionCoordinatorFenced, check(log.NewMarker(0, by, log.Marker{CoordinatorEpoch: 4})))

	l.ExpireProducers(time.Hour)
	assert.Len(t, l.Producers(), 1, "its transaction is open")
	l.Append(0, marker, 0)
	l.ExpireProducers(time.Hour)
	assert.Empty(t, l.Producers())
}
