package live_test

import (
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/app/live"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/scenario"
	"github.com/isrsim/isrsim/wire"
)

type ids = []kafka.BrokerID

// served is a simulated cluster on loopback, whose time passes only when a test says so.
type served struct {
	*wire.Server
	t       *testing.T
	session *scenario.Session
}

func serve(t *testing.T, options wire.Options, text string) *served {
	s := &served{t: t, session: scenario.NewSession(scenario.Options{Paced: true})}
	t.Cleanup(func() { _ = s.session.Close() })
	s.do(text)
	var err error
	s.Server, err = wire.Serve(s.session.Cluster(), options)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *served) do(text string) {
	for line := range strings.Lines(text) {
		require.NoError(s.t, s.session.Exec(s.t.Context(), strings.TrimSpace(line)), line)
	}
}

func (s *served) open(config string) (*live.Cluster, error) {
	c, err := live.Open(s.Addr(1), config)
	if err == nil {
		s.t.Cleanup(c.Close)
		c.Pause = func(d time.Duration) time.Duration {
			s.do("wait " + d.String())
			return d
		}
	}
	return c, err
}

func (s *served) try(config string) (*snapshot.Snapshot, error) {
	c, err := s.open(config)
	if err != nil {
		return nil, err
	}
	base, err := c.Read(s.t.Context())
	if err != nil {
		return nil, err
	}
	return paste.Read(nil, paste.Options{Base: base})
}

func (s *served) read() *snapshot.Snapshot {
	known, err := s.try("")
	require.NoError(s.t, err)
	return known
}

func causes(s *snapshot.Snapshot) (all []string) {
	for _, f := range doctor.Diagnose(s).Findings {
		all = append(all, f.Cause+" "+f.Partition.String())
	}
	return all
}

func TestABrokenClusterIsReadAsItIsAndOnlyRead(t *testing.T) {
	s := serve(t, wire.Options{}, `cluster kafka=4.1 brokers=4 racks=a,a,b,b min.insync.replicas=2 unclean.leader.election.enable=false offsets.topic.num.partitions=1 offsets.topic.replication.factor=1
topic t replicas=1,4 retention.ms=99999999
topic m replicas=1,2
topic __consumer_offsets replicas=1 cleanup.policy=compact
produce m-0 count=200 size=100KB
commit m-0 offset=214 group=app
reassign m-0 replicas=1,4 throttle=5KB
stop 4
wait 20s`)
	var mu sync.Mutex
	asked := map[string]bool{}
	defer s.Intercept(func(r wire.Request) kmsg.Response {
		mu.Lock()
		defer mu.Unlock()
		asked[kmsg.NameForKey(r.Body.Key())] = true
		if m, ok := r.Body.(*kmsg.MetadataRequest); ok {
			assert.False(t, m.AllowAutoTopicCreation)
		}
		return nil
	})()
	known := s.read()

	assert.Empty(t, known.Warnings)
	assert.Equal(t, []string{"the quorum of controllers, which these brokers do not describe"}, known.Inputs[0].PassedOver)
	assert.Equal(t, []any{"b", snapshot.Yes, snapshot.No}, []any{known.Brokers[3].Rack, known.Brokers[3].Up, known.Brokers[4].Up})
	short, moving := known.Find(kafka.TopicPartition{Topic: "t"}), known.Find(kafka.TopicPartition{Topic: "m"})
	assert.Equal(t, kafka.PartitionState{Leader: 1, Replicas: ids{1, 4}, ISR: ids{1}, ELR: ids{4}}, short.PartitionState)
	assert.Equal(t, []any{2, 2, kafka.Settings{"retention.ms": "99999999"}}, []any{short.MinISR, known.DefaultMinISR, known.Topics["t"].Settings})
	assert.Equal(t, []ids{{4}, {2}}, []ids{moving.Adding, moving.Removing})
	assert.Greater(t, moving.Logs[2].Bytes, int64(10_000))
	assert.Equal(t, "5000", known.Brokers[2].Settings[snapshot.LeaderRate])
	assert.Equal(t, []snapshot.Group{{Name: "app", State: "Empty", Positions: []snapshot.Position{{Partition: moving.ID, Committed: 214, End: 200}}}}, known.ConsumerGroups)
	assert.Subset(t, causes(known), []string{"under-min-isr t-0", "offset-past-end m-0", "target-down m-0"})

	mu.Lock()
	defer mu.Unlock()
	assert.Contains(t, asked, "OffsetFetch")
	for name := range asked {
		assert.Regexp(t, `^(ApiVersions|Metadata|FindCoordinator|OffsetFetch|ConsumerGroupDescribe|Describe\w+|List\w+)$`, name)
	}
}

