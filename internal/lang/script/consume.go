package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Consume{} },
		"P|TOPIC [group=NAME] [member=NAME] [commit=after|auto|handoff] [processing=D] [to=TOPIC [txn=NAME]] [SETTING=V...]",
		"Starts a consumer that works on each record for the processing time. A member shares the topic with the rest of its group. With to it is a job, which copies each record there.")
	for action, summary := range map[ConsumerAction]string{
		CrashConsumer:   "Kills a consumer, which commits nothing more.",
		RestartConsumer: "Starts a consumer again, from its committed offset.",
		PauseConsumer:   "Stops a consumer's whole process, as a long garbage collection does.",
		ResumeConsumer:  "Lets a paused consumer carry on with the records that it had.",
		StopConsumer:    "Closes a consumer, which commits and leaves its group.",
	} {
		addVerb(func() Command { return &Consumer{Action: action} }, "[group=NAME] [member=NAME]", summary)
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
	// To is the topic to which a job copies each record, and Txn the transactional id with which it does so, if any.
	To, Txn string
}

func (c *Consume) form() form {
	return form{verb: "consume", args: []part{arg(aTarget, value(&c.Target, topicName))}, settings: &c.Settings, options: []part{
		option("group", value(&c.Group, anyText)),
		option("member", value(&c.Member, anyText)),
		option("commit", value(&c.Commit, oneOf(isrsim.AfterProcessing, isrsim.AutoCommit, isrsim.AutoCommitHandoff))),
		option("processing", value(&c.Processing, duration(0, limit.Timeout))),
		option("to", value(&c.To, topicName)),
		option("txn", value(&c.Txn, anyText)),
	}}
}

func (c *Consume) check(sc *scope) {
	sc.needTarget(c.Target)
	if _, err := kafka.ParseTopicPartition(c.Target); err == nil && sc.topic(c.Target) == nil && c.Member != "" {
		sc.failf("a member gets its partitions from its group: name a topic, not %s", c.Target)
	}
	if c.To != "" {
		sc.needTopic(c.To)
	}
	if sc.profile != nil {
		c.checkSettings(sc)
		sc.checkRack(c.Settings)
	}
	group := cmp.Or(c.Group, defaultGroup)
	switch {
	case !slices.Contains(sc.clients().groups[group], c.Member):
		sc.clients().groups[group] = append(sc.clients().groups[group], c.Member)
	case c.Member == "":
		sc.failf("the group %s has its consumer already: use consumer restart, another group=NAME, or a member=NAME for each", shown(group))
	default:
		sc.failf("the group %s has a member %s already: use consumer restart, or another member=NAME", shown(group), shown(c.Member))
	}
}

func (c *Consume) checkSettings(sc *scope) {
	job := engine.Consume{Topic: c.Target, Commit: string(c.Commit), Settings: c.Settings, Output: c.To, TransactionalID: c.Txn}
	settings, producers := engine.JobSettings(sc.profile, job)
	if sc.checkSettings(engine.ConsumerSettingCheck(sc.profile, c.Member), kafka.ConsumerScope, settings) {
		config, err := sc.profile.ConsumerConfig(settings)
		if sc.ok(err) && c.Member != "" {
			_, err = engine.CheckMember(sc.profile, config, settings)
			sc.ok(err)
		}
	}
	if sc.settings(kafka.ProducerScope, producers, false) {
		_, err := engine.CheckJob(sc.profile, job)
		sc.ok(err)
	}
	if _, known := sc.clients().txns[c.Txn]; !known && c.Txn != "" {
		sc.clients().txns[c.Txn] = 0
	}
}

func (c *Consume) run(_ context.Context, s *Session) error {
	topic, partitions := s.target(c.Target)
	consumer, err := s.cluster.StartConsumer(isrsim.Consume{
		Group: cmp.Or(c.Group, defaultGroup), Member: c.Member, Topic: topic, Partitions: partitions,
		Processing: c.Processing, Commit: c.Commit, Settings: c.Settings, Output: c.To, TransactionalID: c.Txn,
	})
	if err != nil {
		return s.adminOutcome(err)
	}
	s.adopt(consumer)
	return nil
}

