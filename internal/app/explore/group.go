package explore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// groupName hashes to partition 0 of Kafka's default 50, so an offsets topic of one partition needs no setting.
const groupName = "worker"

var offsetsPartition = kafka.TopicPartition{Topic: kafka.OffsetsTopic}

// RecordSkipped is the invariant that a group which commits after processing passes over no record.
const RecordSkipped outcome.Invariant = "record-skipped"

// CommitLost is the invariant that a new coordinator has each offset that was acknowledged, or a later one.
const CommitLost outcome.Invariant = "commit-lost"

// startConsumers starts a group of two, where there are coordinators. The run creates the offsets topic as safe as its own,
// so Kafka promises the same of a commit as of a record, and every move can aim at the coordinator as at any leader.
func (g *Generator) startConsumers() {
	space, topic := g.run.space, g.partition.Topic
	if space.Base != nil || space.Profile.Has(rule.ZooKeeperConsumer) {
		g.run.Do(&script.Consume{Target: topic, Group: "explorer"})
		return
	}
	replicas, settings := g.state().Replicas, space.internalSettings()
	turn := g.source.Choose(len(replicas))
	if !g.run.Do(&script.Topic{Name: kafka.OffsetsTopic, Replicas: [][]kafka.BrokerID{slices.Concat(replicas[turn:], replicas[:turn])}, Settings: settings}) {
		return
	}
	g.all, g.factors[offsetsPartition] = append(g.all, offsetsPartition), len(replicas)
	if space.Partitions == 0 && len(g.all) == 2 { // each member needs a partition, or none is ever handed over
		g.run.Do(&script.AddPartitions{Topic: topic, Replicas: space.replicas(1, 1, len(g.brokers))})
		g.aimAt(kafka.TopicPartition{Topic: topic, Partition: 1})
	}
	g.members = []string{"a", "b"}
	member := g.memberSettings()
	for _, name := range g.members {
		g.run.Do(&script.Consume{Target: topic, Group: groupName, Member: name, Settings: member})
	}
	g.partition = pick(g.source, offsetsPartition, g.partition)
}

// internalSettings makes one of Kafka's own topics as safe as the run's.
func (s *Space) internalSettings() kafka.Settings {
	settings := kafka.Settings{"cleanup.policy": "compact"}
	for _, name := range []string{"min.insync.replicas", "unclean.leader.election.enable", "flush.messages", "flush.ms"} {
		if value, ok := s.topic[name]; ok {
			settings[name] = value
		}
	}
	return settings
}

// memberSettings draws a protocol. The timeouts let a member give up on a silent coordinator within the time to recover.
func (g *Generator) memberSettings() kafka.Settings {
	profile := g.run.space.Profile
	settings := kafka.Settings{"auto.offset.reset": "earliest", "request.timeout.ms": "40000"}
	if profile.Has(rule.HeartbeatThread) {
		settings["max.poll.interval.ms"] = "30000"
	}
	g.placeConsumer(settings)
	switch protocol := g.source.Choose(3); {
	case protocol == 1 && profile.Has(rule.CooperativeAssignor):
		settings["partition.assignment.strategy"] = "cooperative-sticky"
	case protocol == 2 && profile.Has(rule.ConsumerProtocol):
		settings["group.protocol"] = "consumer"
	}
	return settings
}

// churn ends a member or brings it back, so that a rebalance meets whatever comes next.
func (g *Generator) churn() {
	command := &script.Consumer{Action: script.RestartConsumer, Group: groupName, Member: pick(g.source, g.members...)}
	if !g.run.Do(command) && (g.txn == nil || !g.stall(command.Member)) {
		action := map[Fault]script.ConsumerAction{Crash: script.CrashConsumer, Stop: script.StopConsumer}[g.fault(Crash, Stop)]
		// A member that stops waits for its coordinator, and nothing else could happen meanwhile.
		if action == script.CrashConsumer || action != "" && (g.writable() || chance(g.source, 10)) {
			g.run.Do(edited(command, func(c *script.Consumer) { c.Action = action }))
		}
	}
	g.beat()
}

