package explore

import (
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Flaw is a way in which the newest Kafka breaks an invariant inside its promises, traced to its
// source. The generator knows nothing of these: they only explain a finding, or let a search go past it.
type Flaw struct {
	Name, Text string
	cure       kafka.Rule
	harms      harm
	// lingers means that its harm can come after every partition has settled.
	lingers bool
}

// Flaws are all that are known. docs/evidence/known-flaws.md has a scenario for each.
var Flaws = []*Flaw{
	{
		Name: "last-known-leader", cure: rule.CureLastKnownLeader, harms: loss | aftermath,
		Text: "A broker that restarts after a crash leaves the ELR, even if it lost nothing. With the ISR and the ELR " +
			"empty, the last leader is elected although unclean election is off, and it may be the one that lost data.",
	},
	{
		Name: "forgotten-proposal", cure: rule.CureForgottenProposal, harms: loss | aftermath,
		Text: "A leader forgets that it has asked to expand the ISR when the metadata log brings a state that it already has. " +
			"Its HW then passes the newcomer, which the controller admits all the same.",
	},
	{
		Name: "skipped-epoch", cure: rule.CureSkippedEpoch, harms: loss | aftermath,
		Text: "A leader that hears at once that it was replaced and elected again keeps what it knew of its followers' logs. " +
			"It then commits records that one of them has truncated meanwhile.",
	},
	{
		Name: "unregistered-fetch", cure: rule.CureUnregisteredFetch, harms: loss | aftermath,
		Text: "A starting broker fetches before it has registered, with broker epoch -1, which the checks of KIP-903 let pass. " +
			"If that fetch is delayed, it earns a later process with less data its place in the ISR.",
	},
	{
		Name: "unregistered-coordinator", cure: rule.CureUnregisteredCoordinator, harms: loss | aftermath | divergence, lingers: true,
		Text: "A starting broker leads before it has registered, in the leader epoch of its last run, and its coordinators write. " +
			"If it has lost records, it puts others at their offsets in the same epoch, which no truncation tells apart.",
	},
	{
		Name: "removed-replica-in-elr", cure: rule.CureRemovedReplicaInELR, harms: loss | aftermath | stall,
		Text: "A move that ends with the ISR below min.insync.replicas leaves the removed replica in the ELR, though " +
			"its log is deleted. While it is there the last known leader is not elected, and if a later move adds it again, it may lead with an empty log.",
	},
	{
		Name: "retargeted-move", cure: rule.CureRetargetedMove, harms: stall,
		Text: "A move whose new target adds no broker keeps the adding list of its old target. " +
			"It then waits for a replica to be in the ISR that it also removes, and never ends.",
	},
	{
		Name: "cancelled-move", cure: rule.CureCancelledMove, harms: loss | aftermath,
		Text: "Cancelling a move deletes the replicas that it was adding, even those that min.insync.replicas counted on. " +
			"Committed records are then on one broker alone, and go with its disk or its page cache.",
	},
	{
		Name: "sequence-restart", cure: rule.CureSequenceRestart, harms: disorder,
		Text: "A broker takes an unknown producer at any sequence number, and a producer whose sequence is refused sends its batches again " +
			"in a new epoch. A batch that overtook them, or a copy from the old epoch, then goes unrecognised.",
	},
	{
		Name: "skipped-marker", cure: rule.CureSkippedMarker, harms: brokenTxn,
		Text: "A coordinator takes a partition that has no leader for deleted, and completes the transaction without its marker. " +
			"The transaction stays open there, until a marker of that producer's next one ends it (KAFKA-20734).",
	},
	{
		Name: "duplicate-log", cure: rule.CureDuplicateLog, harms: stall, lingers: true,
		Text: "A broker restarts with a directory unreadable before it has told the controller that a replica is there, and makes that log anew in another. " +
			"Once the directory is back it finds both, and refuses to start until an operator deletes one.",
	},
	{
		Name: "emptied-segment", cure: rule.CureEmptiedSegment, harms: loss | aftermath,
		Text: "A broker that starts on a full disk cannot write a producer snapshot in log recovery. " +
			"It takes that error for corruption, and empties the active segment.",
	},
	{
		Name: "uncommitted-load", cure: rule.CureUncommittedLoad, harms: brokenTxn,
		Text: "A new transaction coordinator acts on records that its HW has not passed: it writes their markers, and admits writes to their partitions. " +
			"The next one may lack those records, and then aborts what was partly committed, or never ends it.",
	},
}

// A harm is a kind of violation. They combine as bits.
type harm uint8

const (
	loss       harm = 1 << iota // of committed records
	stall                       // partitions or brokers do not recover
	divergence                  // replicas have different records
	disorder                    // an idempotent producer's records are duplicated or reordered
	brokenTxn                   // a transaction is torn, or hangs
	aftermath                   // anything that clients see in a run that has had a loss
)

var lossInvariants = []outcome.Invariant{outcome.AckedRecordLost, outcome.CommittedRecordLost, outcome.ReadRecordLost}

// harmOf tells the kind of one of the run's violations.
func (r *Run) harmOf(s subject, all []breach) (h harm) {
	switch name := s.name; {
	case slices.Contains(lossInvariants, name):
		return loss
	case name == NoRecovery && r.replicasStalled:
		return stall
	case name == outcome.LogsDiverge:
		return divergence
	case name == outcome.OffsetsOutOfOrder && kafka.IsInternalTopic(s.partition.Topic):
		h = divergence // a truncation into a batch that differs leaves a hole
	case name == outcome.IdempotenceBroken:
		h = disorder
	case slices.Contains(txnInvariants, name), name == NoRecovery && r.space.Transactions:
		h = brokenTxn
	}
	if slices.ContainsFunc(all, func(b breach) bool { return slices.Contains(lossInvariants, b.name) }) {
		h |= aftermath
	}
	return h
}

// allCures is the setting that switches on the cure of every flaw.
const allCures = "rule.cures"

// withCures returns a cluster's settings with the cures of some flaws switched on.
func withCures(settings kafka.Settings, flaws []*Flaw) kafka.Settings {
	switches := kafka.Settings{}
	for _, f := range flaws {
		switches["rule."+f.cure.String()] = "on"
	}
	settings = merged(settings, nil)
	maps.DeleteFunc(settings, func(name, _ string) bool { return switches[strings.ToLower(name)] != "" })
	if len(flaws) == len(Flaws) {
		switches = kafka.Settings{allCures: "on"}
	}
	return merged(settings, switches)
}
