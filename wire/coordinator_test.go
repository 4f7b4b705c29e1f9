package wire_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func (r *rig) commit(group string, offset int64) error {
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, offset, -1)
	return kadm.NewClient(r.client(kgo.RequestRetries(0))).CommitAllOffsets(r.ctx, group, offsets)
}

func TestTheFirstUseOfAGroupMeetsNoError(t *testing.T) {
	for _, config := range []isrsim.Config{{}, {Kafka: "2.8"}, {Kafka: "0.8.2"}} {
		inBubble(t, config, func(t *testing.T, r *rig) {
			began := time.Now()
			r.dial(r.coordinator(1)).joinAlone(joinRequest("range"))
			assert.Less(t, time.Since(began), 600*time.Millisecond, "at most the followers' parked fetches have to end")
			r.must(r.commit("other", 1))
		})
	}
}

func TestARealCommitNeedsTheISR(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"min.insync.replicas": "2"}}, func(t *testing.T, r *rig) {
		r.must(r.commit(billing, 4))
		id := r.Group(billing).State().Coordinator
		r.must(r.Stop(r.ctx, id%3+1), r.Stop(r.ctx, (id+1)%3+1))
		c := r.dial(id)
		require.ErrorIs(t, c.commit(&kmsg.JoinGroupResponse{}, -1), kerr.CoordinatorNotAvailable)
		assert.Equal(t, map[kafka.TopicPartition]int64{r.orders.ID(): 4}, r.Group(billing).State().Committed)
	})
}

func TestNoJumpThrowsOutARealMemberButExpireDoes(t *testing.T) {
	for protocol, options := range map[string][]kgo.Opt{"classic": nil, "consumer": {kgo.ServerSideBalancer()}} {
		inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
			group := r.Group(billing)
			r.consumer(append(options, kgo.ConsumerGroup(billing), kgo.ClientID("app"), kgo.DisableAutoCommit())...)
			r.must(group.WaitStable(r.ctx, 1))
			time.Sleep(time.Second) // a client that is cut off as it starts joins again of its own accord
			before := group.State()
			assert.Equal(t, protocol, before.Protocol)
			assert.Equal(t, []kafka.TopicPartition{r.orders.ID()}, before.Members[0].Partitions)

			// The second coordinator knows only from the log that the member is real.
			r.must(r.Wait(r.ctx, time.Hour), r.Crash(before.Coordinator), r.Wait(r.ctx, time.Minute), r.Start(before.Coordinator), r.Wait(r.ctx, time.Hour))
			time.Sleep(time.Minute)
			after := group.State()
			assert.Equal(t, []any{before.Generation, before.Members}, []any{after.Generation, after.Members})

			require.ErrorContains(t, group.Expire("nobody"), before.Members[0].ID)
			r.must(group.Expire("app"))
			assert.Equal(t, kafka.GroupEmpty, group.State().State)
			r.must(group.WaitStable(r.ctx, 1))
			assert.Greater(t, group.State().Generation, before.Generation)
		})
	}
}

func TestRealClientsAreHeldToTheJoinSettingsOnlyIfTheyAreGiven(t *testing.T) {
	request := joinRequest("range")
	request.SessionTimeoutMillis = 1000
	inBubble(t, isrsim.Config{}, func(_ *testing.T, r *rig) { r.dial(r.coordinator(1)).joinAlone(request) })
	given := kafka.Settings{"group.min.session.timeout.ms": "6000", "group.initial.rebalance.delay.ms": "3000"}
	inBubble(t, isrsim.Config{Settings: given}, func(t *testing.T, r *rig) {
		c := r.dial(r.coordinator(1))
		assert.Equal(t, kerr.InvalidSessionTimeout.Code, ask[*kmsg.JoinGroupResponse](c, request).ErrorCode)
		began := time.Now()
		c.joinAlone(joinRequest("range"))
		assert.InDelta(t, 3, time.Since(began).Seconds(), 0.1)
	})
}

func TestServerSideMembersShareARegexAndAreDescribed(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Topic(topic).Grow(r.ctx, 4))
		for range 2 {
			r.client(kgo.ConsumerGroup(billing), kgo.ServerSideBalancer(), kgo.ConsumeRegex(), kgo.ConsumeTopics("ord.*"))
		}
		r.must(r.Group(billing).WaitStable(r.ctx, 2))
		admin := r.admin()
		described, err := admin.DescribeConsumerGroups(r.ctx, billing, "missing")
		r.must(err, described[billing].Err)
		require.ErrorIs(t, described["missing"].Err, kerr.GroupIDNotFound)
		require.Len(t, described[billing].Members, 2)
		for _, m := range described[billing].Members {
			assert.Len(t, m.Assignment[topic], 2)
		}
		listed, err := admin.ListGroupsByType(r.ctx, []string{"consumer"})
		r.must(err)
		assert.Equal(t, []string{billing}, listed.Groups())
		deleted, err := admin.DeleteOffsets(r.ctx, billing, kadm.TopicsSet{topic: {0: {}}})
		r.must(err)
		require.ErrorIs(t, deleted[topic][0], kerr.GroupSubscribedToTopic)
	})
}

func TestAReleaseWithoutServerSideGroupsSaysSo(t *testing.T) {
	inBubble(t, isrsim.Config{Kafka: "3.9"}, func(t *testing.T, r *rig) {
		answer := ask[*kmsg.ConsumerGroupHeartbeatResponse](r.dial(r.coordinator(1)), &kmsg.ConsumerGroupHeartbeatRequest{Group: billing})
		assert.Equal(t, kerr.UnsupportedVersion.Code, answer.ErrorCode)
		assert.Contains(t, *answer.ErrorMessage, "use group.protocol=classic")
	})
}

