package film

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/outcome"
)

// lives is what has happened to some of a partition's records: the first, and those that come to harm.
type lives struct {
	records map[kafka.RecordID]*Life
	ids     []kafka.RecordID // sorted
	order   int              // of the event that is being witnessed
}

func (l *lives) keep(id kafka.RecordID) {
	if at, known := slices.BinarySearch(l.ids, id); !known {
		l.ids, l.records[id] = slices.Insert(l.ids, at, id), &Life{}
	}
}

// keepSome keeps the first records of each run, while there are fewer than most.
func (l *lives) keepSome(runs []Run, most int) {
	for _, run := range runs {
		for n := int64(0); n < min(run.Count, maxRuns) && len(l.ids) < most; n++ {
			l.keep(run.First + kafka.RecordID(n))
		}
	}
}

// each calls f with the records that are kept, among count from first.
func (l *lives) each(first kafka.RecordID, count int64, f func(r *Life, n int64)) {
	at, _ := slices.BinarySearch(l.ids, first)
	for ; at < len(l.ids) && int64(l.ids[at]-first) < count; at++ {
		r := l.records[l.ids[at]]
		f(r, int64(l.ids[at]-first))
		if n := len(r.Moments); n > 0 && r.Moments[n-1].order == 0 {
			r.Moments[n-1].order = l.order
		}
	}
}

func (r *Life) note(at time.Duration, format string, args ...any) {
	if len(r.Moments) < maxMoments {
		r.Moments = append(r.Moments, Moment{Time: at, Text: fmt.Sprintf(format, args...)})
	}
}

// witness adds an event to the lives that it touches. It comes before the mirrors change.
func (f *followed) witness(e event.Event) {
	switch e := e.(type) {
	case *event.Sent:
		f.sent(e)
	case *event.Appended:
		f.each(e.First, int64(e.Count), func(r *Life, n int64) {
			if e.Leader {
				r.note(e.Time, "leader %v appends it at offset %d, in epoch %d", e.Broker, e.Offset+n, e.Epoch)
			} else {
				r.note(e.Time, "broker %v copies it", e.Broker)
			}
		})
	case *event.TxnAppended:
		if e.Marker && (len(f.ids) < maxRecords || f.records[e.First] != nil) {
			f.keep(e.First)
			r := f.records[e.First]
			r.Marker, r.Txn = map[bool]string{true: "commit", false: "abort"}[e.Commit], f.producers[e.ProducerID]
			r.Value = strings.ToUpper(r.Marker)
			r.note(e.Time, "leader %v appends it at offset %d, as a marker that ends a transaction", e.Broker, e.Offset)
		}
	case *event.TxnSent:
		f.each(e.First, int64(e.Count), func(r *Life, _ int64) { r.Txn = clip(e.TransactionalID, maxValue) })
	case *event.HighWatermarkMoved:
		f.between(e.Broker, e.From, e.To, func(r *Life) {
			if e.Leader {
				r.note(e.Time, "the HW of leader %v passes it: it is committed", e.Broker)
			} else {
				r.note(e.Time, "broker %v learns that it is committed", e.Broker)
			}
		})
	case *event.Acked:
		f.each(e.First, int64(e.Count), func(r *Life, _ int64) {
			r.note(e.Time, "its producer hears from broker %v that it is written", e.Broker)
		})
	case *event.Failed:
		f.each(e.First, int64(e.Count), func(r *Life, _ int64) { r.note(e.Time, "its producer gives up: %v", e.Err) })
	case *event.Retried:
		f.each(e.First, int64(e.Count), func(r *Life, _ int64) { r.note(e.Time, "its producer will try again: %v", e.Err) })
	case *event.Read:
		f.each(e.First, int64(e.Count), func(r *Life, _ int64) { r.note(e.Time, "a consumer reads it") })
	case *event.Processed:
		f.each(e.First, int64(e.Count), func(r *Life, _ int64) { r.note(e.Time, "consumer %.40s processes it", e.Consumer) })
	case *event.ConsumerPositioned:
		f.keepPassed(e)
	case *event.Truncated:
		f.removed(e.Time, e.Broker, e.To, e.From, e.Cause.Reason())
	case *event.Compacted:
		for _, hole := range e.Removed {
			f.between(e.Broker, hole.From, hole.To, func(r *Life) { r.note(e.Time, "broker %v's cleaner removes it", e.Broker) })
		}
	case *event.LogDiscarded:
		f.removed(e.Time, e.Broker, e.Start, e.End, e.Cause.Reason())
	}
}

