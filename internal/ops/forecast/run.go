package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/base/switches"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/tool/reassign"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// assumedBatch is the producer's default batch.size.
	assumedBatch = 16 << 10
	// Writes are gathered into one batch for each tick, which is out of step with Kafka's timers,
	// or for longer if a run would otherwise have more than mostWrites of them.
	tick, longestTick, mostWrites = 0.137, 1.37, 10_000
	// overhead is the most that a batch of one record takes beside its value.
	overhead = 80
)

// luck scales every rate, and the writes, in one run.
type luck struct{ rates, writes float64 }

// run is a miniature in the engine.
type run struct {
	*miniature
	luck
	cluster *engine.Cluster
	names   map[*standIn]kafka.TopicPartition
	// ends has when each stand-in caught up, on the cluster's clock.
	ends map[*standIn]time.Duration
}

// run returns the real seconds that each of the group's partitions needs, which may be infinite.
func (m *miniature) run(ctx context.Context, luck luck) (map[*snapshot.Partition]float64, error) {
	r := &run{miniature: m, luck: luck, names: map[*standIn]kafka.TopicPartition{}, ends: map[*standIn]time.Duration{}}
	var err error
	if r.cluster, err = engine.New(ctx, r.config()); err != nil {
		return nil, err
	}
	defer r.cluster.Close()
	for _, step := range []func(context.Context) error{r.createTopics, r.fill, r.write, r.limit} {
		if err = step(ctx); err != nil {
			return nil, err
		}
	}
	began, err := r.move(ctx)
	if err != nil {
		return nil, err
	}
	seconds := map[*snapshot.Partition]float64{}
	for _, s := range r.standIns {
		if s.awaited == nil {
			continue
		}
		took := r.took(s, began) * r.scale
		for _, p := range s.awaited {
			seconds[p] = max(seconds[p], took)
		}
	}
	return seconds, nil
}

// machine returns a broker's id in the miniature, where an unknown leader needs one too.
func machine(id kafka.BrokerID) kafka.BrokerID {
	if id == kafka.NoBroker {
		return math.MaxInt32 - 1
	}
	return id
}

func machines(ids []kafka.BrokerID) (all []kafka.BrokerID) {
	for _, id := range ids {
		all = append(all, machine(id))
	}
	return all
}

