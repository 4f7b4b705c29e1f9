package script

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Cluster{} },
		"[kafka=V] [brokers=3 | ids=0,1,2] [controller=ID] [metadata=zookeeper|kraft] [racks=a,a,b] [seed=1] [latency=D] [bandwidth=SIZE] [dirs=1] [writeback=D] [recovery=SIZE] [chroot=PATH] [rule.NAME=on|off] [SETTING=V...]",
		"Starts the cluster, and comes first.")
	addVerb(func() Command { return &AddBroker{} }, "ID [rack=NAME]", "Starts one more broker.")
	addVerb(func() Command { return &ConfigBroker{} }, "ID|default SETTING=V...", "Changes a running broker's settings, or the default of all. An empty value removes one.")
	addVerb(func() Command { return &Elect{} }, "P preferred|unclean | all preferred", "Asks for an election, as kafka-leader-election does.")
	addVerb(func() Command { return &Failover{} }, "[to=ID]", "Changes the controller.")
}

// Cluster starts the cluster. What it leaves out has the default of [isrsim.Config], but the seed is 1.
type Cluster struct {
	Kafka      string
	Brokers    int
	IDs        []kafka.BrokerID
	Controller *kafka.BrokerID
	Metadata   kafka.MetadataMode
	Racks      []string
	Seed       *uint64
	Latency    *time.Duration
	Bandwidth  int64
	Dirs       int
	Writeback  time.Duration
	Recovery   int64
	Chroot     string
	Settings   kafka.Settings
}

func (c *Cluster) form() form {
	return form{verb: "cluster", settings: &c.Settings, options: []part{
		option("kafka", value(&c.Kafka, anyText)),
		option("brokers", value(&c.Brokers, whole(1, limit.Brokers))),
		option("ids", list(&c.IDs, brokerIDs)),
		option("controller", optional(&c.Controller, brokerID)),
		option("metadata", value(&c.Metadata, oneOf(kafka.ZooKeeper, kafka.KRaft))),
		option("racks", list(&c.Racks, someTexts)),
		option("seed", optional(&c.Seed, seed)),
		option("latency", optional(&c.Latency, duration(0, limit.Latency))),
		option("bandwidth", value(&c.Bandwidth, byteRate)),
		option("dirs", value(&c.Dirs, whole(1, limit.Dirs))),
		option("writeback", value(&c.Writeback, duration(0, limit.Timeout))),
		option("recovery", value(&c.Recovery, byteRate)),
		option("chroot", value(&c.Chroot, anyText)),
	}}
}

// Config returns the cluster that the line asks for, with the options' overrides.
func (c *Cluster) Config(options Options) isrsim.Config {
	config := isrsim.Config{
		Kafka: cmp.Or(options.Kafka, c.Kafka), Metadata: c.Metadata, Brokers: c.Brokers, IDs: c.IDs, Racks: c.Racks,
		Chroot: c.Chroot, Bandwidth: c.Bandwidth, Settings: merged(c.Settings, options.Settings),
		Seed: *cmp.Or(options.Seed, c.Seed, new(uint64(1))), Paced: options.Paced,
		Dirs: c.Dirs, Writeback: c.Writeback, RecoveryRate: c.Recovery,
	}
	if c.Controller != nil {
		config.Controller = *c.Controller
	}
	if c.Latency != nil {
		config.Latency = cmp.Or(*c.Latency, isrsim.NoLatency)
	}
	return config
}

// merged returns base with the overrides, and changes neither.
func merged(base, overrides kafka.Settings) kafka.Settings {
	if len(overrides) == 0 {
		return base
	}
	all := kafka.Settings{}
	maps.Copy(all, base)
	maps.Copy(all, overrides)
	return all
}

func (c *Cluster) brokerIDs() []kafka.BrokerID {
	ids := slices.Clone(c.IDs)
	for id := 1; len(c.IDs) == 0 && id <= min(cmp.Or(c.Brokers, 3), limit.Brokers); id++ {
		ids = append(ids, kafka.BrokerID(id))
	}
	return ids
}

func (c *Cluster) check(sc *scope) {
	if sc.started {
		sc.failf("the cluster has already started: there is one cluster command, and it comes first")
		return
	}
	config, before := c.Config(sc.options), len(sc.mistakes)
	if sc.started = true; !sc.muted {
		sc.brokers, sc.dirs = c.brokerIDs(), c.Dirs
	}
	for _, rack := range c.Racks {
		sc.addRack(rack)
	}
	if c.Brokers != 0 && len(c.IDs) > 0 {
		sc.failf("give brokers or ids, not both")
	}
	sc.needOptionalBroker(c.Controller)
	// The settings are checked on the bare version, lest one wrong rule hide the other mistakes.
	bare, err := kafka.NewProfile(config.Kafka, config.Metadata, nil)
	if !sc.ok(err) {
		return
	}
	profile, _ := kafka.NewProfile(config.Kafka, config.Metadata, config.Settings)
	sc.profile = cmp.Or(profile, bare)
	if sc.settings(kafka.BrokerScope, config.Settings, false) && len(sc.mistakes) == before {
		if _, err := config.Check(); sc.ok(err) {
			sc.defaults, _ = sc.profile.BrokerConfig(config.Settings)
		}
	}
}