func (s *Session) adopt(consumer *isrsim.Consumer) {
	s.consumers[consumer.Group()] = append(s.consumers[consumer.Group()], consumer)
}

// ConsumerAction is what a [Consumer] command does.
type ConsumerAction string

// The things that can be done to a consumer.
const (
	CrashConsumer   ConsumerAction = "crash"
	RestartConsumer ConsumerAction = "restart"
	StopConsumer    ConsumerAction = "stop"
	PauseConsumer   ConsumerAction = "pause"
	ResumeConsumer  ConsumerAction = "resume"
)

// Consumer crashes, restarts, stops, pauses or resumes the consumer that a [Consume] started.
type Consumer struct {
	Action ConsumerAction
	Group  string // "app" if it is empty
	Member string // empty for the consumer that is no member, or else for every member
}

func (c *Consumer) form() form {
	return form{verb: "consumer " + string(c.Action), options: []part{
		option("group", value(&c.Group, anyText)), option("member", value(&c.Member, anyText)),
	}}
}

func (c *Consumer) check(sc *scope) {
	sc.needVerb(c)
	group := cmp.Or(c.Group, defaultGroup)
	switch members, known := sc.clients().groups[group]; {
	case !known && len(sc.clients().groups) > 0:
		sc.needGroup(group)
	case len(members) == 0:
		sc.failf("there is no consumer: start one with consume")
	case c.Member != "" && !slices.Contains(members, c.Member):
		named := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == "" })
		sc.failf("the group %s has no member %s: %s", shown(group), shown(c.Member), hint(c.Member, named))
	}
}

func (c *Consumer) run(ctx context.Context, s *Session) error {
	chosen := c.choose(s.consumers[cmp.Or(c.Group, defaultGroup)])
	if len(chosen) == 0 {
		return fmt.Errorf("%w: that consumer never started", isrsim.ErrInvalid)
	}
	act := map[ConsumerAction]func(*isrsim.Consumer) error{
		CrashConsumer: (*isrsim.Consumer).Crash, RestartConsumer: (*isrsim.Consumer).Restart, StopConsumer: (*isrsim.Consumer).Stop,
		PauseConsumer: (*isrsim.Consumer).Pause, ResumeConsumer: (*isrsim.Consumer).Resume,
	}[c.Action]
	for _, consumer := range chosen {
		if err := act(consumer); err != nil {
			return err
		}
	}
	if c.Action != StopConsumer {
		return nil
	}
	// A consumer that is no member does not hold the scenario up if its coordinator is away.
	within := client.CloseTimeout + time.Second
	if chosen[0].Member() == "" {
		within = time.Second
	}
	closed := func() bool {
		return !slices.ContainsFunc(chosen, func(c *isrsim.Consumer) bool { _, closing := (*engine.Consumer)(c).Status(); return closing })
	}
	// No event marks the end of a close, so one long wait would run to its deadline in a quiet cluster.
	const interval = 10 * time.Millisecond
	for e := (*engine.Cluster)(s.cluster); within > 0; {
		step := max(min(e.Driver().Quiet(), within).Truncate(interval), interval)
		if err := e.Await(ctx, step, closed); !errors.Is(err, isrsim.ErrTimeout) {
			return err
		}
		within -= step
	}
	return nil
}

// choose returns the consumer that is named or, of a group that has only members, all to which the action applies.
func (c *Consumer) choose(group []*isrsim.Consumer) []*isrsim.Consumer {
	if at := slices.IndexFunc(group, func(one *isrsim.Consumer) bool { return one.Member() == c.Member }); at >= 0 {
		return group[at : at+1]
	}
	if c.Member != "" || len(group) == 0 {
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(group), func(one *isrsim.Consumer) bool {
		if paused := (*engine.Consumer)(one).Paused(); paused || c.Action == ResumeConsumer {
			return !paused || c.Action != ResumeConsumer && c.Action != CrashConsumer
		}
		running, _ := (*engine.Consumer)(one).Status()
		return running == (c.Action == RestartConsumer)
	})
	if len(chosen) == 0 {
		return group[:1] // which refuses, and says why
	}
	return chosen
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
