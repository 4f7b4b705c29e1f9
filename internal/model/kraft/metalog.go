package kraft

import (
	"iter"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const minRetained = 1000 // records

// record says what one entry of the log changed. The new value is in the image.
type record struct {
	kind      recordKind
	partition kafka.TopicPartition // only its Topic, in a topicRecord
	brokers   []kafka.BrokerID     // the partition's replicas, before and after
}

type recordKind uint8

const (
	brokerRecord recordKind = iota
	topicRecord
	partitionRecord
)

// metadataLog is the topic __cluster_metadata: its latest records, and the result of them all.
type metadataLog struct {
	env            node.Env
	image          metadata.Draft
	brokerSettings map[kafka.BrokerID]kafka.Settings

	start     int64    // the offset of records[0]; offset 0 is a broker that has nothing
	records   []record // only ever appended to or replaced, so answers can share it
	committed int64

	polls []*poll // oldest connection first
}

func newMetadataLog(env node.Env) *metadataLog {
	return &metadataLog{
		env: env, brokerSettings: map[kafka.BrokerID]kafka.Settings{},
		start: 1, committed: 1,
	}
}

// end returns the offset that the next record gets.
func (l *metadataLog) end() int64 { return l.start + int64(len(l.records)) }

func (l *metadataLog) append(r record) { l.records = append(l.records, r) }

func (l *metadataLog) setBroker(b metadata.Broker) {
	l.image.SetBroker(b)
	l.append(record{kind: brokerRecord})
}

func (l *metadataLog) setBrokerSettings(id kafka.BrokerID, settings kafka.Settings) {
	l.brokerSettings[id] = settings
	l.append(record{kind: brokerRecord})
}

func (l *metadataLog) setTopic(t *metadata.Topic) {
	l.image.SetTopic(t)
	l.append(record{kind: topicRecord, partition: kafka.TopicPartition{Topic: t.Name}})
}

func (l *metadataLog) removeTopic(t *metadata.Topic) {
	for tp, state := range l.partitionsOf(t) {
		l.append(record{partitionRecord, tp, state.Replicas})
	}
	l.image.RemoveTopic(t.Name)
	l.append(record{kind: topicRecord, partition: kafka.TopicPartition{Topic: t.Name}})
}

func (l *metadataLog) setPartition(tp kafka.TopicPartition, old, state *kafka.PartitionState) {
	brokers := state.Replicas
	if old != nil {
		brokers = union(brokers, old.Replicas)
	}
	l.image.SetPartition(tp, state)
	l.append(record{partitionRecord, tp, brokers})
}

func (l *metadataLog) partitionsOf(t *metadata.Topic) iter.Seq2[kafka.TopicPartition, *kafka.PartitionState] {
	return func(yield func(kafka.TopicPartition, *kafka.PartitionState) bool) {
		for n := range t.Partitions {
			tp := kafka.TopicPartition{Topic: t.Name, Partition: int32(n)}
			if !yield(tp, l.image.Partition(tp)) {
				return
			}
		}
	}
}

// commit wakes the parked fetches if there is anything new. It then drops old
// records, keeping about as many as would cost a broker more than a snapshot.
func (l *metadataLog) commit(partitions int) {
	if l.committed == l.end() {
		return
	}
	l.answerPolls()
	l.committed = l.end()

	if keep := minRetained + partitions; len(l.records) > 2*keep {
		l.records = slices.Clone(l.records[len(l.records)-keep:])
		l.start = l.committed - int64(keep)
	}
}

func (l *metadataLog) delta(id kafka.BrokerID, offset int64) *metadataDelta {
	delta := &metadataDelta{end: l.end(), image: l.image.Publish(), settings: l.brokerSettings[id], snapshot: offset < l.start}
	if !delta.snapshot {
		delta.records = l.records[offset-l.start:]
	}
	return delta
}
