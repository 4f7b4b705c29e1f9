package script

import (
	"cmp"
	"context"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Topic{} },
		"NAME [replicas=1,2,3[/2,3,1...] | partitions=N replication.factor=R] [SETTING=V...]",
		"Creates a topic, and returns once every follower is fetching.")
	addVerb(func() Command { return &ConfigTopic{} }, "NAME SETTING=V...", "Changes a topic's settings. An empty value removes one.")
	addVerb(func() Command { return &AddPartitions{} }, "TOPIC [count=1 | replicas=1,2,3[/2,3,1...]]", "Adds partitions to a topic.")
	addVerb(func() Command { return &DeleteTopic{} }, "NAME", "Deletes a topic.")
}

// Topic creates a topic, from one list of Replicas for each partition or from the two numbers.
type Topic struct {
	Name              string
	Replicas          [][]kafka.BrokerID
	Partitions        int
	ReplicationFactor int
	Settings          kafka.Settings
}

func (c *Topic) form() form {
	return form{verb: "topic", args: []part{arg("a name", value(&c.Name, topicName))}, settings: &c.Settings, options: []part{
		option("replicas", list(&c.Replicas, assignment)),
		option("partitions", value(&c.Partitions, whole(1, limit.Partitions))),
		option("replication.factor", value(&c.ReplicationFactor, whole(1, limit.Brokers))),
	}}
}

func (c *Topic) check(sc *scope) {
	sc.ok(kafka.CheckTopicName(c.Name))
	if known := sc.topic(c.Name); known != nil && !known.deleted {
		sc.failf("there is a topic %s already", shown(c.Name))
	}
	if len(c.Replicas) > 0 && (c.Partitions != 0 || c.ReplicationFactor != 0) {
		sc.failf("give replicas, or partitions and replication.factor, not both")
	}
	if sc.brokers != nil && c.ReplicationFactor > len(sc.brokers) {
		sc.failf("replication.factor is %d, and must be from 1 to the number of brokers, %d", c.ReplicationFactor, len(sc.brokers))
	}
	sc.needAssignment(c.Replicas)
	sc.settings(kafka.TopicScope, c.Settings, false)
	known := &knownTopic{}
	if !sc.muted {
		known.partitions, known.factor = cmp.Or(len(c.Replicas), c.Partitions), c.replicationFactor()
	}
	if !sc.muted && len(c.Replicas) == 0 && sc.defaults != nil {
		known.partitions = cmp.Or(c.Partitions, sc.defaults.NumPartitions)
		known.factor = cmp.Or(c.ReplicationFactor, sc.defaults.DefaultReplicationFactor)
	}
	if !sc.muted && sc.defaults != nil {
		if warning := control.InternalTopicWarning(c.Name, known.partitions, sc.defaults.Groups.TopicPartitions, sc.defaults.Transactions.TopicPartitions); warning != "" {
			sc.warn(warning)
		}
	}
	sc.topics[c.Name] = known
	sc.addPartitions(known.partitions, known.factor)
}

func (sc *scope) needAssignment(lists [][]kafka.BrokerID) {
	before := len(sc.mistakes)
	for _, ids := range lists {
		if len(ids) != len(lists[0]) {
			sc.failf("replicas must list as many brokers for each partition: %s and %s differ", kafka.FormatBrokers(lists[0]), kafka.FormatBrokers(ids))
		}
		if sc.needBrokers(ids...); len(sc.mistakes) > before {
			return
		}
	}
}

func (c *Topic) run(ctx context.Context, s *Session) error {
	_, err := s.cluster.CreateTopic(ctx, c.Name, isrsim.Topic{
		Replicas: c.Replicas, Partitions: c.Partitions, ReplicationFactor: c.ReplicationFactor, Settings: c.Settings,
	})
	return s.adminOutcome(err)
}

// ConfigTopic changes a topic's settings. An empty value removes one.
type ConfigTopic struct {
	Topic    string
	Settings kafka.Settings
}

func (c *ConfigTopic) form() form {
	return form{verb: "config topic", args: []part{topicArg(&c.Topic)}, settings: &c.Settings}
}

func (c *ConfigTopic) check(sc *scope) {
	sc.needTopic(c.Topic)
	sc.changes(kafka.TopicScope, c.Settings)
}

func (c *ConfigTopic) run(ctx context.Context, s *Session) error {
	return s.adminOutcome(s.cluster.Topic(c.Topic).Configure(ctx, c.Settings))
}

// AddPartitions adds Count partitions to a topic, or one for each list of Replicas. The default is one.
type AddPartitions struct {
	Topic    string
	Count    int
	Replicas [][]kafka.BrokerID
}

func (c *AddPartitions) form() form {
	return form{verb: "add partitions", args: []part{topicArg(&c.Topic)}, options: []part{
		option("count", value(&c.Count, whole(1, limit.Partitions))),
		option("replicas", list(&c.Replicas, assignment)),
	}}
}

func (c *AddPartitions) added() int { return cmp.Or(len(c.Replicas), c.Count, 1) }

func (c *AddPartitions) check(sc *scope) {
	if c.Count != 0 && len(c.Replicas) > 0 {
		sc.failf("give count or replicas, not both")
	}
	sc.needAssignment(c.Replicas)
	if known := sc.needTopic(c.Topic); known != nil && known.partitions > 0 {
		known.partitions += c.added()
		sc.addPartitions(c.added(), known.factor)
	}
}

func (c *AddPartitions) run(ctx context.Context, s *Session) error {
	topic := s.cluster.Topic(c.Topic)
	state, err := topic.State()
	if err == nil {
		err = topic.Grow(ctx, len(state.Partitions)+c.added(), c.Replicas...)
	}
	return s.adminOutcome(err)
}

// DeleteTopic deletes a topic.
type DeleteTopic struct {
	Topic string
}

func (c *DeleteTopic) form() form {
	return form{verb: "delete topic", args: []part{topicArg(&c.Topic)}}
}

func (c *DeleteTopic) check(sc *scope) {
	if known := sc.needTopic(c.Topic); known != nil && !known.deleted {
		known.deleted = true
		sc.addPartitions(-known.partitions, known.factor)
	}
}

func (c *DeleteTopic) run(ctx context.Context, s *Session) error {
	return s.adminOutcome(s.cluster.Topic(c.Topic).Delete(ctx))
}
