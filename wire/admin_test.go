package wire_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// underBothControllers runs a test with ZooKeeper and with KRaft.
func underBothControllers(t *testing.T, settings kafka.Settings, test func(*testing.T, *rig)) {
	for _, version := range []string{"2.8", "4.4"} {
		t.Run(version, func(t *testing.T) { inBubble(t, isrsim.Config{Kafka: version, Settings: settings}, test) })
	}
}

func TestTopicsAreCreatedGrownAndDeleted(t *testing.T) {
	underBothControllers(t, nil, func(t *testing.T, r *rig) {
		admin := r.admin()
		checked, err := admin.ValidateCreateTopics(r.ctx, 2, 3, nil, "new")
		r.must(err, checked.Error())
		require.Len(t, r.Topics(), 1)

		created, err := admin.CreateTopic(r.ctx, 2, 3, map[string]*string{"min.insync.replicas": new("2")}, "new")
		r.must(err)
		assert.Equal(t, "2", *created.Configs["min.insync.replicas"].Value)
		grown, err := admin.UpdatePartitions(r.ctx, 5, "new")
		r.must(err, grown.Error())
		listed, err := r.admin().ListTopics(r.ctx, "new")
		r.must(err)
		assert.Len(t, listed["new"].Partitions, 5)
		assert.Equal(t, created.ID, listed["new"].ID)

		grown, err = admin.UpdatePartitions(r.ctx, 5, "new")
		r.must(err)
		require.ErrorIs(t, grown.Error(), kerr.InvalidPartitions)
		_, err = admin.DeleteTopic(r.ctx, "new")
		r.must(err)
		assert.Len(t, r.Topics(), 1)
	})
}

func TestABadTopicIsRefusedWithKafkasError(t *testing.T) {
	underBothControllers(t, nil, func(t *testing.T, r *rig) {
		admin := r.admin()
		for want, c := range map[*kerr.Error]struct {
			name       string
			partitions int32
			factor     int16
			configs    map[string]*string
		}{
			kerr.TopicAlreadyExists:       {topic, 1, 1, nil},
			kerr.InvalidTopicException:    {"a b", 1, 1, nil},
			kerr.InvalidPartitions:        {"new", 0, 1, nil},
			kerr.PolicyViolation:          {"new", 1 << 19, 1, nil},
			kerr.InvalidReplicationFactor: {"new", 1, 4, nil},
			kerr.InvalidConfig:            {"new", 1, 1, map[string]*string{"retension.ms": new("1")}},
		} {
			refused, err := admin.CreateTopic(r.ctx, c.partitions, c.factor, c.configs, c.name)
			require.ErrorIs(t, err, want)
			assert.NotEmpty(t, refused.ErrMessage)
		}
		assert.Len(t, r.Topics(), 1)
	})
}

func TestATopicIsCreatedOnFirstUse(t *testing.T) {
	underBothControllers(t, kafka.Settings{"num.partitions": "2", "default.replication.factor": "3"}, func(t *testing.T, r *rig) {
		r.must(r.client(kgo.AllowAutoTopicCreation()).ProduceSync(r.ctx, &kgo.Record{Topic: "new"}).FirstErr())
		state, err := r.Topic("new").State()
		r.must(err)
		assert.Len(t, state.Partitions[1].Replicas, 3)
		require.ErrorIs(t, r.client().ProduceSync(r.ctx, &kgo.Record{Topic: "declined"}).FirstErr(), kerr.UnknownTopicOrPartition)
	})
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"auto.create.topics.enable": "false"}}, func(t *testing.T, r *rig) {
		require.ErrorIs(t, r.client(kgo.AllowAutoTopicCreation()).ProduceSync(r.ctx, &kgo.Record{Topic: "new"}).FirstErr(), kerr.UnknownTopicOrPartition)
	})
}