func (m *miniature) brokers() []kafka.BrokerID {
	ids := map[kafka.BrokerID]bool{}
	for _, s := range m.standIns {
		for _, id := range slices.Concat(s.origin, s.copying) {
			ids[id] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// config has the newest release that fits, and Kafka's defaults where the settings are unknown.
func (r *run) config() engine.Config {
	releases := r.s.Releases
	if len(releases) == 0 {
		releases = snapshot.AllReleases()
	}
	profile, latency := releases[len(releases)-1], 500*time.Microsecond
	c := r.s.Config
	if c != nil {
		latency = r.s.Latency
	} else {
		c, _ = profile.BrokerConfig() // the defaults are valid
	}
	sized := func(bytes int) int64 { return int64(min(float64(bytes)*r.grain, math.MaxInt32)) }
	settings := kafka.Settings{"auto.leader.rebalance.enable": "false"}
	for name, value := range map[string]int64{
		"replica.fetch.max.bytes": sized(c.ReplicaFetchMaxBytes), "message.max.bytes": sized(c.ReplicaFetchMaxBytes),
		"replica.fetch.response.max.bytes": sized(c.ReplicaFetchResponseMaxBytes), "log.segment.bytes": math.MaxInt32,
		"replica.fetch.wait.max.ms": c.ReplicaFetchWaitMax.Milliseconds(), "replica.fetch.backoff.ms": c.ReplicaFetchBackoff.Milliseconds(),
		"replica.lag.time.max.ms": c.ReplicaLagTimeMax.Milliseconds(), "num.replica.fetchers": int64(c.NumReplicaFetchers),
		"replication.quota.window.num": int64(c.QuotaWindows), "replication.quota.window.size.seconds": int64(c.QuotaWindow.Seconds()),
	} {
		if warning, err := profile.CheckSetting(kafka.BrokerScope, name, strconv.FormatInt(value, 10)); warning == "" && err == nil {
			settings[name] = strconv.FormatInt(value, 10)
		}
	}
	usual, _ := kafka.NewProfile(profile.Version().String(), profile.Metadata(), nil) // it is of a release that exists
	for _, info := range switches.All() {                                             // a simulated cluster may have switched some
		if has := profile.Has(info.Rule); has != usual.Has(info.Rule) {
			settings["rule."+info.Name] = map[bool]string{true: "on", false: "off"}[has]
		}
	}
	return engine.Config{
		Kafka: profile.Version().String(), Metadata: profile.Metadata(), IDs: machines(r.brokers()), Settings: settings,
		Seed: math.Float64bits(r.rates), Latency: cmp.Or(min(time.Duration(float64(latency)*r.grain), time.Second), -1),
	}
}

func (r *run) has(which kafka.Rule) bool { return r.cluster.Setup().Profile.Has(which) }

// createTopics makes one for each replication factor, with the lists of whom the throttles bind.
func (r *run) createTopics(ctx context.Context) error {
	type layout struct {
		replicas           [][]kafka.BrokerID
		sending, receiving []string
	}
	topics := map[string]*layout{}
	for _, s := range r.standIns {
		name := fmt.Sprint("factor", len(s.origin))
		if topics[name] == nil {
			topics[name] = &layout{}
		}
		topic := topics[name]
		n := len(topic.replicas)
		r.names[s], topic.replicas = engine.PartitionOf(name, n), append(topic.replicas, machines(s.origin))
		for _, id := range s.sending {
			topic.sending = append(topic.sending, fmt.Sprintf("%d:%d", n, machine(id)))
		}
		for _, id := range s.receiving {
			topic.receiving = append(topic.receiving, fmt.Sprintf("%d:%d", n, id))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(topics)) {
		topic := control.NewTopic{Name: name, Replicas: topics[name].replicas}
		if r.has(rule.ReplicationThrottles) {
			topic.Settings = kafka.Settings{
				snapshot.LeaderReplicas: strings.Join(topics[name].sending, ","), snapshot.FollowerReplicas: strings.Join(topics[name].receiving, ","),
			}
		}
		if err := r.cluster.CreateTopic(ctx, topic, engine.Replicating); err != nil {
			return err
		}
	}
	return nil
}

// fetchBytes is that of the miniature.
func (r *run) fetchBytes() float64 { return float64(r.cluster.Setup().Broker.ReplicaFetchMaxBytes) }

// fill writes the backlogs. They already count what is discarded, so a fetch holds a whole number of these batches.
func (r *run) fill(ctx context.Context) error {
	batch := max(int(r.fetchBytes())/4, 2*overhead)
	for _, s := range r.standIns {
		bytes := int(s.backlog / r.scale)
		for _, part := range []engine.Produce{{Count: bytes / batch, Size: batch - overhead, Batch: 1}, {Count: 1, Size: bytes%batch - overhead}} {
			if part.Count < 1 || part.Size < 1 {
				continue
			}
			if _, err := r.cluster.Produce(ctx, engine.Target{Partition: r.names[s]}, part); err != nil {
				return err
			}
		}
	}
	// The throttles have counted all that, and must forget it.
	config := r.cluster.Setup().Broker
	return r.cluster.Wait(ctx, config.QuotaWindow*time.Duration(config.QuotaWindows))
}

// write starts the producers, out of step with each other.
func (r *run) write(ctx context.Context) error {
	written := slices.DeleteFunc(slices.Clone(r.standIns), func(s *standIn) bool { return s.writes*r.writes < 1 })
	gap := min(max(tick, float64(len(written))*r.slowest.seconds()/r.scale/mostWrites), longestTick)
	for _, s := range written {
		rate := s.writes * r.writes
		batch := r.gathered(s, rate*gap)
		load := engine.Load{Topic: r.names[s].Topic, Partitions: []int{int(r.names[s].Partition)}, Rate: max(rate/batch, 0.001), Size: max(int(batch)-overhead, 1)}
		if _, err := r.cluster.StartProducer(load); err != nil {
			return err
		}
		if err := r.cluster.Wait(ctx, time.Duration(gap/float64(len(written))*float64(time.Second))); err != nil {
			return err
		}
	}
	return nil
}

// gathered returns a batch of about so many bytes or the real size, of which a full fetch discards as much as of the real ones.
func (r *run) gathered(s *standIn, bytes float64) float64 {
	kept := wholeBatches(float64(s.like.WriteUnit)*r.grain, r.fetchBytes())
	actual := float64(cmp.Or(s.like.WriteBatch, assumedBatch)) * r.grain
	inAFetch := min(max(math.Round(kept/bytes), 4), max(math.Round(kept/actual), 1))
	return math.Floor(min(kept, r.fetchBytes()) / inAFetch)
}

// limit sets the throttles, disks and links. Until now nothing was in a hurry.
func (r *run) limit(ctx context.Context) error {
	lucky := func(rate int64) int64 { return int64(min(max(float64(rate)*r.rates, 1), 1<<60)) }
	for _, id := range brokers.Without(r.brokers(), kafka.NoBroker) {
		rates := kafka.Settings{}
		for _, setting := range []string{snapshot.LeaderRate, snapshot.FollowerRate} {
			if rate := r.s.Rate(id, setting); rate != nil {
				rates[setting] = strconv.FormatInt(lucky(*rate), 10)
			}
		}
		if len(rates) > 0 {
			if err := r.cluster.ConfigureBroker(ctx, id, rates); err != nil {
				return err
			}
		}
		if rate := r.diskRate(id); rate != nil {
			if err := r.cluster.LimitDisk(id, lucky(*rate)); err != nil {
				return err
			}
		}
		if r.s.Bandwidth != nil {
			r.cluster.Inspect(func() { r.cluster.World().SetBandwidth(id, lucky(*r.s.Bandwidth)) })
		}
	}
	return nil
}

// move starts the moves, and waits for the awaited ones for several times as long as they should take.
func (r *run) move(ctx context.Context) (began time.Duration, err error) {
	var moves []kafka.Move
	waiting := map[kafka.TopicPartition]*standIn{}
	for _, s := range r.standIns {
		if s.copying != nil {
			moves = append(moves, kafka.Move{Partition: r.names[s], Replicas: machines(s.target)})
		}
		if s.awaited != nil {
			waiting[r.names[s]] = s
		}
	}
	began = r.cluster.Time()
	defer r.cluster.Listen(func(e event.Event) {
		if e, ok := e.(*event.PartitionChanged); ok && waiting[e.Partition] != nil && brokers.Subset(waiting[e.Partition].copying, e.New.ISR) {
			r.ends[waiting[e.Partition]] = e.Time
			delete(waiting, e.Partition)
		}
	})()
	if err = r.cluster.Reassign(ctx, reassign.Options{Moves: moves}).Err; err != nil {
		return 0, err
	}
	patience := time.Duration((4*r.slowest.seconds()/r.scale + 110) * float64(time.Second))
	if err = r.cluster.WaitUntil(ctx, patience, func() bool { return len(waiting) == 0 }); errors.Is(err, driver.ErrDeadline) {
		err = nil
	}
	return began, err
}

// took returns the seconds that a stand-in needed or, if it has not caught up, will need at the pace that it has had.
func (r *run) took(s *standIn, began time.Duration) float64 {
	if end, ok := r.ends[s]; ok {
		return (end - began).Seconds()
	}
	size := func(id kafka.BrokerID) (bytes int64) {
		if l := r.cluster.FindMachine(machine(id)).Disk.Log(r.names[s]); l != nil {
			bytes = l.Size()
		}
		return bytes
	}
	var behind int64
	r.cluster.Inspect(func() {
		for _, id := range s.copying {
			behind = max(behind, size(s.origin[0])-size(id))
		}
	})
	done := 1 - float64(behind)/(s.backlog/r.scale+1)
	return (r.cluster.Time() - began).Seconds() / max(done, 0)
}
