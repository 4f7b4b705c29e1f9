package kraft

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

type ids = []kafka.BrokerID

var t0 = kafka.TopicPartition{Topic: "t"}

// fakeBroker has no data path. It only remembers what its agent told it.
type fakeBroker struct {
	env      node.Env
	config   *kafka.BrokerConfig
	agent    control.Agent
	disk     *fakeDisk
	previous int64

	listening bool
	exited    string
	image     *metadata.Image
	settings  kafka.Settings
	topics    map[string]kafka.Settings
	states    map[kafka.TopicPartition]*kafka.PartitionState
	fetching  map[kafka.TopicPartition]bool
	calls     []string
}

type fakeDisk struct {
	logs       map[kafka.TopicPartition]int64 // topic ids
	cleanEpoch int64
}

func (b *fakeBroker) Accept(node.Conn) node.Handler                  { return nil }
func (b *fakeBroker) Rack() string                                   { return "" }
func (b *fakeBroker) Config() *kafka.BrokerConfig                    { return b.config }
func (b *fakeBroker) PreviousEpoch() int64                           { return b.previous }
func (b *fakeBroker) Listen()                                        { b.listening = true }
func (b *fakeBroker) SetImage(image *metadata.Image)                 { b.image = image }
func (b *fakeBroker) SetBrokerSettings(s kafka.Settings)             { b.settings = s }
func (b *fakeBroker) SetTopicSettings(name string, s kafka.Settings) { b.topics[name] = s }
func (b *fakeBroker) StopFetching(tp kafka.TopicPartition)           { delete(b.fetching, tp) }
func (b *fakeBroker) Close()                                         { b.disk.cleanEpoch = b.agent.BrokerEpoch() }

func (b *fakeBroker) State(tp kafka.TopicPartition) *kafka.PartitionState { return b.states[tp] }

func (b *fakeBroker) Lead(tp kafka.TopicPartition, topicID int64, state *kafka.PartitionState) {
	b.Follow(tp, topicID, state, false)
}

func (b *fakeBroker) Follow(tp kafka.TopicPartition, topicID int64, state *kafka.PartitionState, fetch bool) {
	b.states[tp], b.disk.logs[tp], b.fetching[tp] = state, topicID, fetch
	b.calls = append(b.calls, fmt.Sprintf("%v leader %v", tp, state.Leader))
}

func (b *fakeBroker) Delete(tp kafka.TopicPartition) {
	delete(b.states, tp)
	delete(b.disk.logs, tp)
	b.calls = append(b.calls, fmt.Sprintf("%v deleted", tp))
}

func (b *fakeBroker) Dirs() control.Dirs      { return nil }
func (b *fakeBroker) RecoverLogs(func()) bool { return false }

func (b *fakeBroker) LogEnd(kafka.TopicPartition) (int32, int64) { return kafka.NoEpoch, 0 }

func (b *fakeBroker) Hang() bool { return false }

func (b *fakeBroker) AwaitFetchers(func()) bool { return false }

func (b *fakeBroker) Logs() []kafka.TopicPartition {
	return slices.SortedFunc(maps.Keys(b.disk.logs), kafka.TopicPartition.Compare)
}

func (b *fakeBroker) Exit(reason string) {
	b.exited = reason
	b.env.Exit()
}

// rig is a controller and fake brokers on the simulated driver.
type rig struct {
	*require.Assertions
	driver  *driver.Driver
	config  control.Config
	plane   control.Plane
	store   *controller
	admin   control.Admin
	brokers map[kafka.BrokerID]*fakeBroker
	last    *event.PartitionChanged
}

type noProcess struct{}

func (noProcess) Accept(node.Conn) node.Handler { return nil }

func newRig(t require.TestingT, version string, brokers int, settings kafka.Settings) *rig {
	r := &rig{Assertions: require.New(t), brokers: map[kafka.BrokerID]*fakeBroker{}}
	profile, err := kafka.NewProfile(version, kafka.KRaft, settings)
	r.NoError(err)
	config, err := profile.BrokerConfig(settings)
	r.NoError(err)
	r.config = control.Config{Profile: profile, Settings: settings, Broker: config}
	r.plane = New(r.config)
	r.driver = driver.NewManual(driver.Config{Seed: 1, Latency: 500 * time.Microsecond, Observe: func(e event.Event) {
		if changed, ok := e.(*event.PartitionChanged); ok {
			r.last = changed
		}
	}})
	r.do(func(w *driver.World) {
		w.Start(kafka.Quorum, func(env node.Env) node.Process {
			r.store = r.plane.NewStore(env).(*controller)
			return r.store
		})
		w.Start(kafka.Clients, func(env node.Env) node.Process {
			r.admin = r.plane.NewAdmin(env)
			return noProcess{}
		})
	})
	for id := range kafka.BrokerID(brokers) {
		r.start(id + 1)
	}
	r.wait(100 * time.Millisecond)
	return r
}

func (r *rig) do(f func(*driver.World)) { r.NoError(r.driver.Do(f)) }
func (r *rig) wait(d time.Duration)     { r.NoError(r.driver.Wait(context.Background(), d)) }
func (r *rig) crash(id kafka.BrokerID)  { r.do(func(w *driver.World) { w.Kill(id) }) }
func (r *rig) cut(id kafka.BrokerID)    { r.do(func(w *driver.World) { w.Cut(id, kafka.Quorum) }) }
func (r *rig) heal()                    { r.do((*driver.World).Heal) }

