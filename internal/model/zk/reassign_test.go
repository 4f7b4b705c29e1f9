package zk_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

// plan writes the plan's znode, with a target for t-0, t-1 and so on. Nil skips one.
func (r *rig) plan(targets ...ids) {
	r.Helper()
	var entries []string
	for n, target := range targets {
		if target != nil {
			entries = append(entries, fmt.Sprintf(`{"topic":"t","partition":%d,"replicas":[%s]}`, n, kafka.FormatBrokers(target)))
		}
	}
	require.NoError(r, r.create(zk.PlanPath, `{"version":1,"partitions":[`+strings.Join(entries, ",")+`]}`))
	r.wait(5 * time.Second)
}

func (r *rig) planned() (partitions []int32) {
	moves, _ := r.store.Plan()
	for _, m := range moves {
		partitions = append(partitions, m.Partition.Partition)
	}
	return partitions
}

func (r *rig) reassign(tp kafka.TopicPartition, target ids) error {
	defer r.wait(5 * time.Second)
	return r.call(func(done func(error)) {
		r.admin.Reassign([]control.Move{{Partition: tp, Replicas: target}}, func(errs []error) { done(errs[0]) })
	})
}

func (r *rig) expectReplicas(tp kafka.TopicPartition, replicas ...kafka.BrokerID) {
	r.Helper()
	require.Equal(r, replicas, r.state(tp).Replicas)
}

func TestAPlanMovesPartitionsOneByOne(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1, 2}, ids{2, 5})
		require.NoError(r, r.produce())
		r.cut(4, 2)
		r.plan(ids{3, 4}, ids{2, 4})
		r.expectReplicas(t0, 3, 4)
		r.expect(t0, 3, 4, 3, 4) // one epoch to start, one to elect 3, and one for each replica dropped
		require.Empty(r, r.brokers[1].Logs())
		require.Equal(r, []int32{1}, r.planned())
		require.Equal(r, r.has(rule.ReassignmentAPI), slices.Equal(ids{4}, r.state(t1).Adding))

		r.heal()
		r.until(func() bool { return r.planned() == nil })
		r.expect(t1, 2, 3, 2, 4)
		r.plan(nil, ids{4, 2})
		r.expectReplicas(t1, 4, 2)
		r.expect(t1, 2, 4, 2, 4)
	})
}

func TestAPlanThatNamesADeadBroker(t *testing.T) {
	for version, waits := range map[string]bool{"0.10.0": false, "0.10.1": true, "2.8": true} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{1})
		r.kill(2)
		r.plan(ids{2}, ids{3})
		require.Equal(t, waits, r.planned() != nil, version)
		require.Equal(t, t1, last[*event.PlanEntryDropped](r).Partition)
		r.start(2)
		r.wait(5 * time.Second)
		require.Equal(t, waits, r.state(t0).Leader == 2, version)
		require.Nil(t, r.planned())
	}
}

// replacedPlan starts a move of t-0 from 1 to 2 that cannot finish, deletes its plan, and asks for t-0 and t-1 on 3.
func replacedPlan(t *testing.T, version string) *rig {
	r := newRig(t, version, noRebalance)
	r.topic(nil, ids{1}, ids{1})
	r.cut(2, 1)
	r.plan(ids{2})
	require.NoError(t, r.delete(zk.PlanPath))
	r.plan(ids{3}, ids{3})
	r.expectReplicas(t0, 2, 1)
	return r
}

func TestDeletingThePlanByHand(t *testing.T) {
	for _, era := range []struct {
		versions  []string
		noticed   bool
		leftAfter []int32
	}{
		{[]string{"0.8.2", "1.0"}, true, nil},
		{[]string{"1.1", "2.3"}, false, nil},
		{[]string{"2.4", "3.9"}, false, []int32{0, 1}},
	} {
		for _, version := range era.versions {
			t.Run(version+" and the old move completes", func(t *testing.T) {
				r := replacedPlan(t, version)
				_, read := r.store.Plan()
				require.Equal(t, era.noticed, read)
				r.heal()
				r.wait(time.Minute)
				r.expectReplicas(t0, 2)
				require.Equal(t, era.noticed, r.state(t1).Leader == 3)
				require.Equal(t, era.leftAfter, r.planned())
			})
			t.Run(version+" and the controller fails over", func(t *testing.T) {
				r := replacedPlan(t, version)
				r.failover(4)
				r.wait(5 * time.Second)
				r.expectReplicas(t0, 3)
				r.expectReplicas(t1, 3)
				require.Nil(t, r.planned())
			})
		}
	}
}

