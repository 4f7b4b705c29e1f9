package broker

import (
	"cmp"
	"math"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/model/txn"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// transactions is what a broker has for them. Its maps and its coordinator are nil until they are needed.
type transactions struct {
	host        *coordinator.Host
	coordinator *txn.Coordinator
	partitions  int // of the transactions topic, or 0 until the broker has started
	// guards is by producer id, for the partitions that the broker leads.
	guards  map[*partition]map[int64]*guard
	markers map[kafka.TopicPartition]int64 // how many it has been asked to write
}

// Transactions returns the broker's transaction coordinator.
func (b *Broker) Transactions() *txn.Coordinator {
	if b.txns.coordinator == nil {
		b.txns.coordinator = txn.New(b.txns.host, b)
	}
	return b.txns.coordinator
}

// TransactionsPartitions implements [txn.Broker].
func (b *Broker) TransactionsPartitions() int {
	return cmp.Or(b.txns.partitions, b.config.Transactions.TopicPartitions)
}

// OffsetsPartition implements [txn.Broker].
func (b *Broker) OffsetsPartition(group string) kafka.TopicPartition {
	return kafka.OffsetsPartition(group, b.groups.Partitions())
}

// serveTransactional takes a request if it is about transactions, and reports whether it was.
func (c *connection) serveTransactional(m node.Message) bool {
	switch request := m.(type) {
	case *protocol.WriteTxnMarkers:
		(&markerWrite{c: c, request: request}).start()
	case *protocol.TxnOffsetCommit:
		c.serveTxnOffsetCommit(request)
	case *protocol.DescribeProducers:
		var p *partition
		request.Producers = nil
		if p, request.Err = c.b.lookup(request.Partition); p != nil {
			p.ExpireProducers(c.b.env.Now())
			request.Producers = p.Log().Producers()
		}
		c.returnAsAnswer(request)
	default:
		if !txn.Serves(m) {
			return false
		}
		c.b.Transactions().Serve(m, c.returnAsAnswer)
	}
	return true
}

// markerWrite is a connection's current WriteTxnMarkers. It is answered when every marker has its outcome.
type markerWrite struct {
	c       *connection
	request *protocol.WriteTxnMarkers
	pending int          // the markers without one, and the appending itself
	waiting []*partition // those with a marker in the purgatory
}

func (w *markerWrite) start() {
	w.pending = 1
	for i := range w.request.Markers {
		marker := &w.request.Markers[i]
		for j := range marker.Partitions {
			w.pending++
			w.write(marker, &marker.Partitions[j])
		}
	}
	w.answerIfLast()
}

func (w *markerWrite) write(marker *protocol.TxnMarker, to *protocol.TxnPartition) {
	b, tp := w.c.b, to.Partition
	done := func(err kafka.Error) {
		to.Err = err
		w.answerIfLast()
	}
	p := b.partitions.Get(tp)
	switch {
	case p == nil:
		done(kafka.ErrUnknownTopicOrPartition) // even if its directory is offline
		return
	case marker.V2 && b.profile.Has(rule.MarkerNeedsNewEpoch) && p.IsLeader() && p.inTransaction(marker.Identity) && marker.Epoch < math.MaxInt16:
		done(kafka.ErrInvalidProducerEpoch)
		return
	case b.txns.markers == nil:
		b.txns.markers = map[kafka.TopicPartition]int64{}
	}
	id := kafka.NewRecordID(b.static.Process.MarkerSource(), b.txns.markers[tp])
	b.txns.markers[tp]++
	batch := log.NewMarker(id, log.Producer{ID: marker.ProducerID, Epoch: marker.Epoch}, marker.Marker)
	if tp.Topic == kafka.OffsetsTopic {
		b.groups.WriteMarker(tp.Partition, batch, done)
		return
	}
	wait := &ack.Delayed{Level: ack.All, Done: done}
	b.AppendLocal(tp, batch, ack.All, func(_ int64, err kafka.Error) {
		if err != kafka.NoError {
			done(err)
			return
		}
		wait.Deadline, w.waiting, w.c.parked = b.env.Now()+b.config.RequestTimeout, append(w.waiting, b.partitions.Get(tp)), w
		w.c.timer.Reset(b.config.RequestTimeout)
	}, wait)
}

func (w *markerWrite) expire() {
	for _, p := range w.waiting {
		p.Purgatory().Expire(w.c.b.env.Now())
	}
}

func (w *markerWrite) answerIfLast() {
	if w.pending--; w.pending == 0 {
		w.c.returnAsAnswer(w.request)
	}
}
