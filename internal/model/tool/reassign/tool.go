// Package reassign is kafka-reassign-partitions, as each version of Kafka has it: a
// client that reads the layout, sets throttles, submits a plan and prints what it did.
//
// It is two tools. Through 2.5 it writes to ZooKeeper (znode.go), and from 2.6 it asks
// the controller (api.go). Neither watches a move, so a throttle lasts until a later run clears it.
package reassign

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

// Tool is the tool of one version. Each action calls done once, later, unless it returns an error for its options.
type Tool struct {
	Profile *kafka.Profile
	Admin   control.Surveyor
	// Shell writes the plan's znode. It is nil under KRaft, where the older tool is refused.
	Shell *zk.Admin
}

// Options is a command line. The tool keeps Moves.
type Options struct {
	Moves             []kafka.Move
	Throttle          int64 // bytes a second, or 0
	Additional        bool
	PreserveThrottles bool
}

// Result is how a run ended.
type Result struct {
	Output string
	Moves  []kafka.Move // the action says which
	Err    error        // wraps a [kafka.Error]
}

// Execute starts a plan. The result's moves are the plan that undoes it.
func (t Tool) Execute(o Options, done func(Result)) error {
	if err := t.check(o); err != nil {
		return err
	}
	t.start(o, done, (*run).executeByZNode, (*run).executeByAPI)
	return nil
}

// Verify tells how far a plan is, and clears throttles if it is over. The result's moves are still running.
func (t Tool) Verify(o Options, done func(Result)) error {
	if err := t.check(o); err != nil {
		return err
	}
	t.start(o, done, (*run).verifyByZNode, (*run).verifyByAPI)
	return nil
}

// Cancel stops the moves of a plan, and clears throttles. The result's moves are those that it stopped.
func (t Tool) Cancel(o Options, done func(Result)) error {
	if err := firstOf(t.needAPI(true, "--cancel"), t.check(o)); err != nil {
		return err
	}
	t.start(o, done, nil, (*run).cancel)
	return nil
}

// List prints the running moves, which are the result's too.
func (t Tool) List(done func(Result)) error {
	if err := t.needAPI(true, "--list"); err != nil {
		return err
	}
	t.start(Options{}, done, nil, (*run).list)
	return nil
}

func (t Tool) check(o Options) error {
	switch {
	case o.Throttle > 0 && !t.Profile.Has(rule.ReplicationThrottles):
		return t.lacks("--throttle")
	case t.Profile.Metadata() == kafka.KRaft && (!t.Profile.Has(rule.KRaftReassignment) || !t.Profile.Has(rule.ReassignToolUsesAPI)):
		return t.lacks("way to reassign partitions under KRaft")
	}
	return firstOf(t.needAPI(o.Additional, "--additional"), t.needAPI(o.PreserveThrottles, "--preserve-throttles"))
}

func (t Tool) needAPI(used bool, option string) error {
	if used && !t.Profile.Has(rule.ReassignToolUsesAPI) {
		return t.lacks(option)
	}
	return nil
}

func (t Tool) lacks(what string) error {
	return fmt.Errorf("%w: kafka-reassign-partitions of Kafka %v has no %s", kafka.ErrUnsupportedVersion, t.Profile.Version(), what)
}

func firstOf(errs ...error) error {
	if at := slices.IndexFunc(errs, func(err error) bool { return err != nil }); at >= 0 {
		return errs[at]
	}
	return nil
}

// run is one run of the tool. Every path through it ends in finish, or in one of the failures that call that.
type run struct {
	Tool
	Options
	control.Layout
	out    strings.Builder
	result []kafka.Move
	done   func(Result)
}

func (t Tool) start(o Options, done func(Result), byZNode, byAPI func(*run)) {
	r := &run{Tool: t, Options: o, done: done}
	t.Admin.Survey(func(layout control.Layout, err error) {
		switch r.Layout = layout; {
		case err != nil:
			r.fail(kafka.CodeOf(err), "%s", message(err))
		case r.has(rule.ReassignToolUsesAPI):
			byAPI(r)
		default:
			byZNode(r)
		}
	})
}

