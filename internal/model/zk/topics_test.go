package zk_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

var deletable = setup{settings: kafka.Settings{"delete.topic.enable": "true"}}

func (r *rig) deleteTopic() error {
	return r.call(func(done func(error)) { r.admin.DeleteTopic("t", done) })
}

func TestCreateAndGrow(t *testing.T) {
	each(t, versions, setup{}, func(r *rig) {
		create := func(topic control.NewTopic) error {
			return r.call(func(done func(error)) { r.admin.CreateTopic(topic, done) })
		}
		grow := func(name string, count int) error {
			return r.call(func(done func(error)) { r.admin.CreatePartitions(name, count, nil, done) })
		}
		require.ErrorIs(r, create(control.NewTopic{Name: "t", Partitions: 1, ReplicationFactor: 6}), kafka.ErrInvalidReplicationFactor)
		require.NoError(r, create(control.NewTopic{Name: "t", Partitions: 2, ReplicationFactor: 3}))
		require.ErrorIs(r, create(control.NewTopic{Name: "t"}), kafka.ErrTopicAlreadyExists)
		require.ErrorIs(r, grow("t", 2), kafka.ErrInvalidPartitions)
		require.ErrorIs(r, grow("u", 2), kafka.ErrUnknownTopicOrPartition)
		require.NoError(r, grow("t", 4))
		require.NoError(r, grow("t", 5))

		var leaders ids
		for tp, state := range r.store.Image().Partitions() {
			require.True(r, r.brokers[state.Leader].Replica(tp).IsLeader())
			require.Len(r, state.ISR, 3)
			leaders = append(leaders, state.Leader)
		}
		require.ElementsMatch(r, ids{1, 2, 3, 4, 5}, leaders)
	})
}

func TestDeletionWaitsForADeadBrokerAcrossFailover(t *testing.T) {
	each(t, versions, deletable, func(r *rig) {
		r.topic(nil, ids{1, 2})
		require.NoError(r, r.produce())
		r.kill(2)
		require.ErrorIs(r, r.deleteTopic(), kafka.ErrRequestTimedOut)
		require.Empty(r, r.brokers[1].Logs())
		require.Less(r, last[*event.TopicDeleted](r).Time, last[*event.LogDiscarded](r).Time)
		r.failover(4)
		require.Empty(r, r.brokers[1].Logs())
		_, err := r.get("/brokers/topics/t")
		require.NoError(r, err)

		r.start(2)
		r.wait(time.Second)
		require.Empty(r, r.brokers[2].Logs())
		require.Len(r, seen[*event.TopicDeleted](r), 1)
		r.topic(nil, ids{2, 1})
		r.expect(t0, 2, 0, 1, 2)
		require.NoError(r, r.deleteTopic())
		require.ErrorIs(r, r.call(func(done func(error)) { r.admin.AlterTopicSettings("t", clean, done) }), kafka.ErrUnknownTopicOrPartition)
	})
}

func TestDeletionCanBeDisabled(t *testing.T) {
	r := newRig(t, "0.11", setup{})
	r.topic(nil, ids{1})
	require.ErrorIs(t, r.deleteTopic(), kafka.ErrTopicDeletionDisabled)
	require.NoError(t, r.create("/admin/delete_topics/t", ""))
	r.expect(t0, 1, 0, 1)
}

func TestSettingsReachABrokerThroughItsOwnSession(t *testing.T) {
	each(t, []string{"0.10.2", "2.8"}, setup{}, func(r *rig) {
		const minISR, rate = "min.insync.replicas", "leader.replication.throttled.rate"
		r.topic(kafka.Settings{minISR: "2"}, ids{1, 2, 3})
		applied := func(id kafka.BrokerID) int { return r.brokers[id].Replica(t0).Config().MinInsyncReplicas }
		require.Equal(r, 2, applied(3))

		r.cut(3, kafka.Quorum)
		r.kill(4)
		require.NoError(r, r.call(func(done func(error)) { r.admin.AlterTopicSettings("t", kafka.Settings{minISR: ""}, done) }))
		require.NoError(r, r.call(func(done func(error)) { r.admin.AlterBrokerSettings(4, kafka.Settings{rate: "7"}, done) }))
		require.Equal(r, []int{1, 2}, []int{applied(1), applied(3)})
		require.Empty(r, r.store.Image().Topic("t").Settings)

		r.heal()
		r.start(4)
		r.wait(time.Minute)
		require.Equal(r, 1, applied(3))
		require.EqualValues(r, 7, r.brokers[4].Config().LeaderThrottledRate)
	})
}

func TestToolsTimeOutWithoutZooKeeper(t *testing.T) {
	r := newRig(t, "2.8", setup{})
	r.cut(kafka.Clients, kafka.Quorum)
	require.ErrorContains(t, r.deleteTopic(), "still waiting for ZooKeeper")
}
