package explore

import (
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Flaw is a way in which the newest Kafka breaks an invariant inside its promises, traced to its
// source. The generator knows nothing of these: they only explain a finding, or let a search go past it.
type Flaw struct {
	Name, Text string
	explains   func(*Run, outcome.Violation) bool
}

// Flaws are all that are known. docs/evidence/known-flaws.md has a scenario for each.
var Flaws = []*Flaw{
	{
		Name: "last-known-leader",
		Text: "A broker that restarts after a crash leaves the ELR, even if it lost nothing. With the ISR and the ELR " +
			"empty, the last leader is elected although unclean election is off, and it may be the one that lost data.",
		explains: func(r *Run, v outcome.Violation) bool { return r.shows(v, lossyLastLeader) },
	},
	{
		Name: "forgotten-proposal",
		Text: "A leader forgets that it has asked to expand the ISR when the metadata log brings a state that it already has. " +
			"Its HW then passes the newcomer, which the controller admits all the same.",
		explains: func(r *Run, v outcome.Violation) bool { return r.shows(v, passedNewcomer) },
	},
	{
		Name: "skipped-epoch",
		Text: "A leader that hears at once that it was replaced and elected again keeps what it knew of its followers' logs. " +
			"It then commits records that one of them has truncated meanwhile.",
		explains: func(r *Run, v outcome.Violation) bool { return r.shows(v, staleProgress) },
	},
	{
		Name: "unregistered-fetch",
		Text: "A starting broker fetches before it has registered, with broker epoch -1, which the checks of KIP-903 let pass. " +
			"If that fetch is delayed, it earns a later process with less data its place in the ISR.",
		explains: func(r *Run, v outcome.Violation) bool { return r.shows(v, lossyNewcomer) },
	},
	{
		Name: "removed-replica-in-elr",
		Text: "A move that ends with the ISR below min.insync.replicas leaves the removed replica in the ELR, though " +
			"its log is deleted. While it is there the last known leader is not elected, and if a later move adds it again, it may lead with an empty log.",
		explains: func(r *Run, v outcome.Violation) bool {
			if v.Name != NoRecovery {
				return r.shows(v, lossyStray)
			}
			return r.anyPartition(func(p isrsim.PartitionState) bool {
				return p.Leader == kafka.NoBroker && len(p.ELR) > 0 && !overlap(p.ELR, p.Replicas)
			})
		},
	},
	{
		Name: "retargeted-move",
		Text: "A move whose new target adds no broker keeps the adding list of its old target. " +
			"It then waits for a replica to be in the ISR that it also removes, and never ends.",
		explains: func(r *Run, v outcome.Violation) bool {
			return v.Name == NoRecovery && r.anyPartition(func(p isrsim.PartitionState) bool {
				return overlap(p.Adding, p.Removing) && len(p.ISR) == len(p.Replicas)
			})
		},
	},
	{
		Name: "sequence-restart",
		Text: "A broker takes an unknown producer at any sequence number, and a producer whose sequence is refused sends its batches again " +
			"in a new epoch. A batch that overtook them, or a late copy from the old epoch, then goes unrecognised.",
		explains: func(r *Run, v outcome.Violation) bool {
			return v.Name == outcome.IdempotenceBroken && r.shows(v, restarted)
		},
	},
	{
		Name: "skipped-marker",
		Text: "A coordinator takes a partition that has no leader for deleted, and completes the transaction without its marker. " +
			"The transaction stays open there, until a marker of that producer's next one ends it (KAFKA-20734).",
		explains: func(r *Run, v outcome.Violation) bool {
			return slices.Contains(txnInvariants, v.Name) && r.shows(v, markerSkipped)
		},
	},
	{
		Name: "duplicate-log",
		Text: "A broker restarts with a directory offline before it has told the controller that a replica is there, and makes that log anew in another. " +
			"Once the directory is back it finds both, and refuses to start until an operator deletes one.",
		explains: func(r *Run, v outcome.Violation) bool {
			down := slices.DeleteFunc(r.Cluster().Brokers(), func(b isrsim.BrokerState) bool { return b.Status == isrsim.Running })
			return v.Name == NoRecovery && len(down) > 0 &&
				!slices.ContainsFunc(down, func(b isrsim.BrokerState) bool { return !slices.Contains(r.symptoms.recreators, b.ID) })
		},
	},
}

func (r *Run) flaw(v outcome.Violation) *Flaw {
	if at := slices.IndexFunc(Flaws, func(f *Flaw) bool { return f.explains(r, v) }); at >= 0 {
		return Flaws[at]
	}
	return nil
}

// shows reports whether a violation of safety is in a partition that has had the symptom.
func (r *Run) shows(v outcome.Violation, s symptom) bool {
	return v.Name != NoRecovery && r.symptoms.seen[v.Partition]&s != 0
}

func overlap(a, b []kafka.BrokerID) bool { return brokers.Within(a, b) != nil }

func (r *Run) anyPartition(holds func(isrsim.PartitionState) bool) bool {
	return slices.ContainsFunc(r.Cluster().Topics(), func(t isrsim.TopicState) bool { return slices.ContainsFunc(t.Partitions, holds) })
}
