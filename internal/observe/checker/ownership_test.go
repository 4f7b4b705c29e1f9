package checker

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func TestTwoMembersShareAPartitionOnlyIfBothAreInTheGroup(t *testing.T) {
	at := func(id kafka.BrokerID) event.Coordinated {
		return event.Coordinated{Group: "g", Broker: id, Log: kafka.TopicPartition{Topic: kafka.OffsetsTopic}}
	}
	for name, c := range map[string]struct {
		between event.Event
		shared  bool
	}{
		"the first still has it":         {&event.RebalanceEnded{Coordinated: at(1)}, true},
		"the first gave it up":           {between: &event.ConsumerUnassigned{Consumer: "g", Member: "a", Partition: orders}},
		"the first was evicted":          {between: &event.MemberLeft{Coordinated: at(1), ClientID: "a"}},
		"the first crashed":              {between: &event.ConsumerStopped{Consumer: "g", Member: "a"}},
		"the second was evicted":         {between: &event.MemberLeft{Coordinated: at(1), ClientID: "b"}},
		"the second has another's word":  {between: &event.MemberJoined{Coordinated: at(2), ClientID: "b"}},
		"a new coordinator knows nobody": {between: &event.CoordinatorLoaded{Broker: 2, Log: at(2).Log}},
	} {
		s := newStream()
		s.emit(&event.RebalanceStarted{Coordinated: at(1)})
		s.emit(&event.MemberJoined{Coordinated: at(1), ClientID: "a"})
		s.emit(&event.MemberJoined{Coordinated: at(1), ClientID: "b"})
		s.emit(&event.ConsumerPositioned{Consumer: "g", Member: "a", Partition: orders})
		s.emit(c.between)
		s.emit(&event.ConsumerPositioned{Consumer: "g", Member: "b", Partition: orders})
		if found := s.Violations(); !c.shared {
			assert.Empty(t, found, name)
		} else if assert.Len(t, found, 1, name) {
			assert.Equal(t, outcome.PartitionShared, found[0].Name)
		}
	}
}
