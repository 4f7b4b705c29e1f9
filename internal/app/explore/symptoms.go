package explore

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
)

// symptoms are what a run has seen of the [Flaws]. Each is narrow, lest a flaw be blamed for a new bug.
type symptoms struct {
	strays     []event.Replica  // in the ELR, and out of the assignment at some time since they entered it
	expansions []expansion      // that have had no answer
	recreators []kafka.BrokerID // have made a log anew that an offline directory still has
	reigns     map[event.Replica]reign
	// written has, by producer, the partitions of its open transaction, and whether each has since been without a leader.
	written map[int64]map[kafka.TopicPartition]bool
	seen    map[kafka.TopicPartition]symptom
}

// A symptom is something that has happened to a partition. They combine as bits.
type symptom uint8

const (
	restarted       symptom = 1 << iota // an idempotent producer has begun its numbering again
	lossyLastLeader                     // the last known leader has been elected after a fault took a committed record from it
	lossyStray                          // a stray has been elected without a committed record
	lossyNewcomer                       // a fetch with no broker epoch has admitted a replica without a committed record
	passedNewcomer                      // so has an expansion that its leader had forgotten
	staleProgress                       // a leader that skipped an epoch has committed what a member lacks
	markerSkipped                       // it has been without a leader between a write and the end of its transaction
)

func (s *symptoms) note(tp kafka.TopicPartition, what symptom, happened bool) {
	if happened {
		s.seen[tp] |= what
	}
}

// An expansion is a leader's request to admit a replica to the ISR.
type expansion struct {
	leader    event.Replica
	newcomer  kafka.BrokerID
	epochless bool // the fetch that earned it had no broker epoch
	passed    bool // the leader has forgotten it, and committed what the newcomer lacks
}

// A reign is the epoch in which a process believes that it leads.
type reign struct {
	epoch   int32
	skipped bool // it went on leading from an epoch before the last
}

func (r *Run) noteSymptoms(e event.Event) {
	s := &r.symptoms
	switch e := e.(type) {
	case *event.Fault:
		if e.Kind == event.Start {
			maps.DeleteFunc(s.reigns, func(leader event.Replica, _ reign) bool { return leader.Broker == e.Broker })
		}
	case *event.LogDiscarded:
		if e.Cause == event.Recreated {
			s.recreators = append(s.recreators, e.Broker)
		}
	case *event.SequenceRestarted:
		s.seen[e.Partition] |= restarted
	case *event.TxnAppended:
		if s.written[e.ProducerID] == nil {
			s.written[e.ProducerID] = map[kafka.TopicPartition]bool{}
		}
		if _, known := s.written[e.ProducerID][e.Partition]; !known {
			state, _ := r.Cluster().Partition(e.Partition).State() // a deposed leader still takes writes
			s.written[e.ProducerID][e.Partition] = state.Leader == kafka.NoBroker
		}
	case *event.TxnStateChanged:
		if e.Cause == event.TxnMarkersWritten {
			for tp, wasLeaderless := range s.written[e.ProducerID] {
				s.note(tp, markerSkipped, wasLeaderless)
			}
			delete(s.written, e.ProducerID)
		}
	case *event.PartitionChanged:
		for _, partitions := range s.written {
			if _, open := partitions[e.Partition]; open && e.New.Leader == kafka.NoBroker {
				partitions[e.Partition] = true
			}
		}
		r.noteElection(e)
		r.noteAdmission(e)
	case *event.ISRProposed:
		r.noteProposal(e)
	case *event.ISRConfirmed:
		s.answered(e.Replica)
	case *event.ISRRejected:
		if e.Err == kafka.ErrIneligibleReplica {
			s.answered(e.Replica)
		}
	case *event.RoleChanged:
		s.answered(e.Replica)
		s.noteRole(e)
	case *event.HighWatermarkMoved:
		r.noteCommit(e)
		r.noteStaleProgress(e)
	}
}

