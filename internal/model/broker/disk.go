package broker

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Disk is a broker's one log directory, with the machine's page cache in front of
// it. It outlives the broker's process, so a crash alone loses no record.
type Disk struct {
	broker kafka.BrokerID
	logs   partmap.Map[storedLog]
	// cleanEpoch is the broker epoch that a clean shutdown wrote, or NoEpoch.
	cleanEpoch int64
	failed     bool
	rate       int64
}

type storedLog struct {
	log     log.Log
	topicID int64
}

// NewDisk returns a blank disk.
func NewDisk(broker kafka.BrokerID) *Disk {
	return &Disk{broker: broker, cleanEpoch: kafka.NoEpoch}
}

// Log returns a partition's log, or nil.
func (d *Disk) Log(tp kafka.TopicPartition) *log.Log {
	if stored := d.logs.Get(tp); stored != nil {
		return &stored.log
	}
	return nil
}

// HasTopic reports whether the disk has a log of any of a topic's partitions.
func (d *Disk) HasTopic(name string) bool { return d.logs.HasTopic(name) }

// Partitions lists the logs in order.
func (d *Disk) Partitions() []kafka.TopicPartition { return d.logs.Names() }

// Batches returns how many batches the logs hold.
func (d *Disk) Batches() (n int) {
	for stored := range d.logs.Unordered() {
		n += stored.log.Batches()
	}
	return n
}

// Failed reports whether the disk has failed and not been replaced. No broker starts on it.
func (d *Disk) Failed() bool { return d.failed }

// Rate returns the limit on appends in bytes a second, or 0.
func (d *Disk) Rate() int64 { return d.rate }

// SetRate limits appends to so many bytes a second; 0 lifts the limit. If the
// broker is running, call [Broker.DiskRateChanged] next.
func (d *Disk) SetRate(bytesPerSecond int64) { d.rate = bytesPerSecond }

// Flush writes the page cache out.
func (d *Disk) Flush(now time.Duration, emit func(event.Event)) {
	d.each(func(id event.Replica, l *log.Log) {
		flushed := l.RecoveryPoint()
		if l.Flush(now); l.RecoveryPoint() > flushed {
			emit(&event.Flushed{Replica: id, To: l.RecoveryPoint()})
		}
	})
}

// PowerLoss drops the page cache. The broker must be down.
func (d *Disk) PowerLoss(emit func(event.Event)) {
	d.each(func(id event.Replica, l *log.Log) {
		end := l.End()
		if l.DropUnflushed(); l.End() < end {
			emit(&event.Truncated{Replica: id, From: end, To: l.End(), Cause: event.PowerLoss})
		}
	})
}

// Fail loses everything, and leaves the disk unusable. The broker must be down.
func (d *Disk) Fail(emit func(event.Event)) {
	d.Wipe(emit)
	d.failed = true
}

// Wipe replaces the disk with a blank one. The broker must be down.
func (d *Disk) Wipe(emit func(event.Event)) {
	for _, tp := range d.Partitions() {
		d.discard(tp, event.DiskLost, emit)
	}
	d.cleanEpoch, d.failed = kafka.NoEpoch, false
}

func (d *Disk) discard(tp kafka.TopicPartition, cause event.DiscardCause, emit func(event.Event)) {
	if l := d.Log(tp); l != nil {
		d.logs.Delete(tp)
		emit(&event.LogDiscarded{Replica: event.Replica{Partition: tp, Broker: d.broker}, Start: l.Start(), End: l.End(), Cause: cause})
	}
}

// recover loads the logs for a new process, and takes the mark of a clean shutdown off the disk.
func (d *Disk) recover(emit func(event.Event)) (previousEpoch int64) {
	d.each(func(id event.Replica, l *log.Log) {
		hw := l.HighWatermark()
		if l.Recover(); l.HighWatermark() != hw {
			emit(&event.HighWatermarkMoved{Replica: id, Epoch: kafka.NoEpoch, From: hw, To: l.HighWatermark()})
		}
	})
	previousEpoch, d.cleanEpoch = d.cleanEpoch, kafka.NoEpoch
	return previousEpoch
}

func (d *Disk) each(f func(event.Replica, *log.Log)) {
	for _, tp := range d.Partitions() {
		f(event.Replica{Partition: tp, Broker: d.broker}, d.Log(tp))
	}
}
