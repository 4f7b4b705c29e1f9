package group_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func joinOf(client string) *protocol.JoinGroup {
	return &protocol.JoinGroup{
		Member: protocol.Member{Group: "g"}, Client: protocol.Client{ID: client}, SessionTimeout: 30 * time.Second, RebalanceTimeout: time.Minute,
		ProtocolType: protocol.ConsumerProtocol, Protocols: []protocol.Protocol{{Name: "range", Metadata: protocol.Subscription{Topics: []string{"t"}}.Encode()}},
	}
}

// stabilize has all join, and their leader give each one partition.
func (r *rig) stabilize(joins ...*protocol.JoinGroup) {
	r.t.Helper()
	var answers []*bool
	for _, join := range joins {
		answers = append(answers, r.send(join))
		r.wait(10 * time.Millisecond)
	}
	r.await(answers...)
	assignments := map[string][]byte{}
	for i, join := range joins {
		require.Equal(r.t, kafka.NoError, join.Err)
		assignments[join.MemberID] = protocol.EncodeAssignment([]kafka.TopicPartition{tp(int32(i))})
	}
	for _, join := range joins {
		answers = append(answers, r.send(&protocol.SyncGroup{Member: join.Member, Assignments: assignments}))
	}
	r.await(answers...)
	require.Equal(r.t, kafka.GroupStable, r.state().State)
}

// pair returns the two members of a stable group. The first leads.
func (r *rig) pair(a, b *protocol.JoinGroup) (_, _ *protocol.JoinGroup) {
	r.t.Helper()
	r.stabilize(a)
	r.stabilize(b, a)
	return a, b
}

func (r *rig) heartbeat(join *protocol.JoinGroup) kafka.Error {
	r.t.Helper()
	return ask(r, &protocol.Heartbeat{Member: join.Member}).Err
}

func (r *rig) leave(join *protocol.JoinGroup) {
	r.t.Helper()
	answer := ask(r, &protocol.LeaveGroup{Group: "g", Members: []protocol.Leaver{{MemberID: join.MemberID}}})
	require.Equal(r.t, kafka.NoError, answer.Members[0].Err)
}

func TestAGroupSurvivesAFailoverWithoutARebalance(t *testing.T) {
	for _, version := range []string{"0.10.2", "2.8", "4.4"} {
		r := newRig(t, version)
		a, b := r.pair(joinOf("a"), joinOf("b"))
		assert.Equal(t, []int{2, 0}, []int{len(a.Members), len(b.Members)}, "only the leader hears of the others")
		before := r.state()
		r.failOver()
		assert.Equal(t, before.Members, r.state().Members)
		assert.Equal(t, kafka.NoError, r.commit(b.Member, 3))
		assert.Equal(t, kafka.ErrUnknownMemberID, r.commit(nobody, 3))

		r.wait(20 * time.Second)
		assert.Equal(t, kafka.NoError, r.heartbeat(a))
		r.wait(20 * time.Second)
		assert.Equal(t, kafka.ErrRebalanceInProgress, r.heartbeat(a))
		started := last[*event.RebalanceStarted](r)
		assert.Equal(t, []any{b.MemberID, event.SessionTimedOut}, []any{started.Member, started.Cause})
		assert.Equal(t, kafka.NoError, r.commit(a.Member, 4), "a member may commit before it joins again")
	}
}

func TestAParkedJoinIsSentElsewhereWhenTheCoordinatorResigns(t *testing.T) {
	r := newRig(t, "4.4")
	r.stabilize(joinOf("a"))
	b := joinOf("b")
	answered := r.send(b)
	r.wait(time.Second)
	r.failOver()
	assert.True(t, *answered)
	assert.Equal(t, kafka.ErrNotCoordinator, b.Err)
	assert.Len(t, r.state().Members, 1, "the log has only the last assignment")
}

func TestTheFirstRebalanceWaitsForMoreMembers(t *testing.T) {
	r := newRig(t, "4.4", "group.initial.rebalance.delay.ms", "")
	began := r.Now()
	r.stabilize(joinOf("a"), joinOf("b"))
	assert.Len(t, eventsOf[*event.RebalanceStarted](r), 1)
	assert.InDelta(t, 6, (r.Now() - began).Seconds(), 0.9, "the second member began the delay again")
}

