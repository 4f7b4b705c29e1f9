package script

import (
	"context"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
)

// Mark is a moment of a session on the manual clock. The zero Mark is before its first command.
type Mark struct {
	started bool
	cluster engine.Mark
	history []Line
	memory  memory
	pending bool
}

// Mark returns the present moment.
func (s *Session) Mark() Mark {
	m := Mark{history: slices.Clip(s.history), memory: s.memory, pending: s.pending != nil}
	if s.cluster != nil {
		m.started, m.cluster = true, (*engine.Cluster)(s.cluster).Mark()
	}
	return m
}

// Same reports whether nothing happened to the cluster between two marks of one session.
func (m Mark) Same(other Mark) bool {
	return m.started == other.started && m.cluster.Same(other.cluster)
}

// Fork returns a new session that stands at the mark. It prints nothing on the way there.
func (m Mark) Fork(ctx context.Context, options Options) (*Session, error) {
	s := NewSession(options)
	if s.history = m.history; !m.started {
		return s, nil
	}
	cluster, last, err := m.cluster.Fork(ctx, s.listener())
	if err != nil {
		return nil, err
	}
	s.narrator.Discard()
	s.cluster, s.memory = (*isrsim.Cluster)(cluster), m.memory
	s.pastLoads, s.committers = nil, slices.Clip(s.committers)
	for _, load := range m.memory.pastLoads {
		s.noteLoad(load)
	}
	s.shared.Store(s.cluster)
	for _, consumer := range s.cluster.Consumers() {
		s.adopt(consumer)
	}
	if m.pending {
		s.pending = (*isrsim.Pending)(last)
	}
	return s, nil
}
