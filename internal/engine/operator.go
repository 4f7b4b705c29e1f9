package engine

import (
	"errors"
	"time"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

// operator stands between the control plane and all who administer the cluster,
// real clients included. It holds them to the limits, and tells the watcher.
type operator struct {
	control.Surveyor
	cluster *Cluster
	watcher Watcher // may be nil
}

// Watcher is told of each operator's call that succeeds, with the time at which it was made. The world is stopped.
type Watcher interface {
	CreatedTopic(at time.Duration, topic control.NewTopic)
	CreatedPartitions(at time.Duration, topic string, had, count int)
	DeletedTopic(at time.Duration, topic string)
	AlteredTopic(at time.Duration, topic string, changes kafka.Settings)
	AlteredBroker(at time.Duration, id kafka.BrokerID, changes kafka.Settings)
	Elected(at time.Duration, tp kafka.TopicPartition, unclean bool)
	FailedOver(at time.Duration, to kafka.BrokerID)
	// Reassigned has only the moves that the controller accepted.
	Reassigned(at time.Duration, moves []control.Move)
}

// Operator returns the operator's tools, for real clients' requests. It may be used only inside [Cluster.Look].
func (c *Cluster) Operator() control.Admin { return &c.operator }

// WatchOperator sets the cluster's one watcher. It may be called only inside [Cluster.Look].
func (c *Cluster) WatchOperator(w Watcher) { c.operator.watcher = w }

// watched returns a done that first calls tell, if all went well.
func (o *operator) watched(done func(error), tell func(w Watcher, at time.Duration)) func(error) {
	at := o.Env().Now()
	return func(err error) {
		if err == nil && o.watcher != nil {
			tell(o.watcher, at)
		}
		done(err)
	}
}

func (o *operator) CreateTopic(t control.NewTopic, done func(error)) {
	partitions, factor := t.Partitions, t.ReplicationFactor
	if len(t.Replicas) > 0 {
		partitions, factor = len(t.Replicas), len(t.Replicas[0])
	}
	if o.cluster.store.Image().Topic(t.Name) != nil {
		partitions = 0 // Kafka has a better reason to refuse
	} else {
		o.cluster.warnOfInternalTopic(t.Name, partitions)
	}
	done = o.watched(done, func(w Watcher, at time.Duration) { w.CreatedTopic(at, t) })
	o.cluster.grow(partitions, factor, done, func(done func(error)) { o.Surveyor.CreateTopic(t, done) })
}

func (o *operator) CreatePartitions(name string, count int, replicas [][]kafka.BrokerID, done func(error)) {
	image, had, factor := o.cluster.store.Image(), count, 0
	if topic := image.Topic(name); topic != nil {
		had = topic.Partitions
	}
	if first := image.Partition(kafka.TopicPartition{Topic: name}); first != nil {
		factor = len(first.Replicas)
	}
	if count > had {
		o.cluster.warnOfInternalTopic(name, count)
	}
	done = o.watched(done, func(w Watcher, at time.Duration) { w.CreatedPartitions(at, name, had, count) })
	o.cluster.grow(max(count-had, 0), factor, done, func(done func(error)) { o.Surveyor.CreatePartitions(name, count, replicas, done) })
}

func (o *operator) DeleteTopic(name string, done func(error)) {
	o.Surveyor.DeleteTopic(name, o.watched(done, func(w Watcher, at time.Duration) { w.DeletedTopic(at, name) }))
}

func (o *operator) AlterTopicSettings(name string, changes kafka.Settings, done func(error)) {
	o.Surveyor.AlterTopicSettings(name, changes, o.watched(done, func(w Watcher, at time.Duration) { w.AlteredTopic(at, name, changes) }))
}

func (o *operator) AlterBrokerSettings(id kafka.BrokerID, changes kafka.Settings, done func(error)) {
	o.Surveyor.AlterBrokerSettings(id, changes, o.watched(done, func(w Watcher, at time.Duration) { w.AlteredBroker(at, id, changes) }))
}

func (o *operator) Elect(tp kafka.TopicPartition, unclean bool, done func(error)) {
	o.Surveyor.Elect(tp, unclean, o.watched(done, func(w Watcher, at time.Duration) { w.Elected(at, tp, unclean) }))
}

func (o *operator) Failover(to kafka.BrokerID, done func(error)) {
	o.Surveyor.Failover(to, o.watched(done, func(w Watcher, at time.Duration) { w.FailedOver(at, to) }))
}

func (o *operator) Reassign(moves []control.Move, done func([]error)) {
	at := o.Env().Now()
	o.Surveyor.Reassign(moves, func(errs []error) {
		if o.watcher != nil {
			var accepted []control.Move
			for i, move := range moves {
				if errs[i] == nil {
					accepted = append(accepted, move)
				}
			}
			o.watcher.Reassigned(at, accepted)
		}
		done(errs)
	})
}

// shell returns ZooKeeper's shell, or nil under KRaft.
func (o *operator) shell() *zk.Admin {
	shell, _ := o.Surveyor.(*zk.Admin)
	return shell
}

// ElectAllPreferred tells the watcher of the zero partition, even if only some of the elections succeeded.
func (o *operator) ElectAllPreferred(done func(error)) {
	at := o.Env().Now()
	o.Surveyor.ElectAllPreferred(func(err error) {
		if o.watcher != nil && (err == nil || errors.Is(err, kafka.ErrPreferredLeaderNotAvailable)) {
			o.watcher.Elected(at, kafka.TopicPartition{}, false)
		}
		done(err)
	})
}
