package kraft

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/kafka"
)

// The kinds of metadata record that bear on replication. Their schemas are in kafka-metadata's jar, under common/metadata.
const (
	registerBrokerRecord     = 0
	topicRecord              = 2
	partitionRecord          = 3
	partitionChangeRecord    = 5
	removeTopicRecord        = 9
	registrationChangeRecord = 17
	clearELRRecord           = 28
)

// image is the metadata log, replayed.
type image struct {
	release.Store
	topics map[[16]byte]string
}

// Store replays the controller's log. A broker could only tell what it last heard, and the controller does not describe topics.
func (d *deployment) Store(context.Context) (release.Store, error) {
	m := image{topics: map[[16]byte]string{}, Store: release.Store{
		Partitions: map[kafka.TopicPartition]kafka.PartitionState{}, Live: map[kafka.BrokerID]bool{}, Controller: kafka.Quorum,
	}}
	log, err := logdir.Read(filepath.Join(d.site.Quorum.Dir, "__cluster_metadata-0"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m.Store, err
	}
	for _, batch := range log.Batches {
		for i := 0; i < len(batch.Records) && !batch.Control; i++ {
			r := &kbin.Reader{Src: batch.Records[i].Value}
			if m.apply(r); !r.Ok() {
				return m.Store, fmt.Errorf("cannot read the metadata record at offset %d", batch.Offset+int64(i))
			}
		}
	}
	return m.Store, nil
}

func (m *image) apply(r *kbin.Reader) {
	_, kind, version := r.Uvarint(), r.Uvarint(), r.Uvarint()
	switch kind {
	case registerBrokerRecord:
		m.Live[kafka.BrokerID(r.Int32())] = false
	case registrationChangeRecord:
		id, _ := kafka.BrokerID(r.Int32()), r.Int64()
		tags(r, func(tag uint32, r *kbin.Reader) {
			if tag == 0 {
				m.Live[id] = r.Int8() < 0
			}
		})
	case topicRecord:
		name := r.CompactString()
		m.topics[r.Uuid()] = name
	case removeTopicRecord:
		name := m.topics[r.Uuid()]
		for tp := range m.Partitions {
			if tp.Topic == name {
				delete(m.Partitions, tp)
			}
		}
	case partitionRecord:
		tp := m.partition(r)
		m.Partitions[tp] = readPartition(r, version)
	case partitionChangeRecord:
		tp := m.partition(r)
		old := m.Partitions[tp]
		m.Partitions[tp] = changePartition(r, old)
		m.Changes = append(m.Changes, release.Change{Partition: tp, Old: old, New: m.Partitions[tp]})
	case clearELRRecord:
		name := r.CompactString()
		for tp, p := range m.Partitions {
			if (name == "" || tp.Topic == name) && len(p.ELR)+len(p.LastKnownELR) > 0 {
				p.ELR, p.LastKnownELR = nil, nil
				p.PartitionEpoch++
				m.Partitions[tp] = p
			}
		}
	}
}

func (m *image) partition(r *kbin.Reader) kafka.TopicPartition {
	number := r.Int32()
	return kafka.TopicPartition{Topic: m.topics[r.Uuid()], Partition: number}
}

func readPartition(r *kbin.Reader, version uint32) (p kafka.PartitionState) {
	p.Replicas, p.ISR, p.Removing, p.Adding = brokers(r), brokers(r), brokers(r), brokers(r)
	p.Leader, p.LeaderEpoch, p.PartitionEpoch = kafka.BrokerID(r.Int32()), r.Int32(), r.Int32()
	if version >= 1 {
		r.Span(16 * int(max(r.CompactArrayLen(), 0))) // the directories
	}
	lists := map[uint32]*[]kafka.BrokerID{1: &p.ELR, 2: &p.LastKnownELR}
	tags(r, func(tag uint32, r *kbin.Reader) {
		if list := lists[tag]; list != nil {
			*list = brokers(r)
		}
	})
	return p
}

func changePartition(r *kbin.Reader, p kafka.PartitionState) kafka.PartitionState {
	const leaderTag = 1
	lists := map[uint32]*[]kafka.BrokerID{0: &p.ISR, 2: &p.Replicas, 3: &p.Removing, 4: &p.Adding, 6: &p.ELR, 7: &p.LastKnownELR}
	p.PartitionEpoch++
	tags(r, func(tag uint32, r *kbin.Reader) {
		if list := lists[tag]; list != nil {
			*list = brokers(r)
		} else if tag == leaderTag {
			p.Leader = kafka.BrokerID(r.Int32())
			p.LeaderEpoch++
		}
	})
	return p
}

// tags visits the tagged fields, which a record has only where they differ from their defaults.
func tags(r *kbin.Reader, visit func(tag uint32, field *kbin.Reader)) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag := r.Uvarint()
		visit(tag, &kbin.Reader{Src: r.Span(int(r.Uvarint()))})
	}
}

func brokers(r *kbin.Reader) (ids []kafka.BrokerID) {
	for range r.CompactArrayLen() {
		ids = append(ids, kafka.BrokerID(r.Int32()))
	}
	return ids
}
