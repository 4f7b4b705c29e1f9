package log

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// EpochStart is an entry of the leader epoch cache: an epoch and its first offset.
type EpochStart struct {
	Epoch  int32
	Offset int64
}

// EpochEnd is a leader epoch and the offset at which it ended. Either is -1 if undefined.
type EpochEnd struct {
	Epoch  int32
	Offset int64
}

// Epochs returns a copy of the epoch cache, oldest first. It is empty without rule.leader-epochs.
func (l *Log) Epochs() []EpochStart { return slices.Clone(l.epochs) }

// LatestEpoch returns the last epoch in the cache, or [kafka.NoEpoch].
func (l *Log) LatestEpoch() int32 {
	if len(l.epochs) == 0 {
		return kafka.NoEpoch
	}
	return l.epochs[len(l.epochs)-1].Epoch
}

// EpochAt returns the epoch that the cache gives an offset, or [kafka.NoEpoch].
func (l *Log) EpochAt(offset int64) int32 {
	n := l.epochsBefore(offset + 1)
	if n == 0 {
		return kafka.NoEpoch
	}
	return l.epochs[n-1].Epoch
}

// AssignEpoch records that an epoch starts at the LEO, as a new leader does with
// rule.epoch-cached-at-election. An append records its own epoch.
func (l *Log) AssignEpoch(epoch int32) { l.assignEpoch(epoch, l.end) }

func (l *Log) assignEpoch(epoch int32, offset int64) {
	if epoch < 0 || !l.profile.Has(rule.LeaderEpochs) {
		return
	}
	n := len(l.epochs)
	if n > 0 {
		last := l.epochs[n-1]
		switch {
		case epoch == last.Epoch && offset >= last.Offset:
			return
		case l.profile.Has(rule.EpochCachedAtElection):
			// The new entry wins over any that it contradicts.
			for n > 0 && (l.epochs[n-1].Epoch >= epoch || l.epochs[n-1].Offset >= offset) {
				n--
			}
		case epoch <= last.Epoch || offset < last.Offset:
			return
		}
	}
	l.epochs = append(l.epochs[:n], EpochStart{epoch, offset})
}

// EndOffsetFor answers a follower that asks where an epoch ended: at the start
// of the next epoch in the cache, or at the LEO for the latest. With
// rule.iterative-truncation it also names the epoch that it answers for, the
// largest that is not above the one asked about.
func (l *Log) EndOffsetFor(epoch int32) EpochEnd {
	answer := EpochEnd{Epoch: kafka.NoEpoch, Offset: -1}
	named := l.profile.Has(rule.IterativeTruncation)
	if !l.profile.Has(rule.LeaderEpochs) || named && epoch == kafka.NoEpoch {
		return answer
	}
	switch latest := l.LatestEpoch(); {
	case epoch == latest:
		answer = EpochEnd{epoch, l.end}
	case epoch > latest || len(l.epochs) == 0:
	case epoch >= l.epochs[0].Epoch:
		next := searchFromEnd(len(l.epochs), func(i int) bool { return l.epochs[i].Epoch > epoch })
		answer = EpochEnd{l.epochs[next-1].Epoch, l.epochs[next].Offset}
	case epoch >= 0 && l.profile.Has(rule.EpochCachedAtElection):
		answer = EpochEnd{epoch, l.epochs[0].Offset}
	}
	if !named {
		answer.Epoch = kafka.NoEpoch
	}
	return answer
}

// epochsBefore returns how many epochs start below offset.
func (l *Log) epochsBefore(offset int64) int {
	return searchFromEnd(len(l.epochs), func(i int) bool { return l.epochs[i].Offset >= offset })
}

func (l *Log) dropEpochsFrom(offset int64) { l.epochs = l.epochs[:l.epochsBefore(offset)] }

// dropEpochsBefore makes the epoch that holds offset the first, and starts it there.
func (l *Log) dropEpochsBefore(offset int64) {
	if n := l.epochsBefore(offset + 1); n > 0 {
		l.epochs = slices.Delete(l.epochs, 0, n-1)
		l.epochs[0].Offset = offset
	}
}
