package zk_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

type ids = []kafka.BrokerID

var (
	versions = []string{"0.8.2", "0.10.2", "0.11", "2.0", "2.5", "2.8", "3.9"}
	t0       = kafka.TopicPartition{Topic: "t"}
	t1       = kafka.TopicPartition{Topic: "t", Partition: 1}
)

// rig is a cluster of real brokers, 1 to 5, on the manual driver. Broker 5 is the first controller.
type rig struct {
	seeded.T
	config  control.Config
	plane   control.Plane
	driver  *driver.Driver
	store   *zk.Store
	admin   *zk.Admin
	clients node.Env
	brokers map[kafka.BrokerID]*broker.Broker
	disks   map[kafka.BrokerID]*broker.Disk
	events  []event.Event
	sent    kafka.RecordID
}

type setup struct {
	settings kafka.Settings
	chroot   string
	seed     uint64
}

type nobody struct{}

func (nobody) Accept(node.Conn) node.Handler { return nil }

func each(t *testing.T, versions []string, s setup, test func(*rig)) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) { test(newRig(t, version, s)) })
	}
}

func newRig(t seeded.T, version string, s setup) *rig {
	profile, err := kafka.NewProfile(version, kafka.ZooKeeper, s.settings)
	require.NoError(t, err)
	config, err := profile.BrokerConfig(s.settings)
	require.NoError(t, err)
	r := &rig{
		T: t, config: control.Config{Profile: profile, Settings: s.settings, Broker: config, Controller: 5, Chroot: s.chroot},
		brokers: map[kafka.BrokerID]*broker.Broker{}, disks: map[kafka.BrokerID]*broker.Disk{},
	}
	r.plane = zk.New(r.config)
	r.driver = driver.NewManual(driver.Config{Seed: s.seed, Latency: 500 * time.Microsecond, Observe: func(e event.Event) {
		r.events = append(r.events, event.Clone(e))
	}})
	t.Cleanup(r.driver.Close)
	r.do(func(w *driver.World) {
		w.Start(kafka.Quorum, func(env node.Env) node.Process {
			r.store = r.plane.NewStore(env).(*zk.Store)
			return r.store
		})
		w.Start(kafka.Clients, func(env node.Env) node.Process {
			r.clients, r.admin = env, r.plane.NewAdmin(env).(*zk.Admin)
			return nobody{}
		})
	})
	for id := kafka.BrokerID(1); id <= 5; id++ {
		r.disks[id] = broker.NewDisk(id, broker.DiskConfig{})
		r.start(id)
	}
	r.wait(100 * time.Millisecond)
	return r
}

func (r *rig) has(rule kafka.Rule) bool { return r.config.Profile.Has(rule) }
func (r *rig) session() time.Duration   { return r.config.Broker.ZooKeeperSessionTimeout }

func (r *rig) do(f func(*driver.World)) { require.NoError(r, r.driver.Do(f)) }
func (r *rig) wait(d time.Duration)     { require.NoError(r, r.driver.Wait(r.Context(), d)) }

func (r *rig) until(holds func() bool) {
	r.Helper()
	require.NoError(r, r.driver.WaitUntil(r.Context(), holds, 5*time.Minute))
}

func (r *rig) start(id kafka.BrokerID) {
	r.do(func(w *driver.World) {
		w.Start(id, func(env node.Env) node.Process {
			r.brokers[id] = broker.Start(env, broker.Config{Profile: r.config.Profile, Settings: r.config.Settings, Plane: r.plane}, r.disks[id])
			return r.brokers[id]
		})
	})
}

func (r *rig) crash(id kafka.BrokerID) { r.do(func(w *driver.World) { w.Kill(id) }) }
func (r *rig) heal()                   { r.do(func(w *driver.World) { w.Heal() }) }

func (r *rig) cut(id kafka.BrokerID, from ...kafka.BrokerID) {
	r.do(func(w *driver.World) { w.Cut(id, from...) })
}

