package isrsim_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

// propertyDriver starts clusters on one of the two drivers.
type propertyDriver struct {
	start func(isrsim.Config) (*isrsim.Cluster, error)
	// quiesce returns once nothing more will happen at this instant, and listeners have heard it all.
	quiesce func()
}

var simulatedDriver = propertyDriver{isrsim.New, func() {}}

// checkOnBothDrivers checks that run passes for whatever cases generates.
func checkOnBothDrivers[C any](t *testing.T, cases *rapid.Generator[C], run func(require.TestingT, propertyDriver, C)) {
	t.Run("simulated", rapid.MakeCheck(func(t *rapid.T) { run(t, simulatedDriver, cases.Draw(t, "case")) }))
	t.Run("live", rapid.MakeCheck(func(t *rapid.T) {
		c := cases.Draw(t, "case")
		rapid.SyncTest(t, func(t *rapid.T) {
			start := func(config isrsim.Config) (*isrsim.Cluster, error) { return isrsim.Start(context.Background(), config) }
			run(t, propertyDriver{start, synctest.Wait}, c)
		})
	}))
}

// anyRelease draws a reference version, with either metadata store where it has both.
func anyRelease(t *rapid.T) (string, kafka.MetadataMode) {
	version := rapid.SampledFrom(kafka.ReferenceVersions()).Draw(t, "kafka").String()
	var modes []kafka.MetadataMode
	for _, mode := range []kafka.MetadataMode{kafka.KRaft, kafka.ZooKeeper} {
		if _, err := kafka.NewProfile(version, mode, nil); err == nil {
			modes = append(modes, mode)
		}
	}
	return version, rapid.SampledFrom(modes).Draw(t, "metadata")
}

// faultSchedule is a cluster under load, and what is done to it.
type faultSchedule struct {
	Kafka     string
	Metadata  kafka.MetadataMode
	Seed      uint64
	MinISR    int
	Acks      string
	Retention bool
	Unclean   bool
	Steps     []faultStep
}

// faultStep does something to a broker, and then lets time pass.
type faultStep struct {
	Do           string
	Broker, Peer kafka.BrokerID
	Millis       int
}

var (
	// survivableFaults leave every disk as it is.
	survivableFaults = []string{"crash", "pause", "isolate", "cut", "recover", "heal", "bounce", "stop", "link", "elect", "produce", "failover", "outage"}
	everyFault       = append([]string{"poweroff", "wipe"}, survivableFaults...)
)

func faultSchedules(faults []string) *rapid.Generator[faultSchedule] {
	step := rapid.Custom(func(t *rapid.T) faultStep {
		return faultStep{
			Do:     rapid.SampledFrom(faults).Draw(t, "do"),
			Broker: rapid.SampledFrom([]kafka.BrokerID{1, 2, 3}).Draw(t, "broker"),
			Peer:   rapid.SampledFrom([]kafka.BrokerID{kafka.Quorum, 1, 2, 3, kafka.Clients}).Draw(t, "peer"),
			// Within a round trip, within a session, and beyond each timeout.
			Millis: rapid.SampledFrom([]int{10_000, 1, 20_000, 0, 400, 3, 3_000, 46_000}).Draw(t, "millis"),
		}
	})
	return rapid.Custom(func(t *rapid.T) (s faultSchedule) {
		s.Kafka, s.Metadata = anyRelease(t)
		s.Seed = rapid.Uint64Range(1, 1000).Draw(t, "seed")
		s.MinISR = rapid.IntRange(1, 2).Draw(t, "minISR")
		s.Acks = rapid.SampledFrom([]string{"all", "1"}).Draw(t, "acks")
		s.Retention = rapid.Bool().Draw(t, "retention")
		s.Unclean = rapid.Bool().Draw(t, "unclean")
		s.Steps = rapid.SliceOfN(step, 1, 16).Draw(t, "steps")
		return s
	})
}

// faultRun is a schedule being played on three brokers, with two partitions, a producer and a consumer.
type faultRun struct {
	t require.TestingT
	propertyDriver
	*isrsim.Cluster
	partitions []*isrsim.Partition
	producer   *isrsim.Producer
	pending    []*isrsim.Pending
	watch      *eventWatch
}

