package event_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func TestPartitionChangedSaysWhatChanged(t *testing.T) {
	type ids = []kafka.BrokerID
	old := &kafka.PartitionState{Leader: 1, Replicas: ids{1, 2, 3}, ISR: ids{1, 2}}
	check := func(how event.Election, edit func(*kafka.PartitionState), want string) {
		t.Helper()
		now := *old
		edit(&now)
		e := &event.PartitionChanged{Partition: kafka.TopicPartition{Topic: "t"}, Old: old, New: &now, Election: how, Reason: "of this"}
		assert.Equal(t, "t-0: because of this, "+want, e.String())
	}
	check(event.CleanElection, func(s *kafka.PartitionState) { s.Leader, s.LeaderEpoch, s.ISR = 2, 1, ids{2} },
		"broker 2 is elected leader in epoch 1, from the ISR; the ISR shrinks from 1,2 to 2")
	check(event.UncleanElection, func(s *kafka.PartitionState) { s.Leader, s.LeaderEpoch, s.ISR = 3, 1, ids{3} },
		"broker 3 is elected leader in epoch 1, uncleanly from outside the ISR, and may lack committed records; the ISR changes from 1,2 to 3")
	check("", func(s *kafka.PartitionState) {
		s.Leader, s.LeaderEpoch, s.ISR, s.ELR = kafka.NoBroker, 1, nil, ids{1, 2}
	},
		"it goes offline with no replica fit to lead; the ISR empties; the ELR (out of the ISR, but safe to elect) becomes 1,2")
	check("", func(s *kafka.PartitionState) { s.ISR = ids{1, 2, 3} }, "the ISR grows from 1,2 to 1,2,3")
	check("", func(s *kafka.PartitionState) { s.LeaderEpoch, s.Replicas, s.Adding = 1, ids{1, 2, 3, 4}, ids{4} },
		"the replicas become 1,2,3,4 (adding 4, removing none); broker 1 stays leader, in epoch 1")
}
