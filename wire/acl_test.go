package wire_test

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func as(user string) kgo.Opt { return kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()) }

func withUsers(acls ...wire.ACL) wire.Options {
	return wire.Options{Users: map[string]string{"alice": password, "admin": password}, SuperUsers: []string{"admin"}, ACLs: acls}
}

func TestAnApplicationMeetsEachDenial(t *testing.T) {
	guarded(t, isrsim.Config{}, withUsers(wire.ACL{User: "alice", Allow: "read", Topic: "ord*"}), func(t *testing.T, r *rig, log *serverLog) {
		produce := func(options ...kgo.Opt) error {
			return r.client(append(options, as("alice"))...).ProduceSync(r.ctx, kgo.StringRecord("a")).FirstErr()
		}
		assert.ErrorIs(t, produce(), kerr.ClusterAuthorizationFailed, "idempotence needs leave to write to some topic")
		assert.ErrorIs(t, produce(kgo.DisableIdempotentWrite()), kerr.TopicAuthorizationFailed)
		assert.Contains(t, log.String(), `deny user "alice" the operation write on topic "orders"`)
		r.must(r.AddACL(wire.ACL{User: "*", Allow: "write", Topic: "*"}), produce())
		deny := wire.ACL{User: "alice", Deny: "write", Topic: topic}
		r.must(r.AddACL(deny))
		assert.ErrorIs(t, produce(), kerr.TopicAuthorizationFailed)
		r.must(r.RemoveACL(deny), produce())
		assert.ErrorIs(t, r.RemoveACL(deny), isrsim.ErrInvalid)

		assert.ErrorIs(t, r.consumer(as("alice"), kgo.ConsumerGroup("billing")).PollFetches(r.ctx).Err(), kerr.GroupAuthorizationFailed)
		r.must(r.AddACL(wire.ACL{User: "alice", Allow: "read", Group: "billing"}))
		member := r.consumer(as("alice"), kgo.ConsumerGroup("billing"), kgo.DisableAutoCommit())
		r.must(member.CommitRecords(r.ctx, r.poll(member, 2)...))
		assert.EqualValues(t, 2, r.Group("billing").State().Committed[r.orders.ID()])

		_, _, err := r.client(as("alice"), kgo.TransactionalID("pay")).ProducerID(r.ctx)
		assert.ErrorIs(t, err, kerr.TransactionalIDAuthorizationFailed)
	})
}

// A request that is added without a row in the table of needs would be open to all.
func TestAUserWithoutACLsCanDoAndSeeNothing(t *testing.T) {
	open := []kmsg.Key{kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate, kmsg.DescribeCluster, kmsg.ListGroups, kmsg.ListTransactions}
	denials := []kafka.Error{
		kafka.ErrTopicAuthorizationFailed, kafka.ErrGroupAuthorizationFailed, kafka.ErrClusterAuthorizationFailed, kafka.ErrTransactionalIDAuthorizationFailed,
	}
	all := wire.ACL{User: "ANONYMOUS", Allow: "all", Topic: "*", Group: "*", TransactionalID: "*", Cluster: true}
	guarded(t, isrsim.Config{}, wire.Options{ACLs: []wire.ACL{all}}, func(t *testing.T, r *rig, _ *serverLog) {
		r.must(r.Group("g").Commit(r.ctx, r.orders.ID(), 0))
		id, c := r.topicID(), r.dial(1)
		r.must(r.RemoveACL(all))
		for _, api := range advertised(r) {
			for version := oldest(api); version <= api.MaxVersion && !slices.Contains(open, kmsg.Key(api.ApiKey)); version++ {
				response := ask[kmsg.Response](c, aboutTopic(api.ApiKey, version, id))
				if dirs, ok := response.(*kmsg.DescribeLogDirsResponse); ok && len(dirs.Dirs) == 0 {
					continue
				}
				codes := errorCodes(response)
				assert.NotEmpty(t, codes, "%s v%d", kmsg.NameForKey(api.ApiKey), version)
				assert.Subset(t, denials, codes, "%s v%d", kmsg.NameForKey(api.ApiKey), version)
			}
		}
		groups, err := r.admin().ListGroups(r.ctx)
		r.must(err)
		assert.Empty(t, groups)
		seen := ask[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12})
		assert.Empty(t, seen.Topics)
		assert.Len(t, seen.Brokers, 3)

		c.send(produceRequest(0, batchOf("a")))
		_, err = c.next()
		assert.ErrorIs(t, err, io.EOF, "that is how a producer with acks=0 is told")
		assert.Zero(t, r.state().LEO)
	})
}