func (s faultSchedule) start(t require.TestingT, d propertyDriver) *faultRun {
	ctx := context.Background()
	r := &faultRun{t: t, propertyDriver: d, watch: newEventWatch()}
	consumer := isrsim.Consume{Topic: "orders"}
	if s.Seed%2 == 1 {
		consumer.Settings, r.watch.followed = kafka.Settings{"client.rack": "b"}, map[event.Replica]bool{}
	}
	c, err := d.start(isrsim.Config{
		Kafka: s.Kafka, Metadata: s.Metadata, Seed: s.Seed, Listener: r.watch.observe,
		Racks:    []string{"a", "b", "c"},
		Settings: kafka.Settings{"log.retention.check.interval.ms": "15000", "replica.selector.class": kafka.RackAwareSelector},
	})
	require.NoError(t, err)
	r.Cluster = c
	settings := kafka.Settings{
		"min.insync.replicas": strconv.Itoa(s.MinISR), "unclean.leader.election.enable": strconv.FormatBool(s.Unclean),
	}
	if s.Retention {
		settings["segment.bytes"], settings["retention.bytes"] = "1048576", "2097152"
	}
	topic, err := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}, {2, 3, 1}}, Settings: settings})
	if err == nil {
		r.partitions = []*isrsim.Partition{topic.Partition(0), topic.Partition(1)}
		r.producer, err = c.StartProducer(isrsim.Load{Topic: "orders", Rate: 6, Batch: 2, Size: 30_000, Settings: kafka.Settings{"acks": s.Acks}})
	}
	if err == nil {
		_, err = c.StartConsumer(consumer)
	}
	if err == nil {
		err = c.Wait(ctx, 2*time.Second)
	}
	if err != nil {
		err = errors.Join(err, c.Close())
	}
	require.NoError(t, err)
	return r
}

// apply does nothing where a step makes no sense, such as to crash a broker that is down.
func (r *faultRun) apply(step faultStep) {
	ctx, id := context.Background(), step.Broker
	partition := r.partitions[int(id)%len(r.partitions)]
	var err error
	switch step.Do {
	case "crash":
		err = r.Crash(id)
	case "bounce":
		err = errors.Join(r.Crash(id), r.Start(id))
	case "stop":
		err = r.beginStop(id)
	case "poweroff":
		err = errors.Join(r.PowerOff(id), r.Start(id))
	case "wipe":
		err = errors.Join(r.FailDisk(id), r.WipeDisk(id), r.Start(id))
	case "pause":
		err = r.Pause(id)
	case "recover":
		r.revive(id)
	case "isolate":
		err = r.Cut(id)
	case "cut":
		err = r.Cut(id, step.Peer)
	case "link":
		err = r.Link(id, isrsim.Link{Loss: 0.3, Delay: 50 * time.Millisecond})
	case "heal":
		err = r.Heal()
	case "elect":
		err = partition.ElectPreferred(ctx)
	case "failover":
		err = r.Failover(ctx, kafka.NoBroker)
	case "outage":
		if r.Start(kafka.Quorum) != nil {
			err = r.Crash(kafka.Quorum)
		}
	case "produce":
		var pending *isrsim.Pending
		if pending, err = partition.Via(id).ProduceAsync(isrsim.Produce{Count: 6, Batch: 2}); err == nil {
			r.pending = append(r.pending, pending)
		}
	default:
		err = fmt.Errorf("no such step as %q", step.Do)
	}
	if _, refused := errors.AsType[kafka.Error](err); !refused && !errors.Is(err, isrsim.ErrInvalid) {
		require.NoError(r.t, err, "%+v", step)
	}
	r.wait(time.Duration(step.Millis) * time.Millisecond)
}

// beginStop does not wait for the end, which never comes to a broker that cannot reach ZooKeeper.
func (r *faultRun) beginStop(id kafka.BrokerID) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer r.Listen(func(event.Event) { cancel() })()
	if err := r.Stop(ctx, id); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (r *faultRun) wait(d time.Duration) {
	require.NoError(r.t, r.Wait(context.Background(), d))
	r.quiesce()
}

func (r *faultRun) status(id kafka.BrokerID) isrsim.Status {
	broker, err := r.Broker(id)
	require.NoError(r.t, err)
	return broker.Status
}

func (r *faultRun) serves(id kafka.BrokerID) bool {
	_, err := r.partitions[0].Advertised(id)
	return !errors.Is(err, kafka.ErrBrokerNotAvailable)
}

func (r *faultRun) revive(id kafka.BrokerID) {
	switch r.status(id) {
	case isrsim.Down:
		require.NoError(r.t, r.Start(id))
	case isrsim.Paused:
		require.NoError(r.t, r.Resume(id))
	}
}

func (r *faultRun) close() { require.NoError(r.t, r.Close()) }