func TestSettingsAreDescribedAndAltered(t *testing.T) {
	underBothControllers(t, kafka.Settings{"log.retention.hours": "2"}, func(t *testing.T, r *rig) {
		admin := r.admin()
		show := func(resources kadm.ResourceConfigs, err error) map[string]string {
			r.must(err, resources[0].Err)
			shown := map[string]string{}
			for _, c := range resources[0].Configs {
				shown[c.Key] = fmt.Sprint(c.MaybeValue(), " ", c.Source)
			}
			return shown
		}
		ofTopic := func(name string) string { return show(admin.DescribeTopicConfigs(r.ctx, topic))[name] }
		outcome := func(answers kadm.AlterConfigsResponses, err error) error {
			r.must(err)
			return answers[0].Err
		}
		change := func(op kadm.IncrementalOp, name, value string) []kadm.AlterConfig {
			return []kadm.AlterConfig{{Op: op, Name: name, Value: &value}}
		}
		assert.Equal(t, "7200000 DEFAULT_CONFIG", ofTopic("retention.ms"), "as in Kafka, a value in hours seems to be the default")
		assert.Equal(t, map[kafka.MetadataMode]string{kafka.ZooKeeper: "1 DEFAULT_CONFIG", kafka.KRaft: "1 DYNAMIC_DEFAULT_BROKER_CONFIG"}[r.Profile().Metadata()], ofTopic("min.insync.replicas"))

		const throttled = "leader.replication.throttled.replicas"
		for _, changes := range [][]kadm.AlterConfig{
			change(kadm.SetConfig, throttled, "0:1,0:2"), change(kadm.AppendConfig, throttled, "0:3"), change(kadm.SubtractConfig, throttled, "0:1"),
		} {
			r.must(outcome(admin.AlterTopicConfigs(r.ctx, changes, topic)))
		}
		r.must(outcome(admin.ValidateAlterTopicConfigs(r.ctx, change(kadm.DeleteConfig, throttled, ""), topic)))
		assert.Equal(t, "0:2,0:3 DYNAMIC_TOPIC_CONFIG", ofTopic(throttled))
		require.ErrorIs(t, outcome(admin.ValidateAlterTopicConfigs(r.ctx, change(kadm.SetConfig, "retention.ms", "soon"), topic)), kerr.InvalidConfig)

		r.must(outcome(admin.AlterTopicConfigsState(r.ctx, change(kadm.SetConfig, "cleanup.policy", "delete"), topic)))
		assert.Equal(t, "delete DYNAMIC_TOPIC_CONFIG", ofTopic("cleanup.policy"))
		assert.Equal(t, " DEFAULT_CONFIG", ofTopic(throttled), "AlterConfigs replaces them all")

		r.must(outcome(admin.AlterBrokerConfigs(r.ctx, change(kadm.SetConfig, "num.replica.fetchers", "2"), 2)))
		assert.Equal(t, "2 DYNAMIC_BROKER_CONFIG", show(admin.DescribeBrokerConfigs(r.ctx, 2))["num.replica.fetchers"])
		assert.Equal(t, "1 DEFAULT_CONFIG", show(admin.DescribeBrokerConfigs(r.ctx, 3))["num.replica.fetchers"])
		require.Error(t, outcome(admin.AlterBrokerConfigs(r.ctx, change(kadm.SetConfig, "replica.lag.time.max.ms", "5000"), 2)), "it is static")
	})
}

func TestThePreferredLeaderIsElected(t *testing.T) {
	underBothControllers(t, kafka.Settings{"auto.leader.rebalance.enable": "false"}, func(t *testing.T, r *rig) {
		elect := func(set kadm.TopicsSet) kadm.ElectLeadersResults {
			results, err := r.admin().ElectLeaders(r.ctx, kadm.ElectPreferredReplica, set)
			r.must(err)
			return results
		}
		require.ErrorIs(t, elect(kadm.TopicsSet{topic: {0: {}}})[topic][0].Err, kerr.ElectionNotNeeded)
		r.must(r.Crash(1), r.Wait(r.ctx, time.Minute))
		require.ErrorIs(t, elect(nil)[topic][0].Err, kerr.PreferredLeaderNotAvailable)
		r.must(r.Start(1), r.Wait(r.ctx, time.Minute))
		r.must(elect(nil)[topic][0].Err)
		assert.Equal(t, kafka.BrokerID(1), r.state().Leader)
	})
}

func TestAReassignmentIsCancelled(t *testing.T) {
	underBothControllers(t, nil, func(t *testing.T, r *rig) {
		r.must(r.AddBroker(r.ctx, 4, ""), r.Cut(4, 1))
		move := func(replicas []int32) error {
			moved, err := r.admin().AlterPartitionAssignments(r.ctx, kadm.AlterPartitionAssignmentsReq{topic: {0: replicas}})
			r.must(err)
			return moved.Error()
		}
		require.ErrorIs(t, move([]int32{9}), kerr.InvalidReplicaAssignment)
		require.ErrorIs(t, move(nil), kerr.NoReassignmentInProgress)
		r.must(move([]int32{1, 2, 4}), move(nil), r.Wait(r.ctx, time.Second))
		assert.ElementsMatch(t, []kafka.BrokerID{1, 2, 3}, r.state().Replicas)
	})
}

