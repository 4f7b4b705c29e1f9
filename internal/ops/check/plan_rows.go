package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// flaw is one thing that a plan can do wrong to a partition.
type flaw struct {
	level            verdict.Level
	cause, text, fix string
}

var (
	unknownPartition = &flaw{verdict.Unsafe, "unknown-partition", "The input does not show %s. Kafka refuses a plan for a partition that does not exist.",
		"Correct the plan, or add the whole output of kafka-topics --describe."}
	unknownBroker = &flaw{verdict.Unsafe, "unknown-broker", "The plan puts %s on a broker that the input does not show.",
		"Correct the plan. If the broker is new and empty, list it with the others in --live-brokers."}
	deadBroker = &flaw{verdict.Unsafe, "dead-broker", "The plan puts %s on a broker that is down.",
		"Start the broker, or take it out of the plan."}
	noLeader = &flaw{verdict.Unsafe, "no-leader", "There is no leader to copy %s from.",
		`Ask "isrsim doctor" how to bring one back.`}
	neverEnds = &flaw{verdict.Unsafe, "never-ends", "The move of %s was accepted, and did not end.",
		`Mend the partition first: "isrsim doctor" says what it waits for.`}
	dropsObservers = &flaw{verdict.Unsafe, "observers", "A plan in this form drops the observers of %s.",
		"Use Confluent's own tool, which keeps the replica placement."}
	belowMinISR = &flaw{verdict.Unsafe, "below-min-isr", "The plan leaves %s with fewer replicas than min.insync.replicas.",
		"Keep more replicas, or lower min.insync.replicas first."}
	lowerFactor = &flaw{verdict.Unsafe, "lower-factor", "The plan lowers the replication factor of %s.",
		"List as many replicas as there are now. If it is meant, give --allow TOPIC:lower-factor."}
	higherFactor = &flaw{verdict.Warning, "higher-factor", "The plan raises the replication factor of %s.", ""}
	sharedRack   = &flaw{verdict.Unsafe, "shared-rack", "The plan puts more replicas of %s in one rack, although a broker in another could take one.",
		"Choose a broker in a rack that has fewer of the partition's replicas."}
	fewerRacks = &flaw{verdict.Warning, "fewer-racks", "The plan puts more replicas of %s in one rack, and no broker that is left could keep them apart.",
		"Add a broker in another rack."}
	stillShared = &flaw{verdict.Warning, "still-shared-rack", "The plan leaves replicas of %s in one rack, as they are now.", ""}
)

// findings gathers flaws into one row for each topic and cause.
type findings struct {
	all   []*finding
	byKey map[findingKey]*finding
}

type findingKey struct {
	topic string
	*flaw
}

type finding struct {
	findingKey
	ids []kafka.TopicPartition
	// example tells of the first of them.
	example string
}

func (f *findings) add(id kafka.TopicPartition, what *flaw, example string) {
	key := findingKey{id.Topic, what}
	if f.byKey == nil {
		f.byKey = map[findingKey]*finding{}
	}
	if f.byKey[key] == nil {
		f.byKey[key] = &finding{findingKey: key, example: example}
		f.all = append(f.all, f.byKey[key])
	}
	f.byKey[key].ids = append(f.byKey[key].ids, id)
}

func (f *findings) has(topic string, what *flaw) bool { return f.byKey[findingKey{topic, what}] != nil }

func (f *findings) rows() (rows []verdict.Row) {
	for _, one := range slices.SortedStableFunc(slices.Values(f.all), func(a, b *finding) int { return cmp.Compare(a.topic, b.topic) }) {
		text := strings.TrimSpace(fmt.Sprintf(one.text, phrase.Few(one.ids)) + " " + one.example)
		rows = append(rows, verdict.Row{Topic: one.topic, Level: one.level, Cause: one.cause, Partitions: one.ids, Text: text, Fix: one.fix})
	}
	return rows
}

