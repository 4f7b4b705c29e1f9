package group_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// consumer is a KIP-848 client. It reads what it was last assigned, and says so with its next heartbeat.
type consumer struct {
	protocol.ConsumerGroupHeartbeat
	r *rig
}

func (r *rig) consumer(id string) *consumer {
	return &consumer{r: r, ConsumerGroupHeartbeat: protocol.ConsumerGroupHeartbeat{
		Member: protocol.Member{Group: "g", MemberID: id}, RebalanceTimeout: 20 * time.Second, Topics: []string{"t"}, Owned: []kafka.TopicPartition{},
	}}
}

func (c *consumer) beat() kafka.Error {
	c.r.t.Helper()
	answer := ask(c.r, new(c.ConsumerGroupHeartbeat))
	if answer.Err == kafka.NoError && answer.Assignment != nil {
		c.Generation, c.Owned = answer.Generation, answer.Assignment
	}
	return answer.Err
}

func (r *rig) settle(members ...*consumer) {
	r.t.Helper()
	for range 3 {
		for _, c := range members {
			require.Equal(r.t, kafka.NoError, c.beat())
		}
		r.wait(time.Second) // the assignment interval
	}
	require.Equal(r.t, kafka.GroupStable, r.state().State)
}

func TestAPartitionMovesOnlyOnceItsOwnerHasGivenItUp(t *testing.T) {
	r := newRig(t, "4.4")
	a, b := r.consumer("a"), r.consumer("b")
	r.settle(a)
	require.Equal(t, kafka.NoError, b.beat())
	assert.Empty(t, b.Owned)
	require.Equal(t, kafka.NoError, a.beat())
	assert.Equal(t, []any{int32(2), []kafka.TopicPartition{tp(0), tp(1)}}, []any{a.Generation, a.Owned})

	r.failOver()
	require.Equal(t, kafka.NoError, b.beat())
	assert.Empty(t, b.Owned, "the new coordinator knows that a has not confirmed")
	assert.Equal(t, kafka.GroupReconciling, r.state().State)
	r.settle(a, b)
	assert.Equal(t, []kafka.TopicPartition{tp(2), tp(3)}, b.Owned)
	assert.Equal(t, int32(3), last[*event.RebalanceEnded](r).Generation, "the failover raised no epoch")
}

func TestAMemberThatHoldsOnOrFallsSilentIsFenced(t *testing.T) {
	r := newRig(t, "4.4")
	a, b := r.consumer("a"), r.consumer("b")
	r.settle(a)
	require.Equal(t, kafka.NoError, b.beat())
	require.Equal(t, kafka.NoError, a.beat())
	r.wait(21 * time.Second)
	assert.Equal(t, event.RebalanceTimedOut, last[*event.MemberLeft](r).Cause)
	assert.Equal(t, kafka.ErrUnknownMemberID, a.beat())
	assert.Equal(t, kafka.GroupAssigning, r.state().State)
	r.settle(b)
	assert.Len(t, b.Owned, 4)
	b.Generation++
	assert.Equal(t, kafka.ErrFencedMemberEpoch, b.beat())
	r.wait(46 * time.Second)
	assert.Equal(t, event.SessionTimedOut, last[*event.MemberLeft](r).Cause)
	r.stabilize(joinOf("classic")) // an empty group may change its protocol
	assert.Equal(t, kafka.ErrGroupIDNotFound, r.consumer("c").beat())
}

func TestACommitWithAnOldEpochCountsOnlyForAPartitionHeldSince(t *testing.T) {
	for version, want := range map[string]kafka.Error{"4.0": kafka.ErrStaleMemberEpoch, "4.4": kafka.NoError} {
		r := newRig(t, version)
		a := r.consumer("a")
		r.settle(a)
		old := a.Member
		r.settle(r.consumer("b"), a)
		assert.Equal(t, want, r.commit(old, 1), version)
		assert.Equal(t, kafka.ErrStaleMemberEpoch, ask(r, commitOf(old, tp(3), 1)).Err)
		assert.Equal(t, kafka.ErrStaleMemberEpoch, ask(r, &protocol.OffsetFetch{Member: old, All: true}).Err)
		assert.Equal(t, kafka.NoError, r.commit(a.Member, 2))
	}
}

func TestARegexFollowsTheTopics(t *testing.T) {
	r := newRig(t, "4.4")
	a := r.consumer("a")
	a.Topics, a.Regex = nil, new("(")
	assert.Equal(t, kafka.ErrInvalidRegularExpression, a.beat())
	a.Regex, a.Assignor = new("t|t[0-9]"), "sticky"
	assert.Equal(t, kafka.ErrUnsupportedAssignor, a.beat())
	a.Assignor = ""
	r.settle(a)
	r.createTopic("t1", 1)
	r.createTopic("t1x", 1)
	r.settle(a)
	assert.Len(t, a.Owned, 5)
	assert.Equal(t, event.TopicsChanged, last[*event.RebalanceStarted](r).Cause)
	require.NoError(t, r.Topic("t").Delete(t.Context()))
	r.settle(a)
	assert.Equal(t, []kafka.TopicPartition{{Topic: "t1"}}, a.Owned)
}

