package runner

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// A record that was given only a size begins with a zero byte and a serial number.
const serialBytes = 5

// defaultKeys is how many keys such records have on a compacted topic.
const defaultKeys = 100

// ledger is what was sent and acknowledged. It shares nothing with the model's checker, and so checks that too.
type ledger struct {
	// serial counts the records that were given only a size, and issued counts all.
	serial        uint32
	issued        int
	acked, failed int64
	partitions    map[kafka.TopicPartition]*account
}

// account knows a record by its identity.
type account struct {
	sent    map[identity]int
	origins map[identity]origin
	acked   []placed
	// answers counts the records by whether they were acknowledged.
	answers map[bool]int64
}

// origin is who sent a record, and its place among all that were sent.
type origin struct {
	source any
	place  int
}

type identity struct {
	key, value string
	tombstone  bool
}

type placed struct {
	offset int64
	identity
}

func newLedger() ledger { return ledger{partitions: map[kafka.TopicPartition]*account{}} }

func counted(value []byte) bool { return len(value) >= serialBytes && value[0] == 0 }

func identify(key, value []byte) identity {
	if counted(value) {
		value = value[:serialBytes]
	}
	return identity{string(key), string(value), value == nil}
}

// issue returns so many of a command's records, from an index on. Those of one source are meant to stay in order.
func (l *ledger) issue(source any, p *script.Produce, from, count int, compacts bool) []log.Record {
	if l.partitions[p.Partition] == nil {
		l.partitions[p.Partition] = &account{sent: map[identity]int{}, origins: map[identity]origin{}, answers: map[bool]int64{}}
	}
	records, given, keys := make([]log.Record, count), p.Records(), p.DistinctKeys
	if compacts {
		keys = cmp.Or(keys, defaultKeys)
	}
	for i := range records {
		r := &records[i]
		if given != nil {
			*r = given[from+i]
		} else {
			r.Value = make([]byte, cmp.Or(p.Size, 100))
			l.serial++
			if binary.BigEndian.PutUint32(r.Value[1:], l.serial); keys > 0 {
				r.Key = []byte(log.NumberedKey(l.issued % keys))
			}
		}
		r.Timestamp = time.Now().Add(p.Skew)
		l.issued++
		a, id := l.partitions[p.Partition], identify(r.Key, r.Value)
		a.sent[id]++
		a.origins[id] = origin{source, l.issued}
	}
	return records
}

// recordAnswer returns the records that must now be kept.
func (l *ledger) recordAnswer(tp kafka.TopicPartition, records []log.Record, offset int64, answer kafka.Error) []placed {
	if a := l.partitions[tp]; a != nil {
		a.answers[answer == kafka.NoError] += int64(len(records))
	}
	if answer != kafka.NoError {
		l.failed += int64(len(records))
		return nil
	}
	l.acked += int64(len(records))
	return l.keep(tp, records, offset)
}

// keep says that records were written from an offset on, and must stay.
func (l *ledger) keep(tp kafka.TopicPartition, records []log.Record, offset int64) (acked []placed) {
	for i, r := range records {
		acked = append(acked, placed{offset + int64(i), identify(r.Key, r.Value)})
	}
	if a := l.partitions[tp]; a != nil {
		a.acked = append(a.acked, acked...)
	}
	return acked
}

// release says that some records need not be kept, since their transaction was aborted.
func (l *ledger) release(aborted map[kafka.TopicPartition][]placed) {
	for tp, records := range aborted {
		if a := l.partitions[tp]; a != nil {
			a.acked = slices.DeleteFunc(a.acked, func(p placed) bool { return slices.Contains(records, p) })
		}
	}
}

// contents leaves out the markers.
func contents(log logdir.Log) (all []placed) {
	for _, batch := range log.Batches {
		for i := 0; i < len(batch.Records) && !batch.Control; i++ {
			r := batch.Records[i]
			all = append(all, placed{r.Offset, identify(r.Key, r.Value)})
		}
	}
	return all
}

// lost counts the acknowledged records that are in none of the logs, unless retention or the cleaner removed them.
// The cleaner leaves a hole, and only for a tombstone, a record without a key, or one whose key was written again.
func (a *account) lost(logs []logdir.Log, compacted bool) (lost int64) {
	held, filled, newest := map[placed]bool{}, map[int64]bool{}, map[string]int64{}
	var start, end int64
	for _, log := range logs {
		start, end = max(start, log.Start), max(end, log.LEO)
		for _, record := range contents(log) {
			held[record], filled[record.offset], newest[record.key] = true, true, max(newest[record.key], record.offset)
		}
	}
	for _, record := range slices.Backward(a.acked) {
		hole := compacted && record.offset < end && !filled[record.offset]
		if cleaned := hole && (record.tombstone || record.key == "" || record.offset < newest[record.key]); cleaned {
			newest[record.key] = max(newest[record.key], record.offset)
		} else if !held[record] && record.offset >= start {
			lost++
		}
	}
	return lost
}

// duplicated counts the copies in a log beyond those that were sent.
func (a *account) duplicated(log logdir.Log) (extra int64) {
	seen := map[identity]int{}
	for _, record := range contents(log) {
		if seen[record.identity]++; seen[record.identity] > a.sent[record.identity] {
			extra++
		}
	}
	return extra
}

// reordered counts the records in a log that stand after a later one of their source.
// A duplicate is not among them, nor is a record that was sent twice, since its copies cannot be told apart.
func (a *account) reordered(log logdir.Log) (late int64) {
	seen, latest := map[identity]bool{}, map[any]int{}
	for _, record := range contents(log) {
		if seen[record.identity] || a.sent[record.identity] != 1 {
			continue
		}
		seen[record.identity] = true
		if o := a.origins[record.identity]; o.place < latest[o.source] {
			late++
		} else {
			latest[o.source] = o.place
		}
	}
	return late
}

// diverged counts the offsets at which two logs hold different records, each below its HW.
func diverged(logs []logdir.Log, hws []int64) int64 {
	first, differ := map[int64]identity{}, map[int64]bool{}
	for i, log := range logs {
		for _, record := range contents(log) {
			if record.offset >= hws[i] {
				break
			}
			if other, seen := first[record.offset]; !seen {
				first[record.offset] = record.identity
			} else if other != record.identity {
				differ[record.offset] = true
			}
		}
	}
	return int64(len(differ))
}
