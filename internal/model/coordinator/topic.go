package coordinator

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/placement"
	"github.com/isrsim/isrsim/kafka"
)

// Shape is how an internal topic is created.
type Shape struct {
	Partitions, ReplicationFactor int
	Settings                      kafka.Settings
	// Fit lowers the replication factor to the brokers that there are, and min.insync.replicas with it.
	Fit bool
}

// Find returns the leader of a partition, as this broker believes. If the topic does not exist it asks for it.
func (r *Runtime[S]) Find(partition int32, shape func() Shape) (kafka.BrokerID, kafka.Error) {
	image := r.host.Image()
	if image.Topic(r.options.Topic) == nil {
		r.create(shape())
	}
	if state := image.Partition(kafka.TopicPartition{Topic: r.options.Topic, Partition: partition}); state != nil {
		if leader, ok := image.Broker(state.Leader); ok && !leader.Fenced {
			return leader.ID, kafka.NoError
		}
	}
	return kafka.NoBroker, kafka.ErrCoordinatorNotAvailable
}

// create sends one request at a time. If it fails, or the brokers are too few, the next client to ask tries again.
func (r *Runtime[S]) create(shape Shape) {
	if r.creating {
		return
	}
	brokers, place := slices.Clone(r.host.Image().Brokers()), placement.Striped
	for i := range brokers {
		brokers[i].Fenced = !brokers[i].Active()
	}
	if r.host.Profile.Metadata() == kafka.ZooKeeper {
		place = placement.ZooKeeper
	}
	topic := control.NewTopic{Name: r.options.Topic, Settings: maps.Clone(shape.Settings)}
	requested := &event.InternalTopicRequested{Broker: r.host.ID(), Topic: topic.Name, Partitions: shape.Partitions, ReplicationFactor: shape.ReplicationFactor}
	if have := len(brokers); shape.Fit && have < shape.ReplicationFactor {
		requested.ReplicationFactor = have
		requested.Lowered = fmt.Sprintf("its replication factor is lowered from %d to fit the cluster", shape.ReplicationFactor)
		if least := r.host.Config().TopicDefaults.MinInsyncReplicas; least > have {
			topic.Settings["min.insync.replicas"] = strconv.Itoa(have)
			requested.Lowered += fmt.Sprintf(", and min.insync.replicas from %d", least)
		}
	}
	var err error
	if topic.Replicas, err = place(rand.New(rand.NewPCG(r.host.Seed, uint64(len(topic.Name)))), brokers, shape.Partitions, requested.ReplicationFactor); err != nil {
		return
	}
	r.creating = true
	r.host.Emit(requested)
	r.host.CreateTopic(topic, func(error) { r.creating = false })
}
