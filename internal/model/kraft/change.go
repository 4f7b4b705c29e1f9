package kraft

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// strategy is how hard an election tries.
type strategy uint8

const (
	online    strategy = iota // keep the leader if it will do, else find a safe one
	preferred                 // as online, but try the first replica before the leader
	unclean                   // as online, but any replica is better than none
)

// change builds a partition's next state, as Kafka's PartitionChangeBuilder does.
// Whatever prompts it edits next, and build works out all that follows.
type change struct {
	profile  *kafka.Profile
	old      *kafka.PartitionState
	next     kafka.PartitionState
	strategy strategy
	minISR   int
	canLead  func(kafka.BrokerID) bool
	// restarted came back from an unclean shutdown, and may have lost any record.
	restarted kafka.BrokerID
	longest   []kafka.BrokerID // see recovery.go
}

// build returns the new state, or nil if nothing changes.
func (c *change) build() (*kafka.PartitionState, event.Election) {
	old, next := c.old, &c.next
	hasELR := c.profile.Has(rule.EligibleLeaderReplicas)

	c.completeReassignment()
	if hasELR {
		c.updateELR()
	}
	shrunk := !brokers.Subset(old.ISR, next.ISR)

	leader, how := c.elect()
	next.Leader = leader
	switch how {
	case event.ELRElection:
		next.ISR, next.ELR = []kafka.BrokerID{leader}, brokers.Without(next.ELR, leader)
	case event.LastKnownElection, event.UncleanElection, event.RecoveryElection:
		// The winner's log is the truth from now on, and nobody else is known to match it.
		next.ISR, next.ELR = []kafka.BrokerID{leader}, nil
	}

	switch {
	case !hasELR:
		if len(next.ISR) == 0 {
			next.ISR = old.ISR // the only trace of who has every committed record
		}
	case leader != kafka.NoBroker:
		next.LastKnownELR = nil
	case old.Leader != kafka.NoBroker && c.profile.Has(rule.CureRemovedReplicaInELR) && !slices.Contains(next.Replicas, old.Leader) && len(next.ISR) > 0:
		next.LastKnownELR = next.ISR[:1:1]
	case old.Leader != kafka.NoBroker:
		next.LastKnownELR = []kafka.BrokerID{old.Leader}
	}

	// A replica that leaves the assignment is shut out by the new epoch.
	if leader != old.Leader || !brokers.Subset(old.Replicas, next.Replicas) || shrunk && c.profile.Has(rule.ShrinkBumpsLeaderEpoch) {
		next.LeaderEpoch++
	}
	if sameState(old, next) {
		return nil, ""
	}
	state := *next
	state.PartitionEpoch++
	return &state, how
}

// updateELR keeps the replicas that are out of the ISR and still have every committed
// record. The HW stands still below min.insync.replicas, so whoever leaves then misses none.
func (c *change) updateELR() {
	if len(c.next.ISR) >= c.minISR {
		c.next.ELR = nil
		return
	}
	left := brokers.Without(union(c.next.ELR, c.old.ISR), c.next.ISR...)
	if c.profile.Has(rule.CureRemovedReplicaInELR) {
		left = brokers.Within(left, c.next.Replicas)
	}
	c.next.ELR = brokers.Sorted(brokers.Without(left, c.restarted))
}

// elect chooses the leader. Candidates are tried in the order of the assignment:
// the controller does not know how long anyone's log is.
func (c *change) elect() (kafka.BrokerID, event.Election) {
	next := &c.next
	pool, how := next.ISR, event.CleanElection
	if len(pool) == 0 {
		pool, how = next.ELR, event.ELRElection
	}
	safe := func(id kafka.BrokerID) bool { return slices.Contains(pool, id) && c.canLead(id) }

	if first := next.Replicas[0]; c.strategy == preferred && first != c.old.Leader && safe(first) {
		if how == event.CleanElection {
			how = event.PreferredElection
		}
		return first, how
	}
	if safe(c.old.Leader) {
		return c.old.Leader, ""
	}
	if i := slices.IndexFunc(next.Replicas, safe); i >= 0 {
		return next.Replicas[i], how
	}

	if c.profile.Has(rule.CureLastKnownLeader) && c.profile.Has(rule.EligibleLeaderReplicas) && needsRecovery(next) && c.strategy != unclean {
		if id := c.recoveredLeader(); id != kafka.NoBroker {
			return id, event.RecoveryElection
		}
		return kafka.NoBroker, ""
	}

	// No replica is sure to have everything. The last leader is the best guess,
	// and is taken even if unclean election is off.
	if len(pool) == 0 && len(c.old.LastKnownELR) == 1 {
		if last := c.old.LastKnownELR[0]; c.canLead(last) || !c.profile.Has(rule.LastKnownLeaderActive) {
			return last, event.LastKnownElection
		}
	}
	if i := slices.IndexFunc(next.Replicas, c.canLead); i >= 0 && c.strategy == unclean {
		return next.Replicas[i], event.UncleanElection
	}
	return kafka.NoBroker, ""
}

func sameState(a, b *kafka.PartitionState) bool {
	return a.Leader == b.Leader && a.LeaderEpoch == b.LeaderEpoch &&
		slices.Equal(a.Replicas, b.Replicas) && slices.Equal(a.ISR, b.ISR) &&
		slices.Equal(a.ELR, b.ELR) && slices.Equal(a.LastKnownELR, b.LastKnownELR) &&
		slices.Equal(a.Adding, b.Adding) && slices.Equal(a.Removing, b.Removing)
}

// newChange starts a change to a partition that exists, with the strategy that its topic allows.
func (c *controller) newChange(tp kafka.TopicPartition) *change {
	old, config := c.log.image.Partition(tp), c.topicConfigs[tp.Topic]
	// Kafka takes the replication factor of a whole topic from its partition 0.
	factor := len(c.log.image.Partition(kafka.TopicPartition{Topic: tp.Topic}).Replicas)
	ch := &change{
		profile: c.profile, old: old, next: *old,
		minISR: min(config.minISR, factor), canLead: c.withOnlineDir(tp, c.isActive), restarted: kafka.NoBroker, longest: c.longestLogs(tp),
	}
	if config.unclean {
		ch.strategy = unclean
	}
	return ch
}

// apply builds a change and appends it to the log. It reports whether anything changed.
func (c *controller) apply(tp kafka.TopicPartition, ch *change, reason string) bool {
	state, how := ch.build()
	if state == nil {
		return false
	}
	c.setPartition(tp, ch.old, state, how, reason)
	return true
}
