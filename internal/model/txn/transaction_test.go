package txn_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const commit, abort = true, false

func TestCommitAndAbort(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		p := r.newProducer()
		p.write(orders, "a")
		p.write(audit, "b")
		assert.Empty(t, r.visible(orders))
		assert.Equal(t, []kafka.TopicPartition{audit, orders}, r.described().Partitions)
		latest := ask(r, orders, &protocol.ListOffsets{ReadCommitted: true, Partitions: []protocol.ListOffsetsPartition{
			{Partition: orders, Time: protocol.Latest, LeaderEpoch: kafka.NoEpoch}, {Partition: orders, LeaderEpoch: kafka.NoEpoch},
		}}).Partitions
		assert.Equal(t, []int64{0, -1}, []int64{latest[0].Offset, latest[1].Offset})

		p.mustEnd(commit)
		p.write(orders, "c")
		p.mustEnd(abort)
		p.write(orders, "d")
		p.mustEnd(commit)
		assert.Equal(t, "b", r.visible(audit))
		values, stable := r.read(orders)
		assert.Equal(t, "ad", values)
		assert.EqualValues(t, 6, stable)
		assert.Equal(t, kafka.TxnCompleteCommit, r.described().State)
		assert.Equal(t, map[bool]int16{true: 3}[p.V2], r.described().ProducerEpoch)
	})
}

func TestEndingTwice(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		p := r.newProducer()
		assert.Equal(t, kafka.ErrInvalidTxnState, p.end(commit), "there is nothing to commit")
		p.write(orders, "a")
		retrying := *p
		p.mustEnd(commit)
		assert.Equal(t, kafka.ErrConcurrentTransactions, retrying.end(commit), "the markers are being written")
		r.wait(time.Second)
		assert.Equal(t, kafka.ErrInvalidTxnState, retrying.end(abort))
		assert.Equal(t, kafka.NoError, retrying.end(commit))
		assert.Equal(t, p.Identity, retrying.Identity)
		assert.Equal(t, map[bool]kafka.Error{false: kafka.ErrInvalidTxnState}[p.V2], p.end(abort), "only the second version aborts an empty transaction")
	})
}

func TestANewInstanceFencesTheOld(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		zombie := r.newProducer()
		zombie.write(orders, "a")
		assert.Equal(t, kafka.ErrConcurrentTransactions, r.initProducer(protocol.Identity{}).Err)
		p := r.newProducer()
		assert.Equal(t, protocol.Identity{ProducerID: zombie.ProducerID, Epoch: 2}, p.Identity)

		fenced := map[bool]kafka.Error{true: kafka.ErrProducerFenced, false: kafka.ErrInvalidProducerEpoch}[r.Profile().Has(rule.ProducerFencedError)]
		assert.Equal(t, kafka.ErrInvalidProducerEpoch, r.deliver(zombie.produce(orders, "b")))
		assert.Equal(t, fenced, zombie.add(audit))
		assert.Equal(t, fenced, zombie.end(commit))
		p.write(orders, "c")
		p.mustEnd(commit)
		assert.Equal(t, "c", r.visible(orders))
	})
}

func TestAProducerAsksForANewEpoch(t *testing.T) {
	r := newRig(t, "2.8")
	first := r.newProducer().Identity
	second := r.initProducer(first).Next
	assert.EqualValues(t, 1, second.Epoch)
	assert.Equal(t, second, r.initProducer(first).Next, "a retry gets the same")
	r.newProducer()
	assert.Equal(t, kafka.ErrProducerFenced, r.initProducer(second).Err)
	assert.Equal(t, kafka.ErrProducerFenced, r.initProducer(protocol.Identity{ProducerID: 99}).Err)
}

func TestBadRequests(t *testing.T) {
	r := newRig(t, "3.9", "transaction.max.timeout.ms", "120000")
	p := &producer{rig: r, Transactor: protocol.Transactor{TransactionalID: "pay", Identity: protocol.Identity{ProducerID: 7}}}
	assert.Equal(t, kafka.ErrInvalidProducerIDMapping, p.add(orders))
	assert.Equal(t, kafka.ErrTransactionalIDNotFound, ask(r, states, &protocol.DescribeTransaction{TransactionalID: "pay"}).Err)
	assert.Equal(t, kafka.ErrInvalidTransactionTimeout, ask(r, states, &protocol.InitProducerID{Transactor: p.Transactor, Timeout: time.Hour}).Err)
	assert.Equal(t, kafka.ErrInvalidRequest, ask(r, states, &protocol.InitProducerID{Timeout: time.Second}).Err)
	p = r.newProducer()
	assert.Equal(t, kafka.ErrNotCoordinator, ask(r, orders, &protocol.EndTxn{Transactor: p.Transactor}).Err)
	added := ask(r, states, &protocol.AddPartitionsToTxn{Transactor: p.Transactor, Partitions: []protocol.TxnPartition{
		{Partition: orders}, {Partition: kafka.TopicPartition{Topic: "none"}},
	}})
	assert.Equal(t, []kafka.Error{kafka.ErrOperationNotAttempted, kafka.ErrUnknownTopicOrPartition}, []kafka.Error{added.Partitions[0].Err, added.Partitions[1].Err})
	assert.Equal(t, kafka.TxnEmpty, r.described().State)
}