func (f *followed) sent(e *event.Sent) {
	for n := 0; n < e.Count && len(f.ids) < maxRecords; n++ {
		f.keep(e.First + kafka.RecordID(n))
	}
	batch, _ := e.Payload.(*log.Batch)
	var records []log.Record
	f.each(e.First, int64(e.Count), func(r *Life, n int64) {
		if kafka.IsInternalTopic(f.id.Topic) { // its keys and values are not text
			r.note(e.Time, "a coordinator writes it with acks=%v", e.Acks)
			return
		}
		if records == nil && batch != nil {
			records = batch.Records()
		}
		if n < int64(len(records)) {
			r.Key, r.Value = clip(string(records[n].Key), maxValue), clip(string(records[n].Value), maxValue)
			r.Tombstone = records[n].Key != nil && records[n].Value == nil
		}
		r.note(e.Time, "a producer sends it with acks=%v", e.Acks)
	})
}

// keepPassed keeps the records that a consumer may be skipping, as it starts beyond what it has processed.
func (f *followed) keepPassed(e *event.ConsumerPositioned) {
	at := f.findConsumer(e.Consumer)
	if at < 0 || f.shown == nil {
		return
	}
	_, unprocessed := split(slices.Clone(f.mirror(f.shown.Leader).runs), f.consumers[at].Processed)
	passed, _ := split(unprocessed, e.Offset)
	f.keepSome(passed, 2*maxRecords)
}

// nameCommit says in words what the records of a commit hold.
func (f *followed) nameCommit(commit event.Commit) {
	for _, o := range commit.Offsets {
		f.each(o.Record, 1, func(r *Life, _ int64) {
			r.Key, r.Value = clip(commit.Group, maxValue), strconv.FormatInt(o.Offset, 10)
			if len(r.Moments) > 0 {
				r.Moments[0].Text = fmt.Sprintf("broker %v writes it, to store that group %s goes on from offset %d of %v", commit.Broker, r.Key, o.Offset, o.Partition)
			}
		})
	}
}

func (f *followed) removed(at time.Duration, broker kafka.BrokerID, from, to int64, why string) {
	_, above := split(slices.Clone(f.mirror(broker).runs), from)
	f.keepSome(above, 2*maxRecords)
	f.between(broker, from, to, func(r *Life) {
		if len(r.Moments) < 2*maxMoments { // the end of a long life matters most
			r.Moments = append(r.Moments, Moment{Time: at, Text: fmt.Sprintf("broker %v drops it: %s", broker, why), Harm: true})
		}
	})
}

// between calls visit with the records that are kept, among a replica's offsets [from, to).
func (f *followed) between(broker kafka.BrokerID, from, to int64, visit func(*Life)) {
	runs := f.mirror(broker).runs
	for at := sort.Search(len(runs), func(i int) bool { return runs[i].end() > from }); at < len(runs) && runs[at].Offset < to; at++ {
		run := runs[at]
		skip := max(0, from-run.Offset)
		f.each(run.First+kafka.RecordID(skip), min(to, run.end())-run.Offset-skip, func(r *Life, _ int64) { visit(r) })
	}
}

// stories adds the checker's account to each record that is kept.
func (r *recorder) stories(f *followed, losses []outcome.Loss) map[kafka.RecordID]*Life {
	p := r.cluster.Partition(f.id)
	for _, id := range f.ids {
		if story, ok := p.Story(id); ok {
			life := f.records[id]
			if story.Value = story.Value[:min(len(story.Value), maxValue)]; kafka.IsInternalTopic(f.id.Topic) {
				story.Value = nil
			}
			life.Story, life.SkippedBy = clip(story.String(), 4*maxNote), story.SkippedBy
			r.tellLoss(f, life, story, losses)
		}
	}
	return f.records
}
