package reassign

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

// The older tool knows only the plan's znode: a move runs if it is listed there, whatever the controller thinks.

func (r *run) executeByZNode() {
	if !r.planIsSound() {
		return
	}
	switch unknown, dead := r.unknown(), r.deadBrokers(); {
	case len(unknown) > 0 && r.has(rule.ReassignToolChecksFirst):
		names := each(unknown, func(m kafka.Move) string { return r.name(m.Partition) })
		list := "List"
		if r.has(rule.ReassignToolLogDirs) {
			list = "ListBuffer" // Scala prints the type of the parser's result, which changed with log_dirs
		}
		r.fail(kafka.ErrUnknownTopicOrPartition, "The proposed assignment contains non-existent partitions: %s(%s)", list, plan.Join(names, ", "))
	case len(dead) > 0 && r.has(rule.ReassignToolChecksBrokers):
		r.fail(kafka.ErrInvalidReplicaAssignment, "The proposed assignment contains non-existent brokerIDs: %s", commas(dead))
	case r.Plan != nil && r.has(rule.ReassignToolChecksFirst):
		r.changeRateOnly()
	default:
		r.showRollback(r.assignment(topicsOf(r.Moves)))
		r.throttleNewReplicas(r.writePlan)
	}
}

// changeRateOnly is how the throttle of a running plan is changed. The tool does not say that it did.
func (r *run) changeRateOnly() {
	busy := func() { r.refuse(kafka.ErrReassignmentInProgress, "There is an existing assignment running.") }
	if r.Throttle == 0 {
		busy()
		return
	}
	r.limit(r.hosts(), busy)
}

// hosts returns the brokers that have any partition of the plan's topics, or will have.
func (r *run) hosts() []kafka.BrokerID {
	return set(brokersOf(r.assignment(topicsOf(r.Moves))), brokersOf(r.Moves))
}

func (r *run) throttleNewReplicas(then func()) {
	if r.Throttle == 0 {
		then()
		return
	}
	r.say("Warning: You must run Verify periodically, until the reassignment completes, to ensure the throttle is removed. " +
		"You can also alter the throttle by rerunning the Execute command passing a new value.")
	all := transfers{}
	for _, move := range r.Moves {
		t := transfer{sources: r.replicas(move.Partition)}
		if t.destinations = brokers.Without(move.Replicas, t.sources...); len(t.destinations) == 0 {
			t.sources = nil
		}
		all[move.Partition] = t
	}
	r.throttle(all, r.hosts(), then)
}

func (r *run) writePlan() {
	known := filter(r.Moves, func(m kafka.Move) bool { return r.Image.Partition(m.Partition) != nil })
	for _, move := range r.unknown() {
		why := "it"
		if r.Image.Topic(move.Partition.Topic) == nil {
			why = "topic " + move.Partition.Topic
		}
		r.say("Skipping reassignment of partition %s since %s doesn't exist", r.name(move.Partition), why)
	}
	if len(known) == 0 {
		r.refuse(kafka.ErrUnknownTopicOrPartition, "Failed to reassign partitions "+r.scalaMap(r.Moves, "List(%s)"))
		return
	}
	r.Shell.Create(r.Shell.Path(zk.PlanPath), plan.Format(known, false), func(err error) {
		switch {
		case errors.Is(err, zk.ErrNodeExists):
			r.fail(kafka.ErrReassignmentInProgress, "Partition reassignment currently in progress for %s. Aborting operation",
				r.scalaMap(r.written(), "ReassignedPartitionsContext(List(%s),null)"))
		case err != nil:
			r.fail(kafka.CodeOf(err), "%s", message(err))
		case r.has(rule.ReassignToolChecksFirst):
			r.say("Successfully started reassignment of partitions.")
			r.succeed()
		default:
			r.say("Successfully started reassignment of partitions %s", r.format(r.Moves))
			r.succeed()
		}
	})
}

// written returns the moves in the plan's znode.
func (r *run) written() (moves []kafka.Move) {
	for _, move := range r.Plan {
		moves = append(moves, kafka.Move(move))
	}
	return moves
}

// scalaMap prints moves as Scala does. value is the format of a move's replicas.
func (r *run) scalaMap(moves []kafka.Move, value string) string {
	return "Map(" + plan.Join(each(moves, func(m kafka.Move) string {
		return r.name(m.Partition) + " -> " + fmt.Sprintf(value, plan.Join(m.Replicas, ", "))
	}), ", ") + ")"
}

func (r *run) verifyByZNode() {
	if r.has(rule.ReassignToolChecksFirst) {
		r.say("Status of partition reassignment: ")
	} else {
		r.say("Status of partition reassignment:")
	}
	listed := map[kafka.TopicPartition]bool{}
	for _, move := range r.Plan {
		listed[move.Partition] = true
	}
	var lines []string
	failed := false
	for _, move := range sorted(r.Moves) {
		status := "completed successfully"
		switch has := r.replicas(move.Partition); {
		case listed[move.Partition]:
			status, r.result = "is still in progress", append(r.result, move)
		case !slices.Equal(has, move.Replicas):
			if status, failed = "failed", true; r.has(rule.ReassignToolExplainsFailure) {
				r.say("ERROR: Assigned replicas (%s) don't match the list of replicas for reassignment (%s) for partition %s",
					commas(has), commas(move.Replicas), r.name(move.Partition))
			}
		}
		lines = append(lines, "Reassignment of partition "+r.name(move.Partition)+" "+status)
	}
	for _, line := range lines {
		r.say("%s", line)
	}
	if failed || r.result != nil {
		r.succeed()
		return
	}
	r.removeThrottle()
}

// removeThrottle clears the rates of all live brokers, even if another plan depends on them. A dead broker keeps its own.
func (r *run) removeThrottle() {
	brokers := filter(r.liveBrokers(), func(id kafka.BrokerID) bool {
		return r.BrokerSettings[id][leaderRate]+r.BrokerSettings[id][followerRate] != ""
	})
	topics := filter(topicsOf(r.Moves), func(name string) bool {
		topic := r.Image.Topic(name)
		return topic != nil && topic.Settings[leaderReplicas]+topic.Settings[followerReplicas] != ""
	})
	r.alterBrokers(brokers, noRates, func() {
		r.clearLists(topics, func() {
			if len(brokers)+len(topics) > 0 {
				r.say("Throttle was removed.")
			}
			r.succeed()
		})
	})
}
