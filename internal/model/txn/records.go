package txn

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/binfmt"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The records are Kafka's TransactionLogKey and TransactionLogValue, so that its tools can read them.
const (
	keyVersion = 0
	// flexibleVersion is that of the values under rule.transactions-v2. It has tagged fields.
	flexibleVersion = 1
	maxID           = math.MaxInt16
	secondVersion   = 2
	none            = -1
)

// phases is by Kafka's number for each.
var phases = []kafka.TxnState{
	kafka.TxnEmpty, kafka.TxnOngoing, kafka.TxnPrepareCommit, kafka.TxnPrepareAbort, kafka.TxnCompleteCommit, kafka.TxnCompleteAbort,
}

func key(id string) []byte {
	var w binfmt.Writer
	w.Int16(keyVersion)
	w.Text(id)
	return w.Data
}

func (c *Coordinator) value(s *state) []byte {
	w := binfmt.Writer{Data: make([]byte, 0, 96), Flexible: c.has(rule.TransactionsV2)}
	if w.Flexible {
		w.Int16(flexibleVersion)
	} else {
		w.Int16(0)
	}
	w.Int64(s.ProducerID)
	w.Int16(s.Epoch)
	w.Int32(int32(s.timeout.Milliseconds()))
	w.Int8(int8(slices.Index(phases, s.phase)))
	if s.phase == kafka.TxnEmpty {
		w.Len(none)
	} else {
		writePartitions(&w, s.partitions)
	}
	if w.Int64(c.host.Timestamp(s.updated)); s.started == notStarted {
		w.Int64(none)
	} else {
		w.Int64(c.host.Timestamp(s.started))
	}
	if w.Flexible {
		var version func(*binfmt.Writer)
		if s.v2 {
			version = func(w *binfmt.Writer) { w.Int16(secondVersion) }
		}
		w.EndWithTags(idField(s.previousID), idField(s.nextID), version)
	}
	return w.Data
}

func idField(id int64) func(*binfmt.Writer) {
	if id <= 0 {
		return nil
	}
	return func(w *binfmt.Writer) { w.Int64(id) }
}

func writePartitions(w *binfmt.Writer, partitions []kafka.TopicPartition) {
	var topics []string
	var numbers [][]int32
	for i, tp := range partitions {
		if i == 0 || tp.Topic != partitions[i-1].Topic {
			topics, numbers = append(topics, tp.Topic), append(numbers, nil)
		}
		numbers[len(numbers)-1] = append(numbers[len(numbers)-1], tp.Partition)
	}
	w.Len(len(topics))
	for i, topic := range topics {
		w.Text(topic)
		w.Int32s(numbers[i])
		w.End()
	}
}

// readState reports false for a value that is not a coordinator's.
func (c *Coordinator) readState(value []byte) (_ state, ok bool) {
	r, s := &binfmt.Reader{Data: value}, state{started: notStarted, bumpedFrom: noEpoch}
	r.Flexible = r.Int16() >= flexibleVersion
	s.ProducerID, s.Epoch, s.timeout = r.Int64(), r.Int16(), time.Duration(r.Int32())*time.Millisecond
	phase := int(r.Int8())
	for range r.Len() {
		topic := r.Text()
		for _, n := range r.Int32s() {
			s.partitions = append(s.partitions, kafka.TopicPartition{Topic: topic, Partition: n})
		}
		r.End()
	}
	s.updated = c.host.TimeOf(r.Int64())
	if started := r.Int64(); started != none {
		s.started = c.host.TimeOf(started)
	}
	r.End(
		func(r *binfmt.Reader) { s.previousID = r.Int64() },
		func(r *binfmt.Reader) { s.nextID = r.Int64() },
		func(r *binfmt.Reader) { s.v2 = r.Int16() >= secondVersion },
	)
	if r.Failed || phase < 0 || phase >= len(phases) {
		return state{}, false
	}
	s.phase = phases[phase]
	return s, true
}

// Replay implements [coordinator.Shard].
func (s *shard) Replay(_ coordinator.Place, batch *log.Batch, record log.Record) {
	key := &binfmt.Reader{Data: record.Key}
	if version, id := key.Int16(), key.Text(); key.Failed || version != keyVersion || batch.Transactional() {
		return
	} else if record.Value == nil {
		delete(s.ids, id)
	} else if found, ok := s.readState(record.Value); ok {
		s.ids[id] = &transaction{shard: s, id: id, state: found}
	}
}