func (s *symptoms) noteRole(e *event.RoleChanged) {
	last, led := s.reigns[e.Replica]
	delete(s.reigns, e.Replica)
	if e.Leader == e.Broker {
		s.reigns[e.Replica] = reign{epoch: e.Epoch, skipped: led && e.Epoch > last.epoch+1}
	}
}

func (r *Run) noteStaleProgress(e *event.HighWatermarkMoved) {
	if !r.symptoms.reigns[e.Replica].skipped {
		return
	}
	leader, _ := r.Cluster().Partition(e.Partition).Replica(e.Broker) // it has just acted
	r.symptoms.note(e.Partition, staleProgress, slices.ContainsFunc(leader.Followers, func(f isr.Progress) bool {
		return f.LEO >= leader.HW && r.lacksCommitted(e.Partition, f.Follower) && !r.hasLost(f.Follower)
	}))
}

// hasLost reports whether a fault has taken data from a broker that has not yet caught up.
func (r *Run) hasLost(id kafka.BrokerID) bool {
	return slices.ContainsFunc(r.losers, func(l loser) bool { return l.id == id })
}

func (s *symptoms) answered(leader event.Replica) {
	s.expansions = slices.DeleteFunc(s.expansions, func(x expansion) bool { return x.leader == leader })
}

func (r *Run) noteProposal(e *event.ISRProposed) {
	for _, id := range brokers.Without(e.To, e.From...) {
		leader, _ := r.Cluster().Partition(e.Partition).Replica(e.Broker) // it has just acted
		epochless := r.space.Profile.Has(rule.BrokerEpochInISR) && slices.ContainsFunc(leader.Followers, func(f isr.Progress) bool {
			return f.Follower == id && f.BrokerEpoch == kafka.NoEpoch
		})
		r.symptoms.expansions = append(r.symptoms.expansions, expansion{leader: e.Replica, newcomer: id, epochless: epochless})
	}
}

func (r *Run) noteAdmission(e *event.PartitionChanged) {
	for _, x := range r.symptoms.expansions {
		admitted := x.leader.Partition == e.Partition && e.Old != nil && slices.Contains(brokers.Without(e.New.ISR, e.Old.ISR...), x.newcomer)
		if admitted && r.lacksCommitted(e.Partition, x.newcomer) {
			r.symptoms.note(e.Partition, lossyNewcomer, x.epochless)
			r.symptoms.note(e.Partition, passedNewcomer, x.passed)
		}
	}
}

func (r *Run) noteCommit(e *event.HighWatermarkMoved) {
	for i, x := range r.symptoms.expansions {
		if x.leader != e.Replica || !e.Leader || !r.lacksCommitted(e.Partition, x.newcomer) {
			continue
		}
		p := r.Cluster().Partition(e.Partition)
		if leader, _ := p.Replica(e.Broker); !slices.Contains(leader.Proposed, x.newcomer) {
			state, _ := p.State()
			r.symptoms.expansions[i].passed = true
			r.symptoms.note(e.Partition, passedNewcomer, slices.Contains(state.ISR, x.newcomer))
		}
	}
}

func (r *Run) noteElection(e *event.PartitionChanged) {
	s, winner := &r.symptoms, event.Replica{Partition: e.Partition, Broker: e.New.Leader}
	switch {
	case e.Election == event.LastKnownElection && r.lacksCommitted(e.Partition, winner.Broker):
		s.note(e.Partition, lossyLastLeader, r.hasLost(winner.Broker))
	case e.Election == event.ELRElection && slices.Contains(s.strays, winner) && r.lacksCommitted(e.Partition, winner.Broker):
		s.seen[e.Partition] |= lossyStray
	}
	s.strays = slices.DeleteFunc(s.strays, func(stray event.Replica) bool {
		return stray.Partition == e.Partition && !slices.Contains(e.New.ELR, stray.Broker)
	})
	for _, id := range brokers.Without(e.New.ELR, e.New.Replicas...) {
		s.strays = append(s.strays, event.Replica{Partition: e.Partition, Broker: id})
	}
}