func TestATimeoutAborts(t *testing.T) {
	for version, want := range map[string]struct {
		at     time.Duration
		fenced bool
	}{"0.11.0.1": {3 * time.Minute, false}, "2.4": {3 * time.Minute, true}, "2.8": {130 * time.Second, true}, "4.4": {130 * time.Second, true}} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, version)
			p := r.newProducer()
			p.write(orders, "a")
			r.wait(4 * time.Minute)
			changes := eventsOf[*event.TxnStateChanged](r)
			aborted := changes[len(changes)-2]
			assert.Equal(t, event.TxnTimedOut, aborted.Cause)
			assert.Equal(t, want.at, aborted.Time.Truncate(time.Second))
			assert.Equal(t, p.V2 || !want.fenced, p.end(commit) == kafka.ErrInvalidTxnState, "KAFKA-20785")
			assert.Equal(t, want.fenced, p.add(orders) != kafka.NoError)
			values, stable := r.read(orders)
			assert.Empty(t, values)
			assert.EqualValues(t, 2, stable)
		})
	}
}

func TestAnIdleIDExpires(t *testing.T) {
	r := newRig(t, "4.4")
	p := r.newProducer()
	r.wait(7 * 24 * time.Hour)
	assert.Equal(t, kafka.TxnEmpty, r.described().State)
	r.wait(time.Hour)
	assert.Equal(t, kafka.TxnDead, r.described().State)
	r.crash(1)
	assert.Equal(t, kafka.ErrInvalidProducerIDMapping, p.add(orders))
	assert.NotEqual(t, p.ProducerID, r.newProducer().ProducerID)
}

func TestTheNextCoordinatorGoesOn(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		p := r.newProducer()
		p.write(orders, "a")
		before := r.described()
		r.crash(1)
		assert.Equal(t, before, r.described())
		p.mustEnd(commit)
		assert.Equal(t, "a", r.visible(orders))
	})
}

func TestTheNextCoordinatorWritesTheMarkers(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		p := r.newProducer()
		p.write(orders, "a")
		p.write(audit, "b")
		require.NoError(t, r.Cut(1, 4))
		p.mustEnd(commit)
		assert.Equal(t, "b", r.visible(audit))
		assert.Empty(t, r.visible(orders))
		assert.Equal(t, []kafka.TopicPartition{orders}, r.described().Partitions)

		r.crash(1)
		require.NoError(t, r.Heal())
		assert.Equal(t, "a", r.visible(orders))
		assert.Equal(t, kafka.TxnCompleteCommit, r.described().State)
		_, stable := r.read(audit)
		assert.EqualValues(t, 3, stable, "it has a marker from each coordinator")

		stale := protocol.TxnMarker{Identity: p.Identity, Partitions: []protocol.TxnPartition{{Partition: orders}}}
		assert.Equal(t, kafka.ErrTransactionCoordinatorFenced, ask(r, orders, &protocol.WriteTxnMarkers{Markers: []protocol.TxnMarker{stale}}).Markers[0].Partitions[0].Err)
	})
}

func TestMarkersWaitForTheirPartition(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		p := r.newProducer()
		p.write(orders, "a")
		r.crash(4)
		p.mustEnd(commit)
		r.wait(3 * 24 * time.Hour)
		assert.Equal(t, kafka.TxnPrepareCommit, r.described().State, "orders is below its min ISR")
		assert.Equal(t, kafka.ErrConcurrentTransactions, r.initProducer(protocol.Identity{}).Err)
		r.crash(5)
		require.NoError(t, r.Start(4))
		require.NoError(t, r.Start(5))
		r.wait(time.Minute)
		want := "a"
		if r.Profile().Version().String() == "4.4.0" {
			want = "" // the marker was skipped while orders had no leader (KAFKA-20734)
		}
		assert.Equal(t, want, r.visible(orders))
		assert.Equal(t, kafka.TxnCompleteCommit, r.described().State)
	})
}