func (c *Cluster) run(ctx context.Context, s *Session) (err error) {
	config := c.Config(s.options)
	config.Listener = s.listener()
	if s.options.Live {
		s.cluster, err = startLive(ctx, config)
	} else {
		var cluster *engine.Cluster
		if cluster, err = engine.New(ctx, engine.Config(config)); err == nil && s.options.Rewindable {
			cluster.KeepWholeJournal()
		}
		s.cluster = (*isrsim.Cluster)(cluster)
	}
	s.shared.Store(s.cluster)
	if s.narrator.Discard(); err == nil && s.narrator != nil {
		s.say("%s", narrate.Introduce(s.cluster))
	}
	return err
}

// startLive gives up on the start if ctx ends. Once started, the cluster outlives ctx.
func startLive(ctx context.Context, config isrsim.Config) (*isrsim.Cluster, error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	cluster, err := isrsim.Start(life, config)
	if err != nil {
		err = cmp.Or(ctx.Err(), err)
	}
	return cluster, err
}

// AddBroker starts one more broker.
type AddBroker struct {
	Broker kafka.BrokerID
	Rack   string
}

func (c *AddBroker) form() form {
	return form{
		verb:    "add broker",
		args:    []part{brokerArg(&c.Broker)},
		options: []part{option("rack", value(&c.Rack, anyText))},
	}
}

func (c *AddBroker) check(sc *scope) {
	sc.addRack(c.Rack)
	switch {
	case slices.Contains(sc.brokers, c.Broker):
		sc.failf("there is a broker %v already", c.Broker)
	case len(sc.brokers) >= limit.Brokers:
		sc.failf("the cluster would have more than the limit of %d brokers", limit.Brokers)
	case sc.brokers != nil:
		sc.brokers = append(sc.brokers, c.Broker)
	}
}

func (c *AddBroker) run(ctx context.Context, s *Session) error {
	return s.adminOutcome(s.cluster.AddBroker(ctx, c.Broker, c.Rack))
}

// ConfigBroker changes a running broker's settings. An empty value removes one.
type ConfigBroker struct {
	Broker   kafka.BrokerID
	Settings kafka.Settings
}

func (c *ConfigBroker) form() form {
	return form{verb: "config broker", args: []part{arg(aBroker, value(&c.Broker, node(kafka.AllBrokers)))}, settings: &c.Settings}
}

func (c *ConfigBroker) check(sc *scope) {
	switch {
	case c.Broker != kafka.AllBrokers:
		sc.needBrokers(c.Broker)
		fallthrough
	case len(c.Settings) == 0:
		sc.changes(kafka.BrokerScope, c.Settings)
	case sc.profile != nil:
		sc.checkSettings(func(_ kafka.Scope, name, value string) (string, error) { return sc.profile.CheckDefault(name, value) }, kafka.BrokerScope, c.Settings)
	}
}

func (sc *scope) changes(of kafka.Scope, settings kafka.Settings) {
	if len(settings) == 0 {
		sc.failf("config %s needs a SETTING=V", of)
	}
	sc.settings(of, settings, true)
}

func (c *ConfigBroker) run(ctx context.Context, s *Session) error {
	return s.adminOutcome(s.cluster.ConfigureBroker(ctx, c.Broker, c.Settings))
}

// Elect is an operator's election: the preferred one, unless Unclean is set. The zero Partition is all of them.
type Elect struct {
	Partition kafka.TopicPartition
	Unclean   bool
}

func (c *Elect) form() form {
	return form{verb: "elect", args: []part{
		arg(aPartition, value(&c.Partition, partitionOrAll)),
		arg("preferred or unclean", value(&c.Unclean, either("preferred", "unclean"))),
	}}
}

var partitionOrAll = spelling[kafka.TopicPartition]{
	parse: func(word string) (kafka.TopicPartition, error) {
		if strings.EqualFold(word, "all") {
			return kafka.TopicPartition{}, nil
		}
		return partitionName.parse(word)
	},
	format: func(tp kafka.TopicPartition) string {
		if tp.Topic == "" {
			return "all"
		}
		return tp.String()
	},
	choices: []string{"all"},
}

// All reports whether the election is in every partition.
func (c *Elect) All() bool { return c.Partition.Topic == "" }

func (c *Elect) check(sc *scope) {
	if !c.All() {
		sc.needPartition(c.Partition)
	} else if c.Unclean {
		sc.failf("elect all takes only preferred: an unclean election can lose records, so name its partition")
	}
}

func (c *Elect) run(ctx context.Context, s *Session) error {
	if c.All() {
		return s.adminOutcome(s.cluster.ElectPreferred(ctx))
	}
	if c.Unclean {
		return s.adminOutcome(s.cluster.Partition(c.Partition).ElectUnclean(ctx))
	}
	return s.adminOutcome(s.cluster.Partition(c.Partition).ElectPreferred(ctx))
}

// Failover changes the controller: to any broker, unless To names one.
type Failover struct {
	To *kafka.BrokerID
}

func (c *Failover) form() form {
	return form{verb: "failover", options: []part{option("to", optional(&c.To, brokerID))}}
}

func (c *Failover) check(sc *scope) { sc.needOptionalBroker(c.To) }

func (c *Failover) run(ctx context.Context, s *Session) error {
	return s.adminOutcome(s.cluster.Failover(ctx, *cmp.Or(c.To, new(kafka.NoBroker))))
}
