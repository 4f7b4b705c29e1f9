package broker

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// The operating system writes out old pages without telling Kafka, whose recovery point stays where
// it is. So writeback needs no timer: the disk only notes when each recent append reached the page cache.

// write says that the records from an offset on were appended at a time, or later.
type write struct {
	offset int64
	at     time.Duration
}

// noteWrite comes before an append.
func (d *Disk) noteWrite(s *storedLog, now time.Duration) {
	if d.Writeback == 0 {
		return
	}
	writes, end := &s.tallied().writes, s.log.End()
	for writes.Len() > 0 && now-writes.Front().at >= d.Writeback {
		writes.Discard()
	}
	if n := writes.Len(); n == 0 || writes.At(n-1).at < now || writes.At(n-1).offset > end {
		writes.Push(write{end, now})
	}
}

// OnDisk returns the offset below which a power loss would take nothing from a log that the disk has.
func (d *Disk) OnDisk(tp kafka.TopicPartition, now time.Duration) int64 {
	s := d.logs.Get(tp)
	if d.Writeback == 0 {
		return s.log.RecoveryPoint()
	}
	written := s.log.End()
	for i := 0; s.tally != nil && i < s.tally.writes.Len(); i++ {
		if w := s.tally.writes.At(i); now-w.at < d.Writeback {
			written = min(written, w.offset) // after a truncation, a later write has the lower offset
		}
	}
	return max(written, s.log.RecoveryPoint())
}

// PowerLoss drops the page cache. The broker must be down.
func (d *Disk) PowerLoss(now time.Duration, emit func(event.Event)) {
	d.each(func(id event.Replica, s *storedLog) {
		end := s.log.End()
		if s.log.DropUnflushedFrom(d.OnDisk(id.Partition, now)); s.log.End() < end {
			emit(&event.Truncated{Replica: id, From: end, To: s.log.End(), Cause: event.PowerLoss})
		}
		if s.tally != nil {
			s.tally.writes.Clear()
		}
	})
}
