package ack_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

type produce struct {
	level     ack.Level
	required  int64
	deadline  time.Duration
	want, got []kafka.Error
}

// machine holds a purgatory to a plain list that is scanned on every change.
type machine struct {
	purgatory ack.Purgatory
	free      []*ack.Delayed // done, and so reusable
	produces  []*produce
	committed []int64 // the offsets that one Commit answered, in order
	now       time.Duration
	hw        int64
}

func TestEveryProduceIsAnsweredOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{}
		t.Repeat(rapid.StateMachineActions(m))
		m.purgatory.Fail(kafka.ErrKafkaStorageError)
		m.answer(kafka.ErrKafkaStorageError, func(*produce) bool { return true })
		m.Check(t)
	})
}

func (m *machine) answer(err kafka.Error, due func(*produce) bool) {
	for _, p := range m.produces {
		if p.want == nil && due(p) {
			p.want = []kafka.Error{err}
		}
	}
}

func (m *machine) Watch(t *rapid.T) {
	for range rapid.IntRange(1, 6).Draw(t, "produces") {
		p := &produce{
			level:    rapid.SampledFrom([]ack.Level{ack.All, ack.All, 2, 3}).Draw(t, "acks"),
			required: m.hw + rapid.Int64Range(0, 9).Draw(t, "above the HW"),
			deadline: m.now + time.Duration(rapid.IntRange(0, 9).Draw(t, "timeout")),
		}
		m.produces = append(m.produces, p)
		d := &ack.Delayed{}
		if len(m.free) > 0 {
			d, m.free = m.free[0], m.free[1:]
		}
		d.Level, d.Required, d.Deadline = p.level, p.required, p.deadline
		d.Done = func(err kafka.Error) {
			p.got, m.free, m.committed = append(p.got, err), append(m.free, d), append(m.committed, p.required)
		}
		m.purgatory.Watch(d)
	}
}

func (m *machine) Commit(t *rapid.T) {
	m.hw, m.committed = m.hw+rapid.Int64Range(0, 3).Draw(t, "advance"), nil
	size, err := rapid.IntRange(1, 3).Draw(t, "ISR size"), kafka.NoError
	if size == 1 {
		err = kafka.ErrNotEnoughReplicasAfterAppend
	}
	m.purgatory.Commit(m.hw, size, 2)
	m.answer(err, func(p *produce) bool { return p.level == ack.All && p.required <= m.hw })
	require.True(t, slices.IsSorted(m.committed), "answers go out in the order of the log")
}

func (m *machine) Count(t *rapid.T) {
	ahead := m.hw + rapid.Int64Range(0, 5).Draw(t, "the faster follower")
	reached := func(offset int64) int {
		return len(slices.DeleteFunc([]int64{offset, ahead, m.hw}, func(leo int64) bool { return leo < offset }))
	}
	m.purgatory.Count(reached)
	m.answer(kafka.NoError, func(p *produce) bool {
		return p.level == 2 && p.required <= ahead || p.level == 3 && p.required <= m.hw
	})
}

func (m *machine) Expire(t *rapid.T) {
	m.now += time.Duration(rapid.IntRange(0, 3).Draw(t, "wait"))
	m.purgatory.Expire(m.now)
	m.answer(kafka.ErrRequestTimedOut, func(p *produce) bool { return p.deadline <= m.now })
}

func (m *machine) Resign(*rapid.T) {
	m.purgatory.Resign()
	m.answer(kafka.ErrNotLeaderOrFollower, func(*produce) bool { return true })
}

func (m *machine) Check(t *rapid.T) {
	var waiting []int64
	for _, p := range m.produces {
		require.Equal(t, p.want, p.got)
		if p.want == nil {
			waiting = append(waiting, p.required)
		}
	}
	require.Equal(t, len(waiting), m.purgatory.Len())
	require.ElementsMatch(t, waiting, m.purgatory.Waiting())
}
