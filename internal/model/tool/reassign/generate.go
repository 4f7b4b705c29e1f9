package reassign

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/placement"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

// Generate proposes a plan, which is the result's moves. It places the topics as if
// they were new, with no regard to where their data is, so most of that will move.
func (t Tool) Generate(topics []string, brokers []kafka.BrokerID, ignoreRacks bool, done func(Result)) {
	generate := func(r *run) {
		switch {
		case plan.Duplicates(brokers) != nil:
			r.fail(kafka.ErrInvalidRequest, "Broker list contains duplicate entries: %s", commas(plan.Duplicates(brokers)))
		case plan.Duplicates(topics) != nil:
			r.fail(kafka.ErrInvalidRequest, "List of topics to reassign contains duplicate entries: %s", commas(plan.Duplicates(topics)))
		case r.has(rule.ReassignToolUsesAPI) && !r.topicsExist(topics): // the older tool leaves them out
		default:
			r.propose(set(topics), r.candidates(brokers, ignoreRacks))
		}
	}
	t.start(Options{}, done, generate, generate)
}

// candidates leaves out the brokers that are down, ever since the tool has had to look up their racks.
func (r *run) candidates(ids []kafka.BrokerID, ignoreRacks bool) (brokers []metadata.Broker) {
	looksUp := r.has(rule.RackAwarePlacement) || r.Profile.Metadata() == kafka.KRaft
	for _, id := range set(ids) {
		if looksUp && !r.alive(id) {
			continue
		}
		b := metadata.Broker{ID: id}
		if registered, _ := r.Image.Broker(id); looksUp && !ignoreRacks {
			b.Rack = registered.Rack
		}
		brokers = append(brokers, b)
	}
	return brokers
}

func (r *run) propose(topics []string, brokers []metadata.Broker) {
	if rackless := filter(brokers, func(b metadata.Broker) bool { return b.Rack == "" }); len(rackless) > 0 && len(rackless) < len(brokers) {
		r.fail(kafka.ErrInvalidRequest, "Not all brokers have rack information. "+
			"Add --disable-rack-aware in command line to make replica assignment without rack information.")
		return
	}
	place := placement.ZooKeeper
	if r.has(rule.ReassignToolStripes) {
		place = placement.Striped
	}
	var current, proposed []kafka.Move
	for _, topic := range topics {
		moves := r.assignment([]string{topic})
		if len(moves) == 0 {
			continue
		}
		lists, err := place(r.Admin.Env().Rand(), brokers, len(moves), len(moves[0].Replicas))
		if err != nil {
			r.fail(kafka.CodeOf(err), "%s", message(err))
			return
		}
		for i, move := range moves {
			current, proposed = append(current, move), append(proposed, kafka.Move{Partition: move.Partition, Replicas: slices.Clone(lists[i])})
		}
	}
	layout := "Current partition replica assignment\n\n%s\nProposed partition reassignment configuration\n\n%s"
	if r.has(rule.ReassignToolCompactProposal) {
		layout = "Current partition replica assignment\n%s\n\nProposed partition reassignment configuration\n%s"
	}
	r.say(layout, r.formatCurrent(current), r.format(proposed))
	r.result = proposed
	r.succeed()
}
