package broker

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// buildQuestion returns the request of the partitions that must ask where to truncate, or nil if none must.
func (f *fetcher) buildQuestion(now time.Duration) node.Message {
	var ranges []rangePartition
	var epochs []protocol.EpochPartition
	for _, s := range f.review {
		switch p := s.partition; {
		case s.at(replica.AskRange, now):
			ranges = append(ranges, rangePartition{name: s.name, leaderEpoch: p.State().LeaderEpoch})
		case s.at(replica.AskEpochEnd, now):
			epochs = append(epochs, protocol.EpochPartition{Partition: s.name, Epoch: p.Log().LatestEpoch(), LeaderEpoch: p.State().LeaderEpoch})
		}
	}
	switch {
	case ranges != nil:
		return &rangeRequest{ranges}
	case epochs != nil:
		return &protocol.OffsetForLeaderEpoch{Partitions: epochs}
	}
	return nil
}

// asker returns the slot that asked a question in leaderEpoch, or nil if the answer is no longer wanted.
func (f *fetcher) asker(name kafka.TopicPartition, leaderEpoch int32) *slot {
	s := f.slots.Get(name)
	if s == nil || s.partition == nil || f.b.profile.Has(rule.Fencing) && s.partition.State().LeaderEpoch != leaderEpoch {
		return nil
	}
	return s
}

func (f *fetcher) applyEpochEnds(answer *protocol.OffsetForLeaderEpoch) {
	for _, part := range answer.Partitions {
		if s := f.asker(part.Partition, part.LeaderEpoch); s != nil {
			if part.Err == kafka.NoError {
				s.partition.ApplyEpochEnd(part.End)
			}
			f.finishPartition(s, s.partition.Refused(part.LeaderEpoch, part.Err))
		}
	}
	f.sleepUntil = f.sentAt + node.MinRetry
}

func (f *fetcher) applyRanges(answer *rangeRequest) {
	for _, part := range answer.partitions {
		s := f.asker(part.name, part.leaderEpoch)
		if s == nil {
			continue
		}
		if part.err == kafka.NoError {
			if err := s.partition.ApplyRange(part.start, part.end); err != nil {
				f.exit(fmt.Sprintf("for %v, %v", part.name, err))
				return
			}
		}
		f.finishPartition(s, s.partition.Refused(part.leaderEpoch, part.err))
	}
	f.sleepUntil = f.sentAt + node.MinRetry
}

// exit is the fetcher ending its broker's process.
func (f *fetcher) exit(reason string) {
	if !f.b.profile.Has(rule.FetcherExitShutsDown) {
		f.b.Exit(reason)
		return
	}
	f.dead, f.b.deadlocked = true, f.b.profile.Has(rule.FetcherExitDeadlocks)
	f.b.Shutdown(reason)
}