func TestTheOffsetsTopicIsInternalAndInKafkasFormats(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.commit(billing, 42))
		request := joinRequest("range")
		request.Version, request.InstanceID = 9, new("host-1")
		joined := r.dial(r.coordinator(1)).joinAlone(request)
		listed, err := r.admin().ListTopicsWithInternal(r.ctx)
		r.must(err)
		assert.True(t, listed[kafka.OffsetsTopic].IsInternal)
		assert.Len(t, listed[kafka.OffsetsTopic].Partitions, 50)

		records := r.poll(r.client(kgo.ConsumeTopics(kafka.OffsetsTopic)), 2)
		assert.Equal(t, int32(9), records[0].Partition, `Java's "billing".hashCode() is -109829509`)
		var key kmsg.OffsetCommitKey
		var value kmsg.OffsetCommitValue
		var groupKey kmsg.GroupMetadataKey
		var group kmsg.GroupMetadataValue
		r.must(key.ReadFrom(records[0].Key), value.ReadFrom(records[0].Value), groupKey.ReadFrom(records[1].Key), group.ReadFrom(records[1].Value))
		assert.Equal(t, []any{billing, topic, int64(42)}, []any{key.Group, key.Topic, value.Offset})
		assert.WithinDuration(t, records[0].Timestamp, time.UnixMilli(value.CommitTimestamp), 5*time.Millisecond)
		member := group.Members[0]
		assert.Equal(t, []any{billing, joined.MemberID, "host-1", "all"}, []any{groupKey.Group, *group.Leader, *member.InstanceID, string(member.Assignment)})

		forged := &kgo.Record{Topic: kafka.OffsetsTopic, Key: []byte("k")}
		require.ErrorIs(t, r.client().ProduceSync(r.ctx, forged).FirstErr(), kerr.InvalidTopicException)
	})
}

// reads gathers where real clients start and what they read, as in "billing@0 billing:0".
func (r *rig) reads() func() string {
	var mu sync.Mutex
	var seen []string
	r.Listen(func(e event.Event) {
		mu.Lock()
		defer mu.Unlock()
		switch e := e.(type) {
		case *event.ConsumerPositioned:
			seen = append(seen, fmt.Sprintf("%s@%d", e.Consumer, e.Offset))
		case *event.Read:
			seen = append(seen, fmt.Sprintf("%s:%d", e.Consumer, e.Offset))
		}
	})
	return func() string {
		time.Sleep(time.Second)
		mu.Lock()
		defer mu.Unlock()
		defer func() { seen = nil }()
		return strings.Join(seen, " ")
	}
}

func TestReadsReachTheCheckerWithTheirGroup(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		reads, producer := r.reads(), r.client()
		r.produce(producer, "a", "b")
		member := r.consumer(kgo.ConsumerGroup(billing), kgo.DisableAutoCommit())
		r.must(member.CommitRecords(r.ctx, r.poll(member, 2)[0]))
		assert.Equal(t, "billing@0 billing:0 billing:1", reads())

		// These two have the same client id as the first.
		for want, options := range map[string][]kgo.Opt{":0 :1": nil, "audit@0 audit:0 audit:1": {kgo.ConsumerGroup("audit"), kgo.DisableAutoCommit()}} {
			other := r.consumer(options...)
			r.poll(other, 2)
			assert.Equal(t, want, reads())
			other.Close()
		}

		r.must(r.Stop(r.ctx, 1))
		r.produce(producer, "c")
		r.poll(member, 1)
		assert.Equal(t, "billing:2", reads(), "from a new leader")
		member.Close()
		r.poll(r.consumer(kgo.ConsumerGroup(billing), kgo.DisableAutoCommit()), 2)
		assert.Equal(t, "billing@1 billing:1 billing:2", reads())
	})
}

func TestARunWithAGroupIsSavedWithoutIt(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.produce(r.client(), "a")
		member := r.consumer(kgo.ConsumerGroup(billing), kgo.DisableAutoCommit())
		r.must(member.CommitRecords(r.ctx, r.poll(member, 1)...))
		r.must(r.Topic(kafka.OffsetsTopic).Configure(r.ctx, kafka.Settings{"min.insync.replicas": "2"}), r.Cut(1))
		r.produce(r.acksOne(), "lost")
		r.untilLeader(2)
		saved, err := r.Scenario(r.ctx)
		r.must(err)
		assert.Contains(t, saved.String(), "expect lost=1")
		assert.NotContains(t, saved.String(), kafka.OffsetsTopic)
	})
}

func TestTheCheckerTellsHowARealGroupWasRewound(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"offsets.topic.replication.factor": "1"}}, func(t *testing.T, r *rig) {
		r.produce(r.client(), "a", "b", "c")
		member := r.consumer(kgo.ConsumerGroup(billing), kgo.DisableAutoCommit())
		records := r.poll(member, 3)
		id := r.Group(billing).State().Coordinator
		r.must(member.CommitRecords(r.ctx, records[0]), r.Flush(id), member.CommitRecords(r.ctx, records[2]))
		member.Close()
		r.must(r.PowerOff(id), r.Wait(r.ctx, time.Minute), r.Start(id), r.Wait(r.ctx, time.Minute))

		assert.Equal(t, []string{"b", "c"}, values(r.poll(r.consumer(kgo.ConsumerGroup(billing), kgo.DisableAutoCommit()), 2)))
		report := r.Report()
		require.Len(t, report.Incidents, 1)
		assert.Equal(t, []any{billing, int64(2), int64(0)}, []any{report.Incidents[0].Group, report.Incidents[0].Repeated, report.Lost})
	})
}
