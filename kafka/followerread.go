package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

// RackAwareSelector is the value of replica.selector.class with which a leader sends a consumer to a replica in its client.rack.
const RackAwareSelector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"

const replicaSelector = "replica.selector.class"

var needsFollowerReads = []Rule{rule.FollowerReads}

var followerReadRules = []RuleInfo{
	{
		Rule: rule.FollowerReads, Name: "follower-reads", Ref: "KIP-392", Since: "2.4.0",
		Summary: "A follower serves consumers up to its own HW, and a leader can send them to one.",
	},
	{
		Rule: rule.RedirectAtOnce, Name: "redirect-at-once", Ref: "KAFKA-13767", Since: "3.2.0", Needs: needsFollowerReads,
		Summary: "A leader that sends a consumer to a follower answers at once, and not after fetch.max.wait.ms.",
	},
	{
		Rule: rule.ReadReplicaInISR, Name: "read-replica-in-isr", Ref: "KAFKA-14372", Since: "3.3.2", Needs: needsFollowerReads,
		Summary: "A leader sends consumers only to followers in the ISR. Otherwise any that has the consumer's offset will do, however far behind.",
	},
	{
		Rule: rule.FollowerWakesConsumers, Name: "follower-wakes-consumers", Ref: "KAFKA-14334", Since: "3.3.2", Needs: needsFollowerReads,
		Summary: "A follower answers its parked consumers when its HW rises. Otherwise they wait for fetch.max.wait.ms.",
	},
	{
		Rule: rule.ErrorEndsReadReplica, Name: "error-ends-read-replica", Ref: "KAFKA-14379", Since: "3.3.2", Needs: needsFollowerReads,
		Summary: "A consumer goes back to the leader when its follower refuses a fetch, or cannot be reached.",
	},
	{
		Rule: rule.ReadReplicaNotFenced, Name: "read-replica-not-fenced", Ref: "KAFKA-15390", Since: "3.7.0", Only: KRaft, Needs: needsFollowerReads,
		Summary: "A leader sends no consumer to a fenced broker.",
	},
}

var followerReadSettings = []setting{
	{
		scope: BrokerScope, name: replicaSelector, values: values{any: "the name of a class"}, defaults: history{""},
		needs: needsFollowerReads, field: func(c *configs) any { return &c.broker.ReplicaSelector },
	},
	{
		scope: ConsumerScope, name: "client.rack", values: values{any: "the name of a rack"}, defaults: history{""},
		needs: needsFollowerReads, field: func(c *configs) any { return &c.consumer.Rack },
	},
}
