package coordinator

import (
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The sources of coordinators' records, and those of markers, are kept apart from those of producers and from each other.
const (
	firstSource       = 1 << 22
	sources           = 1 << 21
	firstMarkerSource = firstSource + sources
)

// MarkerSource returns the source of the markers that this run of a broker appends.
func (p Process) MarkerSource() int32 { return firstMarkerSource + p.Run%sources }

// Partition is a shard's way to its log.
type Partition struct {
	Name  kafka.TopicPartition
	Epoch int32

	*writer
	stored    *log.Log // from when loading begins, and even if the disk then loses it
	resigned  bool
	unsettled int // writes whose fate is not known
}

// Write is one batch on its way into the log. Each function may be nil, and is called at most once.
type Write struct {
	// Records may be empty, to wait until all that was written before is committed.
	Records []log.Record
	// Producer, unless it is zero, makes the records part of its transaction.
	Producer log.Producer
	// Marker is written in place of records.
	Marker *log.Batch
	// Timeout, if positive, replaces the runtime's.
	Timeout time.Duration
	// Appended is told where the first record went, if the leader took the batch.
	Appended func(Place)
	// Settled is told whether the write counts. It comes before Done, unless the write outlives its timeout.
	Settled func(counts bool)
	// Done is told the answer, and never from inside [Partition.Write].
	Done func(kafka.Error)
}

type write struct {
	Write
	partition         *Partition
	batch             event.Batch
	offset            int64
	began             time.Duration
	wait              ack.Delayed
	outcome           kafka.Error
	timer             node.Timer // nil unless it has a timeout of its own
	answered, settled bool
}

// writer has the writes of all of a runtime's partitions.
type writer struct {
	host    *Host
	options Options
	written map[int32]int64 // how many records have gone to each partition

	waiting  fifo.Queue[*write] // by deadline, since all have the same timeout
	finished fifo.Queue[*write]
	timeout  node.Timer
	// deliver runs what follows from a write. The news comes from inside a replica, which must not be entered twice.
	deliver node.Timer
}

// Committed reports whether all that is in the log is below its HW.
func (p *Partition) Committed() bool {
	stored := p.host.Log(p.Name)
	return !p.resigned && p.unsettled == 0 && stored != nil && stored.HighWatermark() >= stored.End()
}

// Write appends a batch, and waits for the followers.
func (p *Partition) Write(request Write) {
	if p.timeout == nil {
		p.timeout, p.deliver = p.host.NewTimer(p.expire), p.host.NewTimer(p.deliverFinished)
	}
	w := &write{Write: request, partition: p, began: p.host.Now()}
	if p.unsettled++; p.resigned {
		w.finish(kafka.ErrNotLeaderOrFollower)
		return
	}
	if w.Timeout > 0 {
		w.timer = p.host.NewTimer(w.expire)
		w.timer.Reset(w.Timeout)
	} else if p.waiting.Push(w); p.waiting.Len() == 1 {
		p.timeout.Reset(p.options.WriteTimeout)
	}
	level := ack.All
	if p.options.AppendsAlways {
		level = ack.Leader
	}
	batch := w.Marker
	if len(w.Records) > 0 {
		batch, w.batch = p.send(w.Records, ack.All)
		if w.Records = nil; w.Producer.ID > 0 {
			batch = batch.WithProducer(w.Producer).WithTransaction()
		}
	}
	w.wait = ack.Delayed{Level: ack.All, Deadline: kafka.Never, Done: w.finish}
	p.host.AppendLocal(p.Name, batch, level, w.appended, &w.wait)
}

// WriteAndForget appends a batch that nobody waits for.
func (p *Partition) WriteAndForget(records []log.Record) {
	if len(records) > 0 && !p.resigned {
		batch, _ := p.send(records, ack.None)
		p.host.AppendLocal(p.Name, batch, ack.None, func(int64, kafka.Error) {}, nil)
	}
}

// send makes a batch. To the checker a coordinator is one more producer.
func (p *Partition) send(records []log.Record, level ack.Level) (*log.Batch, event.Batch) {
	if p.written == nil {
		p.written = map[int32]int64{}
	}
	first := kafka.NewRecordID(firstSource+p.host.Run%sources, p.written[p.Name.Partition])
	p.written[p.Name.Partition] += int64(len(records))
	batch, sent := log.NewBatch(first, records), event.Batch{Partition: p.Name, First: first, Count: len(records), Acks: level}
	p.host.Emit(&event.Sent{Batch: sent, Payload: batch})
	return batch, sent
}

func (w *write) appended(offset int64, err kafka.Error) {
	if w.offset = offset; err != kafka.NoError {
		w.finish(err)
	} else if w.Appended != nil {
		w.Appended(Place{w.batch.First, offset})
	}
}

func (w *write) finish(err kafka.Error) {
	p := w.partition
	if w.outcome = err; p.options.AppendsAlways && err == kafka.ErrNotEnoughReplicasAfterAppend {
		w.outcome = kafka.NoError // it asks only whether the HW has passed
	}
	p.finished.Push(w)
	p.deliver.Reset(0)
}

func (r *writer) deliverFinished() {
	for r.finished.Len() > 0 {
		w := r.finished.Pop()
		w.settle(w.outcome == kafka.NoError)
		w.answer(w.outcome)
	}
	r.expire()
}

// expire answers the writes that have waited too long, and sets the timer for the next.
func (r *writer) expire() {
	for r.waiting.Len() > 0 {
		w := *r.waiting.Front()
		if left := w.began + r.options.WriteTimeout - r.host.Now(); !w.answered && left > 0 {
			r.timeout.Reset(left)
			return
		}
		r.waiting.Pop().expire()
	}
	r.timeout.Stop()
}

func (w *write) expire() {
	if !w.partition.options.AppendsAlways {
		w.settle(false)
	}
	w.answer(kafka.ErrRequestTimedOut)
}

func (w *write) settle(counts bool) {
	if w.settled {
		return
	}
	w.settled = true
	if w.partition.unsettled--; w.Settled != nil {
		w.Settled(counts)
	}
}

func (w *write) answer(err kafka.Error) {
	if w.answered {
		return
	}
	if w.answered = true; w.timer != nil {
		w.timer.Stop()
	}
	switch host := w.partition.host; {
	case w.batch.Count == 0:
	case err == kafka.NoError:
		host.Emit(&event.Acked{Batch: w.batch, Broker: host.ID(), Offset: w.offset, Latency: host.Now() - w.began})
	default:
		host.Emit(&event.Failed{Batch: w.batch, Broker: host.ID(), Err: err})
	}
	if w.Done != nil {
		w.Done(err)
	}
}
