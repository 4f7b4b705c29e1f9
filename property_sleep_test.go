package isrsim_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/kafka"
)

// sleepCase is a cluster that is quiet for most of the time, and what is done to it.
type sleepCase struct {
	Config isrsim.Config
	Steps  []sleepStep
}

// sleepStep makes a call, lets time pass, and may then look at the cluster.
type sleepStep struct {
	Do           string
	Broker, Peer kafka.BrokerID
	// OnEvent makes the call from a listener, in the middle of the next instant that has an event.
	OnEvent bool
	Wait    time.Duration
	// Events, unless it is zero, ends the wait after so many, while the cluster is still reacting.
	Events int
	Look   bool
}

// sleepSettings are those that an idle poll or a periodic task depends on. Some values leave a timeout barely enough, or too little.
var sleepSettings = map[string][]int{
	"replica.lag.time.max.ms":                       {500, 553, 2000},
	"replica.fetch.wait.max.ms":                     {50, 400},
	"replica.socket.timeout.ms":                     {553, 700, 3000},
	"replica.high.watermark.checkpoint.interval.ms": {500, 60_000},
	"log.flush.start.offset.checkpoint.interval.ms": {3000},
	"num.replica.fetchers":                          {2},
	"log.retention.ms":                              {5000, 90_000},
	"broker.heartbeat.interval.ms":                  {500, 1950},
	"broker.session.timeout.ms":                     {2100, 4000},
	"zookeeper.session.timeout.ms":                  {900, 4000},
}

// sleepCalls adds to everyCall the faults and settings that bear on sleep.
func sleepCalls(r rig, peer kafka.BrokerID) map[string]call {
	type ctx = context.Context
	type id = kafka.BrokerID
	link := func(l isrsim.Link) call { return func(_ ctx, b id) error { return r.Link(b, l) } }
	broker := func(name, value string) call {
		return func(c ctx, b id) error { return r.ConfigureBroker(c, b, kafka.Settings{name: value}) }
	}
	topic := func(name, value string) call {
		return func(c ctx, _ id) error { return r.topic.Configure(c, kafka.Settings{name: value}) }
	}
	calls := everyCall(r)
	maps.Copy(calls, map[string]call{
		"cut one link": func(_ ctx, b id) error { return r.Cut(b, peer) },
		"cut quorum":   func(ctx, id) error { return r.Cut(kafka.Quorum, peer) },
		"crash quorum": func(ctx, id) error { return r.Crash(kafka.Quorum) },
		"pause quorum": func(ctx, id) error { return r.Pause(kafka.Quorum) },
		"delay":        link(isrsim.Link{Delay: 300 * time.Millisecond}),
		"rate":         link(isrsim.Link{Rate: 2 << 20, OneWay: true}),
		"throttle":     broker("leader.replication.throttled.rate", "2000"),
		"unthrottle":   broker("leader.replication.throttled.rate", ""),
		"fetchers":     broker("num.replica.fetchers", "2"),
		"throttled":    topic("leader.replication.throttled.replicas", "*"),
		"retention":    topic("retention.ms", "3000"),
		"flush.ms":     topic("flush.ms", "1500"),
		"unclean":      topic("unclean.leader.election.enable", "true"),
		"grow":         func(c ctx, _ id) error { return r.topic.Grow(c, 3) },
		"late fetches": func(ctx, id) error {
			return r.Inject(kafka.Injection{Request: "fetch", Delay: 700 * time.Millisecond, After: peer > 1, Count: 3})
		},
		"failed fetch": func(_ ctx, b id) error {
			return r.Inject(kafka.Injection{Request: "fetch", Err: kafka.ErrNotLeaderOrFollower, After: peer > 1, Brokers: []id{b}})
		},
		"consume": func(_ ctx, b id) error {
			settings := kafka.Settings{"metadata.max.age.ms": []string{"300000", "30000", "7000"}[b-1]}
			consume := isrsim.Consume{Topic: "t", Group: fmt.Sprint("idle", b, peer), Settings: settings}
			switch peer {
			case 2:
				consume.Processing = 3 * time.Second
			case 1, kafka.Quorum:
				settings["client.rack"] = []string{"b", "a", "b"}[b-1]
			case 3:
				consume.Commit = isrsim.AutoCommit
			}
			return errOf(r.StartConsumer(consume))
		},
		"transact": func(c ctx, b id) error {
			all := r.TxnProducers()
			if len(all) == 0 {
				_, _ = r.StartConsumer(isrsim.Consume{Topic: "t", Group: "careful", Settings: kafka.Settings{"isolation.level": kafka.ReadCommitted}}) // old releases refuse both
				p, err := r.StartTxnProducer(isrsim.Transactional{ID: "idle"})
				if err != nil {
					return err
				}
				all = append(all, p)
			}
			err := errors.Join(all[0].Init(c), all[0].Send(r.p.ID(), isrsim.Produce{}))
			if b == 1 {
				return err // and leaves the transaction to time out
			}
			return errors.Join(err, all[0].CommitAsync())
		},
		"pause consumer": func(_ ctx, b id) error {
			if all := r.Consumers(); len(all) > 0 && all[int(b)%len(all)].Resume() != nil {
				return all[int(b)%len(all)].Pause()
			}
			return nil
		},
		"end consumer": func(_ ctx, b id) error {
			if all := r.Consumers(); len(all) > 0 {
				return all[int(b)%len(all)].Stop()
			}
			return nil
		},
		"bulk": func(ctx, id) error {
			return errOf(r.p.ProduceAsync(isrsim.Produce{Count: 3, Batch: 1, Size: 900_000}))
		},
		"recover": func(ctx, id) error {
			for _, b := range r.Brokers() {
				_, _ = r.Resume(b.ID), r.Start(b.ID) // whichever applies
			}
			_, _ = r.Resume(kafka.Quorum), r.Start(kafka.Quorum)
			return r.Heal()
		},
	})
	delete(calls, "Fork")
	return calls
}