func TestPartitionsAreDescribedPageByPage(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"min.insync.replicas": "3"}}, func(t *testing.T, r *rig) {
		_, err := r.CreateTopic(r.ctx, "audit", isrsim.Topic{Partitions: 4})
		r.must(err, r.Crash(3), r.Wait(r.ctx, time.Minute))
		c, request := r.dial(1), &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2}
		var pages []string
		var last kmsg.DescribeTopicPartitionsResponseTopicPartition
		for more := true; more; {
			page, text := ask[*kmsg.DescribeTopicPartitionsResponse](c, request), ""
			for _, described := range page.Topics {
				for _, last = range described.Partitions {
					text += fmt.Sprint(*described.Topic, last.Partition)
				}
			}
			pages, request.Cursor = append(pages, text), (*kmsg.DescribeTopicPartitionsRequestCursor)(page.NextCursor)
			more = page.NextCursor != nil
		}
		assert.Equal(t, []string{"audit0audit1", "audit2audit3", "orders0"}, pages)
		assert.Equal(t, [][]int32{{1, 2}, {3}, {3}}, [][]int32{last.ISR, last.EligibleLeaderReplicas, last.OfflineReplicas})

		cluster := kmsg.NewPtrDescribeClusterRequest()
		cluster.Version = 2
		assert.Len(t, ask[*kmsg.DescribeClusterResponse](c, cluster).Brokers, 2)
		cluster.IncludeFencedBrokers = true
		assert.True(t, ask[*kmsg.DescribeClusterResponse](c, cluster).Brokers[2].IsFenced)
	})
}

func TestAnOperatorSetsADefaultForAllBrokers(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		admin := r.admin()
		altered, err := admin.AlterBrokerConfigs(r.ctx, []kadm.AlterConfig{{Name: "min.insync.replicas", Value: new("3")}})
		r.must(err, altered[0].Err)
		defaults, err := admin.DescribeBrokerConfigs(r.ctx)
		r.must(err)
		ofTopic, err := admin.DescribeTopicConfigs(r.ctx, topic)
		r.must(err)
		for _, configs := range [][]kadm.Config{defaults[0].Configs, ofTopic[0].Configs} {
			got := configs[slices.IndexFunc(configs, func(c kadm.Config) bool { return c.Key == "min.insync.replicas" })]
			assert.Equal(t, "3 DYNAMIC_DEFAULT_BROKER_CONFIG", got.MaybeValue()+" "+got.Source.String())
		}
		r.must(r.Stop(r.ctx, 3))
		assert.Equal(t, kerr.NotEnoughReplicas.Code, r.dial(1).produce(produceRequest(-1, batchOf("a"))).ErrorCode)
		altered, err = admin.AlterBrokerConfigs(r.ctx, []kadm.AlterConfig{{Op: kadm.DeleteConfig, Name: "min.insync.replicas"}})
		r.must(err)
		assert.ErrorIs(t, altered[0].Err, kerr.InvalidConfig)
		saved, err := r.Scenario(r.ctx)
		r.must(err)
		assert.Contains(t, saved.String(), "config broker default min.insync.replicas=3")
	})
}

// A follower that is in a long poll fetches a new partition only half a second later. Kafka does not wait for that.
func TestANewTopicIsAnsweredBeforeItsFollowersFetch(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		inBubble(t, isrsim.Config{Kafka: version}, func(t *testing.T, r *rig) {
			admin, began := r.admin(), r.Now()
			for _, name := range []string{"a", "b", "c", "d", "e"} {
				_, err := admin.CreateTopic(r.ctx, 3, 3, nil, name)
				require.NoError(t, err)
				grown, err := admin.UpdatePartitions(r.ctx, 6, name)
				r.must(err, grown.Error())
			}
			assert.Less(t, r.Now()-began, 500*time.Millisecond)
			r.must(r.client().ProduceSync(r.ctx, &kgo.Record{Topic: "e"}).FirstErr())
		})
	}
}
