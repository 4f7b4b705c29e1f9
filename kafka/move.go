package kafka

// Move is one entry of a reassignment plan: a partition and the replicas that it is to have, preferred leader first.
type Move struct {
	Partition TopicPartition
	Replicas  []BrokerID
}