// kill crashes a broker, and waits for the controller to have dealt with it.
func (r *rig) kill(id kafka.BrokerID) {
	r.crash(id)
	r.until(func() bool { return !r.registered(id) })
	r.wait(time.Second)
}

// stop runs a controlled shutdown, and returns how long it took.
func (r *rig) stop(id kafka.BrokerID) time.Duration {
	began := r.driver.Now()
	r.do(func(*driver.World) { r.brokers[id].Agent().Shutdown("it was told to") })
	r.until(func() bool { return r.down(id) })
	return r.driver.Now() - began
}

func (r *rig) down(id kafka.BrokerID) (down bool) {
	r.do(func(w *driver.World) { down = w.State(id) == driver.Down })
	return down
}

func (r *rig) registered(id kafka.BrokerID) bool {
	_, ok := r.store.Image().Broker(id)
	return ok
}

func (r *rig) controller() kafka.BrokerID {
	id, _ := r.store.Controller()
	return id
}

func (r *rig) state(tp kafka.TopicPartition) *kafka.PartitionState {
	return r.store.Image().Partition(tp)
}

// call runs a tool, and then lets the brokers hear of what it did.
func (r *rig) call(tool func(done func(error))) (err error) {
	var finished driver.Signal
	r.do(func(*driver.World) {
		tool(func(outcome error) {
			err = outcome
			finished.Fire()
		})
	})
	require.NoError(r, r.driver.BlockUntil(r.Context(), &finished, 2*control.AdminTimeout))
	r.wait(100 * time.Millisecond)
	return err
}

// topic creates t.
func (r *rig) topic(settings kafka.Settings, replicas ...ids) {
	r.Helper()
	require.NoError(r, r.call(func(done func(error)) {
		r.admin.CreateTopic(control.NewTopic{Name: "t", Replicas: replicas, Settings: settings}, done)
	}))
	r.wait(2 * time.Second)
}

func (r *rig) failover(to kafka.BrokerID) {
	r.Helper()
	require.NoError(r, r.call(func(done func(error)) { r.admin.Failover(to, done) }))
}

func (r *rig) elect(tp kafka.TopicPartition, unclean bool) error {
	return r.call(func(done func(error)) { r.admin.Elect(tp, unclean, done) })
}

// produce has broker 1 append one record to t-0, with acks=1.
func (r *rig) produce() error {
	r.sent++
	request := &protocol.Produce{Acks: ack.Leader, Timeout: time.Second, Partitions: []protocol.ProducePartition{
		{Partition: t0, Batch: log.NewSizedBatch(r.sent, 1, 10)},
	}}
	return r.call(func(done func(error)) {
		node.NewCaller(r.clients, 1).Call(request, time.Second, func(_ node.Message, err kafka.Error) {
			if err == kafka.NoError {
				err = request.Partitions[0].Err
			}
			done(err.Err())
		})
	})
}

func (r *rig) get(path string) (text string, err error) {
	err = r.call(func(done func(error)) {
		r.admin.Get(path, func(json string, err error) {
			text = json
			done(err)
		})
	})
	return text, err
}

func (r *rig) create(path, json string) error {
	return r.call(func(done func(error)) { r.admin.Create(path, json, done) })
}

func (r *rig) delete(path string) error {
	return r.call(func(done func(error)) { r.admin.Delete(path, done) })
}

func (r *rig) expect(tp kafka.TopicPartition, leader kafka.BrokerID, epoch int32, isr ...kafka.BrokerID) {
	r.Helper()
	state := r.state(tp)
	require.Equal(r, leader, state.Leader, "leader")
	require.ElementsMatch(r, isr, state.ISR, "ISR")
	require.Equal(r, epoch, state.LeaderEpoch, "leader epoch")
}

func seen[E event.Event](r *rig) (found []E) {
	for _, e := range r.events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func last[E event.Event](r *rig) E {
	r.Helper()
	found := seen[E](r)
	require.NotEmpty(r, found)
	return found[len(found)-1]
}
