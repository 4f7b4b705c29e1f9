package broker

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// A log start that lies inside a segment is only in the broker's memory, until it writes its directory's
// checkpoint. It does so periodically, when it deletes a log of that directory, and at a clean shutdown.

// noteStart follows whatever may have raised a log's start without deleting a segment.
func (b *Broker) noteStart(p *partition, from int64) {
	d := b.disk
	if p.Log().Start() <= from {
		return
	}
	if _, stale := d.staleStarts[p.Name()]; !stale {
		if d.staleStarts == nil {
			d.staleStarts = map[kafka.TopicPartition]int64{}
		}
		d.staleStarts[p.Name()] = from
		b.tasks.wake()
	}
}

// startCheckpointInterval takes 0 as Kafka's scheduler does: the task runs only once.
func (b *Broker) startCheckpointInterval() time.Duration {
	return cmp.Or(b.config.LogStartCheckpointInterval, kafka.Never)
}

// checkpointStarts writes the checkpoint of a directory, or of [AllDirs], if it is online.
func (d *Disk) checkpointStarts(number int) {
	maps.DeleteFunc(d.staleStarts, func(tp kafka.TopicPartition, _ int64) bool {
		dir := d.logs.Get(tp).dir
		return !dir.offline && (number == AllDirs || dir.Number == number)
	})
}

// ForgetStarts must follow the end of the broker's process. It leaves each log with the start that is on disk.
func (d *Disk) ForgetStarts(emit func(event.Event)) {
	for _, tp := range slices.SortedFunc(maps.Keys(d.staleStarts), kafka.TopicPartition.Compare) {
		l := d.Log(tp)
		from := l.Start()
		if l.LowerStart(d.staleStarts[tp]); l.Start() < from {
			emit(&event.LogStartForgotten{Replica: event.Replica{Partition: tp, Broker: d.broker}, From: from, To: l.Start(), Records: runsBelow(l, from)})
		}
	}
	d.staleStarts = nil
}

func runsBelow(l *log.Log, end int64) (runs []event.Run) {
	for next := l.Start(); next < end; {
		entries := l.Read(next, l.End(), math.MaxInt32, true).Entries
		if len(entries) == 0 {
			break
		}
		for _, e := range entries {
			for offset, count := range e.Runs(next) {
				if offset < end {
					runs = append(runs, event.Run{Offset: offset, Count: min(int64(count), end-offset), Epoch: e.Epoch, First: e.Batch.First() + kafka.RecordID(offset-e.Offset)})
				}
			}
		}
		next = entries[len(entries)-1].End()
	}
	return runs
}
