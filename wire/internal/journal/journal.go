// Package journal records what is done to a served cluster, and turns that into a scenario.
//
// A produce is recorded where it counts, as a leader appends it. So what a client did to
// get it there, its metadata, its retries and its back-off, needs no replaying.
package journal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/bridge"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// A run that is longer than this is forgotten, so that serving takes no more memory than the logs do.
const (
	maxSteps = 50_000
	maxBytes = 64 << 20
)

// Journal is used only while the world is stopped.
type Journal struct {
	inside  *bridge.Cluster
	env     node.Env
	brokers []kafka.BrokerID
	// flight is the longest that a message takes: the latency, and its jitter.
	flight time.Duration

	run   Run
	bytes int
	sent  map[batchID]sending // of batches that may yet be appended
}

// Run is a journal up to some moment.
type Run struct {
	cluster script.Cluster
	steps   []step
	err     error // why there is no scenario
}

// step is a command, or else a produce.
type step struct {
	at      time.Duration
	command script.Command

	batchID
	sending
	via kafka.BrokerID
}

type batchID struct {
	partition kafka.TopicPartition
	first     kafka.RecordID
}

type sending struct {
	batch *log.Batch
	acks  ack.Level
}

// Start begins to record a cluster.
func Start(w *driver.World, inside *bridge.Cluster, seed uint64, brokers []isrsim.BrokerState) *Journal {
	j := &Journal{inside: inside, env: inside.Clients.Env(), flight: w.Latency() + w.Latency()/10, sent: map[batchID]sending{}}
	config, c := inside.Config, &j.run.cluster
	*c = script.Cluster{
		Kafka: config.Profile.Version().String(), Metadata: config.Profile.Metadata(), Seed: &seed, Latency: new(w.Latency()),
		Bandwidth: inside.Bandwidth, Chroot: config.Chroot, Settings: config.Settings,
	}
	fresh := len(inside.Store.Image().Topics()) == 0
	for _, b := range brokers {
		c.IDs, c.Racks = append(c.IDs, b.ID), append(c.Racks, b.Rack)
		fresh = fresh && b.Status == isrsim.Running && len(b.Settings) == 0
	}
	if !slices.ContainsFunc(c.Racks, func(rack string) bool { return rack != "" }) {
		c.Racks = nil
	}
	if c.Metadata == kafka.ZooKeeper {
		c.Controller = &config.Controller
	}
	if !fresh {
		j.abandon(errors.New("the cluster had been used before it was served"))
	}
	j.brokers = slices.Clone(c.IDs)
	*inside.Admin = operator{*inside.Admin, j}
	w.Tap(j.observe)
	return j
}

// Run returns what has been recorded.
func (j *Journal) Run() Run {
	run := j.run
	run.steps = slices.Clone(run.steps)
	return run
}

func (j *Journal) abandon(why error) { j.run.steps, j.sent, j.run.err = nil, nil, why }

func (j *Journal) add(s step) {
	if j.run.err != nil {
		return
	}
	if j.run.steps = append(j.run.steps, s); s.batch != nil && s.batch.Wire() != nil {
		j.bytes += s.batch.Size()
	}
	if len(j.run.steps) > maxSteps || j.bytes > maxBytes {
		j.abandon(fmt.Errorf("the run has over %d steps or %d MiB", maxSteps, maxBytes>>20))
	}
}

func (j *Journal) observe(e event.Event) {
	if j.run.err != nil {
		return
	}
	switch e := e.(type) {
	case *event.Sent:
		if batch, ok := e.Payload.(*log.Batch); ok {
			j.sent[batchID{e.Partition, e.First}] = sending{batch, e.Acks}
		}
		if len(j.sent) > maxSteps {
			j.abandon(fmt.Errorf("over %d batches are unanswered", maxSteps))
		}
	case *event.Appended:
		if e.Leader {
			j.appended(e)
		}
	case *event.Acked:
		delete(j.sent, batchID{e.Partition, e.First})
	case *event.Failed:
		delete(j.sent, batchID{e.Partition, e.First})
	case *event.Fault:
		j.fault(e)
	}
}

func (j *Journal) appended(e *event.Appended) {
	id := batchID{e.Partition, e.First}
	if s, ok := j.sent[id]; ok {
		if s.acks == ack.None {
			delete(j.sent, id)
		}
		j.add(step{at: e.Time - j.flight, batchID: id, sending: s, via: e.Broker})
	}
}

// Answered records a produce that a leader refused to append.
func (j *Journal) Answered(broker kafka.BrokerID, acks ack.Level, p *protocol.ProducePartition) {
	if p.Err == kafka.ErrNotEnoughReplicas || p.Err == kafka.ErrMessageTooLarge {
		j.add(step{at: j.env.Now() - 2*j.flight, batchID: batchID{p.Partition, p.Batch.First()}, sending: sending{p.Batch, acks}, via: broker})
	}
}

func (j *Journal) fault(e *event.Fault) {
	var command script.Command
	switch id := e.Broker; {
	case e.Kind == event.Cut:
		command = &script.Cut{Broker: id, From: e.Peers}
	case e.Kind == event.Link:
		command = &script.Link{Broker: id, To: e.Peers, Loss: e.Loss, Delay: e.Delay, Rate: e.Rate, OneWay: e.OneWay}
	case e.Kind == event.Heal:
		command = &script.Heal{}
	case e.Kind == event.Disk:
		command = &script.Disk{Broker: id, Rate: e.Rate, Fail: e.Failed, Wipe: e.Wiped, OK: e.Rate == 0 && !e.Failed && !e.Wiped}
	case !slices.Contains(j.brokers, id):
		added := &script.AddBroker{Broker: id}
		node.After(j.env, 0, func() { added.Rack = j.inside.Broker(id).Rack() }) // the event comes before the process
		command, j.brokers = added, append(j.brokers, id)
	default:
		command = &script.Fault{Kind: e.Kind, Broker: id}
	}
	j.add(step{at: e.Time, command: command})
}