func sleepCases(everyName []string) *rapid.Generator[sleepCase] {
	common := []string{"recover", "Produce", "Crash", "recover", "Pause", "Cut", "cut one link", "retention", "flush.ms", "PowerOff", "bulk", "grow", "end consumer", "transact", "pause consumer", "Stop", "Failover", "crash quorum", "FailDir", "ResizeDir"}
	step := rapid.Custom(func(t *rapid.T) sleepStep {
		// Whole seconds make ties when there is no latency, and the rest lands anywhere in a poll.
		wait := rapid.SampledFrom([]time.Duration{40, 0, 2, 12, 320, 1}).Draw(t, "seconds") * time.Second
		if rapid.Bool().Draw(t, "odd") {
			wait += time.Duration(rapid.IntRange(0, 2000).Draw(t, "ms")) * 997 * time.Microsecond
		}
		return sleepStep{
			Do:      rapid.OneOf(rapid.SampledFrom(common), rapid.SampledFrom(everyName)).Draw(t, "do"),
			Broker:  rapid.SampledFrom([]kafka.BrokerID{1, 2, 3}).Draw(t, "broker"),
			Peer:    rapid.SampledFrom([]kafka.BrokerID{kafka.Quorum, 1, 2, 3}).Draw(t, "peer"),
			OnEvent: rapid.IntRange(0, 4).Draw(t, "when") == 4,
			Events:  max(rapid.IntRange(-12, 12).Draw(t, "events"), 0),
			Wait:    wait, Look: rapid.Bool().Draw(t, "look"),
		}
	})
	return rapid.Custom(func(t *rapid.T) (s sleepCase) {
		c := &s.Config
		c.Kafka, c.Metadata = anyRelease(t)
		c.Seed, c.Controller, c.Settings = rapid.Uint64Range(1, 1000).Draw(t, "seed"), 3, kafka.Settings{}
		c.Latency = rapid.SampledFrom([]time.Duration{isrsim.NoLatency, 90 * time.Millisecond, 0, 25 * time.Millisecond}).Draw(t, "latency")
		c.Bandwidth = rapid.SampledFrom([]int64{0, 2 << 20, 0, 500_000}).Draw(t, "bandwidth")
		if !rapid.Bool().Draw(t, "rare checks") {
			c.Settings = kafka.Settings{
				"log.retention.check.interval.ms": "7000", "log.flush.scheduler.interval.ms": "2000", "log.flush.interval.ms": "9223372036854775807",
				"leader.imbalance.check.interval.seconds": "11",
			}
		}
		c.Racks, c.Settings["replica.selector.class"] = []string{"a", "b", "a"}, kafka.RackAwareSelector
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(sleepSettings))), 0, 5).Draw(t, "settings") {
			c.Settings[name] = strconv.Itoa(rapid.SampledFrom(sleepSettings[name]).Draw(t, name))
			if _, err := engine.Config(*c).Check(); err != nil {
				delete(c.Settings, name) // this release lacks it, or it contradicts another
			}
		}
		*c = anyDisks(t, *c)
		for range max(rapid.IntRange(-3, 3).Draw(t, "consumers"), 0) {
			first := step.Draw(t, "consumer")
			first.Do = "consume"
			s.Steps = append(s.Steps, first)
		}
		s.Steps = append(s.Steps, rapid.SliceOfN(step, 4, 14).Draw(t, "steps")...)
		return s
	})
}

