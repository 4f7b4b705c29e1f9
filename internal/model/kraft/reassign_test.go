package kraft

import (
	"testing"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func TestMoveAwayFromTheLeader(t *testing.T) {
	for version, code := range map[string]kafka.Error{"3.2": kafka.ErrFencedLeaderEpoch, "4.4": kafka.ErrNewLeaderElected} {
		r := newRig(t, version, 4, nil)
		r.create(nil, 2, 1)
		r.NoError(r.reassign(4, 3))
		r.expect("leader=2 epoch=0 isr=2,1 adding=3,4 removing=1,2")
		r.Equal(ids{4, 3, 1, 2}, r.state().Replicas)
		r.True(r.brokers[4].fetching[t0])

		r.setISR(2, 1, 3)
		r.NoError(r.failover())
		r.Equal(code, r.propose(2, r.proposal(2, 1, 3, 4)))
		r.expect("leader=4 epoch=1 isr=3,4")
		r.Equal(ids{4, 3}, r.state().Replicas)
		r.Empty(r.brokers[1].Logs())
		r.Empty(r.brokers[2].Logs())
	}
}

func TestReplicaThatStaysAndIsDownBlocksAMoveFrom38To42(t *testing.T) {
	for version, blocked := range map[string]bool{"3.7": false, "3.8": true, "4.2": true, "4.3": false} {
		r := newRig(t, version, 4, nil)
		r.create(nil, 1, 2, 3)
		r.lose(2)
		r.NoError(r.reassign(1, 2, 4))
		r.setISR(1, 3, 4)
		r.Equal(blocked, reassigning(r.state()), version)
	}
}

func TestLoweringTheFactorNeedsTheWholeTarget(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 2, 3)
	r.setISR(1, 3)
	r.NoError(r.reassign(1, 2))
	r.expect("leader=1 epoch=0 isr=1,3 removing=3")
	r.setISR(1, 3, 2)
	r.expect("leader=1 epoch=1 isr=1,2")
}

func TestReorderingMovesNoLeader(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(nil, 1, 2)
	r.NoError(r.reassign(2, 1))
	r.expect("leader=1 epoch=0 isr=1,2")
	r.Equal(ids{2, 1}, r.state().Replicas)
}

func TestRetargetKeepsAbandonedReplicasUntilTheEnd(t *testing.T) {
	r := newRig(t, "4.4", 4, nil)
	r.create(nil, 1, 2)
	r.NoError(r.reassign(1, 3))
	r.NoError(r.reassign(1, 4))
	r.expect("leader=1 epoch=0 isr=1,2 adding=4 removing=2,3")
	r.setISR(1, 2, 4)
	r.Equal(ids{1, 4}, r.state().Replicas)
}

func TestCancel(t *testing.T) {
	r := newRig(t, "4.4", 4, nil)
	r.create(nil, 1, 2)
	r.ErrorIs(r.reassign(), kafka.ErrNoReassignmentInProgress)
	r.NoError(r.reassign(3, 4))
	r.setISR(1, 2, 3)
	r.NoError(r.reassign())
	r.expect("leader=1 epoch=1 isr=1,2")
	r.Empty(r.brokers[3].Logs())
}

func TestCancelThatWouldEmptyTheISRIsUnclean(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1)
	r.NoError(r.reassign(2, 3))
	r.setISR(1, 2)
	r.lose(1)
	r.revive(1)
	r.ErrorIs(r.reassign(), kafka.ErrInvalidReplicaAssignment)
	r.set(uncleanSetting, "true")
	r.NoError(r.reassign())
	r.expect("leader=1 epoch=2 isr=1")
	r.Equal(event.UncleanElection, r.last.Election)
}

// newRigWithRemovedReplicaInELR ends a move from 1,2 to 3,2 below min.insync.replicas.
func newRigWithRemovedReplicaInELR(t *testing.T) *rig {
	r := newRig(t, "4.4", 3, nil)
	r.create(minISR2, 1, 2)
	r.setISR(1)
	r.lose(2)
	r.revive(2)
	r.NoError(r.reassign(3, 2))
	r.Equal(kafka.ErrNewLeaderElected, r.propose(1, r.proposal(1, 3)))
	r.expect("leader=3 epoch=1 isr=3 elr=1")
	r.Equal(ids{3, 2}, r.state().Replicas)
	return r
}

func TestMoveCannotElectTheReplicaThatItAdds(t *testing.T) {
	r := newRigWithRemovedReplicaInELR(t)
	r.lose(3)
	r.ErrorIs(r.reassign(1, 2), kafka.ErrUnknownServerError)
	r.expect("leader=none epoch=2 elr=1,3 last=3")
	r.Equal(ids{3, 2}, r.state().Replicas)
}

func TestRemovedReplicaIsElectedFromTheELROnceAddedAgain(t *testing.T) {
	r := newRigWithRemovedReplicaInELR(t)
	r.NoError(r.reassign(1, 2))
	r.lose(3)
	r.expect("leader=1 epoch=2 isr=1 elr=3 adding=1 removing=3")
	r.Equal(event.ELRElection, r.last.Election)
}

func TestRemovedReplicaLeavesTheELRAfterACrash(t *testing.T) {
	r := newRigWithRemovedReplicaInELR(t)
	r.lose(3)
	r.revive(3)
	r.expect("leader=none epoch=2 elr=1 last=3")
	r.lose(1)
	r.revive(1)
	r.expect("leader=3 epoch=3 isr=3")
	r.Equal(event.LastKnownElection, r.last.Election)
}

func TestReassignmentIsChecked(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.ErrorIs(r.reassign(1), kafka.ErrUnknownTopicOrPartition)
	r.create(nil, 1)
	for _, target := range []ids{{}, {1, 1}, {1, 9}} {
		r.ErrorIs(r.reassign(target...), kafka.ErrInvalidReplicaAssignment, target)
	}
	r.lose(2)
	r.NoError(r.reassign(2), "fenced, but registered")

	r = newRig(t, "2.8", 2, nil)
	r.create(nil, 1)
	r.ErrorIs(r.reassign(2), kafka.ErrUnsupportedVersion)
}
