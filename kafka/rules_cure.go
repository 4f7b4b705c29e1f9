package kafka

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// allCures is the setting that switches every cure.
const allCures = rulePrefix + "cures"

// Cures returns the rules that no release has. Each fixes one known flaw of Kafka, and is named after it.
// A cure changes nothing until a cluster meets its flaw, so any release accepts it.
// The setting "rule.cures" switches them all, except those that have a setting of their own.
func Cures() []RuleInfo { return slices.Clone(cureTable) }

var cureTable = []RuleInfo{
	{
		Rule: rule.CureLastKnownLeader, Name: "cure-last-known-leader",
		Summary: "With ISR and ELR empty, the controller waits to hear from each replica that was last in them, and elects the longest log, as KIP-966 plans.",
	},
	{
		Rule: rule.CureForgottenProposal, Name: "cure-forgotten-proposal",
		Summary: "A leader that is sent the partition epoch which it already has goes on waiting for the follower that it has asked to add.",
	},
	{
		Rule: rule.CureSkippedEpoch, Name: "cure-skipped-epoch",
		Summary: "A leader that has missed a leader epoch forgets its followers' offsets.",
	},
	{
		Rule: rule.CureUnregisteredFetch, Name: "cure-unregistered-fetch",
		Summary: "Where followers send a broker epoch, a fetch without one earns no place in the ISR, and cannot raise an offset that a fetch with one gave.",
	},
	{
		Rule: rule.CureUnregisteredCoordinator, Name: "cure-unregistered-coordinator",
		Summary: "A starting broker that has not registered loads no coordinator, and so writes nothing in the leader epoch of its last run.",
	},
	{
		Rule: rule.CureRemovedReplicaInELR, Name: "cure-removed-replica-in-elr",
		Summary: "A replica that leaves the assignment leaves the ELR too, and a member of the ISR takes its place as the last known leader.",
	},
	{
		Rule: rule.CureRetargetedMove, Name: "cure-retargeted-move",
		Summary: "A move with a new target no longer adds a replica that the target lacks, nor removes one that it has.",
	},
	{
		Rule: rule.CureCancelledMove, Name: "cure-cancelled-move",
		Summary: "The controller refuses to cancel a move if fewer than min.insync.replicas replicas would be left in the ISR and the ELR.",
	},
	{
		Rule: rule.CureSequenceRestart, Name: "cure-sequence-restart",
		Summary: "An unknown idempotent producer must begin at sequence 0, and a producer takes no batch into a new epoch while a copy from the old one may be in the log or on its way.",
	},
	{
		Rule: rule.CureSkippedMarker, Name: "cure-skipped-marker",
		Summary: "A coordinator holds a marker back until its partition has a leader, as it did before 4.3.",
	},
	{
		Rule: rule.CureDuplicateLog, Name: "cure-duplicate-log",
		Summary: "A broker that starts with a log directory offline makes no log for a replica that may be in it.",
	},
	{
		Rule: rule.CureEmptiedSegment, Name: "cure-emptied-segment",
		Summary: "An I/O error in log recovery takes the directory offline and leaves the log alone, as it did before 4.0.",
	},
	{
		Rule: rule.CureUncommittedLoad, Name: "cure-uncommitted-load",
		Summary: "A new transaction coordinator goes on loading until its HW has passed all that it has read.",
	},
}