func TestAStorageErrorOnAMarker(t *testing.T) {
	for version, want := range map[string]kafka.TxnState{"2.4": kafka.TxnPrepareCommit, "2.5": kafka.TxnCompleteCommit} {
		r := newRig(t, version)
		require.NoError(t, r.Topic(orders.Topic).Configure(t.Context(), kafka.Settings{"min.insync.replicas": "1"}))
		p := r.newProducer()
		p.write(orders, "a")
		require.NoError(t, r.ResizeDir(4, 1, 100)) // which has room for the record, and not for its marker
		p.mustEnd(commit)
		r.wait(time.Hour)
		assert.Equal(t, want, r.described().State, version)
		r.crash(1)
		assert.Equal(t, "a", r.visible(orders), version)
	}
}

func TestAWrongNumberOfPartitionsGetsAWarning(t *testing.T) {
	r := newRig(t, "4.4", "transaction.state.log.num.partitions", "7")
	require.Len(t, r.Warnings(), 1)
	assert.Contains(t, r.Warnings()[0], "set transaction.state.log.num.partitions=1")
}

func TestADeletedTopicNeedsNoMarker(t *testing.T) {
	r := newRig(t, "4.4")
	p := r.newProducer()
	p.write(orders, "a")
	p.write(audit, "b")
	require.NoError(t, r.Topic(orders.Topic).Delete(t.Context()))
	p.mustEnd(commit)
	assert.Equal(t, "b", r.visible(audit))
	assert.Equal(t, kafka.TxnCompleteCommit, r.described().State)
}

func TestAFenceThatCannotBeWritten(t *testing.T) {
	for version, epoch := range map[string]int16{"2.5": 3, "2.8": 1, "4.4": 0} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, version)
			r.newProducer().write(orders, "a")
			require.NoError(t, r.Crash(2))
			r.crash(3)
			for range 3 {
				assert.Equal(t, kafka.ErrCoordinatorNotAvailable, r.initProducer(protocol.Identity{}).Err)
			}
			assert.Equal(t, epoch, r.described().ProducerEpoch)
		})
	}
}

func TestAWriteAfterItsAbort(t *testing.T) {
	for version, want := range map[string]kafka.Error{
		"3.5": kafka.NoError, "3.6": kafka.ErrInvalidTxnState, "3.9": kafka.ErrTransactionAbortable, "4.4": kafka.ErrInvalidProducerEpoch,
	} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, version)
			p := r.newProducer()
			p.write(orders, "a")
			late := p.produce(orders, "b")
			p.mustEnd(abort)
			r.wait(time.Second)
			require.Equal(t, want, r.deliver(late))
			if want != kafka.NoError {
				return
			}
			_, err := r.Partition(orders).Produce(t.Context(), isrsim.Produce{Records: isrsim.Values("c")})
			require.NoError(t, err)
			r.wait(3 * 24 * time.Hour)
			assert.Empty(t, r.visible(orders), "the transaction hangs")

			hanging := ask(r, orders, &protocol.DescribeProducers{Partition: orders}).Producers[0]
			assert.EqualValues(t, 2, hanging.TransactionStart)
			ask(r, orders, &protocol.WriteTxnMarkers{Markers: []protocol.TxnMarker{{
				Identity: p.Identity, Marker: log.Marker{CoordinatorEpoch: hanging.CoordinatorEpoch}, Partitions: []protocol.TxnPartition{{Partition: orders}},
			}}})
			assert.Equal(t, "c", r.visible(orders), "an operator has aborted it")
		})
	}
}

// Whenever the write is sent around its abort, it is either before the marker or refused.
func TestNoWriteSlipsPastItsMarker(t *testing.T) {
	outcomes := map[kafka.Error]bool{}
	r := newRig(t, "3.6")
	require.NoError(t, r.LimitDisk(4, 10_000))
	for delay := time.Duration(0); delay < 24*time.Millisecond; delay += 500 * time.Microsecond {
		p := r.newProducer()
		require.Equal(t, kafka.NoError, p.add(orders))
		late := p.produce(orders, "a")
		r.send(orders, &protocol.Produce{Acks: 1, Partitions: []protocol.ProducePartition{{Partition: orders, Batch: log.NewSizedBatch(kafka.NewRecordID(999, int64(delay)), 1, 100)}}})
		r.send(states, &protocol.EndTxn{Transactor: p.Transactor})
		r.wait(delay)
		outcomes[r.deliver(late)] = true
		r.wait(time.Second)
		require.EqualValues(t, -1, ask(r, orders, &protocol.DescribeProducers{Partition: orders}).Producers[0].TransactionStart, delay)
	}
	assert.True(t, outcomes[kafka.NoError] && outcomes[kafka.ErrNotEnoughReplicas], outcomes)
}