func TestAStaticConsumerPausesAndIsReplaced(t *testing.T) {
	r := newRig(t, "4.4")
	old, next, other := r.consumer("old"), r.consumer("next"), r.consumer("other")
	old.InstanceID, next.InstanceID = "host", "host"
	r.settle(old, other)
	assert.Equal(t, kafka.ErrUnreleasedInstanceID, next.beat())
	epoch := old.Generation
	old.Generation = protocol.PauseEpoch
	require.Equal(t, kafka.NoError, old.beat())
	r.failOver()
	r.settle(next, other)
	assert.Equal(t, []any{epoch, old.Owned}, []any{next.Generation, next.Owned})
	old.Generation = epoch
	assert.Equal(t, kafka.ErrFencedInstanceID, old.beat())
}

func TestRangeGivesEqualNumbersToOneMember(t *testing.T) {
	r := newRig(t, "4.4")
	r.createTopic("u", 4)
	members := []*consumer{r.consumer("a"), r.consumer("b"), r.consumer("c")}
	for _, c := range members {
		c.Topics, c.Assignor = []string{"t", "u"}, "range"
	}
	r.settle(members...)
	assert.Equal(t, "[t-0 t-1 u-0 u-1] [t-2 u-2] [t-3 u-3]", fmt.Sprint(members[0].Owned, members[1].Owned, members[2].Owned))
}

func TestNoPartitionEverHasTwoReadersAndSharesEndEven(t *testing.T) {
	for seed := range uint64(10) {
		r, random := newRig(t, "4.4", "group.consumer.session.timeout.ms", "600000"), rand.New(rand.NewPCG(seed, 0))
		r.createTopic("u", 9)
		var members []*consumer
		for step := range 150 {
			switch at, roll := random.IntN(len(members)+1), random.IntN(20); {
			case at == len(members):
				members = append(members, r.consumer(fmt.Sprint("m", step)))
				members[at].Topics, members[at].RebalanceTimeout = []string{"t", "u"}, time.Hour
				require.Equal(t, kafka.NoError, members[at].beat())
			case roll == 0 && step%3 == 0:
				r.failOver()
				r.wait(15 * time.Second)
			case roll < 3 && len(members) > 1:
				members[at].Generation = protocol.LeaveEpoch
				require.Equal(t, kafka.NoError, members[at].beat())
				members = slices.Delete(members, at, at+1)
			default:
				require.Equal(t, kafka.NoError, members[at].beat())
			}
			read := map[kafka.TopicPartition]bool{}
			for _, c := range members {
				for _, p := range c.Owned {
					require.False(t, read[p], "seed %d, step %d: %v", seed, step, p)
					read[p] = true
				}
			}
		}
		r.settle(members...)
		total := 0
		for _, c := range members {
			total += len(c.Owned)
			assert.Contains(t, []int{13 / len(members), (13 + len(members) - 1) / len(members)}, len(c.Owned))
		}
		assert.Equal(t, 13, total)
	}
}

func TestTargetsAreWorkedOutOnceAnInterval(t *testing.T) {
	for version, state := range map[string]kafka.GroupState{"4.2": kafka.GroupReconciling, "4.3": kafka.GroupAssigning} {
		r := newRig(t, version)
		a, b := r.consumer("a"), r.consumer("b")
		require.Equal(t, kafka.NoError, a.beat())
		assert.Len(t, a.Owned, 4, "the first is not held back")
		require.Equal(t, kafka.NoError, b.beat())
		assert.Equal(t, state, r.state().State, version)

		r.wait(time.Second)
		require.Equal(t, kafka.NoError, a.beat())
		assert.Len(t, a.Owned, 2, version)
	}
}

func TestTheFirstMembersEpoch(t *testing.T) {
	for version, want := range map[string]int32{"4.2": 1, "4.3": 2} {
		a := newRig(t, version).consumer("a")
		require.Equal(t, kafka.NoError, a.beat())
		assert.Equal(t, want, a.Generation, version)
	}
}

func TestADroppedTopicIsRevokedBeforeTheNextTarget(t *testing.T) {
	r := newRig(t, "4.4")
	a := r.consumer("a")
	require.Equal(t, kafka.NoError, a.beat())
	a.Topics = []string{"other"}
	require.Equal(t, kafka.NoError, a.beat())
	assert.Empty(t, a.Owned)
	assert.Equal(t, kafka.GroupAssigning, r.state().State)
}
