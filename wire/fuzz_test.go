package wire_test

import (
	"flag"
	"io"
	"math/rand/v2"
	"reflect"
	"runtime/metrics"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func init() { seeded.Rapid() }

func advertised(r *rig) []kmsg.ApiVersionsResponseApiKey {
	return ask[*kmsg.ApiVersionsResponse](r.dial(1), &kmsg.ApiVersionsRequest{}).ApiKeys
}

// oldest returns the first version that Kafka 4 answers.
func oldest(api kmsg.ApiVersionsResponseApiKey) int16 {
	if api.ApiKey == kmsg.Produce.Int16() {
		return 3
	}
	return api.MinVersion
}

// target is a cluster with records, a group and an open transaction, all on broker 1.
type target struct {
	*rig
	apis []kmsg.ApiVersionsResponseApiKey
	// meant has, by the name of a field, the value with which a request gets furthest.
	meant map[string]any
}

// variants are the releases, and one cluster with ACLs.
var variants = []string{"4.4", "4.4 with ACLs", "2.8", "0.8.2"}

// newTarget needs a bubble, or else takes real time.
func newTarget(t seeded.T, variant string) *target {
	config := isrsim.Config{Kafka: variant, Settings: kafka.Settings{"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1"}}
	options := wire.Options{InMemory: true, Logf: t.Logf}
	if variant == variants[1] {
		config.Kafka, options.ACLs = "4.4", []wire.ACL{{User: "*", Allow: "all", Topic: topic, Group: "g", TransactionalID: "x", Cluster: true}, {User: "*", Allow: "all", Topic: "after*"}}
	}
	s, err := wire.New(config, options)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	r := newRig(t, s)
	c := r.dial(1)
	c.produce(produceRequest(-1, batchOf("a", "b")))
	meant := map[string]any{
		"Topic": topic, "TopicNames": topic, "ResourceName": topic, "SubscribedTopicNames": topic, "Records": batchOf("a"),
		"TopicID": ask[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID,
		"Group":   "g", "Groups": "g", "MemberID": "m", "Generation": 2, "MemberEpoch": 2, "ProtocolType": "consumer", "TransactionalID": "x", "TransactionalIDs": "x",
		"Acks": 1, "Name": "retention.ms", "Value": "1000000", "ResourceType": 2, "ResourcePatternType": 3, "Operation": 3, "PermissionType": 3, "Principal": "User:a",
		"NumPartitions": -1, "ReplicationFactor": -1, "Count": 2, "Replicas": 1, "NodeID": -1, "EndpointType": 1, "MaxBytes": 1000, "PartitionMaxBytes": 1000,
		"SessionTimeoutMillis": 10_000, "RebalanceTimeoutMillis": 10, "TransactionTimeoutMillis": 60_000, "ClientSoftwareName": "a", "ClientSoftwareVersion": "1",
	}
	if config.Kafka == "4.4" {
		meant["ProducerID"] = coordinate(r, c)
	}
	return &target{r, advertised(r), meant}
}

func coordinate(r *rig, c *raw) (producerID int64) {
	for _, name := range []string{kafka.OffsetsTopic, kafka.TransactionsTopic} {
		_, err := r.CreateTopic(r.ctx, name, isrsim.Topic{Replicas: [][]kafka.BrokerID{{1}}, Settings: kafka.Settings{"min.insync.replicas": "1"}})
		r.must(err)
	}
	r.must(r.Wait(r.ctx, time.Second))
	require.Zero(r.t, ask[*kmsg.ConsumerGroupHeartbeatResponse](c, &kmsg.ConsumerGroupHeartbeatRequest{
		Group: "g", MemberID: "m", RebalanceTimeoutMillis: 10, SubscribedTopicNames: []string{topic}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}).ErrorCode)
	producer := ask[*kmsg.InitProducerIDResponse](c, &kmsg.InitProducerIDRequest{TransactionalID: new("x"), TransactionTimeoutMillis: 60_000})
	require.Zero(r.t, ask[*kmsg.AddOffsetsToTxnResponse](c, &kmsg.AddOffsetsToTxnRequest{TransactionalID: "x", ProducerID: producer.ProducerID, Group: "g"}).ErrorCode)
	return producer.ProducerID
}

// choices decides a request's fields, a byte for each. A zero, as each is once they have run out, chooses what is meant.
type choices []byte

func pick[T any](c *choices, meant T, others ...T) T {
	if len(*c) == 0 {
		return meant
	}
	n := int((*c)[0]) % (3 * len(others))
	if *c = (*c)[1:]; n < 2*len(others) {
		return meant
	}
	return others[n%len(others)]
}

// request returns one that is well formed, with fields that mean something or lie at an edge.
func (g *target) request(api kmsg.ApiVersionsResponseApiKey, version int16, c *choices) kmsg.Request {
	request := kmsg.RequestForKey(api.ApiKey)
	g.fill(reflect.ValueOf(request).Elem(), "", c)
	request.SetVersion(version)
	return request
}

func (g *target) fill(v reflect.Value, field string, c *choices) {
	meant := reflect.New(v.Type()).Elem()
	if known := reflect.ValueOf(g.meant[field]); known.IsValid() && (known.Type() == v.Type() || known.CanInt() && v.CanInt()) {
		meant.Set(known.Convert(v.Type()))
	}
	switch kind := v.Kind(); {
	case !v.CanSet():
	case v.CanInt():
		v.SetInt(pick(c, meant.Int(), 0, 1, 2, 3, 4, -1, -2, -3, 1000, 1<<31-1, -1<<31, 1<<63-1, -1<<63))
	case kind == reflect.Bool:
		v.SetBool(pick(c, false, true))
	case kind == reflect.String:
		v.SetString(pick(c, meant.String(), "", "1", "new", "a b", "raw-1-1", "range", "(", "compact", "cleanup.policy", "min.insync.replicas", kafka.OffsetsTopic))
	case kind == reflect.Array:
		v.Set(pick(c, meant, reflect.Zero(v.Type()), reflect.ValueOf([16]byte{1})))
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(pick(c, meant.Bytes(), batchOf("a", "b"), nil, []byte{2}))
	case kind == reflect.Pointer:
		if usual := g.meant[field] != nil; pick(c, usual, !usual) {
			v.Set(reflect.New(v.Type().Elem()))
			g.fill(v.Elem(), field, c)
		}
	case kind == reflect.Slice:
		if n := pick(c, 1, 2, 3, 0, -1); n >= 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			g.fill(v.Index(i), field, c)
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			g.fill(value, field.Name, c)
		}
	}
}

// frames returns requests until the choices run out. Two of them give the kind and the version of each.
func (g *target) frames(c choices) (frames [][]byte) {
	const most = 30
	for len(c) >= 2 && len(frames) < most {
		api := g.apis[int(c[0])%len(g.apis)]
		version := api.MinVersion + int16(c[1])%(api.MaxVersion-api.MinVersion+1)
		c = c[2:]
		frames = append(frames, frame(g.request(api, version, &c), 1))
	}
	return frames
}

// seeds returns the choices for a sound request of each kind, in each version.
func (g *target) seeds() (all []choices) {
	for i, api := range g.apis {
		for version := oldest(api); version <= api.MaxVersion; version++ {
			all = append(all, choices{byte(i), byte(version - api.MinVersion)})
		}
	}
	return all
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// survives sends each frame on a connection of its own, and then has another client use the cluster.
func (g *target) survives(frames ...[]byte) {
	const mostBytes = 512 << 20 // a request may create 10,000 partitions
	for _, frame := range frames {
		c, before := g.dial(1), allocated()
		go io.Copy(io.Discard, c) //nolint:errcheck // it ends with the connection
		_, _ = c.Write(frame)     // the server may hang up at any point
		time.Sleep(20 * time.Millisecond)
		assert.Less(g.t, allocated()-before, uint64(mostBytes), "for a request of %d bytes", len(frame))
	}
	_, err := g.CreateTopic(g.ctx, "afterwards", isrsim.Topic{Replicas: [][]kafka.BrokerID{{2, 3}}})
	g.must(err)
	request := produceRequest(1, batchOf("c"))
	request.Topics[0].Topic = "afterwards"
	assert.Zero(g.t, g.dial(2).produce(request).ErrorCode)
	assert.Zero(g.t, g.Totals().Lost)
}

func TestNoWellFormedRequestHarmsTheCluster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		variant, source := rapid.SampledFrom(variants).Draw(t, "variant"), rand.NewChaCha8([32]byte(rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "seed")))
		c := make(choices, 600)
		_, _ = source.Read(c) // it never fails
		rapid.SyncTest(t, func(t *rapid.T) {
			g := newTarget(t, variant)
			g.survives(g.frames(c)...)
		})
	})
}

func TestEverySeedGetsToItsHandlerAndIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newTarget(t, variants[0])
		var parsed sync.Map
		g.Intercept(func(r wire.Request) kmsg.Response {
			parsed.Store([2]int16{r.Body.Key(), r.Body.GetVersion()}, true)
			return nil
		})
		for _, seed := range g.seeds() {
			api := g.apis[seed[0]]
			request := g.request(api, api.MinVersion+int16(seed[1]), new(choices))
			require.LessOrEqual(t, request.GetVersion(), request.MaxVersion())
			ask[kmsg.Response](g.dial(1), request)
			_, seen := parsed.Load([2]int16{api.ApiKey, request.GetVersion()})
			assert.True(t, seen || api.ApiKey == kmsg.SASLAuthenticate.Int16(), "%s v%d", kmsg.NameForKey(api.ApiKey), request.GetVersion())
		}
	})
}

// fuzz has seeds only when it is fuzzing, since the test above has sent them all. What it has found is in testdata.
func fuzz(f *testing.F, seed func(*target, choices) []byte, frames func(*target, []byte) [][]byte) {
	const minimising = "test.fuzzminimizetime"
	if flag.Lookup("test.fuzz").Value.String() != "" {
		// A run takes milliseconds, so Go would spend up to a minute on minimising each new input, and next to none on fuzzing.
		given := false
		flag.Visit(func(set *flag.Flag) { given = given || set.Name == minimising })
		if !given {
			require.NoError(f, flag.Set(minimising, "0x"))
		}
		g := newTarget(f, variants[0])
		for i, c := range g.seeds() {
			f.Add(uint8(i%2), seed(g, c))
		}
		g.Close()
	}
	f.Fuzz(func(t *testing.T, variant uint8, input []byte) {
		synctest.Test(t, func(t *testing.T) {
			g := newTarget(t, variants[int(variant)%len(variants)])
			g.survives(frames(g, input)...)
		})
	})
}

// FuzzRequest changes the bytes of one request.
func FuzzRequest(f *testing.F) {
	fuzz(f, func(g *target, c choices) []byte { return g.frames(c)[0][4:] }, func(_ *target, body []byte) [][]byte { return [][]byte{framed(body)} })
}

// FuzzFields changes the choices of a series of requests, so that each gets past parsing. A seed is one kind, followed by random others.
func FuzzFields(f *testing.F) {
	source := rand.NewChaCha8([32]byte{})
	fuzz(f, func(_ *target, c choices) []byte {
		rest := make([]byte, 300)
		_, _ = source.Read(rest) // it never fails
		return append(c, rest...)
	}, func(g *target, c []byte) [][]byte { return g.frames(c) })
}