func TestADenialSparesTheRestOfARequest(t *testing.T) {
	guarded(t, isrsim.Config{}, withUsers(wire.ACL{User: "alice", Allow: "create,read", Topic: "mine-*", Group: "g"}), func(t *testing.T, r *rig, _ *serverLog) {
		alice := kadm.NewClient(r.client(as("alice")))
		created, err := alice.CreateTopics(r.ctx, 1, 3, nil, "theirs", "mine-1")
		r.must(err, created["mine-1"].Err)
		assert.ErrorIs(t, created["theirs"].Err, kerr.TopicAuthorizationFailed)
		r.must(r.Group("g").Commit(r.ctx, r.orders.ID(), 5))

		var offsets kadm.Offsets
		offsets.AddOffset("mine-1", 0, 1, -1)
		offsets.AddOffset(topic, 0, 1, -1)
		committed, err := alice.CommitOffsets(r.ctx, "g", offsets)
		r.must(err, committed["mine-1"][0].Err)
		assert.ErrorIs(t, committed[topic][0].Err, kerr.TopicAuthorizationFailed)
		assert.Equal(t, map[kafka.TopicPartition]int64{r.orders.ID(): 5, {Topic: "mine-1"}: 1}, r.Group("g").State().Committed)
		fetched, err := alice.FetchOffsets(r.ctx, "g")
		r.must(err)
		assert.Equal(t, []string{"mine-1"}, fetched.Partitions().Topics())
	})
}

func TestAnOperatorManagesACLsOverTheWire(t *testing.T) {
	writing := kadm.NewACLs().Allow("User:alice").AllowHosts("*").Topics("ord").ResourcePatternType(kadm.ACLPatternPrefixed).Operations(kadm.OpWrite)
	guarded(t, isrsim.Config{}, withUsers(), func(t *testing.T, r *rig, _ *serverLog) {
		admin, alice := kadm.NewClient(r.client(as("admin"))), r.client(as("alice"), kgo.DisableIdempotentWrite())
		created, err := admin.CreateACLs(r.ctx, writing)
		r.must(err, created[0].Err)
		r.produce(alice, "a")
		described, err := admin.DescribeACLs(r.ctx, kadm.NewACLs().Allow().AllowHosts().Topics(topic).ResourcePatternType(kadm.ACLPatternMatch).Operations())
		r.must(err)
		require.Len(t, described[0].Described, 1)
		assert.Equal(t, "ord", described[0].Described[0].Name)
		deleted, err := admin.DeleteACLs(r.ctx, writing)
		r.must(err)
		assert.Len(t, deleted[0].Deleted, 1)
		assert.ErrorIs(t, alice.ProduceSync(r.ctx, kgo.StringRecord("b")).FirstErr(), kerr.TopicAuthorizationFailed)
	})
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		created, err := r.admin().CreateACLs(r.ctx, writing)
		r.must(err)
		assert.ErrorIs(t, created[0].Err, kerr.SecurityDisabled)
	})
}

func TestATransactionNeedsItsIDAndEachOfItsTopics(t *testing.T) {
	for _, version := range []string{"3.9", "4.4"} {
		options := withUsers(wire.ACL{User: "alice", Allow: "write", TransactionalID: "pay-*", Topic: "*"})
		guarded(t, isrsim.Config{Kafka: version, Settings: fewPartitions}, options, func(t *testing.T, r *rig, _ *serverLog) {
			producer := r.client(as("alice"), kgo.TransactionalID("pay-1"))
			r.transact(producer, kgo.TryCommit, "a")
			r.must(r.AddACL(wire.ACL{User: "alice", Deny: "write", Topic: topic}), producer.BeginTransaction())
			assert.ErrorIs(t, producer.ProduceSync(r.ctx, kgo.StringRecord("b")).FirstErr(), kerr.TopicAuthorizationFailed, version)
			assert.EqualValues(t, 2, r.state().LEO, "a record and its marker")
		})
	}
}