func TestAJoinIsRefusedForWhatItAsks(t *testing.T) {
	r := newRig(t, "4.4", "group.max.size", "1")
	twoSteps := joinOf("a")
	twoSteps.TwoSteps = true
	assert.Equal(t, kafka.ErrMemberIDRequired, ask(r, twoSteps).Err)
	assert.Empty(t, r.state().Members)
	r.stabilize(twoSteps)
	for want, change := range map[kafka.Error]func(*protocol.JoinGroup){
		kafka.ErrInvalidGroupID:            func(j *protocol.JoinGroup) { j.Group = "" },
		kafka.ErrInvalidSessionTimeout:     func(j *protocol.JoinGroup) { j.SessionTimeout = 5 * time.Second },
		kafka.ErrUnknownMemberID:           func(j *protocol.JoinGroup) { j.Group, j.MemberID = "other", "m" },
		kafka.ErrGroupMaxSizeReached:       func(*protocol.JoinGroup) {},
		kafka.ErrInconsistentGroupProtocol: func(j *protocol.JoinGroup) { j.MemberID, j.ProtocolType = twoSteps.MemberID, "connect" },
	} {
		join := joinOf("b")
		change(join)
		assert.Equal(t, want, ask(r, join).Err)
	}
}

func TestAGroupCannotBecomeStableBelowMinISR(t *testing.T) {
	r := newRig(t, "2.8", "min.insync.replicas", "3")
	require.NoError(t, r.Stop(t.Context(), r.followers()[0]))
	r.wait(time.Minute)
	a := ask(r, joinOf("a"))
	assert.Equal(t, kafka.ErrCoordinatorNotAvailable, ask(r, &protocol.SyncGroup{Member: a.Member}).Err)
	assert.Equal(t, event.AssignmentNotStored, last[*event.RebalanceStarted](r).Cause)
}

func TestALeaderThatNeverAssignsIsRemoved(t *testing.T) {
	r := newRig(t, "4.4")
	a := ask(r, joinOf("a"))
	for range 3 {
		assert.Equal(t, kafka.NoError, r.heartbeat(a))
		r.wait(21 * time.Second)
	}
	assert.Equal(t, event.RebalanceTimedOut, last[*event.MemberLeft](r).Cause)
	assert.Equal(t, kafka.GroupEmpty, r.state().State)
}

func TestAStaticMemberKeepsItsPlace(t *testing.T) {
	r := newRig(t, "4.4")
	static := func() *protocol.JoinGroup {
		join := joinOf("b")
		join.InstanceID, join.SessionTimeout = "host", 10*time.Minute
		return join
	}
	a, old := r.pair(joinOf("a"), static())
	restarted := ask(r, static())
	r.failOver()
	assert.Equal(t, old.Generation, restarted.Generation)
	assert.Equal(t, kafka.ErrFencedInstanceID, r.heartbeat(old))
	assert.Equal(t, []kafka.TopicPartition{tp(0)}, protocol.ParseAssignment(ask(r, &protocol.SyncGroup{Member: restarted.Member}).Assignment))

	assert.Len(t, ask(r, a).Members, 2, "it has missed a rebalance, and is still a member")
	removed := ask(r, &protocol.LeaveGroup{Group: "g", Members: []protocol.Leaver{{InstanceID: "host"}, {InstanceID: "other"}}})
	assert.Equal(t, []kafka.Error{kafka.NoError, kafka.ErrUnknownMemberID}, []kafka.Error{removed.Members[0].Err, removed.Members[1].Err})
}

func TestKafka10284FencesARestartedStaticMemberAfterAFailover(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.3": kafka.ErrFencedInstanceID, "2.6.0": kafka.ErrFencedInstanceID, "2.6.1": kafka.NoError} {
		r, old, restarted := newRig(t, version), joinOf("a"), joinOf("a")
		old.InstanceID, restarted.InstanceID = "host", "host"
		r.stabilize(old)
		require.Equal(t, kafka.NoError, ask(r, restarted).Err)
		require.Equal(t, kafka.NoError, r.heartbeat(restarted))
		r.failOver()
		assert.Equal(t, want, r.heartbeat(restarted), version)
	}
}
