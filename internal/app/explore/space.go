// Package explore searches fault schedules for one that breaks an invariant, and shrinks it.
//
// A [Space] says what may happen. A [Generator] plays one schedule of it as a [Run],
// taking its choices from a [Source] and aiming them by the cluster's state. The run
// writes all that it does as a scenario, which [Minimise] shortens. [Search] does
// this for many seeds, and package isrtest does it with choices from rapid.
package explore

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Fault is a kind of thing that the generator may do to a cluster.
type Fault string

// The faults.
const (
	Crash    Fault = "crash"
	Stop     Fault = "stop"
	Pause    Fault = "pause"
	Cut      Fault = "cut"
	Link     Fault = "link"
	Elect    Fault = "elect"
	Reassign Fault = "reassign"
	Failover Fault = "failover"
	PowerOff Fault = "poweroff"
	Wipe     Fault = "wipe"
	Fill     Fault = "fill"
	FailDir  Fault = "faildir"
)

// Excess is a step beyond what Kafka promises to survive.
type Excess string

// The excesses.
const (
	Unclean Excess = "unclean" // an operator's election may be unclean
	Overlap Excess = "overlap" // a broker may lose data before the last one to do so has caught up
	Resize  Excess = "resize"  // a move may change the replication factor
)

var (
	defaultFaults = []Fault{Crash, Stop, Pause, Cut, Link, Elect, Reassign, Failover}
	allFaults     = append(slices.Clip(defaultFaults), PowerOff, Wipe, Fill, FailDir, Zone, Quorum)
	allExcesses   = []Excess{Unclean, Overlap, Resize}
)

// ParseFaults reads a list with commas, in which "default" and "all" stand for those sets.
func ParseFaults(list string) ([]Fault, error) {
	return parseList("fault", cmp.Or(list, "default"), allFaults, map[string][]Fault{"default": defaultFaults, "all": allFaults})
}

// ParseExcesses reads a list with commas, which may be empty.
func ParseExcesses(list string) ([]Excess, error) {
	return parseList("allowance", cmp.Or(list, "none"), allExcesses, map[string][]Excess{"none": nil, "all": allExcesses})
}

// parseList returns the members in the order of known, so that the order of a list changes no search.
func parseList[T ~string](noun, list string, known []T, sets map[string][]T) ([]T, error) {
	var given []T
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		word = strings.TrimSpace(word)
		members, ok := sets[word]
		if !ok && !slices.Contains(known, T(word)) {
			valid := append(words(known), slices.Sorted(maps.Keys(sets))...)
			if nearest := suggest.Nearest(word, valid); nearest != "" {
				return nil, fmt.Errorf("unknown %s %q: did you mean %s?", noun, word, nearest)
			}
			return nil, fmt.Errorf("unknown %s %q: use %s", noun, word, strings.Join(valid, ", "))
		}
		given = append(append(given, members...), T(word))
	}
	return slices.DeleteFunc(slices.Clone(known), func(t T) bool { return !slices.Contains(given, t) }), nil
}

func words[T ~string](list []T) (words []string) {
	for _, t := range list {
		words = append(words, string(t))
	}
	return words
}

// Config describes a space. The zero Config is what people believe safe, on the default version.
type Config struct {
	Kafka    string
	Metadata kafka.MetadataMode
	// Settings are a broker's, a rule switch, or a topic's.
	Settings kafka.Settings
	Acks     ack.Level
	// Brokers and Partitions are drawn for each run if they are zero. ReplicationFactor is then 3.
	Brokers, Partitions, ReplicationFactor int
	// Base is how every run begins, in place of a drawn cluster and topic.
	Base *script.Scenario

	// Transactions has the records written by a transactional producer, and at times copied by a job.
	Transactions bool

	Faults []Fault // nil is the default ones
	Allow  []Excess
	// Recovery is how long the partitions get once the faults have ended. Zero is [DefaultRecovery].
	Recovery time.Duration
}

// DefaultRecovery covers the longest pause between TCP's retransmissions, and Kafka's default timeouts after it.
const DefaultRecovery = 5 * time.Minute

const (
	topicName     = "t"
	maxBrokers    = 50
	maxPartitions = 1000
)

// Space is a checked [Config]. It never changes, so runs may share it.
type Space struct {
	Config
	Profile  *kafka.Profile
	Warnings []string

	cluster script.Cluster
	topic   kafka.Settings
	base    []script.Command // what follows the base scenario's cluster line
}

