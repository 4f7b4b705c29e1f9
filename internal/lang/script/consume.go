package script

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Consume{} },
		"P|TOPIC [group=NAME] [commit=after|auto|handoff] [processing=D] [SETTING=V...]",
		"Starts a consumer that works on each record for the processing time.")
	for action, summary := range map[ConsumerAction]string{
		CrashConsumer:   "Kills a consumer, which commits nothing more.",
		RestartConsumer: "Starts a consumer again, from its committed offset.",
		StopConsumer:    "Closes a consumer, which commits first.",
	} {
		addVerb(func() Command { return &Consumer{Action: action} }, "[group=NAME]", summary)
	}
	addVerb(func() Command { return &Offset{} }, "P [via=ID]", "Asks for the latest offset, as a client does. The check offset has the answer.")
}

const defaultGroup = "app"

// Consume starts a background consumer.
type Consume struct {
	// Target is a topic's name or else a partition's.
	Target     string
	Group      string // "app" if it is empty
	Member     string // empty for a consumer that takes its partitions without joining the group
	Commit     isrsim.CommitPolicy
	Processing time.Duration // of each record
	Settings   kafka.Settings
}

func (c *Consume) form() form {
	return form{verb: "consume", args: []part{arg(aTarget, value(&c.Target, topicName))}, settings: &c.Settings, options: []part{
		option("group", value(&c.Group, anyText)),
		option("commit", value(&c.Commit, oneOf(isrsim.AfterProcessing, isrsim.AutoCommit, isrsim.AutoCommitHandoff))),
		option("processing", value(&c.Processing, duration(0, limit.Timeout))),
	}}
}

func (c *Consume) check(sc *scope) {
	sc.needTarget(c.Target)
	if sc.settings(kafka.ConsumerScope, c.Settings, false) {
		_, err := sc.profile.ConsumerConfig(c.Settings)
		sc.ok(err)
	}
	group := cmp.Or(c.Group, defaultGroup)
	if sc.groups[group] {
		sc.failf("the group %s has its consumer already: use consumer restart, or another group=NAME", shown(group))
	}
	sc.groups[group] = true
}

func (c *Consume) run(_ context.Context, s *Session) error {
	topic, partitions := s.target(c.Target)
	consumer, err := s.cluster.StartConsumer(isrsim.Consume{
		Group: cmp.Or(c.Group, defaultGroup), Topic: topic, Partitions: partitions, Processing: c.Processing, Commit: c.Commit, Settings: c.Settings,
	})
	if err != nil {
		return s.adminOutcome(err)
	}
	s.consumers[consumer.Group()] = consumer
	return nil
}

// ConsumerAction is what a [Consumer] command does.
type ConsumerAction string

// The things that can be done to a consumer.
const (
	CrashConsumer   ConsumerAction = "crash"
	RestartConsumer ConsumerAction = "restart"
	StopConsumer    ConsumerAction = "stop"
)

// Consumer crashes, restarts or stops the consumer that a [Consume] started.
type Consumer struct {
	Action ConsumerAction
	Group  string // "app" if it is empty
	Member string // empty for the consumer that is no member, or else for every member
}

func (c *Consumer) form() form {
	return form{verb: "consumer " + string(c.Action), options: []part{option("group", value(&c.Group, anyText))}}
}

func (c *Consumer) check(sc *scope) {
	sc.needVerb(c)
	sc.needGroup(cmp.Or(c.Group, defaultGroup))
}

func (sc *scope) needGroup(group string) {
	if len(sc.groups) == 0 {
		sc.failf("there is no consumer: start one with consume")
	} else if !sc.groups[group] {
		sc.failf("there is no group %s: %s", shown(group), hint(group, slices.Sorted(maps.Keys(sc.groups))))
	}
}

func (c *Consumer) run(_ context.Context, s *Session) error {
	consumer := s.consumers[cmp.Or(c.Group, defaultGroup)]
	switch {
	case consumer == nil:
		return fmt.Errorf("%w: that consumer never started", isrsim.ErrInvalid)
	case c.Action == CrashConsumer:
		return consumer.Crash()
	case c.Action == RestartConsumer:
		return consumer.Restart()
	}
	return consumer.Stop()
}

// Offset asks for a partition's latest offset: of Via, or else of the leader that the metadata store names.
type Offset struct {
	Partition kafka.TopicPartition
	Via       *kafka.BrokerID
}

func (c *Offset) form() form {
	return form{verb: "offset", args: []part{partitionArg(&c.Partition)}, options: []part{option("via", optional(&c.Via, brokerID))}}
}

func (c *Offset) check(sc *scope) {
	sc.needPartition(c.Partition)
	sc.needOptionalBroker(c.Via)
}

func (c *Offset) run(ctx context.Context, s *Session) error {
	offset, err := s.partition(c.Partition, c.Via).LatestOffset(ctx)
	if s.latest = (Value{None: true}); err == nil {
		s.latest = Value{Number: offset}
	}
	return s.adminOutcome(err)
}
