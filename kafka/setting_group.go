package kafka

import (
	"math"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// GroupConfig is the settings of a broker's group coordinator.
type GroupConfig struct {
	TopicPartitions        int           // offsets.topic.num.partitions
	TopicReplicationFactor int           // offsets.topic.replication.factor
	TopicSegmentBytes      int           // offsets.topic.segment.bytes
	Retention              time.Duration // offsets.retention.minutes
	RetentionCheckInterval time.Duration // offsets.retention.check.interval.ms
	CommitTimeout          time.Duration // offsets.commit.timeout.ms
	LoadBufferSize         int           // offsets.load.buffer.size
	MetadataMaxBytes       int           // offset.metadata.max.bytes
	MaxSize                int           // group.max.size

	ConsumerSessionTimeout     time.Duration // group.consumer.session.timeout.ms
	ConsumerHeartbeatInterval  time.Duration // group.consumer.heartbeat.interval.ms
	ConsumerAssignmentInterval time.Duration // group.consumer.assignment.interval.ms
	ConsumerMaxSize            int           // group.consumer.max.size

	// ReplicationFactorGiven is false if TopicReplicationFactor is only the default, which is lowered to fit a small cluster.
	ReplicationFactorGiven bool
	// Simulated consumers get the release's defaults. Real clients wait in real
	// time, so they have no delay and any session up to 30 minutes, unless a setting is given.
	Simulated, Real JoinConfig
}

// JoinConfig is the settings for joining a classic group.
type JoinConfig struct {
	MinSessionTimeout     time.Duration // group.min.session.timeout.ms
	MaxSessionTimeout     time.Duration // group.max.session.timeout.ms
	InitialRebalanceDelay time.Duration // group.initial.rebalance.delay.ms
}

const (
	offsetsFactor = "offsets.topic.replication.factor"
	minSession    = "group.min.session.timeout.ms"
	maxSession    = "group.max.session.timeout.ms"
	initialDelay  = "group.initial.rebalance.delay.ms"
)

// resolve fills in what depends on which settings were given.
func (c *GroupConfig) resolve(given map[string]bool) error {
	c.ReplicationFactorGiven, c.Real = given[offsetsFactor], c.Simulated
	if !given[minSession] {
		c.Real.MinSessionTimeout = time.Millisecond
	}
	if !given[maxSession] {
		c.Real.MaxSessionTimeout = 30 * time.Minute
	}
	if !given[initialDelay] {
		c.Real.InitialRebalanceDelay = 0
	}
	switch {
	case c.Real.MinSessionTimeout > c.Real.MaxSessionTimeout:
		return exceeds(minSession, c.Real.MinSessionTimeout, maxSession, c.Real.MaxSessionTimeout, "no member could join")
	case c.ConsumerHeartbeatInterval >= c.ConsumerSessionTimeout:
		return exceeds("group.consumer.heartbeat.interval.ms", c.ConsumerHeartbeatInterval,
			"group.consumer.session.timeout.ms less one", c.ConsumerSessionTimeout-time.Millisecond, "every session would end")
	}
	return nil
}

// maxOffsetsPartitions is isrsim's limit, and not Kafka's: a broker creates that topic without asking the user.
const maxOffsetsPartitions = 10_000

var groupSettings = []setting{
	{
		scope: BrokerScope, name: "offsets.topic.num.partitions", values: values{min: 1, max: maxOffsetsPartitions}, defaults: history{"50"},
		field: func(c *configs) any { return &c.broker.Groups.TopicPartitions },
	},
	{
		scope: BrokerScope, name: offsetsFactor, values: values{min: 1, max: math.MaxInt16}, defaults: history{"3"},
		field: func(c *configs) any { return &c.broker.Groups.TopicReplicationFactor },
	},
	{
		scope: BrokerScope, name: "offsets.topic.segment.bytes", values: ints(14).raised("4.0.0", 1<<20), defaults: history{"104857600"},
		field: func(c *configs) any { return &c.broker.Groups.TopicSegmentBytes },
	},
	{
		scope: BrokerScope, name: "offsets.retention.minutes", values: values{min: 1, max: math.MaxInt32, unit: time.Minute},
		defaults: history{"1440", "2.0.0", "10080"},
		field:    func(c *configs) any { return &c.broker.Groups.Retention },
	},
	{
		scope: BrokerScope, name: "offsets.retention.check.interval.ms", values: longs(1).millis(), defaults: history{"600000"},
		field: func(c *configs) any { return &c.broker.Groups.RetentionCheckInterval },
	},
	{
		scope: BrokerScope, name: "offsets.commit.timeout.ms", values: ints(1).millis(), defaults: history{"5000"},
		field: func(c *configs) any { return &c.broker.Groups.CommitTimeout },
	},
	{
		scope: BrokerScope, name: "offsets.load.buffer.size", values: ints(1), defaults: history{"5242880"},
		field: func(c *configs) any { return &c.broker.Groups.LoadBufferSize },
	},
	{
		scope: BrokerScope, name: "offset.metadata.max.bytes", values: ints(0), defaults: history{"4096"},
		field: func(c *configs) any { return &c.broker.Groups.MetadataMaxBytes },
	},
	{
		scope: BrokerScope, name: minSession, values: ints(0).millis(), defaults: history{"6000"}, since: "0.9.0.0",
		field: func(c *configs) any { return &c.broker.Groups.Simulated.MinSessionTimeout },
	},
	{
		scope: BrokerScope, name: maxSession, values: ints(1).millis(), since: "0.9.0.0",
		defaults: history{"30000", "0.10.0.0", "300000", "2.3.0", "1800000"},
		field:    func(c *configs) any { return &c.broker.Groups.Simulated.MaxSessionTimeout },
	},
	{
		scope: BrokerScope, name: initialDelay, values: ints(0).millis(), defaults: history{"3000"}, since: "0.11.0.0", absent: "0",
		field: func(c *configs) any { return &c.broker.Groups.Simulated.InitialRebalanceDelay },
	},
	{
		scope: BrokerScope, name: "group.max.size", values: ints(1), defaults: history{maxInt}, since: "2.2.0",
		field: func(c *configs) any { return &c.broker.Groups.MaxSize },
	},
	{
		scope: BrokerScope, name: "group.consumer.session.timeout.ms", values: ints(1).millis(), defaults: history{"45000"},
		needs: []Rule{rule.ConsumerProtocol},
		field: func(c *configs) any { return &c.broker.Groups.ConsumerSessionTimeout },
	},
	{
		scope: BrokerScope, name: "group.consumer.heartbeat.interval.ms", values: ints(1).millis(), defaults: history{"5000"},
		needs: []Rule{rule.ConsumerProtocol},
		field: func(c *configs) any { return &c.broker.Groups.ConsumerHeartbeatInterval },
	},
	{
		scope: BrokerScope, name: "group.consumer.assignment.interval.ms", values: ints(0).millis(), defaults: history{"1000"},
		since: "4.3.0", needs: []Rule{rule.ConsumerProtocol}, absent: "0",
		field: func(c *configs) any { return &c.broker.Groups.ConsumerAssignmentInterval },
	},
	{
		scope: BrokerScope, name: "group.consumer.max.size", values: ints(1), defaults: history{maxInt},
		needs: []Rule{rule.ConsumerProtocol},
		field: func(c *configs) any { return &c.broker.Groups.ConsumerMaxSize },
	},
}