// NewSpace checks a config.
func NewSpace(config Config) (*Space, error) {
	s := &Space{Config: config}
	s.Recovery = cmp.Or(s.Recovery, DefaultRecovery)
	if s.Faults == nil {
		s.Faults = defaultFaults
	}
	if err := cmp.Or(s.checkNumbers(), s.readBase(), s.sortSettings()); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkAcks(), s.giveDirs()); err != nil {
		return nil, err
	}
	warnings, err := script.New(s.DrawSetup(NewSource(0, 0))...).Check(script.Options{})
	for _, warning := range warnings {
		s.Warnings = append(s.Warnings, warning.Err.Error())
	}
	if mistakes, ok := errors.AsType[script.Errors](err); ok {
		return nil, mistakes[0].Err
	}
	return s, err
}

func (s *Space) checkNumbers() error {
	if s.Base != nil && s.Brokers|s.Partitions|s.ReplicationFactor != 0 {
		return errors.New("a base scenario has its own brokers, partitions and replication factor: give it or them, not both")
	}
	s.ReplicationFactor = cmp.Or(s.ReplicationFactor, min(3, cmp.Or(s.Brokers, 3)))
	switch most := cmp.Or(s.Brokers, maxBrokers); {
	case s.Brokers < 0 || s.Brokers > maxBrokers:
		return fmt.Errorf("the brokers must number from 1 to %d, not %d", maxBrokers, s.Brokers)
	case s.Partitions < 0 || s.Partitions > maxPartitions:
		return fmt.Errorf("the partitions must number from 1 to %d, not %d", maxPartitions, s.Partitions)
	case s.ReplicationFactor < 1 || s.ReplicationFactor > most:
		return fmt.Errorf("the replication factor must be from 1 to %d, not %d", most, s.ReplicationFactor)
	case s.Recovery < time.Second || s.Recovery > 24*time.Hour:
		return fmt.Errorf("the time to recover must be from 1s to 24h, not %v", s.Recovery)
	}
	return nil
}

func (s *Space) checkAcks() error {
	switch {
	case s.Transactions && !s.Profile.Has(rule.Transactions):
		return fmt.Errorf("version %v has no transactions: they came in 0.11", s.Profile.Version())
	case s.Transactions && s.Acks != ack.All:
		return fmt.Errorf("a transactional producer needs acks=all, not %v", s.Acks)
	}
	if !s.Acks.Valid() || s.Acks.Wire() > 1 && !s.Profile.Has(rule.AcksAboveOne) {
		return fmt.Errorf("acks must be 0, 1 or all on Kafka %v, not %v", s.Profile.Version(), s.Acks)
	}
	return nil
}

// readBase keeps those of the base scenario's commands that do something on this version.
func (s *Space) readBase() error {
	if s.Base == nil {
		return nil
	}
	if _, err := s.Base.Check(script.Options{Kafka: s.Kafka}); err != nil {
		return err
	}
	var version kafka.Version
	for _, line := range s.Base.Lines {
		if c, ok := line.Command.(*script.Cluster); ok && line.Guard == (script.Guard{}) {
			version, _ = kafka.ParseVersion(cmp.Or(s.Kafka, c.Kafka, kafka.DefaultVersion))
		}
	}
	if s.Kafka != "" || version == (kafka.Version{}) {
		version, _ = kafka.ParseVersion(cmp.Or(s.Kafka, kafka.DefaultVersion))
	}
	topics := 0
	for _, line := range s.Base.Lines {
		if !line.Guard.Allows(version) {
			continue
		}
		switch c := line.Command.(type) {
		case nil, *script.Expect, *script.Show:
		case *script.Cluster:
			s.cluster = *c
		case *script.Topic:
			s.base, topics = append(s.base, c), topics+1
		default:
			s.base = append(s.base, c)
		}
	}
	if topics == 0 {
		return errors.New("the base scenario makes no topic, so there is nothing to lose: add a topic line")
	}
	return nil
}

// safeSettings are a drawn topic's, unless the config has its own.
var safeSettings = kafka.Settings{"min.insync.replicas": "2", "unclean.leader.election.enable": "false"}

