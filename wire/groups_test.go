package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

const billing = "billing"

func (r *rig) coordinator(asked kafka.BrokerID) kafka.BrokerID {
	return kafka.BrokerID(ask[*kmsg.FindCoordinatorResponse](r.dial(asked), &kmsg.FindCoordinatorRequest{CoordinatorKey: billing}).NodeID)
}

func (r *rig) describeGroup() kadm.DescribedGroup {
	groups, err := r.admin().DescribeGroups(r.ctx, billing)
	r.must(err, groups.Error())
	return groups[billing]
}

func joinRequest(protocols ...string) *kmsg.JoinGroupRequest {
	request := &kmsg.JoinGroupRequest{Version: 3, Group: billing, ProtocolType: "consumer", SessionTimeoutMillis: 10_000, RebalanceTimeoutMillis: 20_000}
	for _, name := range protocols {
		request.Protocols = append(request.Protocols, kmsg.JoinGroupRequestProtocol{Name: name})
	}
	return request
}

// joinAlone joins a group that has no other member, and assigns it "all".
func (c *raw) joinAlone(request *kmsg.JoinGroupRequest) *kmsg.JoinGroupResponse {
	joined := ask[*kmsg.JoinGroupResponse](c, request)
	c.r.must(kerr.ErrorForCode(joined.ErrorCode))
	synced := ask[*kmsg.SyncGroupResponse](c, &kmsg.SyncGroupRequest{
		Group: billing, Generation: joined.Generation, MemberID: joined.MemberID,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: []byte("all")}},
	})
	require.Equal(c.r.t, "all", string(synced.MemberAssignment))
	return joined
}

func (c *raw) heartbeat(joined *kmsg.JoinGroupResponse, instance *string) error {
	request := &kmsg.HeartbeatRequest{Version: 4, Group: billing, Generation: joined.Generation, MemberID: joined.MemberID, InstanceID: instance}
	return kerr.ErrorForCode(ask[*kmsg.HeartbeatResponse](c, request).ErrorCode)
}

func (c *raw) commit(joined *kmsg.JoinGroupResponse, generation int32) error {
	return kerr.ErrorForCode(ask[*kmsg.OffsetCommitResponse](c, &kmsg.OffsetCommitRequest{
		Version: 8, Group: billing, MemberID: joined.MemberID, Generation: generation,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{}}}},
	}).Topics[0].Partitions[0].ErrorCode)
}

func TestMembersShareThePartitionsAndTakeOverThoseOfOneThatLeaves(t *testing.T) {
	for name, option := range map[string]kgo.Opt{
		"cooperative":   kgo.Balancers(kgo.CooperativeStickyBalancer()),
		"eager":         kgo.Balancers(kgo.RangeBalancer()),
		"an old client": kgo.MaxVersions(kversion.V0_11_0()),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
				r.must(r.Topic(topic).Grow(r.ctx, 4))
				shares := func() (counts []int) {
					time.Sleep(15 * time.Second)
					group := r.describeGroup()
					assert.Equal(t, "Stable", group.State)
					for _, member := range group.Members {
						assigned, _ := member.Assigned.AsConsumer()
						counts = append(counts, len(assigned.Topics[0].Partitions))
					}
					return counts
				}
				first := r.consumer(kgo.ConsumerGroup(billing), option)
				assert.Equal(t, []int{4}, shares())
				r.consumer(kgo.ConsumerGroup(billing), option)
				assert.Equal(t, []int{2, 2}, shares())
				first.Close()
				assert.Equal(t, []int{4}, shares())
			})
		})
	}
}

func TestTheCoordinatorMovesWhenItsBrokerDies(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		producer, member := r.client(), r.consumer(kgo.ConsumerGroup(billing), kgo.DisableAutoCommit())
		r.produce(producer, "a")
		r.must(member.CommitRecords(r.ctx, r.poll(member, 1)...))
		id, generation := member.GroupMetadata()

		old := r.coordinator(1)
		r.must(r.Crash(old), r.Wait(r.ctx, 30*time.Second))
		time.Sleep(time.Minute)
		assert.NotEqual(t, old, r.coordinator(old%3+1))
		r.produce(producer, "b")
		r.must(member.CommitRecords(r.ctx, r.poll(member, 1)...))
		sameID, sameGeneration := member.GroupMetadata()
		assert.Equal(t, []any{id, generation}, []any{sameID, sameGeneration}, "there was no rebalance")

		member.Close()
		r.produce(producer, "c")
		assert.Equal(t, []string{"c"}, values(r.poll(r.consumer(kgo.ConsumerGroup(billing)), 1)))
	})
}

