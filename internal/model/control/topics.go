package control

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// The checks that both kinds of controller make of an operator's requests. Errors
// wrap the [kafka.Error] that Kafka gives, and say what is allowed.

// CheckNewTopic checks a topic that is to be created, and returns it with its shape filled
// in: from Replicas if given, and from the broker's defaults where it is 0 or -1.
// Whether the brokers exist is left to [CheckRegistered], or to the placement.
func CheckNewTopic(image *metadata.Image, defaults *kafka.BrokerConfig, t NewTopic) (NewTopic, error) {
	if err := checkName(image, t.Name); err != nil {
		return t, err
	}
	unset := func(n int) bool { return n == 0 || n == -1 }
	if len(t.Replicas) > 0 {
		partitions, factor := len(t.Replicas), len(t.Replicas[0])
		if !unset(t.Partitions) && t.Partitions != partitions || !unset(t.ReplicationFactor) && t.ReplicationFactor != factor {
			return t, fmt.Errorf("%w: give either the replicas, or the number of partitions and replication.factor", kafka.ErrInvalidRequest)
		}
		t.Partitions, t.ReplicationFactor = partitions, factor
		return t, checkAssignment(t.Replicas, 0, factor)
	}
	t.Replicas = nil
	if unset(t.Partitions) {
		t.Partitions = defaults.NumPartitions
	}
	if unset(t.ReplicationFactor) {
		t.ReplicationFactor = defaults.DefaultReplicationFactor
	}
	if t.Partitions < 1 || t.Partitions > limit.Partitions {
		return t, fmt.Errorf("%w: the number of partitions is %d, and must be from 1 to %d", kafka.ErrInvalidPartitions, t.Partitions, limit.Partitions)
	}
	return t, nil
}

func checkName(image *metadata.Image, name string) error {
	if err := kafka.CheckTopicName(name); err != nil {
		return err
	}
	if image.Topic(name) != nil {
		return fmt.Errorf("%w: topic %s already exists", kafka.ErrTopicAlreadyExists, name)
	}
	if other := image.Namesake(name); other != nil {
		return fmt.Errorf("%w: topic %s collides with topic %s, because '.' and '_' are the same in metric names",
			kafka.ErrInvalidTopic, name, other.Name)
	}
	return nil
}

// InternalTopicWarning returns a warning if a topic is one of Kafka's own, and has not the
// partitions over which the brokers spread groups, or transactional ids.
func InternalTopicWarning(name string, partitions, groups, transactions int) string {
	what, expected, setting := "groups", groups, "offsets.topic.num.partitions"
	if name == kafka.TransactionsTopic {
		what, expected, setting = "transactional ids", transactions, "transaction.state.log.num.partitions"
	}
	if !kafka.IsInternalTopic(name) || partitions == expected {
		return ""
	}
	return fmt.Sprintf("as in Kafka, each broker goes on spreading %s over %d partitions of %s until it restarts, "+
		"and the topic has %d: set %s=%d", what, expected, name, partitions, setting, partitions)
}

// FindTopic returns a topic, or else an error.
func FindTopic(image *metadata.Image, name string) (*metadata.Topic, error) {
	if t := image.Topic(name); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w: there is no topic %q", kafka.ErrUnknownTopicOrPartition, name)
}

// FindPartition returns a partition's state, or else an error.
func FindPartition(image *metadata.Image, tp kafka.TopicPartition) (*kafka.PartitionState, error) {
	if state := image.Partition(tp); state != nil {
		return state, nil
	}
	t, err := FindTopic(image, tp.Topic)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: there is no partition %v: topic %s has partitions 0 to %d", kafka.ErrUnknownTopicOrPartition, tp, t.Name, t.Partitions-1)
}

// CheckGrowth checks that a topic can grow to count partitions. replicas is empty,
// or has a list for each new one. replicationFactor is that of partition 0.
func CheckGrowth(t *metadata.Topic, replicationFactor, count int, replicas [][]kafka.BrokerID) error {
	if count <= t.Partitions || count > limit.Partitions {
		return fmt.Errorf("%w: topic %s has %d partitions and can only grow: the new number is %d, and must be from %d to %d",
			kafka.ErrInvalidPartitions, t.Name, t.Partitions, count, t.Partitions+1, limit.Partitions)
	}
	if added := count - t.Partitions; len(replicas) > 0 && len(replicas) != added {
		return fmt.Errorf("%w: %d new partitions need as many lists of replicas, not %d", kafka.ErrInvalidReplicaAssignment, added, len(replicas))
	}
	return checkAssignment(replicas, t.Partitions, replicationFactor)
}

func checkAssignment(lists [][]kafka.BrokerID, first, replicationFactor int) error {
	for i, replicas := range lists {
		if err := CheckReplicas(replicas); err != nil {
			return err
		}
		if len(replicas) != replicationFactor {
			return fmt.Errorf("%w: partition %d has %d replicas, and must have %d like partition 0",
				kafka.ErrInvalidReplicaAssignment, first+i, len(replicas), replicationFactor)
		}
	}
	return nil
}

// CheckReplicas checks one partition's list: that it is not empty, and names no broker twice.
func CheckReplicas(replicas []kafka.BrokerID) error {
	if len(replicas) == 0 {
		return fmt.Errorf("%w: a list of replicas is empty, and must name at least one broker", kafka.ErrInvalidReplicaAssignment)
	}
	for i, id := range replicas {
		if id < 0 {
			return fmt.Errorf("%w: a list of replicas names broker %d, and ids start at 0", kafka.ErrInvalidReplicaAssignment, int32(id))
		}
		if slices.Contains(replicas[:i], id) {
			return fmt.Errorf("%w: replicas %s name broker %v twice, and a broker holds only one replica of a partition",
				kafka.ErrInvalidReplicaAssignment, kafka.FormatBrokers(replicas), id)
		}
	}
	return nil
}

// CheckRegistered checks that the image lists every broker named. Under ZooKeeper those are the live ones.
func CheckRegistered(image *metadata.Image, lists ...[]kafka.BrokerID) error {
	for _, replicas := range lists {
		for _, id := range replicas {
			if _, ok := image.Broker(id); ok {
				continue
			}
			var registered []kafka.BrokerID
			for _, b := range image.Brokers() {
				registered = append(registered, b.ID)
			}
			return fmt.Errorf("%w: replicas %s name broker %v, but the registered brokers are %s",
				kafka.ErrInvalidReplicaAssignment, kafka.FormatBrokers(replicas), id, kafka.FormatBrokers(registered))
		}
	}
	return nil
}

// CloneAssignment returns a copy that the caller's later changes cannot reach.
func CloneAssignment(lists [][]kafka.BrokerID) [][]kafka.BrokerID {
	clone := slices.Clone(lists)
	for i := range clone {
		clone[i] = slices.Clone(clone[i])
	}
	return clone
}

// ApplySettings returns new settings: the old with the changes made. An empty value removes its setting.
func ApplySettings(settings, changes kafka.Settings) kafka.Settings {
	merged := kafka.Settings{}
	maps.Copy(merged, settings)
	maps.Copy(merged, changes)
	maps.DeleteFunc(merged, func(_, value string) bool { return value == "" })
	return merged
}
