package protocol

import (
	"iter"
	"slices"

	"github.com/isrsim/isrsim/internal/base/binfmt"
	"github.com/isrsim/isrsim/kafka"
)

// ConsumerProtocol is the protocol type of consumers. Their subscriptions and assignments pass through
// a classic coordinator as bytes, in a format that simulated and real members of one group both read.
const ConsumerProtocol = "consumer"

// Subscription is what a consumer tells its group's leader.
type Subscription struct {
	Topics []string
	// Owned is what a cooperative consumer goes on reading during the rebalance.
	Owned []kafka.TopicPartition
}

// Encode returns version 1 of Kafka's format.
func (s Subscription) Encode() []byte {
	var w binfmt.Writer
	w.Int16(1)
	w.Len(len(s.Topics))
	for _, topic := range s.Topics {
		w.Text(topic)
	}
	w.Len(-1) // no user data
	writePartitions(&w, s.Owned)
	return w.Data
}

// ParseSubscription reads any version of Kafka's format.
func ParseSubscription(data []byte) (s Subscription, ok bool) {
	r := binfmt.Reader{Data: data}
	version := r.Int16()
	for range r.Len() {
		s.Topics = append(s.Topics, r.Text())
	}
	if r.Bytes(); version >= 1 {
		s.Owned = readPartitions(&r)
	}
	return s, !r.Failed
}

// EncodeAssignment returns what a leader sends for one consumer.
func EncodeAssignment(partitions []kafka.TopicPartition) []byte {
	var w binfmt.Writer
	w.Int16(0)
	writePartitions(&w, partitions)
	w.Len(-1) // no user data
	return w.Data
}

// ParseAssignment returns a consumer's partitions in order, and none for bytes that are not an assignment.
func ParseAssignment(data []byte) []kafka.TopicPartition {
	r := binfmt.Reader{Data: data}
	r.Int16()
	if partitions := readPartitions(&r); !r.Failed {
		return partitions
	}
	return nil
}

// ByTopic yields each run of partitions of one topic, which is how Kafka's formats list them.
func ByTopic(partitions []kafka.TopicPartition) iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		var numbers []int32
		for i, tp := range partitions {
			numbers = append(numbers, tp.Partition)
			if i+1 < len(partitions) && partitions[i+1].Topic == tp.Topic {
				continue
			}
			if !yield(tp.Topic, numbers) {
				return
			}
			numbers = nil
		}
	}
}

func writePartitions(w *binfmt.Writer, partitions []kafka.TopicPartition) {
	var body binfmt.Writer
	topics := 0
	for topic, numbers := range ByTopic(slices.SortedFunc(slices.Values(partitions), kafka.TopicPartition.Compare)) {
		topics++
		body.Text(topic)
		body.Int32s(numbers)
	}
	w.Len(topics)
	w.Data = append(w.Data, body.Data...)
}

func readPartitions(r *binfmt.Reader) (partitions []kafka.TopicPartition) {
	for range r.Len() {
		topic := r.Text()
		for range r.Len() {
			partitions = append(partitions, kafka.TopicPartition{Topic: topic, Partition: r.Int32()})
		}
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	return partitions
}
