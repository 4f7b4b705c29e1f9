package kraft

import (
	"iter"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const minRetained = 1000 // records

// record names what one entry of the log changed: a partition, a topic, or else a broker. The new value is in the image.
type record = kafka.TopicPartition

// offsets lists some of the log's records, oldest first. Like them, it is only ever appended to or replaced.
type offsets []int64

func (o offsets) from(offset int64) offsets {
	at, _ := slices.BinarySearch(o, offset)
	return o[at:]
}

// metadataLog is the topic __cluster_metadata: its latest records, and the result of them all.
type metadataLog struct {
	env            node.Env
	profile        *kafka.Profile
	image          metadata.Draft
	brokerSettings map[kafka.BrokerID]kafka.Settings
	dirs           map[kafka.BrokerID]*brokerDirs

	start     int64    // the offset of records[0]; offset 0 is a broker that has nothing
	records   []record // only ever appended to or replaced, so answers can share it
	committed int64
	// So that a broker need not read the whole log: the records of topics, and those of
	// the partitions of which each broker was a replica, before the change or after it.
	ofTopics offsets
	ofBroker map[kafka.BrokerID]offsets

	polls []*poll // oldest connection first
}

func newMetadataLog(env node.Env, profile *kafka.Profile) *metadataLog {
	return &metadataLog{
		env: env, profile: profile, brokerSettings: map[kafka.BrokerID]kafka.Settings{}, dirs: map[kafka.BrokerID]*brokerDirs{},
		ofBroker: map[kafka.BrokerID]offsets{}, start: 1, committed: 1,
	}
}

// end returns the offset that the next record gets.
func (l *metadataLog) end() int64 { return l.start + int64(len(l.records)) }

func (l *metadataLog) append(r record, replicas ...kafka.BrokerID) {
	for _, id := range replicas {
		l.ofBroker[id] = append(l.ofBroker[id], l.end())
	}
	l.records = append(l.records, r)
}

func (l *metadataLog) appendTopic(name string) {
	l.ofTopics = append(l.ofTopics, l.end())
	l.append(record{Topic: name})
}

func (l *metadataLog) setBroker(b metadata.Broker) {
	l.image.SetBroker(b)
	l.append(record{})
}

func (l *metadataLog) setBrokerSettings(id kafka.BrokerID, settings kafka.Settings) {
	l.brokerSettings[id] = settings
	l.append(record{})
}

func (l *metadataLog) setTopic(t *metadata.Topic) {
	l.image.SetTopic(t)
	l.appendTopic(t.Name)
}

func (l *metadataLog) removeTopic(t *metadata.Topic) {
	for tp, state := range l.partitionsOf(t) {
		l.append(tp, state.Replicas...)
		l.unassign(tp, state.Replicas, nil)
	}
	l.image.RemoveTopic(t.Name)
	l.appendTopic(t.Name)
}

func (l *metadataLog) setPartition(tp kafka.TopicPartition, old, state *kafka.PartitionState) {
	brokers := state.Replicas
	if old != nil {
		brokers = union(brokers, old.Replicas)
		l.unassign(tp, old.Replicas, state.Replicas)
	}
	l.image.SetPartition(tp, state)
	l.append(tp, brokers...)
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
		l.ofTopics = slices.Clone(l.ofTopics.from(l.start))
		for id, own := range l.ofBroker {
			l.ofBroker[id] = slices.Clone(own.from(l.start))
		}
	}
}

func (l *metadataLog) delta(id kafka.BrokerID, offset int64) *metadataDelta {
	delta := &metadataDelta{end: l.end(), image: l.image.Publish(), snapshot: offset < l.start}
	delta.settings = l.profile.WithDefaults(l.brokerSettings[id], l.brokerSettings[kafka.AllBrokers])
	if offset == 0 {
		delta.dirs = l.assignedOn(id)
	}
	if !delta.snapshot {
		delta.records = l.records[offset-l.start:]
		delta.ofTopics, delta.ofBroker = l.ofTopics.from(offset), l.ofBroker[id].from(offset)
	}
	return delta
}
