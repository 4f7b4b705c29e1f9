package apptest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
	"github.com/isrsim/isrsim/scenario"
)

// Config says which clusters and faults are drawn. It needs Topics or Base. Otherwise its zero values are what
// people believe safe, on the newest Kafka: replication factor 3, min.insync.replicas=2 and no unclean election.
type Config struct {
	// Topics are created before the application starts.
	Topics   []string
	Kafka    string
	Metadata kafka.MetadataMode
	// Settings are the brokers' and the topics'.
	Settings kafka.Settings
	// Brokers, and each topic's Partitions, are drawn if they are zero. ReplicationFactor is then 3.
	Brokers, Partitions, ReplicationFactor int
	// Base is how every case begins, in place of a drawn cluster with Topics.
	Base *scenario.Scenario

	// Faults names those that may happen, and empty is all of them. Brokers meet "crash", "stop", "pause" and
	// "elect", the network "cut" and "link", single requests "inject", and each [Case.Process] "restart".
	Faults []string
	// Tolerate names invariants that may break, such as [outcome.RecordDuplicated] where at-least-once is enough.
	Tolerate []outcome.Invariant
	// Recovery is how long the cluster, and then the application, get once the faults have ended.
	// Zero is five minutes. Over TCP the application's time is real, and zero gives it one minute.
	Recovery time.Duration

	// Cases is how many are tried. Zero is 100, or 5 over TCP. The environment variable APPTEST_CASES overrides it.
	Cases int
	// Steps is about how many a case has. Zero is 20.
	Steps int
	// Seed chooses the cases. The environment variable APPTEST_SEED overrides it.
	Seed uint64

	// TCP serves on loopback ports and in real time, so that any client can connect, in any language.
	// Cases are then much slower, and do not repeat.
	TCP bool
}

var allFaults = []string{"crash", "stop", "pause", "elect", "cut", "link", "inject", "restart"}

const drawnPartitions = 3

// plan is a checked [Config], with its defaults filled in.
type plan struct {
	Config
	space *explore.Space
}

func newPlan(c Config) (*plan, error) {
	if c.Cases < 0 || c.Steps < 0 {
		return nil, fmt.Errorf("Config.Cases and Config.Steps cannot be negative, and are %d and %d", c.Cases, c.Steps)
	}
	if (c.Base == nil) == (len(c.Topics) == 0) {
		return nil, errors.New("give either Config.Topics, to name the application's topics, or Config.Base")
	}
	for _, fault := range c.Faults {
		if slices.Contains(allFaults, fault) {
			continue
		}
		if nearest := suggest.Nearest(fault, allFaults); nearest != "" {
			return nil, fmt.Errorf("Config.Faults: unknown fault %q: did you mean %s?", fault, nearest)
		}
		return nil, fmt.Errorf("Config.Faults: unknown fault %q: use %s", fault, strings.Join(allFaults, ", "))
	}
	if len(c.Faults) == 0 {
		c.Faults = allFaults
	}
	space := explore.Config{
		Kafka: c.Kafka, Metadata: c.Metadata, Settings: c.Settings, Recovery: c.Recovery,
		Brokers: c.Brokers, Partitions: c.Partitions, ReplicationFactor: c.ReplicationFactor,
	}
	if c.Base != nil {
		space.Base = (*script.Sealed)(c.Base).Open()
	} else {
		space.Partitions = cmp.Or(c.Partitions, drawnPartitions)
	}
	p := &plan{Config: c}
	var err error
	if p.space, err = explore.NewSpace(space); err != nil {
		return nil, err
	}
	if c.TCP {
		p.Cases, p.Recovery = cmp.Or(c.Cases, 5), cmp.Or(c.Recovery, time.Minute)
	}
	cases := uint64(cmp.Or(p.Cases, 100))
	err = cmp.Or(fromEnvironment("APPTEST_CASES", 1, &cases), fromEnvironment("APPTEST_SEED", 0, &p.Seed))
	p.Cases, p.Steps, p.Recovery = int(cases), cmp.Or(c.Steps, 20), cmp.Or(p.Recovery, p.space.Recovery)
	return p, err
}

func fromEnvironment(name string, least uint64, value *uint64) error {
	text := os.Getenv(name)
	if text == "" {
		return nil
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil || n < least {
		return fmt.Errorf("%s must be a whole number from %d up, not %q", name, least, text)
	}
	*value = n
	return nil
}

// drawSetup returns the commands that make a case's cluster and topics.
func (p *plan) drawSetup(source explore.Source) []script.Command {
	setup := p.space.DrawSetup(source)
	if p.Base != nil {
		return setup
	}
	// Kafka's 50 partitions for each kind of coordinator would be most of a case's work.
	cluster, drawn := setup[0].(*script.Cluster), *setup[1].(*script.Topic)
	settings := kafka.Settings{"offsets.topic.num.partitions": "1"}
	if _, err := p.space.Profile.CheckSetting(kafka.BrokerScope, "transaction.state.log.num.partitions", "1"); err == nil {
		settings["transaction.state.log.num.partitions"] = "1"
	}
	maps.Copy(settings, cluster.Settings)
	cluster.Settings, setup = settings, setup[:1]
	for _, name := range p.Topics {
		topic := drawn
		topic.Name, topic.Replicas = name, drawn.Replicas[:cmp.Or(p.Partitions, 1+source.Choose(drawnPartitions))]
		setup = append(setup, &topic)
	}
	return setup
}
