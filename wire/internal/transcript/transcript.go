// Package transcript records what is done to a served cluster, and turns that into a scenario.
//
// A produce is recorded where it counts, as a leader appends it. So what a client did to
// get it there, its metadata, its retries and its back-off, needs no replaying.
package transcript

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/wire/internal/settings"
)

// A run that is longer than this is forgotten, so that serving takes no more memory than the logs do.
const (
	maxSteps = 50_000
	maxBytes = 64 << 20
)

var errTooLong = fmt.Errorf("the run has over %d steps or %d MiB", maxSteps, maxBytes>>20)

// Transcript is used only while the world is stopped.
type Transcript struct {
	engine  *engine.Cluster
	env     node.Env
	brokers []kafka.BrokerID
	// flight is the longest that a message takes: the latency, and its jitter.
	flight time.Duration

	// ownOffsets means that the user created the offsets topic.
	ownOffsets bool

	run   Run
	bytes int // in run
	// sentBytes counts also the batches that no leader has appended, which sent may keep for good.
	sentBytes int
	sent      map[batchID]sending // of batches that may yet be appended
	written   map[batchID]bool    // the batches whose present attempt has been written with an injection
}

// Run is a transcript up to some moment.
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
	via   kafka.BrokerID
	keyed bool // the topic is compacted, so that the keys matter
}

type batchID struct {
	partition kafka.TopicPartition
	first     kafka.RecordID
}

type sending struct {
	batch *log.Batch
	acks  ack.Level
	// strike is an injection that has let the present attempt go on.
	strike *strike
}

// Start begins to record a cluster.
func Start(cluster *engine.Cluster, brokers []isrsim.BrokerState) *Transcript {
	config := cluster.Setup()
	t := &Transcript{engine: cluster, env: cluster.Clients().Env(), flight: config.Latency + config.Latency/10, sent: map[batchID]sending{}, written: map[batchID]bool{}}
	c := &t.run.cluster
	*c = script.Cluster{
		Kafka: config.Profile.Version().String(), Metadata: config.Profile.Metadata(), Seed: new(config.Seed), Latency: new(config.Latency),
		Bandwidth: config.Bandwidth, Chroot: config.Chroot, Settings: settings.WithoutSecrets(config.Settings),
		Dirs: config.Dirs, Writeback: config.Writeback, Recovery: config.RecoveryRate,
	}
	fresh := len(cluster.Store().Image().Topics()) == 0
	for _, b := range brokers {
		c.IDs, c.Racks = append(c.IDs, b.ID), append(c.Racks, b.Rack)
		fresh = fresh && b.Status == isrsim.Running && len(b.Settings) == 0
	}
	if !slices.ContainsFunc(c.Racks, func(rack string) bool { return rack != "" }) {
		c.Racks = nil
	}
	if c.Metadata == kafka.ZooKeeper {
		c.Controller = new(config.Controller)
	}
	if !fresh {
		t.abandon(errors.New("the cluster had been used before it was served"))
	}
	t.brokers = slices.Clone(c.IDs)
	cluster.WatchOperator(t)
	cluster.World().Tap(t.observe)
	return t
}

// Run returns what has been recorded.
func (t *Transcript) Run() Run {
	run := t.run
	run.steps = slices.Concat(run.steps, t.unspent())
	return run
}

// implicit reports whether a topic was created on first use. A replay has no groups, so it lacks such a topic.
func (t *Transcript) implicit(topic string) bool {
	return topic == kafka.OffsetsTopic && !t.ownOffsets || topic == kafka.TransactionsTopic
}

func (t *Transcript) abandon(why error) { t.run.steps, t.sent, t.run.err = nil, nil, why }

func (t *Transcript) add(s step) {
	if t.run.err != nil {
		return
	}
	if s.batch != nil {
		r := t.engine.FindMachine(s.via).Process.Replica(s.partition)
		s.keyed = r != nil && r.Config().Cleanup.Compacts()
	}
	if t.run.steps = append(t.run.steps, s); s.batch != nil && s.batch.Wire() != nil {
		t.bytes += s.batch.Size()
	}
	if len(t.run.steps) > maxSteps || t.bytes > maxBytes {
		t.abandon(errTooLong)
	}
}