func TestReadingCreatesNoOffsetsTopic(t *testing.T) {
	s := serve(t, wire.Options{}, "topic t replicas=1,2,3")
	s.read()
	s.do("wait 5s")
	known := s.read()
	assert.Len(t, known.Topics, 1)
	assert.Empty(t, causes(known))
}

func TestAServedClusterTellsItsRelease(t *testing.T) {
	assert.Equal(t, "Kafka 2.8.2 on ZooKeeper", serve(t, wire.Options{}, "cluster brokers=1 kafka=2.8").read().Releases.String())
}

const slowMove = `cluster brokers=3
topic t replicas=1
produce t-0 count=2000 size=100KB
reassign t-0 replicas=1,2 throttle=2MB
wait 30s`

func TestTwoLooksShowWhetherAReplicaFetches(t *testing.T) {
	s := serve(t, wire.Options{}, slowMove)
	known := s.read()
	assert.Equal(t, snapshot.Yes, known.Partitions[0].Logs[2].Fetching)
	assert.Equal(t, []string{"large-backlog t-0"}, causes(known))
	s.do("cut 2 from=1\nwait 1s")
	assert.Equal(t, []string{"cannot-fetch t-0"}, causes(s.read()))
}

func TestWatchTellsTheTimeThatAMoveThenTakes(t *testing.T) {
	s := serve(t, wire.Options{}, slowMove)
	c, err := s.open("")
	require.NoError(t, err)
	watch := c.Watch()
	watch.Now = func() time.Time { return time.Time{}.Add(s.Now()) }
	look := func() []live.Progress {
		moves, err := watch.Look(t.Context())
		require.NoError(t, err)
		return moves
	}
	assert.False(t, look()[0].Measured)
	s.do("wait 30s")
	move, began := look()[0], s.Now()
	assert.InEpsilon(t, 2e6, move.Rate, 0.15) // the throttle is not a steady rate
	assert.InEpsilon(t, 200e6, move.Total, 0.01)
	assert.InEpsilon(t, 120e6, move.Copied, 0.2)
	s.do("wait until t-0 adding=none within=5m")
	assert.InEpsilon(t, s.Now()-began, move.Left, 0.2)
	s.do("wait 1s")
	assert.Empty(t, look())

	s.do("reassign t-0 replicas=1,3 throttle=1MB\nstop 3\nwait 20s")
	assert.Equal(t, "broker 3 is down", look()[0].Blocked)
}

func TestWhatAPermissionHidesIsSaid(t *testing.T) {
	const cluster = "topic open replicas=1\ntopic closed replicas=1"
	describes := wire.ACL{User: "ANONYMOUS", Allow: "describe", Topic: "open"}
	known := serve(t, wire.Options{ACLs: []wire.ACL{describes}}, cluster).read()
	assert.Len(t, known.Partitions, 1)
	assert.False(t, known.AllMovesListed)
	assert.Subset(t, known.Inputs[0].PassedOver, []string{
		"the moves that are running, for want of the permission Describe on the cluster",
		"the log directories and sizes, for want of the permission Describe on the cluster",
		"the settings of 1 topic (open), for want of the permission DescribeConfigs on each",
		"the brokers' settings, with their throttles, for want of the permission DescribeConfigs on the cluster",
	})
	assert.Contains(t, known.Warnings[0], "there may be more than")

	known = serve(t, wire.Options{ACLs: []wire.ACL{describes, {User: "ANONYMOUS", Allow: "all", Cluster: true}}}, cluster).read()
	assert.Equal(t, []int{1, 0}, []int{known.DefaultMinISR, known.Partitions[0].MinISR}, "the topic may have its own")
	require.Len(t, known.Warnings, 2)
	assert.Regexp(t, "^Nothing is said of 1 topic .*: closed.$", known.Warnings[0])
}

func TestADeadAddressAmongTheSeedsDoesNoHarm(t *testing.T) {
	s := serve(t, wire.Options{}, "topic t replicas=1,2,3 min.insync.replicas=2")
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer proxy.Close() //nolint:errcheck // the test is over
	go func() {
		for conn, err := proxy.Accept(); err == nil; conn, err = proxy.Accept() {
			_ = conn.Close()
		}
	}()
	c, err := live.Open(proxy.Addr().String()+","+s.Addr(1), "")
	require.NoError(t, err)
	defer c.Close()
	for range 5 {
		known, err := c.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 2, known.Partitions[0].MinISR)
	}
}

func TestAddressesAreCheckedWithoutBeingRepeated(t *testing.T) {
	for _, address := range []string{"", "kafka1", "kafka1:0", ":9092", "a:1,,b:2", "alice:" + secret + "@kafka1:9092", secret + "@kafka1:9092"} {
		_, err := live.Open(address, "")
		require.ErrorContains(t, err, "HOST:PORT", address)
		assert.NotContains(t, err.Error(), secret)
	}
}
