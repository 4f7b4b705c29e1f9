package script

import (
	"errors"
	"fmt"

	"github.com/isrsim/isrsim/kafka"
)

// visible returns the values that a read_committed consumer would get.
func visible(s *Session, subject Subject) (Value, error) {
	partition := s.cluster.Partition(subject.Partition)
	p, err := partition.State()
	if err != nil {
		return Value{}, err
	}
	if p.Leader == kafka.NoBroker {
		return Value{}, errors.New("there is no leader")
	}
	if r, _ := partition.Replica(p.Leader); r.Len() > maxValues {
		return Value{}, fmt.Errorf("the log has %d records, and at most %d are compared", r.Len(), maxValues)
	}
	records, err := partition.Visible()
	return valuesBelow(records, p.LSO), err
}
