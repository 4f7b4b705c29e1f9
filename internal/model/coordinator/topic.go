package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/placement"
	"github.com/isrsim/isrsim/kafka"
)

// Shape is how an internal topic is created.
type Shape struct {
	Partitions, ReplicationFactor int
	Settings                      kafka.Settings
	// MinISR is the topic's own min.insync.replicas, or 0 for the brokers' default.
	MinISR int
	// Fit lowers the replication factor to the brokers that there are, and the brokers' default min ISR with it. FitMinISR lowers MinISR.
	Fit, FitMinISR bool
}

const minISR = "min.insync.replicas"

// CountPartitions returns over how many partitions of a topic a broker spreads its keys, or 0 if it has
// no metadata yet. Kafka counts them as it starts and never again, so that adding some moves nothing until a restart.
func CountPartitions(image *metadata.Image, topic string, configured int) int {
	if len(image.Brokers()) == 0 {
		return 0
	}
	if t := image.Topic(topic); t != nil {
		return t.Partitions
	}
	return configured
}

// Find returns the leader of a partition, as this broker believes. If the topic does not exist it asks for it.
func (r *Runtime[S]) Find(partition int32, shape func() Shape) (kafka.BrokerID, kafka.Error) {
	if r.host.Image().Topic(r.options.Topic) == nil {
		r.create(shape())
	}
	return r.Leader(partition)
}

// Leader is [Runtime.Find] without asking for the topic.
func (r *Runtime[S]) Leader(partition int32) (kafka.BrokerID, kafka.Error) {
	image := r.host.Image()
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
	have, least, lowered := len(brokers), cmp.Or(shape.MinISR, r.host.Config().TopicDefaults.MinInsyncReplicas), false
	if shape.MinISR > 0 {
		topic.Settings[minISR] = strconv.Itoa(least)
	}
	if shape.Fit && have < shape.ReplicationFactor {
		requested.ReplicationFactor, lowered = have, true
		requested.Lowered = fmt.Sprintf("its replication factor is lowered from %d to fit the cluster", shape.ReplicationFactor)
	}
	switch {
	case least <= have:
	case lowered && (shape.MinISR == 0 || shape.FitMinISR):
		topic.Settings[minISR] = strconv.Itoa(have)
		requested.Lowered += fmt.Sprintf(", and %s from %d", minISR, least)
	case shape.FitMinISR:
		topic.Settings[minISR] = strconv.Itoa(have)
		requested.Lowered = fmt.Sprintf("its %s is lowered from %d to fit the cluster", minISR, least)
	}
	var err error
	if topic.Replicas, err = place(rand.New(rand.NewPCG(r.host.Seed, uint64(len(topic.Name)))), brokers, shape.Partitions, requested.ReplicationFactor); err != nil {
		return
	}
	r.creating = true
	r.host.Emit(requested)
	r.host.CreateTopic(topic, func(error) { r.creating = false })
}