// makeCommit writes to the offsets topic as clients do: it gives the group a record to process.
func (g *Generator) makeCommit() {
	g.run.Do(&script.Produce{Partition: g.all[0], Acks: g.run.space.Acks, Timeout: 100 * time.Millisecond})
	g.wait(10*time.Millisecond, 2*time.Millisecond, 600*time.Millisecond)
}

// members returns those that the generator has started.
func (r *Run) members() []*isrsim.Consumer {
	if r.space.Base != nil {
		return nil
	}
	return slices.DeleteFunc(r.Cluster().Consumers(), func(c *isrsim.Consumer) bool { return c.Group() != groupName || c.Member() == "" })
}

// awaitGroup checks the group's liveness: it reads each partition to the end. A member that has ended stays so, unless all have.
func (r *Run) awaitGroup() {
	members := r.members()
	if len(members) == 0 || r.stall != nil || r.space.Transactions {
		return
	}
	if running := slices.DeleteFunc(r.members(), func(m *isrsim.Consumer) bool { return !m.State().Running }); len(running) > 0 {
		members = running
	} else {
		r.Do(&script.Consumer{Action: script.RestartConsumer, Group: groupName})
	}
	// A load goes on writing, so the group need only reach what is there now.
	start := r.Cluster().Now()
	topic, _ := r.Cluster().Topic(topicName).State() // without a base scenario it is always there
	for step := 100 * time.Millisecond; !r.ended(); step = min(2*step, supervision) {
		behind := unread(members, topic.Partitions)
		if behind == nil {
			return
		}
		if r.Cluster().Now()-start >= r.space.Recovery {
			r.stall = behind
			return
		}
		r.mendAll()
		r.Do(&script.Wait{Duration: step})
	}
}

func unread(members []*isrsim.Consumer, partitions []isrsim.PartitionState) error {
	reached := map[kafka.TopicPartition]int64{}
	for _, m := range members {
		state := m.State()
		if !state.Running {
			return errors.New("member " + m.Member() + " has died")
		}
		for _, p := range state.Partitions {
			reached[p.Partition] = max(reached[p.Partition], p.Position)
		}
	}
	for _, p := range partitions {
		if reached[p.Partition] < p.HW {
			return fmt.Errorf("group %s has read %v only up to offset %d of %d", groupName, p.Partition, reached[p.Partition], p.HW)
		}
	}
	return nil
}

// groupViolations returns one if the group has lost a commit, and one for each partition in which it has skipped a record that retention did not take.
func (r *Run) groupViolations() (found []outcome.Violation) {
	if r.space.Base != nil {
		return nil
	}
	var consumers []outcome.Consumer
	var lost int64
	r.engine().Inspect(func() {
		consumers, lost = r.engine().Checker().GroupConsumers(groupName), r.engine().Checker().Group(groupName).LostCommits
	})
	if lost > 0 {
		text := fmt.Sprintf("a coordinator of group %s lacks an offset that was acknowledged", groupName)
		found = append(found, outcome.Violation{Name: CommitLost, Time: r.Cluster().Now(), Partition: offsetsPartition, Text: text})
	}
	for _, c := range consumers {
		if c.Skipped == 0 {
			continue
		}
		if state, err := r.Cluster().Partition(c.Partition).State(); err == nil && state.LogStart == 0 {
			found = append(found, outcome.Violation{Name: RecordSkipped, Time: r.Cluster().Now(), Partition: c.Partition, Text: c.String()})
		}
	}
	return found
}

// withOffsetsSetting tells the brokers of an offsets topic that the generator made. That changes nothing but spares the reader a warning.
func withOffsetsSetting(commands []script.Command) []script.Command {
	const setting = "offsets.topic.num.partitions"
	cluster, ok := commands[0].(*script.Cluster)
	if !ok || cluster.Settings[setting] != "" || !slices.ContainsFunc(commands, func(c script.Command) bool {
		topic, ok := c.(*script.Topic)
		return ok && topic.Name == kafka.OffsetsTopic && len(topic.Replicas) == 1
	}) {
		return commands
	}
	return spliced(commands, 0, 1, edited(cluster, func(c *script.Cluster) { c.Settings = merged(c.Settings, kafka.Settings{setting: "1"}) }))
}