func TestFailoverWithoutThePlanForgetsTheMoveBefore24(t *testing.T) {
	for version, replicas := range map[string]ids{"2.3": {2, 1}, "2.4": {2}} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{1})
		r.cut(2, 1)
		r.plan(ids{2})
		require.NoError(t, r.delete(zk.PlanPath))
		r.failover(4)
		r.heal()
		r.wait(time.Minute)
		r.expectReplicas(t0, replicas...)
	}
}

func TestTheWatchIsBackOnceTheOldMoveEnds(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1})
		r.cut(2, 1)
		r.plan(ids{2})
		require.NoError(r, r.delete(zk.PlanPath))
		r.heal()
		r.wait(time.Minute)
		r.plan(ids{3})
		r.expectReplicas(t0, 3)
	})
}

func TestRetargetAndCancel(t *testing.T) {
	// Between KIP-570 and KAFKA-13972 the abandoned replica refuses to be deleted.
	for version, stray := range map[string]bool{"2.5": false, "2.8": true, "3.9": false} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{1, 2})
		r.cut(1, 3, 4)
		require.ErrorIs(t, r.reassign(t0, nil), kafka.ErrNoReassignmentInProgress)
		r.plan(ids{2, 3})
		r.expectReplicas(t0, 2, 3, 1)

		require.NoError(t, r.reassign(t0, ids{4, 2}))
		r.expectReplicas(t0, 4, 2, 1)
		require.Equal(t, []ids{{4}, {1}}, []ids{r.state(t0).Adding, r.state(t0).Removing})
		require.Nil(t, r.planned())
		require.Equal(t, stray, len(r.brokers[3].Logs()) == 1, version)

		require.NoError(t, r.reassign(t0, nil))
		r.expectReplicas(t0, 2, 1)
		require.Empty(t, r.state(t0).Adding)
		require.EqualValues(t, 1, r.state(t0).Leader)
	}
}

func TestAbandoningAnAddedLeaderLeavesThePartitionOffline(t *testing.T) {
	r := newRig(t, "2.8", noRebalance)
	r.topic(nil, ids{1, 5})
	r.cut(3, 1, 2)
	require.NoError(t, r.reassign(t0, ids{2, 3}))
	require.NoError(t, r.elect(t0, false))
	require.EqualValues(t, 2, r.state(t0).Leader)
	require.NoError(t, r.reassign(t0, ids{1, 3}))
	require.Equal(t, kafka.NoBroker, r.state(t0).Leader)
	r.failover(4)
	require.EqualValues(t, 1, r.state(t0).Leader)
}

func TestReassignRefusals(t *testing.T) {
	r := newRig(t, "2.8", noRebalance)
	r.topic(nil, ids{1, 2})
	r.kill(3)
	for _, target := range []ids{{}, {1, 1}, {-1}, {1, 3}, {9}} {
		require.ErrorIs(t, r.reassign(t0, target), kafka.ErrInvalidReplicaAssignment, "%v", target)
	}
	require.ErrorIs(t, r.reassign(t1, ids{1}), kafka.ErrUnknownTopicOrPartition)
	require.ErrorIs(t, newRig(t, "2.3", setup{}).reassign(t0, ids{1}), kafka.ErrUnsupportedVersion)
}

func TestAMoveHoldsUpGrowthAndDeletion(t *testing.T) {
	each(t, versions, deletable, func(r *rig) {
		r.topic(nil, ids{1})
		r.cut(2, 1)
		r.plan(ids{2})
		require.ErrorIs(r, r.call(func(done func(error)) { r.admin.CreatePartitions("t", 2, nil, done) }), kafka.ErrReassignmentInProgress)
		require.ErrorIs(r, r.deleteTopic(), kafka.ErrRequestTimedOut)
		if r.has(rule.ReassignmentAPI) { // an older controller would drop the move of a doomed topic
			r.failover(4)
		}
		r.expectReplicas(t0, 2, 1)
		r.heal()
		r.wait(time.Minute)
		_, err := r.get("/brokers/topics/t")
		require.ErrorIs(r, err, zk.ErrNoNode)
	})
}

func TestAMoveHoldsUpAutoRebalanceBefore34(t *testing.T) {
	for version, leader := range map[string]kafka.BrokerID{"3.3": 2, "3.4": 1} {
		r := newRig(t, version, setup{})
		r.topic(nil, ids{1, 2}, ids{3, 2})
		r.kill(1)
		r.start(1)
		r.cut(4, 3)
		r.plan(nil, ids{3, 4})
		r.wait(6 * time.Minute)
		require.Equal(t, leader, r.state(t0).Leader, version)
	}
}