func (t *Transcript) observe(e event.Event) {
	if t.run.err != nil {
		return
	}
	switch e := e.(type) {
	case *event.Sent:
		if batch, ok := e.Payload.(*log.Batch); ok && !t.implicit(e.Partition.Topic) {
			t.sent[batchID{e.Partition, e.First}] = sending{batch: batch, acks: e.Acks}
			t.sentBytes += len(batch.Wire())
		}
		if len(t.sent) > maxSteps {
			t.abandon(fmt.Errorf("over %d batches are unanswered", maxSteps))
		} else if t.sentBytes > maxBytes {
			t.abandon(errTooLong)
		}
	case *event.TxnSent:
		t.abandon(errors.New("a client has used a transaction, which a transcript cannot repeat"))
	case *event.Stalled:
		t.add(step{at: e.Time, command: &script.Stall{Broker: e.Broker, Partitions: e.Partitions, OK: e.Ended}})
	case *event.Appended:
		if e.Filled {
			t.abandon(errors.New("a partition has been filled, which a transcript cannot repeat"))
		} else if e.Leader {
			t.appended(e)
		}
	case *event.Acked:
		delete(t.sent, batchID{e.Partition, e.First})
	case *event.Failed:
		delete(t.sent, batchID{e.Partition, e.First})
	case *event.LogStartMoved:
		if e.Requested {
			t.add(step{at: e.Time - t.flight, command: &script.DeleteRecords{Partition: e.Partition, Before: e.To, Via: new(e.Broker)}})
		}
	case *event.Fault:
		t.fault(e)
	case *event.Injected:
		t.injected(e)
	case *event.RequestStruck:
		t.struck(e)
	case *event.Retried:
		t.forgetStrike(batchID{e.Partition, e.First})
	}
}

func (t *Transcript) appended(e *event.Appended) {
	id := batchID{e.Partition, e.First}
	if s, ok := t.sent[id]; ok {
		if s.acks == ack.None {
			delete(t.sent, id)
		}
		if produce := (step{at: e.Time - t.flight, batchID: id, sending: s, via: e.Broker}); s.strike != nil {
			t.forgetStrike(id)
			t.addStruck(*s.strike, produce)
		} else {
			t.add(produce)
		}
	}
}

// Answered records a produce that a leader refused to append.
func (t *Transcript) Answered(broker kafka.BrokerID, acks ack.Level, p *protocol.ProducePartition) {
	if t.written[batchID{p.Partition, p.Batch.First()}] {
		return
	}
	if p.Err == kafka.ErrNotEnoughReplicas || p.Err == kafka.ErrMessageTooLarge {
		t.add(step{at: t.env.Now() - 2*t.flight, batchID: batchID{p.Partition, p.Batch.First()}, sending: sending{batch: p.Batch, acks: acks}, via: broker})
	}
}

func (t *Transcript) fault(e *event.Fault) {
	var command script.Command
	switch id := e.Broker; {
	case e.Kind == event.Cut:
		command = &script.Cut{Broker: id, From: e.Peers}
	case e.Kind == event.Link:
		command = &script.Link{Broker: id, To: e.Peers, Loss: e.Loss, Delay: e.Delay, Rate: e.Rate, OneWay: e.OneWay}
	case e.Kind == event.Heal:
		command = &script.Heal{}
	case e.Kind == event.Disk, e.Kind == event.Detach, e.Kind == event.Attach:
		command = script.DiskOf(e)
	case id != kafka.Quorum && !slices.Contains(t.brokers, id):
		added := &script.AddBroker{Broker: id}
		node.After(t.env, 0, func() { added.Rack = t.engine.FindMachine(id).Rack }) // the event comes before the process
		command, t.brokers = added, append(t.brokers, id)
	default:
		command = &script.Fault{Kind: e.Kind, Broker: id}
	}
	t.add(step{at: e.Time, command: command})
}