func TestOnlyTheTrueCoordinatorServesAGroup(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		id := r.coordinator(1)
		c := r.dial(id)
		joined := c.joinAlone(joinRequest("range"))
		require.ErrorIs(t, r.dial(id%3+1).heartbeat(joined, nil), kerr.NotCoordinator)
		r.must(r.Cut(id), r.Wait(r.ctx, time.Minute))
		r.must(c.heartbeat(joined, nil)) // it has not heard that it is deposed, and finds out nothing until it writes
		require.ErrorIs(t, c.commit(joined, joined.Generation), kerr.CoordinatorNotAvailable)
	})
}

func TestSessionsGoByTheWallClock(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		c := r.dial(r.coordinator(1))
		joined := c.joinAlone(joinRequest("range"))
		r.must(r.Wait(r.ctx, time.Hour), c.heartbeat(joined, nil))
		time.Sleep(9 * time.Second)
		r.must(c.heartbeat(joined, nil))
		time.Sleep(11 * time.Second)
		require.ErrorIs(t, c.heartbeat(joined, nil), kerr.UnknownMemberID)
		assert.Equal(t, "Empty", r.describeGroup().State)
	})
}

func TestARebalanceGoesOnWithoutAMemberThatDoesNotJoin(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		idle, eager := r.dial(r.coordinator(1)), r.dial(r.coordinator(1))
		first := idle.joinAlone(joinRequest("range", "sticky"))
		assert.Equal(t, kerr.InconsistentGroupProtocol.Code, ask[*kmsg.JoinGroupResponse](eager, joinRequest("other")).ErrorCode)

		request, began := joinRequest("sticky"), time.Now()
		eager.send(request)
		for range 3 {
			time.Sleep(5 * time.Second)
			require.ErrorIs(t, idle.heartbeat(first, nil), kerr.RebalanceInProgress)
		}
		second := eager.receive(request).(*kmsg.JoinGroupResponse)
		assert.InDelta(t, 20, time.Since(began).Seconds(), 0.1)
		assert.Equal(t, []any{first.Generation + 1, second.MemberID, "sticky"}, []any{second.Generation, second.LeaderID, *second.Protocol})
		require.ErrorIs(t, idle.heartbeat(first, nil), kerr.UnknownMemberID)

		require.ErrorIs(t, eager.commit(second, first.Generation), kerr.IllegalGeneration)
		require.ErrorIs(t, eager.commit(second, second.Generation), kerr.RebalanceInProgress)
	})
}

func TestAStaticMemberRestartsWithoutARebalanceAndFencesItsPast(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		c, request := r.dial(r.coordinator(1)), joinRequest("range")
		request.Version, request.InstanceID = 9, new("host-1")
		old, restarted := c.joinAlone(request), c.joinAlone(request)
		assert.Equal(t, old.Generation, restarted.Generation)
		assert.True(t, restarted.SkipAssignment)
		require.ErrorIs(t, c.heartbeat(old, request.InstanceID), kerr.FencedInstanceID)
		r.must(c.heartbeat(restarted, request.InstanceID))
	})
}

func TestAnOperatorManagesAGroupsOffsets(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		admin, ctx := r.admin(), r.ctx
		var offsets kadm.Offsets
		offsets.AddOffset(topic, 0, 42, -1)
		r.must(admin.CommitAllOffsets(ctx, billing, offsets))
		fetched, err := admin.FetchOffsets(ctx, billing)
		r.must(err)
		assert.Equal(t, int64(42), fetched[topic][0].At)
		listed, err := admin.ListGroups(ctx)
		r.must(err)
		assert.Equal(t, []string{billing}, listed.Groups())

		r.must(r.Topic(topic).Delete(ctx))
		newRig(t, r.Server)
		fetched, err = admin.FetchOffsets(ctx, billing)
		r.must(err)
		assert.Empty(t, fetched, "they were of the deleted topic")

		_, err = admin.DeleteGroup(ctx, billing)
		r.must(err)
		_, err = admin.DeleteGroup(ctx, billing)
		require.ErrorIs(t, err, kerr.GroupIDNotFound)
	})
}
