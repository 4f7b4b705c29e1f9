package broker

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// checkDirs finds which directories a new process can use, and returns why it cannot start, or "".
func (b *Broker) checkDirs() (fatal string) {
	d := b.disk
	if d.sized {
		d.countAll()
	}
	for _, dir := range d.dirs {
		dir.deleted = 0
		unreadable := dir.failed || dir.detached
		emptiedInVain := !unreadable && b.emptySegments(dir) && dir.lacksBlock()
		if dir.offline = unreadable || emptiedInVain || dir.staysFull(dir.live); !dir.offline {
			dir.refused = 0
		} else if !unreadable || len(d.dirs) > 1 {
			b.announceOffline(dir)
		}
	}
	for _, dir := range d.dirs {
		switch {
		case !dir.offline && dir.duplicate != nil && d.logs.Get(*dir.duplicate) != nil && !d.logs.Get(*dir.duplicate).dir.offline:
			return fmt.Sprintf("it finds a log of %v in both directory %d and directory %d", *dir.duplicate, dir.Number, d.DirOf(*dir.duplicate))
		case dir.offline && !dir.detached && !dir.clean && dir.logs > 0 && !b.profile.Has(rule.RecoverySurvivesFullDisk):
			return b.failRecovery(dir)
		}
	}
	return b.fatalLoss()
}

// emptySegments is a flaw of Kafka's log recovery, which writes a producer snapshot after each segment and takes
// a failure to do so for corruption. A segment that has a snapshot already is safe: deleting that makes the room.
func (b *Broker) emptySegments(full *dir) (emptied bool) {
	if full.clean || !full.lacksBlock() || !b.profile.Has(rule.FailedRecoveryEmptiesSegment) || b.profile.Has(rule.CureEmptiedSegment) {
		return false
	}
	if b.hasMetadataLog(full) { // that is recovered first, and the broker dies as it fetches it again
		return false
	}
	b.disk.each(func(id event.Replica, s *storedLog) {
		if s.dir != full || !full.lacksBlock() {
			return
		}
		segments, end := s.log.Segments(), s.log.End()
		base := segments[len(segments)-1].BaseOffset
		if base == end || base < s.snapshot && s.snapshot <= end {
			return
		}
		s.log.TruncateTo(base)
		s.count()
		b.env.Emit(&event.Truncated{Replica: id, From: end, To: base, Cause: event.FailedRecovery})
		emptied = true
	})
	return emptied
}

// loadedBeforeFailure reports whether the broker knows of a log in a directory that is offline from its start.
// Where recovery hides its I/O errors, a full directory is loaded, and fails only with the first write after that.
func (b *Broker) loadedBeforeFailure(tp kafka.TopicPartition, topicID int64) bool {
	s := b.disk.logs.Get(tp)
	return s != nil && s.topicID == topicID && !s.dir.detached && b.profile.Has(rule.FailedRecoveryEmptiesSegment)
}

// failRecovery ends a start that has no room to recover a directory's logs.
func (b *Broker) failRecovery(full *dir) (reason string) {
	reason = fmt.Sprintf("log directory %d has no room to recover its logs", full.Number)
	if b.profile.Has(rule.FailedStartMarksClean) {
		for _, dir := range b.disk.dirs {
			dir.clean, dir.cleanEpoch = !dir.failed, kafka.NoEpoch
		}
		reason += ", and on its way out it marks them as cleanly shut down (KAFKA-13773)"
	}
	return reason
}

// loadLogs opens the logs for a new process, and takes the marks of a clean shutdown off the disk.
func (b *Broker) loadLogs() {
	d := b.disk
	if d.RecoveryRate > 0 {
		b.unrecovered = make([]int64, len(d.dirs))
	}
	d.each(func(id event.Replica, s *storedLog) {
		hw := s.log.HighWatermark()
		if s.log.Recover(); s.log.HighWatermark() != hw {
			b.env.Emit(&event.HighWatermarkMoved{Replica: id, Epoch: kafka.NoEpoch, From: hw, To: s.log.HighWatermark()})
		}
		if !s.dir.offline {
			s.snapshot = s.log.End()
		}
		if d.RecoveryRate > 0 && !s.dir.clean && !s.dir.offline {
			b.unrecovered[s.dir.Number-1] += bytesToRecover(&s.log)
		}
	})
	// The last run counts as cleanly shut down only if every directory says so.
	b.previousEpoch = d.dirs[0].cleanEpoch
	for _, dir := range d.dirs {
		if dir.offline || !dir.clean || dir.cleanEpoch != b.previousEpoch {
			b.previousEpoch = kafka.NoEpoch
		}
		dir.clean = dir.clean && dir.offline
	}
}

// bytesToRecover is what Kafka reads again: every segment from the one that has the recovery point, whole.
func bytesToRecover(l *log.Log) (bytes int64) {
	for _, segment := range slices.Backward(l.Segments()) {
		if bytes += segment.Bytes; segment.BaseOffset <= l.RecoveryPoint() {
			break
		}
	}
	return bytes
}

// RecoverLogs implements [control.Broker]. Each directory has threads of its own, so the slowest decides.
func (b *Broker) RecoverLogs(done func()) (waits bool) {
	var total, most int64
	for _, bytes := range b.unrecovered {
		total, most = total+bytes, max(most, bytes)
	}
	if total == 0 {
		return false
	}
	takes := time.Duration(scale(most, int64(time.Second), b.disk.RecoveryRate))
	b.env.Emit(&event.RecoveryStarted{Broker: b.id, Bytes: total, Takes: takes})
	b.recovering = true
	node.After(b.env, takes, func() {
		if !b.closed {
			b.recovering, b.unrecovered = false, nil
			b.env.Emit(&event.RecoveryEnded{Broker: b.id})
			done()
		}
	})
	return true
}

// closeLogs flushes the directories that are online, and marks as clean those that need no recovery.
func (b *Broker) closeLogs() {
	b.disk.flush(b.disk.onlinePartitions(), b.env.Now(), b.env.Emit)
	b.disk.checkpointStarts(AllDirs)
	for i, dir := range b.disk.dirs {
		if !dir.offline && (b.unrecovered == nil || b.unrecovered[i] == 0) {
			dir.clean, dir.cleanEpoch = true, b.agent.BrokerEpoch()
		}
	}
}
