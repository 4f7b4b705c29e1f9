package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

const assignors = "org.apache.kafka.clients.consumer."

// memberSettings are a consumer's dealings with its group.
var memberSettings = []setting{
	{
		scope: ConsumerScope, name: "default.api.timeout.ms", values: ints(0).millis(), defaults: history{"60000"},
		needs: []Rule{rule.CommitTimeout}, absent: maxInt,
		field: func(c *configs) any { return &c.consumer.APITimeout },
	},
	{
		scope: ConsumerScope, name: "offsets.storage", defaults: history{"zookeeper"},
		values: values{words: [][2]string{{"zookeeper", "zookeeper"}, {"kafka", "kafka"}}},
		needs:  []Rule{rule.ZooKeeperConsumer}, absent: "kafka",
		field: func(c *configs) any { return &c.consumer.OffsetsStorage },
	},
	{
		scope: ConsumerScope, name: "session.timeout.ms", values: ints(0).millis(),
		defaults: history{"6000", "0.9.0.0", "30000", "0.10.1.0", "10000", "3.0.0", "45000"},
		synonyms: []synonym{{name: "zookeeper.session.timeout.ms"}},
		field:    func(c *configs) any { return &c.consumer.SessionTimeout },
	},
	{
		scope: ConsumerScope, name: "heartbeat.interval.ms", values: ints(0).millis(), defaults: history{"3000"}, since: "0.9.0.0",
		field: func(c *configs) any { return &c.consumer.HeartbeatInterval },
	},
	{
		scope: ConsumerScope, name: "max.poll.interval.ms", values: ints(1).millis(), defaults: history{"300000"},
		needs: []Rule{rule.HeartbeatThread}, absent: maxInt,
		field: func(c *configs) any { return &c.consumer.MaxPollInterval },
	},
	{
		scope: ConsumerScope, name: "partition.assignment.strategy", values: values{any: "a list of assignors"},
		defaults: history{
			"range", "0.9.0.0", assignors + "RangeAssignor",
			"3.0.0", assignors + "RangeAssignor," + assignors + "CooperativeStickyAssignor",
		},
		field: func(c *configs) any { return &c.consumer.AssignmentStrategy },
	},
	{
		scope: ConsumerScope, name: "group.instance.id", values: values{any: "a name"}, defaults: history{""}, since: "2.3.0",
		field: func(c *configs) any { return &c.consumer.InstanceID },
	},
	{
		scope: ConsumerScope, name: "group.protocol", defaults: history{"classic"}, since: "3.7.0",
		values: values{words: [][2]string{{"classic", "classic"}, {"consumer", "consumer"}}},
		field:  func(c *configs) any { return &c.consumer.GroupProtocol },
	},
	{
		scope: ConsumerScope, name: "group.remote.assignor", values: values{any: "the name of a broker's assignor"}, defaults: history{""}, since: "3.7.0",
		field: func(c *configs) any { return &c.consumer.RemoteAssignor },
	},
}
