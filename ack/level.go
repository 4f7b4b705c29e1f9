package ack

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Level is how many replicas must have a batch before its producer is told.
// The zero Level is the safe one, [All], so write the names and not Kafka's
// numbers. A Level above 1 waits for that many ISR members, as only 0.8.2 can.
type Level int16

const (
	// All (acks=all) is answered once the HW has passed the batch.
	All Level = 0
	// Leader (acks=1) is answered once the leader has appended the batch.
	Leader Level = 1
	// None (acks=0) is never answered.
	None Level = -2
)

// FromWire returns the level that Kafka's protocol writes as acks.
func FromWire(acks int16) (Level, error) {
	switch {
	case acks == -1:
		return All, nil
	case acks == 0:
		return None, nil
	case acks > 0:
		return Level(acks), nil
	}
	return All, fmt.Errorf("%w: acks must be 0, 1 or all, not %d", kafka.ErrInvalidRequiredAcks, acks)
}

// Parse reads a level as the acks setting spells it.
func Parse(s string) (Level, error) {
	if strings.EqualFold(s, "all") {
		return All, nil
	}
	n, err := strconv.ParseInt(s, 10, 16)
	if err != nil {
		return All, fmt.Errorf("%w: acks must be 0, 1 or all, not %q", kafka.ErrInvalidRequiredAcks, s)
	}
	return FromWire(int16(n))
}

// Wire returns the level as Kafka's protocol writes it.
func (l Level) Wire() int16 {
	switch l {
	case All:
		return -1
	case None:
		return 0
	}
	return int16(l)
}

// Valid reports whether l is a named level or a number of replicas.
func (l Level) Valid() bool { return l >= All || l == None }

// String returns the level as the acks setting spells it.
func (l Level) String() string {
	if l == All {
		return "all"
	}
	return strconv.Itoa(int(l.Wire()))
}
