package log

import (
	"encoding/binary"

	"github.com/isrsim/isrsim/kafka"
)

// NoSequence is the sequence of a transactional batch that a broker writes for a producer. Only its epoch is checked.
const NoSequence = -1

// WithTransaction returns a batch with the same records, as part of its producer's transaction. It needs [Batch.WithProducer] too.
func (b *Batch) WithTransaction() *Batch {
	b = new(*b)
	b.traits |= transactional
	return b
}

// Transactional reports whether the batch is part of a transaction, or the marker that ends one.
func (b *Batch) Transactional() bool { return b.is(transactional) }

// Marker ends a producer's transaction in one partition. It takes an offset, and consumers do not hand it on.
type Marker struct {
	Commit bool // or else abort
	// CoordinatorEpoch is the leader epoch of its writer, which lets a log refuse one that was deposed.
	CoordinatorEpoch int32
}

// A marker's key is a version and its type, and its value a version and the coordinator's epoch.
const (
	markerVersionSize = 2
	commitType        = 1
)

// NewMarker returns a control batch, whose one record is the marker in Kafka's format. The producer's sequence is not used.
func NewMarker(id kafka.RecordID, p Producer, m Marker) *Batch {
	var key [markerVersionSize + 2]byte
	var value [markerVersionSize + 4]byte
	if m.Commit {
		binary.BigEndian.PutUint16(key[markerVersionSize:], commitType)
	}
	binary.BigEndian.PutUint32(value[markerVersionSize:], uint32(m.CoordinatorEpoch))
	b := NewBatch(id, []Record{{Key: key[:], Value: value[:]}})
	b.producerID, b.producerEpoch, b.sequence, b.traits = p.ID, p.Epoch, NoSequence, transactional|control
	return b
}

// Marker returns what a control batch says. ok is false for a batch of records.
func (b *Batch) Marker() (m Marker, ok bool) {
	if !b.is(control) {
		return Marker{}, false
	}
	return b.marker(), true
}

func (b *Batch) marker() Marker {
	_, keyEnd, _ := b.payload.field(0)
	value, valueEnd, _ := b.payload.field(keyEnd)
	return Marker{
		Commit:           b.payload[keyEnd-1] == commitType,
		CoordinatorEpoch: int32(binary.BigEndian.Uint32([]byte(b.payload[value+markerVersionSize : valueEnd]))),
	}
}

// spent reports whether the batch is a control batch whose marker the cleaner has removed.
func (b *Batch) spent() bool { return b.is(control) && b.Len() == 0 }

// checkMarker refuses a marker from before the producer's last batch, or from a coordinator before that of its last marker.
func (l *Log) checkMarker(b *Batch) kafka.Error {
	switch at, known := l.findProducer(b.producerID); {
	case known && b.producerEpoch < l.producers[at].epoch:
		return kafka.ErrInvalidProducerEpoch
	case known && b.marker().CoordinatorEpoch < l.producers[at].coordinatorEpoch:
		return kafka.ErrTransactionCoordinatorFenced
	}
	return kafka.NoError
}
