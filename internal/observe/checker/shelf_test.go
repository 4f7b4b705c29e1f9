package checker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

var firstFiller = kafka.NewRecordID(2, 40)

// fill gives some brokers five records of filler, and has them commit those. The first is the leader.
func (s *stream) fill(who ...kafka.BrokerID) {
	for i, b := range who {
		s.logs[b].ids = []kafka.RecordID{firstFiller, firstFiller + 1, firstFiller + 2, firstFiller + 3, firstFiller + 4}
		s.emit(&event.Appended{Replica: on(b), Leader: i == 0, Filled: true, First: firstFiller, Count: 5})
	}
	for i, b := range who {
		s.moveHW(b, 5, i == 0)
	}
}

func (s *stream) isShelved() bool { return s.topics[orders.Topic][0].ledger == nil }

func TestAShelvedLedgerComesBackWhole(t *testing.T) {
	then := map[string]func(*stream){
		"a question":  func(s *stream) { s.CommittedEnd(orders) },
		"a produce":   func(s *stream) { s.send(1) },
		"an election": func(s *stream) { s.elect(3, 3, 1) },
		"a deletion":  func(s *stream) { s.emit(&event.TopicDeleted{Topic: orders.Topic}) },
		"a lost disk": func(s *stream) { s.emit(&event.LogDiscarded{Replica: on(2), Cause: event.DiskLost, End: 5}) },
		"a loss": func(s *stream) {
			s.emit(&event.Truncated{Replica: on(1), From: 5, To: 2})
			require.EqualValues(t, 3, s.PartitionTotals(orders).Lost)
		},
	}
	for name, next := range then {
		t.Run(name, func(t *testing.T) {
			shelved, plain := newStream(), newStream()
			plain.also = func(event.Event) { plain.events++ } // as if others came between
			for _, s := range []*stream{shelved, plain} {
				s.elect(2, 1, 2, 3)
				s.elect(1, 1, 2, 3)
				s.fill(1, 2, 3)
				assert.Zero(t, s.PartitionTotals(orders))
				require.Equal(t, s == shelved, s.isShelved())
				next(s)
				for _, l := range s.ledgers {
					l.eventsBefore = 0
				}
				s.events = 0
			}
			assert.Equal(t, plain.Checker, shelved.Checker)
		})
	}
}

func TestOnlyAPlainFillIsShelved(t *testing.T) {
	for name, play := range map[string]func(*stream){
		"a produce came first":             func(s *stream) { s.send(1); s.fill(1, 2, 3) },
		"a member of the ISR lacks it":     func(s *stream) { s.fill(1, 2) },
		"a follower out of the ISR has it": func(s *stream) { s.store(1, 1, 2); s.fill(1, 2, 3) },
		"a deposed leader commits it":      func(s *stream) { s.fill(2, 1, 3) },
		"a follower holds other records": func(s *stream) {
			s.also = func(e event.Event) {
				if a, ok := e.(*event.Appended); ok && a.Broker == 3 {
					s.last.ledger.mirror(3).runs[0].First++
				}
			}
			s.fill(1, 2, 3)
		},
	} {
		s := newStream()
		play(s)
		assert.False(t, s.isShelved(), name)
	}
}
