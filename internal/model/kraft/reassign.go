package kraft

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// A reassignment is nothing but a partition's Adding and Removing lists. The controller
// does not drive it or time it out: it only asks, at every change, whether it is done.

func (c *controller) alterReassignments(moves []control.Move) []error {
	errs := make([]error, len(moves))
	for i, move := range moves {
		errs[i] = c.alterReassignment(move)
	}
	return errs
}

func (c *controller) alterReassignment(move control.Move) error {
	if !c.profile.Has(rule.KRaftReassignment) {
		return c.unsupported("reassign partitions")
	}
	if _, err := control.FindPartition(c.log.image.Publish(), move.Partition); err != nil {
		return err
	}
	if move.Replicas == nil {
		return c.cancelReassignment(move.Partition)
	}
	return c.startReassignment(move.Partition, move.Replicas)
}

// startReassignment adds the new replicas beside the old. Their brokers need only be
// registered. A new target is compared with all the replicas, so it drops none at once.
func (c *controller) startReassignment(tp kafka.TopicPartition, target []kafka.BrokerID) error {
	if err := control.CheckReplicas(target); err != nil {
		return err
	}
	if err := control.CheckRegistered(c.log.image.Publish(), target); err != nil {
		return err
	}
	ch := c.newChange(tp)
	ch.strategy = online
	adding, removing := brokers.Sorted(brokers.Without(target, ch.old.Replicas...)), brokers.Sorted(brokers.Without(ch.old.Replicas, target...))
	ch.next.Replicas = slices.Concat(target, removing)
	// As in Kafka, an empty list leaves that of an earlier target in force.
	if len(adding) > 0 {
		ch.next.Adding = adding
	}
	if len(removing) > 0 {
		ch.next.Removing = removing
	}
	if c.profile.Has(rule.CureRetargetedMove) {
		ch.next.Adding, ch.next.Removing = brokers.Within(ch.next.Adding, target), removing
	}
	state, how := ch.build()
	if state == nil {
		return nil
	}
	// Kafka looks up a candidate's log directory in the old assignment, and throws if it has none.
	if slices.Contains(adding, state.Leader) {
		return fmt.Errorf("%w: the move would elect broker %v, which is in the ELR of %v but is not one of its replicas",
			kafka.ErrUnknownServerError, state.Leader, tp)
	}
	c.setPartition(tp, ch.old, state, how, "an operator reassigns it to "+kafka.FormatBrokers(target))
	return nil
}

// cancelReassignment drops the adding replicas at once.
func (c *controller) cancelReassignment(tp kafka.TopicPartition) error {
	ch := c.newChange(tp)
	old, next := ch.old, &ch.next
	if !reassigning(old) {
		return fmt.Errorf("%w: %v is not being reassigned", kafka.ErrNoReassignmentInProgress, tp)
	}
	next.Replicas, next.ISR = brokers.Without(old.Replicas, old.Adding...), brokers.Without(old.ISR, old.Adding...)
	next.Adding, next.Removing = nil, nil
	outOfSync := len(next.ISR) == 0
	if outOfSync {
		if ch.strategy != unclean || len(next.Replicas) == 0 {
			return fmt.Errorf("%w: Unable to revert partition assignment for %s:%d because it would require an unclean leader election.", //nolint:staticcheck,revive // Kafka's words
				kafka.ErrInvalidReplicaAssignment, tp.Topic, tp.Partition)
		}
		next.ISR = next.Replicas[:1:1]
	}
	if c.profile.Has(rule.CureCancelledMove) && ch.dropsNeededCopy() {
		return fmt.Errorf("%w: cancelling the move would leave %v with fewer than min.insync.replicas replicas that have its committed records",
			kafka.ErrInvalidReplicaAssignment, tp)
	}
	state, how := ch.build()
	if outOfSync && how == event.CleanElection {
		how = event.UncleanElection // from an ISR that was made up just now
	}
	c.setPartition(tp, old, state, how, "an operator cancels its reassignment")
	return nil
}

// dropsNeededCopy reports whether replicas go while too few of the others are known to have every committed record.
func (c *change) dropsNeededCopy() bool {
	kept := brokers.Within(union(c.next.ISR, c.next.ELR), c.next.Replicas)
	return c.profile.Has(rule.EligibleLeaderReplicas) && c.strategy != unclean && len(c.old.Adding) > 0 && len(kept) < c.minISR
}

func reassigning(state *kafka.PartitionState) bool {
	return len(state.Adding) > 0 || len(state.Removing) > 0
}

// completeReassignment drops the removing replicas if the others are ready. If the
// leader is among them, the election that follows in the same change replaces it.
func (c *change) completeReassignment() {
	next := &c.next
	if !reassigning(next) {
		return
	}
	replicas, isr := brokers.Without(next.Replicas, next.Removing...), brokers.Without(next.ISR, next.Removing...)
	needed := next.Adding
	lowersFactor := len(next.Adding) < len(next.Removing)
	if c.profile.Has(rule.ReassignmentNeedsFullISR) && (lowersFactor || !c.profile.Has(rule.ReassignmentIgnoresStayers)) {
		needed = replicas
	}
	if len(isr) > 0 && brokers.Subset(needed, isr) {
		next.Replicas, next.ISR, next.Adding, next.Removing = replicas, isr, nil, nil
	}
}