// judge compares where a partition is with where the plan puts it.
func (v *vetting) judge(found *findings, s step) {
	add := func(what *flaw, detail string) {
		found.add(s.ID, what, fmt.Sprintf("%v goes from %s to %s%s.", s.ID, kafka.FormatBrokers(s.from), kafka.FormatBrokers(s.to), detail))
	}
	block := func(what *flaw, detail string) {
		add(what, detail)
		v.explained[s.ID] = true
	}
	if unknown := brokers.Without(s.to, v.ids...); unknown != nil {
		block(unknownBroker, ", and nothing shows "+phrase.Brokers(unknown))
	}
	if dead := brokers.Within(s.to, v.down); dead != nil {
		block(deadBroker, ", and "+phrase.Brokers(dead)+phrase.Pick(len(dead), " is", " are")+" down")
	}
	if s.added != nil && s.HasState && (s.Leader == kafka.NoBroker || slices.Contains(v.down, s.Leader)) {
		block(noLeader, "")
	}
	if s.Observers != nil {
		add(dropsObservers, "")
	}
	switch minISR := v.byName[s.ID.Topic].minISR; {
	case len(s.to) > len(s.from):
		add(higherFactor, "")
	case len(s.to) < len(s.from):
		if add(lowerFactor, ""); len(s.to) < minISR {
			add(belowMinISR, fmt.Sprintf(", and min.insync.replicas is %d", minISR))
		}
	}
	if what := v.judgeRacks(s); what != nil {
		var racks []string
		for _, id := range s.to {
			racks = append(racks, cmp.Or(v.rack(id), "?"))
		}
		add(what, ", in racks "+strings.Join(racks, ","))
	}
}

// neighbours counts the other replicas in a broker's rack. One whose rack is not shown has none.
func (c *cluster) neighbours(id kafka.BrokerID, replicas brokerList) (n int) {
	rack := c.rack(id)
	for _, other := range replicas {
		if rack != "" && other != id && c.rack(other) == rack {
			n++
		}
	}
	return n
}

// crowding grows with the pairs of replicas that share a rack.
func (c *cluster) crowding(replicas brokerList) (n int) {
	for _, id := range replicas {
		n += c.neighbours(id, replicas)
	}
	return n
}

func (v *vetting) judgeRacks(s step) *flaw {
	crowding := v.crowding(s.to)
	if crowding == 0 {
		return nil
	}
	avoidable := func(id kafka.BrokerID) bool {
		has, others := v.neighbours(id, s.to), brokers.Without(s.to, id)
		return has > 0 && slices.ContainsFunc(v.usable, func(spare kafka.BrokerID) bool {
			return v.rack(spare) != "" && !slices.Contains(s.to, spare) && v.neighbours(spare, others) < has
		})
	}
	switch worse := crowding > v.crowding(s.from); {
	case worse && slices.ContainsFunc(brokers.Without(s.to, s.from...), avoidable):
		return sharedRack
	case worse && len(s.to) <= len(s.from):
		return fewerRacks
	case slices.ContainsFunc(s.to, avoidable):
		return stillShared
	}
	return nil
}

func (v *vetting) missRacks() {
	named := map[kafka.BrokerID]bool{}
	for _, s := range v.steps {
		for _, id := range s.to {
			named[id] = named[id] || s.added != nil && len(s.to) > 1
		}
	}
	switch rackless := brokers.Where(v.inRack(v.ids, ""), func(id kafka.BrokerID) bool { return named[id] }); {
	case rackless == nil:
	case v.racks() == nil:
		miss(v.Verdict, "racks", "Replicas may end up in one, if the brokers have racks. "+howToShowRacks+".")
	default:
		miss(v.Verdict, "the rack of "+phrase.Brokers(rackless), "Each is taken to be in a rack of its own.")
	}
}

// checkZNode is for the older tool, which writes the whole plan to one znode. Only a sample of a plan that large is run.
func (v *vetting) checkZNode(moves []kafka.Move) {
	const maxBuffer = 0xfffff
	if v.profile.Has(rule.ReassignToolUsesAPI) {
		return
	}
	if bytes := len(plan.Format(moves, false)); bytes > maxBuffer {
		v.Rows = append(v.Rows, verdict.Row{
			Level: verdict.Unsafe, Cause: "plan-too-large", Fix: "Split the plan, and run one part at a time.",
			Text: fmt.Sprintf("The tool of this release writes the plan to one znode. That takes %s, and ZooKeeper's default jute.maxbuffer is 1 MB.", phrase.Size(int64(bytes))),
		})
	}
}
