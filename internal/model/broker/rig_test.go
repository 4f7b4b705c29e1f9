package broker

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

var ids = []kafka.BrokerID{1, 2, 3}

// rig is three brokers whose controller is the test: states reach them only through tell.
type rig struct {
	control.Plane
	t       require.TestingT
	d       *driver.Driver
	config  Config
	brokers map[kafka.BrokerID]*Broker
	disks   map[kafka.BrokerID]*Disk
	states  map[kafka.TopicPartition]*kafka.PartitionState
	client  node.Env
	events  []event.Event
	records kafka.RecordID
}

func newRig(t require.TestingT, version string, settings kafka.Settings, latency time.Duration, plain bool) *rig {
	profile, err := kafka.NewProfile(version, "", settings)
	require.NoError(t, err)
	r := &rig{t: t, brokers: map[kafka.BrokerID]*Broker{}, disks: map[kafka.BrokerID]*Disk{}, states: map[kafka.TopicPartition]*kafka.PartitionState{}}
	r.config = Config{Profile: profile, Settings: settings, Plane: r, plainFetches: plain}
	r.d = driver.NewManual(driver.Config{Seed: 1, Latency: latency, Observe: func(e event.Event) { r.events = append(r.events, event.Clone(e)) }})
	r.do(func(w *driver.World) {
		w.Start(kafka.Quorum, func(node.Env) node.Process { return store{r} })
		w.Start(kafka.Clients, func(env node.Env) node.Process { r.client = env; return store{r} })
	})
	for _, id := range ids {
		r.disks[id] = NewDisk(id, DiskConfig{})
		r.start(id)
	}
	return r
}

func (r *rig) do(f func(*driver.World)) { require.NoError(r.t, r.d.Do(f)) }

func (r *rig) wait(d time.Duration) { require.NoError(r.t, r.d.Wait(context.Background(), d)) }

func (r *rig) start(id kafka.BrokerID) {
	r.do(func(w *driver.World) {
		w.Start(id, func(env node.Env) node.Process {
			r.brokers[id] = Start(env, r.config, r.disks[id])
			return r.brokers[id]
		})
	})
}

// elect gives a partition a new leader epoch in the store, and tells the listed brokers.
func (r *rig) elect(tp kafka.TopicPartition, leader kafka.BrokerID, isr []kafka.BrokerID, told ...kafka.BrokerID) {
	state := kafka.PartitionState{Leader: leader, Replicas: ids, ISR: isr}
	if old := r.states[tp]; old != nil {
		state.LeaderEpoch, state.PartitionEpoch = old.LeaderEpoch+1, old.PartitionEpoch+1
	}
	r.states[tp] = &state
	r.tell(tp, told...)
}

func (r *rig) tell(tp kafka.TopicPartition, told ...kafka.BrokerID) {
	r.do(func(w *driver.World) {
		for _, id := range told {
			if state := r.states[tp]; w.State(id) != driver.Running {
				continue
			} else if state.Leader == id {
				r.brokers[id].Lead(tp, 1, state)
			} else {
				r.brokers[id].Follow(tp, 1, state, true)
			}
		}
	})
}

// call is a request's outcome, once done is set.
type call struct {
	done bool
	at   time.Duration
}

func (r *rig) send(to kafka.BrokerID, request node.Message) *call {
	c := &call{}
	r.do(func(*driver.World) {
		node.NewCaller(r.client, to).Call(request, time.Hour, func(_ node.Message, err kafka.Error) {
			c.done, c.at = err == kafka.NoError, r.client.Now()
		})
	})
	return c
}

func (r *rig) request(level ack.Level, size int, tps ...kafka.TopicPartition) *protocol.Produce {
	request := &protocol.Produce{Acks: level, Timeout: 5 * time.Second}
	for _, tp := range tps {
		request.Partitions = append(request.Partitions, protocol.ProducePartition{Partition: tp, Batch: log.NewSizedBatch(r.records, 1, size)})
		r.records++
	}
	return request
}

func (r *rig) produce(to kafka.BrokerID, level ack.Level, size int, tps ...kafka.TopicPartition) (*protocol.Produce, *call) {
	request := r.request(level, size, tps...)
	return request, r.send(to, request)
}

func (r *rig) log(tp kafka.TopicPartition, id kafka.BrokerID) *log.Log { return r.disks[id].Log(tp) }

func eventsOf[E event.Event](r *rig) (all []E) {
	for _, e := range r.events {
		if e, ok := e.(E); ok {
			all = append(all, e)
		}
	}
	return all
}

type alter struct {
	change control.ISRChange
	state  *kafka.PartitionState
	err    kafka.Error
}

// store takes a proposal whose epochs are current.
type store struct{ r *rig }

func (s store) Accept(node.Conn) node.Handler { return s }
func (s store) Closed(node.Conn)              {}
func (s store) Receive(conn node.Conn, m node.Message) {
	a := m.(*alter)
	state := *s.r.states[a.change.Partition]
	if a.err = kafka.ErrInvalidUpdateVersion; state.PartitionEpoch == a.change.PartitionEpoch {
		state.ISR, state.PartitionEpoch = slices.Clone(a.change.ISR), state.PartitionEpoch+1
		s.r.states[a.change.Partition], a.state, a.err = &state, &state, kafka.NoError
	}
	conn.Send(a)
}

type agent struct {
	control.Agent
	env node.Env
}

func (r *rig) NewAgent(env node.Env, b control.Broker) control.Agent {
	image := &metadata.Image{}
	for _, id := range ids {
		image = image.WithBroker(metadata.Broker{ID: id, Epoch: 1})
	}
	b.SetImage(image)
	b.Listen()
	return agent{env: env}
}

func (agent) BrokerEpoch() int64 { return 1 }

func (agent) Awaited() string { return "" }

func (a agent) AlterISR(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error)) {
	request := &alter{change: change}
	node.NewCaller(a.env, kafka.Quorum).Call(request, kafka.Never, func(node.Message, kafka.Error) { done(request.state, request.err) })
}
