package snapshot

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/kafka"
)

// Move is a reassignment that has begun.
type Move struct {
	*Partition
	Target []kafka.BrokerID
	// New are the replicas that it adds. Before Kafka 2.4 nothing records them: then
	// Guessed is set, and New is all of the target that is out of the ISR.
	New     []kafka.BrokerID
	Guessed bool
}

// Moves returns the reassignments that have begun, in order.
func (s *Snapshot) Moves() (moves []*Move) {
	for _, p := range s.Partitions {
		if move := s.move(p); move != nil {
			moves = append(moves, move)
		}
	}
	return moves
}

func (s *Snapshot) move(p *Partition) *Move {
	if len(p.Adding)+len(p.Removing) > 0 {
		return &Move{Partition: p, Target: brokers.Without(p.Replicas, p.Removing...), New: p.Adding}
	}
	target := p.Planned
	if target == nil && s.PlanZNode == Unknown && !s.AllMovesListed {
		target = p.Wanted
	}
	switch {
	case target == nil, p.MoveShown, s.Unnoticed(p):
		return nil
	case p.Replicas == nil && p.Planned == nil, p.Replicas != nil && brokers.Without(target, p.Replicas...) != nil:
		return nil
	case p.Planned == nil && (!p.HasState || brokers.Without(target, p.ISR...) == nil):
		return nil // a plan that is over, or that only drops replicas and has not been submitted
	}
	if p.Original != nil {
		return &Move{Partition: p, Target: target, New: brokers.Without(target, p.Original...)}
	}
	return &Move{Partition: p, Target: target, New: brokers.Without(target, p.ISR...), Guessed: true}
}

func (m *Move) String() string {
	if from := brokers.Without(m.Replicas, m.New...); from != nil && !m.Guessed {
		return fmt.Sprintf("%v is moving from %s to %s", m.ID, kafka.FormatBrokers(from), kafka.FormatBrokers(m.Target))
	}
	return fmt.Sprintf("%v is moving to %s", m.ID, kafka.FormatBrokers(m.Target))
}

// Unnoticed reports whether a partition has an entry in the plan's znode that the controller has not acted on.
func (s *Snapshot) Unnoticed(p *Partition) bool {
	switch {
	case p.Planned == nil:
		return false
	case s.PlanRead != Unknown:
		return s.PlanRead == No
	case p.Replicas == nil:
		return false
	case p.MoveShown || len(p.Adding)+len(p.Removing) > 0:
		return !brokers.Same(p.Planned, brokers.Without(p.Replicas, p.Removing...)) || len(p.Adding)+len(p.Removing) == 0
	}
	// A controller's first act is to add the new replicas, or to end a move that has nothing to wait for.
	return brokers.Without(p.Planned, p.Replicas...) != nil || p.HasState && brokers.Without(p.Planned, p.ISR...) == nil
}

// Pending reports whether a plan's file asks something of a partition that is neither done nor known to be submitted.
func (s *Snapshot) Pending(p *Partition) bool {
	return p.Wanted != nil && p.Planned == nil && !slices.Equal(p.Wanted, p.Replicas) && s.move(p) == nil
}