// play returns all that can be seen of a run, in order, and how many steps it took.
func (s sleepCase) play(t *rapid.T, start func(context.Context, engine.Config) (*engine.Cluster, error)) (seen []string, steps int64) {
	note := func(what ...any) { seen = append(seen, fmt.Sprintf("%+v", what)) }
	config := engine.Config(s.Config)
	config.Listener = func(e event.Event) { seen = append(seen, e.Stamp().Time.String()+" "+e.String()) }
	c, err := start(t.Context(), config)
	if err != nil {
		t.Skip(err) // the timeouts are too short for the latency
	}
	defer c.Close()
	r := rig{Cluster: (*isrsim.Cluster)(c), t: t}
	if r.topic, err = r.CreateTopic(t.Context(), "t", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}, {2, 1, 3}}}); err != nil {
		t.Skip(err)
	}
	r.p = r.topic.Partition(0)
	first, last := sleepStep{Do: "Produce", Wait: 40 * time.Second}, sleepStep{Do: "recover", Wait: time.Minute, Look: true}
	for _, step := range slices.Concat([]sleepStep{first}, s.Steps, []sleepStep{last}) {
		do := func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if step.Do == "Stop" { // whose end may never come
				defer r.Listen(func(event.Event) { cancel() })()
			}
			note(step.Do, sleepCalls(r, step.Peer)[step.Do](ctx, step.Broker), r.Now())
		}
		if step.OnEvent {
			var stop func()
			stop = r.Listen(func(event.Event) { stop(); do() })
		} else {
			do()
		}
		enough := len(seen) + step.Events
		_ = r.WaitUntil(t.Context(), max(step.Wait, 1), func() bool { return step.Events > 0 && len(seen) >= enough }) // or it times out
		if step.Look || step.Events > 0 {
			note(r.Metrics(), doctor.Glance((*engine.Cluster)(r.Cluster)).Findings)
			for _, b := range r.Brokers() {
				for n := range 2 {
					replica, err := r.topic.Partition(n).Replica(b.ID)
					note(b.ID, n, replica.HW, replica.Flushed, replica.Followers, err)
				}
			}
		}
	}
	report := r.Report()
	note(report.Digest, report.Totals, report.Consumers)
	return seen, report.Events
}

// A cluster that skips its idle polls and periodic tasks cannot be told from one that runs them all.
func TestPropertySleepingChangesNothing(t *testing.T) {
	cases := sleepCases(slices.Sorted(maps.Keys(sleepCalls(newRig(t, isrsim.Config{}), 0))))
	runs, slept := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		s := cases.Draw(t, "case")
		want, allSteps := s.play(t, engine.NewSleepless)
		got, steps := s.play(t, engine.New)
		for i := range min(len(want), len(got)) {
			require.Equal(t, want[i], got[i], "after %q", want[max(i-3, 0):i])
		}
		require.Len(t, got, len(want))
		if runs++; steps < allSteps/2 {
			slept++
		}
	})
	assert.Greater(t, slept, runs/3, "of %d runs, too few skipped most of their steps", runs)
}

func TestAQuietClusterTakesNoSteps(t *testing.T) {
	const day = 24 * time.Hour
	for _, config := range []isrsim.Config{
		{}, {Kafka: "0.8.2"}, {Kafka: "2.8"}, {Kafka: "3.3", Metadata: kafka.KRaft}, {Latency: isrsim.NoLatency}, {Bandwidth: 100 << 20}, {Paced: true},
	} {
		t.Run(fmt.Sprintf("kafka=%s,latency=%v,bandwidth=%d,paced=%t", config.Kafka, config.Latency, config.Bandwidth, config.Paced), func(t *testing.T) {
			r := newRig(t, config)
			deleted := collect[*event.LogStartMoved](r) // and a listener keeps nothing awake
			staysQuietFor := func(d time.Duration) {
				t.Helper()
				r.wait(time.Hour)
				before := r.Report().Events
				r.wait(d)
				assert.Less(t, r.Now()-r.replica(r.state().Leader).Followers[1].LastFetch, time.Second)
				assert.Equal(t, before, r.Report().Events)
			}
			r.produce(isrsim.Produce{})
			staysQuietFor(6 * day)
			assert.Empty(t, *deleted)
			r.wait(day)
			assert.NotEmpty(t, *deleted, "retention.ms is a week")
			staysQuietFor(365 * day)
			r.must(r.Crash(1))
			staysQuietFor(365 * day)
		})
	}
}

func TestAnIdleConsumerOnlyRefreshesItsMetadata(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.topic.Grow(t.Context(), 3), errOf(r.StartConsumer(isrsim.Consume{Topic: "t"})))
	r.wait(time.Hour)
	before := r.Report().Events
	r.wait(time.Hour)
	assert.Less(t, r.Report().Events-before, int64(1000), "it sends over 7,000 fetches to each broker")
}