// sortSettings gives each setting to the topic if a topic can have it, and otherwise to the cluster.
func (s *Space) sortSettings() (err error) {
	c := &s.cluster
	c.Kafka, c.Metadata = cmp.Or(s.Kafka, c.Kafka, kafka.DefaultVersion), cmp.Or(s.Metadata, c.Metadata)
	bare, err := kafka.NewProfile(c.Kafka, c.Metadata, nil)
	if err != nil {
		return err
	}
	c.Settings, s.topic = merged(c.Settings, nil), kafka.Settings{}
	if s.Base == nil {
		maps.Copy(s.topic, safeSettings)
		if s.ReplicationFactor == 1 {
			delete(s.topic, "min.insync.replicas")
		}
	}
	for name, value := range s.Settings {
		if _, err := bare.CheckSetting(kafka.TopicScope, name, value); err == nil {
			s.topic[name] = value
		} else {
			c.Settings[name] = value
		}
	}
	s.Profile, err = kafka.NewProfile(c.Kafka, c.Metadata, c.Settings)
	return err
}

// merged returns a new map of base with the overrides.
func merged(base, overrides kafka.Settings) kafka.Settings {
	all := kafka.Settings{}
	maps.Copy(all, base)
	maps.Copy(all, overrides)
	return all
}

func (s *Space) has(fault Fault) bool      { return slices.Contains(s.Faults, fault) }
func (s *Space) allows(excess Excess) bool { return slices.Contains(s.Allow, excess) }

// jitterSeeds is few, because a seed cannot shrink to a similar one.
const jitterSeeds = 16

// DrawSetup returns the commands with which a run begins: a cluster and its topics.
func (s *Space) DrawSetup(source Source) []script.Command {
	cluster := s.cluster
	seed := uint64(1 + source.Choose(jitterSeeds))
	if seed > 1 && cluster.Seed == nil {
		cluster.Seed = &seed
	}
	if s.has(PowerOff) && cluster.Writeback == 0 && seed%2 == 0 {
		cluster.Writeback = script.LinuxWriteback
	}
	commands := []script.Command{&cluster}
	if s.Base != nil {
		for _, command := range s.base {
			if topic, ok := command.(*script.Topic); ok {
				command = edited(topic, func(t *script.Topic) { t.Settings = merged(t.Settings, s.topic) })
			}
			commands = append(commands, command)
		}
		return commands
	}

	cluster.Brokers = cmp.Or(s.Brokers, s.ReplicationFactor+pick(source, 0, 1, 1, 1, 2))
	s.giveRacks(&cluster)
	// Half the time the controller has no replica, if there is such a broker, and so outlives the faults.
	controller := pick(source, cluster.Brokers, 1+source.Choose(cluster.Brokers))
	if s.Profile.Metadata() == kafka.ZooKeeper && controller > 1 {
		cluster.Controller = new(kafka.BrokerID(controller))
	}
	partitions := pick(source, 1, 1, 1, 1, 1, 1, 1, 2)
	var internal []script.Command
	if s.Transactions {
		partitions, internal = 2, s.drawTransactionsSetup(source, &cluster)
	}
	topic := &script.Topic{Name: topicName, Settings: s.topic, Replicas: s.replicas(0, cmp.Or(s.Partitions, partitions), cluster.Brokers)}
	return append(append(commands, topic), internal...)
}

// replicas places partitions on the brokers in turn, after passing over some.
func (s *Space) replicas(skip, partitions, brokers int) [][]kafka.BrokerID {
	lists := make([][]kafka.BrokerID, partitions)
	for n := range lists {
		for i := range s.ReplicationFactor {
			lists[n] = append(lists[n], kafka.BrokerID(1+(skip+n+i)%brokers))
		}
	}
	return lists
}

// String says what is searched, in a line.
func (s *Space) String() string {
	parts := []string{fmt.Sprintf("Kafka %v (%s)", s.Profile.Version(), s.Profile.Metadata())}
	if s.Base != nil {
		parts = append(parts, "from "+cmp.Or(s.Base.Name, "the base scenario"))
	} else {
		parts = append(parts, fmt.Sprintf("replication factor %d", s.ReplicationFactor))
	}
	parts = append(parts, "acks="+s.Acks.String())
	if s.Transactions {
		parts = append(parts, "transactions")
	}
	settings := merged(s.cluster.Settings, s.topic)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		parts = append(parts, name+"="+settings[name])
	}
	text := strings.Join(parts, ", ") + "\nfaults: " + strings.Join(words(s.Faults), ",")
	if len(s.Allow) > 0 {
		text += "; beyond Kafka's promises: " + strings.Join(words(s.Allow), ",")
	}
	return text
}

// edited returns a changed copy. The edit replaces maps and slices, and does not write to them.
func edited[T any](original *T, edit func(*T)) *T {
	c := *original
	edit(&c)
	return &c
}
