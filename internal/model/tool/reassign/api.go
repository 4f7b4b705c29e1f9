package reassign

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

// The newer tool knows only the controller: a move runs if its partition has adding or removing replicas.

const (
	busyMessage = "Cannot execute because there is an existing partition assignment.  Use --additional to override this and " +
		"create a new partition assignment in addition to the existing one. The --additional flag can also be used to " +
		"change the throttle by resubmitting the current reassignment."
	unknownException = "org.apache.kafka.common.errors.UnknownTopicOrPartitionException: "
)

func moving(state *kafka.PartitionState) bool {
	return state != nil && len(state.Adding)+len(state.Removing) > 0
}

// running returns the target of every moving partition, in order.
func (r *run) running() (moves []kafka.Move) {
	for tp, state := range r.Image.Partitions() {
		if moving(state) {
			moves = append(moves, kafka.Move{Partition: tp, Replicas: brokers.Without(state.Replicas, state.Removing...)})
		}
	}
	return moves
}

func (r *run) executeByAPI() {
	if !r.planIsSound() {
		return
	}
	r.Moves = sorted(r.Moves)
	switch unknown, dead := r.unknown(), r.deadBrokers(); {
	case !r.Additional && r.running() != nil:
		r.refuse(kafka.ErrReassignmentInProgress, busyMessage)
	case len(dead) > 0:
		r.fail(kafka.ErrInvalidReplicaAssignment, "Unknown broker id %d", dead[0])
	case !r.topicsExist(topicsOf(r.Moves)):
	case len(unknown) > 0 && r.has(rule.ReassignToolFindsPartitions):
		r.fail(kafka.ErrUnknownTopicOrPartition, unknownException+"Unable to find partition: %s", plan.Join(partitionsOf(unknown), ", "))
	default:
		current := each(r.Moves, func(m kafka.Move) kafka.Move {
			return kafka.Move{Partition: m.Partition, Replicas: r.replicas(m.Partition)}
		})
		r.showRollback(filter(current, func(m kafka.Move) bool { return m.Replicas != nil }))
		r.throttleAllMoves(func() {
			r.submit(r.Moves, func([]error) string { return "Error reassigning partition(s):" }, func() {
				r.say("Successfully started partition reassignment%s for %s", plural(r.Moves), commas(partitionsOf(r.Moves)))
				r.succeed()
			})
		})
	}
}

// topicsExist fails the run unless they do.
func (r *run) topicsExist(topics []string) bool {
	at := slices.IndexFunc(topics, func(name string) bool { return r.Image.Topic(name) == nil })
	switch {
	case at >= 0 && r.has(rule.ReassignToolNamesTopic):
		r.fail(kafka.ErrUnknownTopicOrPartition, unknownException+"Topic %s not found.", topics[at])
	case at >= 0:
		r.fail(kafka.ErrUnknownTopicOrPartition, unknownException+"This server does not host this topic-partition.")
	}
	return at < 0
}

// throttleAllMoves throttles the plan's moves, and with them those that already run.
func (r *run) throttleAllMoves(then func()) {
	if r.Throttle == 0 {
		then()
		return
	}
	r.say("Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.")
	all := transfers{}
	for _, move := range slices.Concat(r.running(), r.Moves) {
		state := r.Image.Partition(move.Partition)
		if state == nil {
			r.fail(kafka.ErrUnknownTopicOrPartition, "Trying to reassign a topic partition %v with 0 replicas", move.Partition)
			return
		}
		sources := brokers.Without(state.Replicas, state.Adding...)
		all[move.Partition] = transfer{sources, brokers.Without(move.Replicas, sources...)}
	}
	var brokers [][]kafka.BrokerID
	for t := range maps.Values(all) {
		brokers = append(brokers, t.sources, t.destinations)
	}
	r.throttle(all, set(brokers...), then)
}

// submit sends moves to the controller, which makes those that it can. If it refuses any, the run ends with a line for each.
func (r *run) submit(moves []kafka.Move, heading func(refusals []error) string, then func()) {
	r.Admin.Reassign(each(moves, func(m kafka.Move) control.Move { return control.Move(m) }), func(errs []error) {
		var refusals []error
		var lines []string
		for i, err := range errs {
			if err != nil {
				refusals, lines = append(refusals, err), append(lines, moves[i].Partition.String()+": "+message(err))
			}
		}
		if refusals == nil {
			then()
			return
		}
		r.refuse(kafka.CodeOf(refusals[0]), heading(refusals)+"\n"+plan.Join(lines, "\n"))
	})
}

func (r *run) verifyByAPI() {
	r.say("Status of partition reassignment:")
	for _, move := range sorted(r.Moves) {
		switch tp, has := move.Partition, r.replicas(move.Partition); {
		case moving(r.Image.Partition(tp)):
			r.result = append(r.result, move)
			r.say("Reassignment of partition %v is still in progress.", tp)
		case !slices.Equal(has, move.Replicas):
			r.say("There is no active reassignment of partition %v, but replica set is %s rather than %s.", tp, commas(has), commas(move.Replicas))
		case r.has(rule.ReassignToolSaysCompleted):
			r.say("Reassignment of partition %v is completed.", tp)
		default:
			r.say("Reassignment of partition %v is complete.", tp)
		}
	}
	r.say("") // the moves between directories, of which there are none
	if r.running() != nil {
		r.succeed()
		return
	}
	r.clearThrottles()
}

func (r *run) cancel() {
	active := sorted(filter(r.Moves, func(m kafka.Move) bool { return moving(r.Image.Partition(m.Partition)) }))
	active = slices.CompactFunc(active, func(a, b kafka.Move) bool { return a.Partition == b.Partition })
	cleanUp := func() {
		if r.out.WriteString("None of the specified partition moves are active."); !r.has(rule.ReassignToolJoinsLines) {
			r.say("")
		}
		r.clearThrottles()
	}
	if len(active) == 0 {
		r.say("None of the specified partition reassignments are active.")
		cleanUp()
		return
	}
	cancellations := each(active, func(m kafka.Move) kafka.Move { return kafka.Move{Partition: m.Partition} })
	r.submit(cancellations, func(refusals []error) string {
		return "Error cancelling partition reassignment" + plural(refusals) + " for:"
	}, func() {
		r.result = active
		r.say("Successfully cancelled partition reassignment%s for: %s", plural(active), commas(partitionsOf(active)))
		cleanUp()
	})
}

// clearThrottles ends a run. The rates go from all brokers, and so from other plans too.
func (r *run) clearThrottles() {
	if r.PreserveThrottles || !r.has(rule.ReplicationThrottles) {
		r.succeed()
		return
	}
	brokers, topics := set(r.liveBrokers(), brokersOf(r.Moves)), topicsOf(r.Moves)
	r.say("Clearing broker-level throttles on broker%s %s", plural(brokers), commas(brokers))
	r.alterBrokers(brokers, noRates, func() {
		r.say("Clearing topic-level throttles on topic%s %s", plural(topics), commas(topics))
		r.clearLists(topics, r.succeed)
	})
}

func (r *run) list() {
	if r.result = r.running(); r.result == nil {
		r.say("No partition reassignments found.")
	} else {
		r.say("Current partition reassignments:")
	}
	clause := func(name string, ids []kafka.BrokerID) string {
		if len(ids) == 0 {
			return ""
		}
		return " " + name + ": " + commas(ids) + "."
	}
	for _, move := range r.result {
		state := r.Image.Partition(move.Partition)
		r.say("%v:%s%s%s", move.Partition, clause("replicas", state.Replicas), clause("adding", state.Adding), clause("removing", state.Removing))
	}
	r.succeed()
}