func (r *run) has(rule kafka.Rule) bool { return r.Profile.Has(rule) }

func (r *run) say(format string, args ...any) { fmt.Fprintf(&r.out, format+"\n", args...) }

func (r *run) finish(err error) { r.done(Result{r.out.String(), r.result, err}) }

func (r *run) succeed() { r.finish(nil) }

// refuse ends with a message that the tool prints bare.
func (r *run) refuse(code kafka.Error, text string) {
	r.say("%s", text)
	r.finish(fmt.Errorf("%w: %s", code, text))
}

// fail ends as the tool does when it catches an exception, but for the stack trace.
func (r *run) fail(code kafka.Error, format string, args ...any) {
	if r.has(rule.ReassignToolUsesAPI) {
		r.out.WriteString("Error: ")
	} else {
		r.out.WriteString("Partitions reassignment failed due to ")
	}
	r.refuse(code, fmt.Sprintf(format, args...))
}

// message returns an error's words without its code.
func message(err error) string {
	return strings.TrimPrefix(err.Error(), kafka.CodeOf(err).Error()+": ")
}

// planIsSound fails the run unless the plan passes the checks that need no cluster.
func (r *run) planIsSound() bool {
	err := plan.CheckNaming(r.Moves, r.name)
	switch {
	case errors.Is(err, plan.ErrEmpty) && !r.has(rule.ReassignToolUsesAPI):
		r.fail(kafka.ErrInvalidReplicaAssignment, "Partition reassignment data file is empty")
	case err != nil:
		r.fail(kafka.ErrInvalidReplicaAssignment, "%v", err)
	}
	return err == nil
}

// showRollback prints the present replicas of some partitions, which become the result.
func (r *run) showRollback(current []kafka.Move) {
	r.result = current
	r.say("Current partition replica assignment\n\n%s\n\nSave this to use as the --reassignment-json-file option during rollback", r.formatCurrent(current))
}

func (r *run) formatCurrent(current []kafka.Move) string {
	if r.has(rule.ReassignToolFindsLogDirs) {
		return plan.FormatFound(current, r.alive)
	}
	return r.format(current)
}

func (r *run) format(moves []kafka.Move) string {
	return plan.Format(moves, r.has(rule.ReassignToolLogDirs))
}

// name is a partition as this version prints it.
func (r *run) name(tp kafka.TopicPartition) string {
	if r.has(rule.ReassignToolDashedNames) {
		return tp.String()
	}
	return fmt.Sprintf("[%s,%d]", tp.Topic, tp.Partition)
}

// replicas returns a copy of a partition's replicas, which is nil if there is no such partition.
func (r *run) replicas(tp kafka.TopicPartition) []kafka.BrokerID {
	if state := r.Image.Partition(tp); state != nil {
		return slices.Clone(state.Replicas)
	}
	return nil
}

// assignment returns the present replicas of all partitions of some topics.
func (r *run) assignment(topics []string) (moves []kafka.Move) {
	for _, name := range topics {
		for n, topic := 0, r.Image.Topic(name); topic != nil && n < topic.Partitions; n++ {
			tp := kafka.TopicPartition{Topic: name, Partition: int32(n)}
			moves = append(moves, kafka.Move{Partition: tp, Replicas: r.replicas(tp)})
		}
	}
	return moves
}

// unknown returns the partitions of the plan that do not exist.
func (r *run) unknown() []kafka.Move {
	return filter(r.Moves, func(m kafka.Move) bool { return r.Image.Partition(m.Partition) == nil })
}

// alive is as the metadata has it, which takes a session timeout to notice a crash.
func (r *run) alive(id kafka.BrokerID) bool {
	b, ok := r.Image.Broker(id)
	return ok && !b.Fenced
}

func (r *run) liveBrokers() (ids []kafka.BrokerID) {
	for _, b := range r.Image.Brokers() {
		ids = append(ids, b.ID)
	}
	return filter(ids, r.alive)
}

// deadBrokers returns the brokers of the plan that are down or unknown.
func (r *run) deadBrokers() []kafka.BrokerID {
	return brokers.Without(brokersOf(r.Moves), r.liveBrokers()...)
}
