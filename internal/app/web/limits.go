package web

import (
	"cmp"
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// What one request from a browser may cost.
const (
	maxBodyBytes = 512 << 10
	maxLines     = 5000
	maxVariants  = 2
	maxBrokers   = 200
	maxReplicas  = 60_000
	maxPasted    = 10_000    // partitions
	maxWork      = 3_000_000 // messages and events of one run
	maxRunTime   = 20 * time.Second
	maxRunning   = 2 // requests at once
)

// checkSize refuses a cluster that is too large before any of it is made: a topic is made in one step, which no limit on work can stop.
func checkSize(s *script.Scenario, options script.Options) error {
	if len(s.Lines) > maxLines {
		return fmt.Errorf("the page takes %d lines, and the scenario has %d", maxLines, len(s.Lines))
	}
	// Guards are ignored and the widest replication counts, so these are upper bounds.
	brokers, replicas, width, partitions := 0, 0, 1, 1
	defaults := func(c *script.Cluster) {
		if config := brokerDefaults(c, options); config != nil {
			width, partitions = max(width, config.DefaultReplicationFactor), max(partitions, config.NumPartitions)
		}
	}
	defaults(&script.Cluster{}) // which a scenario without that line gets
	for _, line := range s.Lines {
		switch c := line.Command.(type) {
		case *script.Cluster:
			brokers = max(brokers, c.Brokers, len(c.IDs))
			defaults(c)
		case *script.ConfigBroker:
			defaults(&script.Cluster{Settings: c.Settings})
		case *script.AddBroker:
			brokers++
		case *script.Topic:
			width = max(width, c.ReplicationFactor, widest(c.Replicas))
			replicas += cmp.Or(len(c.Replicas), c.Partitions, partitions) * cmp.Or(widest(c.Replicas), c.ReplicationFactor, width)
		case *script.AddPartitions:
			replicas += cmp.Or(len(c.Replicas), c.Count, 1) * width
		}
		if brokers > maxBrokers || replicas > maxReplicas {
			return script.Errors{{Line: line.Number, Err: fmt.Errorf(
				"the page runs up to %d brokers and %d replicas. isrsim run --html replays a larger cluster", maxBrokers, maxReplicas)}}
		}
	}
	return nil
}

// brokerDefaults returns nil for a line with a mistake, which will not run.
func brokerDefaults(c *script.Cluster, options script.Options) *kafka.BrokerConfig {
	config := c.Config(options)
	profile, err := kafka.NewProfile(config.Kafka, config.Metadata, config.Settings)
	if err != nil {
		return nil
	}
	defaults, _ := profile.BrokerConfig(config.Settings)
	return defaults
}

func widest(lists [][]kafka.BrokerID) (n int) {
	for _, list := range lists {
		n = max(n, len(list))
	}
	return n
}
