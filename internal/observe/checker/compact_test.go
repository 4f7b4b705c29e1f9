package checker

import (
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// letters is a log's keys, one for each offset. A capital is a tombstone.
type letters string

func (l letters) Backward() iter.Seq[event.KeyRun] {
	return func(yield func(event.KeyRun) bool) {
		yield(event.KeyRun{Offsets: event.Offsets{To: int64(len(l))}, Key: func(offset int64) ([]byte, bool) {
			key := string(l[offset])
			return []byte(strings.ToLower(key)), key != strings.ToLower(key)
		}})
	}
}

func (s *stream) clean(keys letters, offset int64, who ...kafka.BrokerID) {
	for _, b := range who {
		s.emit(&event.Compacted{Replica: on(b), Below: int64(len(keys)), Removed: []event.Offsets{{From: offset, To: offset + 1}}, Payload: keys})
	}
}

func TestACleanerIsNotTakenAtItsWord(t *testing.T) {
	for name, test := range map[string]struct {
		keys    letters
		removed int64
		want    []outcome.Invariant
		lost    int64
	}{
		"a replaced value":               {"aba", 0, nil, 0},
		"a value under its tombstone":    {"abA", 0, nil, 0},
		"a tombstone that deletes none":  {"cbA", 2, nil, 0},
		"a tombstone, and not its value": {"abA", 2, []outcome.Invariant{outcome.CompactionWrong}, 0},
		"a key's last value":             {"aba", 2, []outcome.Invariant{outcome.CompactionWrong, outcome.AckedRecordLost, outcome.CommittedRecordLost}, 1},
	} {
		s := newStream()
		s.produce(3)
		s.clean(test.keys, test.removed, 1)
		assert.Equal(t, test.want, s.names(), name)
		assert.Equal(t, test.lost, s.Totals().Lost, name)
	}
}

func TestARecordThatAnUncommittedOneReplacedIsOwedIfThatGoes(t *testing.T) {
	s := newStream()
	s.produce(1)
	s.append(1, s.send(1).First, 1)
	s.fetch(1, 2)
	s.clean("aa", 0, 2)
	s.append(1, s.send(1).First, 1)
	s.fetch(1, 2)
	s.clean("aaa", 1, 2)
	assert.Empty(t, s.names())
	s.elect(3, 2, 3)
	s.truncate(2, 1, event.ToEpochEnd)
	assert.Equal(t, []outcome.Invariant{outcome.ISRLacksCommitted}, s.names())
	s.elect(2, 2)
	assert.EqualValues(t, 1, s.Totals().Lost)
}
