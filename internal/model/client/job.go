package client

import (
	"fmt"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Output makes a consumer a job that reads, processes and writes.
type Output struct {
	Topic string
	// Partitions is how many the topic has. Partition n of the input goes to partition n modulo that.
	Partitions int
	Producer   kafka.ProducerConfig
	// TransactionalID, unless empty, has the job write the output and the offsets of each poll in one transaction.
	TransactionalID string
}

// job is the writing half of an application that copies each record it processes to another topic. Without a
// transaction it flushes, and then commits as any consumer does. With one it is the loop of Kafka's own example.
type job struct {
	c        *Consumer
	producer *Producer
	txn      *Transactor // or nil
	flushed  node.Timer

	busy bool            // the application is waiting for its producer, and does not poll
	as   protocol.Member // the consumer's group metadata, as of its last poll
	ids  map[int32]*Source

	// The records of the input batch that is being processed.
	batch   *log.Batch
	records map[kafka.RecordID]log.Record
}

func newJob(c *Consumer) *job {
	out := c.config.Output
	j := &job{c: c, ids: map[int32]*Source{}}
	if out.TransactionalID == "" {
		j.producer = c.startProducer(c.env, ProducerConfig{ProducerConfig: out.Producer, Topic: out.Topic})
		j.flushed = c.env.NewTimer(j.commitFlushed)
		return j
	}
	j.txn = c.startTransactor(c.env, out.TransactionalID, out.Producer)
	j.producer = j.txn.p
	// It fences its predecessor, and so ends that one's transaction, before it asks for the offsets.
	c.predecessors++
	j.awaitInit()
	return j
}

func (j *job) awaitInit() {
	j.txn.AwaitInit(func(err kafka.Error) {
		switch {
		case j.c.closed:
		case j.txn.phase == Initializing:
			j.awaitInit()
		case err != kafka.NoError:
			j.fail(err)
		default:
			j.c.predecessors--
			j.c.changed()
		}
	})
}

func (j *job) waiting() bool       { return j != nil && j.busy }
func (j *job) transactional() bool { return j != nil && j.txn != nil }

// polled notes who the consumer is in its group, while it is sure.
func (j *job) polled() {
	if as, err := j.c.group.signature(); err == kafka.NoError || j.as.Group == "" {
		j.as = as
	}
}

// write sends the output for some records. If the transaction is spoilt, its commit will say so.
func (j *job) write(input kafka.TopicPartition, r run) {
	c, out := j.c, j.c.config.Output
	if j.txn != nil && j.txn.err != kafka.NoError {
		return
	}
	tp := kafka.TopicPartition{Topic: out.Topic, Partition: input.Partition % int32(out.Partitions)}
	if j.ids[tp.Partition] == nil {
		j.ids[tp.Partition] = &Source{ID: j.producer.source} // the producer numbers its records in the same order
	}
	c.env.Emit(&event.Derived{
		Consumer: c.config.Group, Member: c.config.Member, Input: input, Offset: r.offset, Count: r.count, First: r.first,
		Partition: tp, FirstOutput: j.ids[tp.Partition].Take(r.count),
	})
	if j.txn != nil {
		j.txn.accumulate(tp, j.copyOf(r))
	} else {
		j.producer.accumulate(j.producer.outbox(tp.Partition), j.copyOf(r))
	}
}

func (j *job) copyOf(r run) Payload {
	if r.batch.Sized() {
		payload := Payload{Count: r.count, Size: r.batch.ValueSize()}
		if keys := r.batch.DistinctKeys(); keys > 0 {
			payload.Traits = &Traits{Keys: keys}
		}
		return payload
	}
	if j.batch != r.batch {
		j.batch, j.records = r.batch, map[kafka.RecordID]log.Record{}
		for i, record := range (log.Entry{Batch: r.batch}).Records() {
			j.records[r.batch.First()+kafka.RecordID(i)] = log.Record{Key: record.Key, Value: record.Value, Headers: record.Headers}
		}
	}
	records := make([]log.Record, r.count)
	for i := range records {
		records[i] = j.records[r.first+kafka.RecordID(i)]
	}
	return Payload{Records: records}
}

// finish follows the processing of a poll's last record.
func (j *job) finish() {
	if j.busy = true; j.txn == nil {
		j.producer.Flush(func() { j.flushed.Reset(0) })
		return
	}
	j.polled()
	offsets := j.c.positions(false)
	j.then(func(done func(kafka.Error)) error { return j.txn.SendOffsets(j.as, offsets, done) }, func() {
		j.end(true, func() { j.c.noteCommitted(offsets) })
	})
}

func (j *job) commitFlushed() {
	if j.busy = false; !j.c.running {
		return
	}
	if j.producer.failure != kafka.NoError {
		j.fail(j.producer.failure)
		return
	}
	j.c.commitProcessed()
	j.c.changed()
}

// end commits or aborts, for as long as that takes, and then polls again.
func (j *job) end(commit bool, ended func()) {
	j.then(func(done func(kafka.Error)) error { return j.txn.End(commit, done) }, func() {
		j.busy = false
		if ended(); j.c.running {
			j.c.changed()
		} else {
			j.c.leaveAndExit()
		}
	})
}

// then makes a call that blocks, and goes on with next if that succeeds.
func (j *job) then(call func(done func(kafka.Error)) error, next func()) {
	done := func(err kafka.Error) {
		switch phase, _, _ := j.txn.Status(); {
		case j.c.closed:
		case phase == FatalError:
			j.fail(j.txn.err)
		case err == kafka.NoError:
			next()
		case phase == Committing || phase == Aborting:
			j.then(call, next) // only the same call may follow one that has timed out
		default:
			j.end(false, j.c.rewind)
		}
	}
	if call(done) != nil {
		done(j.txn.err)
	}
}

func (j *job) fail(err kafka.Error) {
	j.c.fail(fmt.Sprintf("its producer has failed with %v", err))
	j.c.exit() // it may have been closing
}

// stop closes the application. Output that is not yet committed is aborted or, without a transaction, written again by the next.
func (j *job) stop() {
	switch {
	case j.txn != nil && j.busy:
	case j.txn != nil && (j.txn.phase == InTransaction || j.txn.phase == AbortableError):
		j.end(false, func() {})
	default:
		j.c.leaveAndExit()
	}
}

func (j *job) close() {
	if j.txn != nil {
		_ = j.txn.Crash() // a process exits once
		return
	}
	j.flushed.Stop()
	j.producer.alarm.Stop()
	j.producer.close()
}

// rewind takes the consumer back to its group's offsets, after an abort.
func (c *Consumer) rewind() {
	held := c.partitions
	c.partitions, c.unplaced = nil, nil
	for _, in := range held {
		in.revoked = true
		c.assign(in.tp)
		c.inbox(in.tp).restarting = true
	}
}
