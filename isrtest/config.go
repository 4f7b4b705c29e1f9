package isrtest

import (
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/app/explore"
	language "github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
	"github.com/isrsim/isrsim/scenario"
)

// Config says which clusters and faults are drawn. The zero Config is what people believe safe, on
// Kafka 4.4: replication factor 3, min.insync.replicas=2, acks=all and no unclean election.
type Config struct {
	Kafka    string
	Metadata kafka.MetadataMode
	// Settings are the brokers', the topic's, and switches such as "rule.kip-101".
	Settings kafka.Settings
	// Acks is for the records that the harness writes itself.
	Acks ack.Level
	// Brokers and Partitions are drawn if they are zero. ReplicationFactor is then 3.
	Brokers, Partitions, ReplicationFactor int
	// Base is how every case begins, in place of a drawn cluster with a topic "t".
	Base *scenario.Scenario

	// Faults names those that may happen. Empty is "default", which stands for crash, stop, pause, cut,
	// link, elect, reassign and failover. "all" adds zone, quorum, fill, and on one broker at a time poweroff, wipe and faildir.
	Faults []string
	// Allow goes beyond what Kafka promises to survive, with any of "unclean" (operators' elections),
	// "overlap" (a broker loses data before the last has caught up) and "resize" (moves change the replication factor).
	Allow []string
	// Recovery is the simulated time that partitions get once the faults have ended. Zero is five minutes.
	Recovery time.Duration

	// Tolerate names invariants that may break, such as [outcome.AckedRecordLost] where acks=1 is a choice.
	Tolerate []outcome.Invariant
	// SkipKnown discards a case that meets one of the known flaws of the newest Kafka, which docs/evidence/known-flaws.md lists:
	// one whose violations vanish when it is replayed with that flaw's cure, and which keeps your own invariants.
	SkipKnown bool
}

func (c Config) space() (*explore.Space, error) {
	faults, err := explore.ParseFaults(strings.Join(c.Faults, ","))
	if err != nil {
		return nil, fmt.Errorf("isrtest: Config.Faults: %w", err)
	}
	allow, err := explore.ParseExcesses(strings.Join(c.Allow, ","))
	if err != nil {
		return nil, fmt.Errorf("isrtest: Config.Allow: %w", err)
	}
	var base *language.Scenario
	if c.Base != nil {
		base = (*language.Sealed)(c.Base).Open()
	}
	space, err := explore.NewSpace(explore.Config{
		Kafka: c.Kafka, Metadata: c.Metadata, Settings: c.Settings, Acks: c.Acks, Base: base,
		Brokers: c.Brokers, Partitions: c.Partitions, ReplicationFactor: c.ReplicationFactor,
		Faults: faults, Allow: allow, Recovery: c.Recovery,
	})
	if err != nil {
		return nil, fmt.Errorf("isrtest: %w", err)
	}
	return space, nil
}