func TestAnAnswerThatAMarkerHasOvertakenAdmitsNothing(t *testing.T) {
	r := newRig(t, "3.6")
	p := r.newProducer()
	require.Equal(t, kafka.NoError, p.add(orders))
	require.NoError(t, r.Cut(1, 4))
	late := p.produce(orders, "a")
	answered := r.send(orders, late)
	r.wait(time.Second)
	ask(r, orders, &protocol.WriteTxnMarkers{Markers: []protocol.TxnMarker{{Identity: p.Identity, Partitions: []protocol.TxnPartition{{Partition: orders}}}}})
	require.NoError(t, r.Heal())
	r.until(answered)
	assert.Equal(t, kafka.ErrInvalidTxnState, late.Partitions[0].Err)
}

func TestALaterBatchCannotOpenTheTransaction(t *testing.T) {
	r := newRig(t, "3.9")
	p := r.newProducer()
	first, second := p.produce(orders, "a"), p.produce(orders, "b")
	assert.Equal(t, kafka.ErrTransactionAbortable, r.deliver(first))
	require.Equal(t, kafka.NoError, p.add(orders))
	assert.Equal(t, kafka.ErrOutOfOrderSequenceNumber, r.deliver(second))
	assert.Equal(t, kafka.NoError, r.deliver(first))
	assert.Equal(t, kafka.NoError, r.deliver(second))
}

func TestALateCommitEndsTheNextTransaction(t *testing.T) {
	for version, want := range map[string]string{"3.9": "ab", "4.4": "a"} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, version)
			p := r.newProducer()
			p.write(orders, "a")
			late := &protocol.EndTxn{Transactor: p.Transactor, Commit: true}
			p.mustEnd(commit)
			p.write(orders, "b")
			ask(r, states, late)
			r.wait(time.Second)
			assert.Equal(t, p.V2, p.end(abort) == kafka.NoError)
			assert.Equal(t, want, r.visible(orders))
		})
	}
}

func TestALateMarkerCannotEndTheNextTransaction(t *testing.T) {
	for version, want := range map[string]kafka.Error{"4.1": kafka.NoError, "4.4": kafka.ErrInvalidProducerEpoch} {
		r := newRig(t, version)
		p := r.newProducer()
		p.write(orders, "a")
		p.mustEnd(commit)
		p.write(orders, "b")
		late := protocol.TxnMarker{Identity: p.Identity, V2: true, Marker: log.Marker{Commit: true}, Partitions: []protocol.TxnPartition{{Partition: orders}}}
		assert.Equal(t, want, ask(r, orders, &protocol.WriteTxnMarkers{Markers: []protocol.TxnMarker{late}}).Markers[0].Partitions[0].Err, version)
	}
}

func TestRunningOutOfEpochs(t *testing.T) {
	r := newRig(t, "4.4")
	p := r.newProducer()
	var again func(kafka.Error)
	request := &protocol.InitProducerID{Transactor: protocol.Transactor{TransactionalID: "pay"}, Timeout: time.Minute}
	again = func(kafka.Error) {
		if r.events = nil; request.Next.Epoch < math.MaxInt16-1 {
			r.engine.Clients().Request(1, request, time.Minute, again)
		}
	}
	require.NoError(t, r.engine.Look(func() error { again(kafka.NoError); return nil }))
	r.wait(10 * time.Minute)

	p.Identity = request.Next
	p.write(orders, "a")
	retrying := *p
	p.mustEnd(commit)
	assert.Equal(t, protocol.Identity{ProducerID: retrying.ProducerID + 1}, p.Identity)
	r.wait(time.Second)
	r.crash(1)
	retrying.mustEnd(commit)
	assert.Equal(t, p.Identity, retrying.Identity)
	p.write(orders, "b")
	p.mustEnd(commit)
	assert.Equal(t, "ab", r.visible(orders))
}

func TestTheTopicIsCreatedToFit(t *testing.T) {
	for brokers, want := range map[int]string{1: "1", 2: "2", 4: "2"} {
		c, err := isrsim.New(isrsim.Config{Brokers: brokers})
		require.NoError(t, err)
		r := &rig{Cluster: c, t: t, engine: (*engine.Cluster)(c)}
		require.NoError(t, r.engine.Look(func() error {
			r.engine.Clients().Request(1, &protocol.FindCoordinator{TransactionalID: "pay"}, time.Minute, func(kafka.Error) {})
			return nil
		}))
		r.wait(time.Second)
		topic, err := c.Topic(kafka.TransactionsTopic).State()
		require.NoError(t, err)
		assert.Equal(t, want, topic.Settings["min.insync.replicas"])
		assert.Len(t, topic.Partitions, 50)
		assert.Len(t, topic.Partitions[0].Replicas, min(brokers, 3))
		c.Close()
	}
}
