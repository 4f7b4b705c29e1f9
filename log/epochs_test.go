package log_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/log"
)

// The answers are those of LeaderEpochFileCache.endOffsetFor in each release.
func TestEndOffsetFor(t *testing.T) {
	type answers = [4]log.EpochEnd
	versions := [4]string{"0.10.2", "0.11", "2.0.0", "2.0.1"}
	none := log.EpochEnd{Epoch: -1, Offset: -1}
	at := func(epoch int32, offset int64) log.EpochEnd { return log.EpochEnd{Epoch: epoch, Offset: offset} }
	for _, c := range []struct {
		name   string
		epochs []int32 // of batches of ten records
		asked  int32
		want   answers
	}{
		{"neither has an epoch", nil, -1, answers{none, at(-1, 0), none, none}},
		{"the leader has none", nil, 3, answers{none, none, none, none}},
		{"the follower has none", []int32{2}, -1, answers{none, none, none, none}},
		{"the latest", []int32{2, 4, 4}, 4, answers{none, at(-1, 30), at(4, 30), at(4, 30)}},
		{"newer than all", []int32{2, 4}, 5, answers{none, none, none, none}},
		{"older than all", []int32{2, 4}, 1, answers{none, none, none, at(1, 0)}},
		{"an earlier one", []int32{2, 4, 4, 7}, 4, answers{none, at(-1, 30), at(4, 30), at(4, 30)}},
		{"one that the leader missed", []int32{2, 4, 7}, 3, answers{none, at(-1, 10), at(2, 10), at(2, 10)}},
	} {
		for i, version := range versions {
			l := newLog(t, version)
			for _, epoch := range c.epochs {
				l.Append(0, sized(10), epoch)
			}
			assert.Equal(t, c.want[i], l.EndOffsetFor(c.asked), "%s, in %s", c.name, version)
		}
	}
}

func TestEpochThatGoesBack(t *testing.T) {
	for version, want := range map[string][]log.EpochStart{
		"2.0.0": {{1, 0}, {5, 1}},
		"2.0.1": {{1, 0}, {3, 2}},
	} {
		l := newLog(t, version)
		for _, epoch := range []int32{1, 5, 3} {
			l.Append(0, sized(1), epoch)
		}
		assert.Equal(t, want, l.Epochs(), version)
	}
}

func TestEpochWithNoRecords(t *testing.T) {
	for version, afterTruncation := range map[string]int32{"2.6.0": 2, "2.6.1": 1} {
		l := newLog(t, version)
		l.Append(0, sized(3), 1)
		l.AssignEpoch(2)
		l.TruncateTo(3)
		assert.Equal(t, afterTruncation, l.LatestEpoch(), version)

		l.Flush(0)
		l.Recover()
		assert.Equal(t, int32(1), l.LatestEpoch(), "even a clean restart drops it")
	}
}