func (r *rig) state() *kafka.PartitionState { return r.store.Image().Partition(t0) }

func (r *rig) post(id kafka.BrokerID, f func()) { r.do(func(w *driver.World) { w.Post(id, f) }) }

// until returns how long cond took to hold, to the next 10 ms.
func (r *rig) until(cond func() bool) time.Duration {
	start := r.driver.Now()
	for !cond() {
		r.Less(r.driver.Now()-start, 11*time.Minute, "the condition never held")
		r.wait(10 * time.Millisecond)
	}
	return r.driver.Now() - start
}

func (r *rig) untilActive(id kafka.BrokerID) time.Duration {
	return r.until(func() bool { return r.brokers[id].listening && r.store.isActive(id) })
}

func (r *rig) untilFenced(id kafka.BrokerID) time.Duration {
	return r.until(func() bool { b, _ := r.store.Image().Broker(id); return b.Fenced })
}

// lose crashes each broker in turn, and waits until it is fenced.
func (r *rig) lose(brokers ...kafka.BrokerID) {
	for _, id := range brokers {
		r.crash(id)
		r.untilFenced(id)
	}
}

func (r *rig) start(id kafka.BrokerID) {
	disk := &fakeDisk{logs: map[kafka.TopicPartition]int64{}, cleanEpoch: kafka.NoEpoch}
	if old := r.brokers[id]; old != nil {
		disk = old.disk
	}
	b := &fakeBroker{
		config: r.config.Broker, disk: disk, previous: disk.cleanEpoch, topics: map[string]kafka.Settings{},
		states: map[kafka.TopicPartition]*kafka.PartitionState{}, fetching: map[kafka.TopicPartition]bool{},
	}
	disk.cleanEpoch, r.brokers[id] = kafka.NoEpoch, b
	r.do(func(w *driver.World) {
		w.Start(id, func(env node.Env) node.Process {
			b.env = env
			b.agent = r.plane.NewAgent(env, b)
			return b
		})
	})
}

func (r *rig) revive(id kafka.BrokerID) time.Duration {
	r.start(id)
	return r.untilActive(id)
}

func (r *rig) stop(id kafka.BrokerID) time.Duration {
	b := r.brokers[id]
	r.post(id, func() { b.agent.Shutdown("it was told to") })
	return r.until(func() bool { return b.exited != "" })
}

func (r *rig) call(f func(done func(error))) (err error) {
	answered := false
	r.post(kafka.Clients, func() { f(func(e error) { err, answered = e, true }) })
	r.until(func() bool { return answered })
	return err
}

func (r *rig) tryCreate(topic control.NewTopic) error {
	return r.call(func(done func(error)) { r.admin.CreateTopic(topic, done) })
}

func (r *rig) create(settings kafka.Settings, replicas ...kafka.BrokerID) {
	r.NoError(r.tryCreate(control.NewTopic{Name: "t", Replicas: []ids{replicas}, Settings: settings}))
}

func (r *rig) deleteTopic(name string) error {
	return r.call(func(done func(error)) { r.admin.DeleteTopic(name, done) })
}

func (r *rig) set(name, value string) {
	r.NoError(r.call(func(done func(error)) { r.admin.AlterTopicSettings("t", kafka.Settings{name: value}, done) }))
}

func (r *rig) elect(unclean bool) error {
	return r.call(func(done func(error)) { r.admin.Elect(t0, unclean, done) })
}

func (r *rig) failover() error {
	return r.call(func(done func(error)) { r.admin.Failover(kafka.NoBroker, done) })
}

// reassign cancels if it is given no replicas.
func (r *rig) reassign(replicas ...kafka.BrokerID) error {
	return r.call(func(done func(error)) {
		r.admin.Reassign([]control.Move{{Partition: t0, Replicas: replicas}}, func(errs []error) { done(errs[0]) })
	})
}

// proposal is what a leader that is up to date would send.
func (r *rig) proposal(isr ...kafka.BrokerID) control.ISRChange {
	return control.ISRChange{
		Partition: t0, TopicID: r.store.Image().Topic("t").ID,
		LeaderEpoch: r.state().LeaderEpoch, PartitionEpoch: r.state().PartitionEpoch, ISR: isr,
	}
}

func (r *rig) propose(from kafka.BrokerID, change control.ISRChange) (code kafka.Error) {
	answered := false
	r.post(from, func() {
		r.brokers[from].agent.AlterISR(change, func(_ *kafka.PartitionState, err kafka.Error) { code, answered = err, true })
	})
	r.until(func() bool { return answered })
	return code
}

func (r *rig) setISR(isr ...kafka.BrokerID) {
	r.Equal(kafka.NoError, r.propose(r.state().Leader, r.proposal(isr...)))
}

// expect compares the state of t-0 with a line that leaves out the empty lists, and the replicas.
func (r *rig) expect(want string) {
	s := r.state()
	got := fmt.Sprintf("leader=%v epoch=%d", s.Leader, s.LeaderEpoch)
	for i, list := range []ids{s.ISR, s.ELR, s.LastKnownELR, s.Adding, s.Removing} {
		if len(list) > 0 {
			got += fmt.Sprintf(" %s=%s", []string{"isr", "elr", "last", "adding", "removing"}[i], kafka.FormatBrokers(list))
		}
	}
	r.Equal(want, got)
}
