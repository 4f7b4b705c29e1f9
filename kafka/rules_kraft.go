package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var kraftRules = []RuleInfo{
	{
		Rule: rule.EligibleLeaderReplicas, Name: "elr", Ref: "KIP-966", Since: "4.1.0", Only: KRaft, Needs: []Rule{rule.HWNeedsMinISR},
		Summary: "Replicas that left an ISR below min.insync.replicas may still lead, and one that restarted uncleanly may not.",
	},
	{
		Rule: rule.LastKnownLeaderActive, Name: "last-known-leader-active", Ref: "KAFKA-19522", Since: "4.1.0", Only: KRaft,
		Summary: "With ISR and ELR empty, the last known leader is elected only once it is unfenced.",
	},
	{
		Rule: rule.ShrinkBumpsLeaderEpoch, Name: "shrink-bumps-leader-epoch", Until: "3.6.0", Only: KRaft,
		Summary: "The KRaft controller starts a new leader epoch whenever the ISR shrinks.",
	},
	{
		Rule: rule.KRaftAutoRebalance, Name: "kraft-auto-rebalance", Since: "3.2.0", Only: KRaft,
		Summary: "The KRaft controller obeys auto.leader.rebalance.enable.",
	},
	{
		Rule: rule.KRaftUncleanSetting, Name: "kraft-unclean-setting", Since: "3.9.0", Only: KRaft,
		Summary: "The KRaft controller obeys unclean.leader.election.enable, instead of leaving unclean elections to an operator.",
	},
	{
		Rule: rule.KRaftReassignment, Name: "kraft-reassignment", Since: "3.0.0", Only: KRaft,
		Summary: "The KRaft controller can reassign partitions, and add them to a topic.",
	},
	{
		Rule: rule.ReassignmentNeedsFullISR, Name: "reassignment-needs-full-isr", Since: "3.8.0", Only: KRaft,
		Summary: "A reassignment ends only when the whole target is in the ISR, not just the replicas that it adds.",
	},
	{
		Rule: rule.ReassignmentIgnoresStayers, Name: "reassignment-ignores-stayers", Ref: "KAFKA-19975", Since: "4.3.0", Only: KRaft,
		Summary: "Unless it lowers the replication factor, a reassignment waits only for the replicas that it adds.",
	},
	{
		Rule: rule.ControllerPolls, Name: "controller-polls", Since: "4.0.0", Only: KRaft,
		Summary: "The controller works on fixed periods, so fencing can come an eighth of broker.session.timeout.ms late.",
	},
	{
		Rule: rule.FencedBrokerKeepsSession, Name: "fenced-broker-keeps-session", Since: "4.0.0", Only: KRaft,
		Summary: "Every heartbeat renews the session, so even a broker that shut down cleanly cannot register until it expires.",
	},
	{
		Rule: rule.HeartbeatWaitsHalfSession, Name: "heartbeat-waits-half-session", Ref: "KAFKA-14392", Since: "3.4.0", Only: KRaft,
		Summary: "A broker gives up on an unanswered heartbeat while there is still time for another.",
	},
	{
		Rule: rule.HeartbeatRetriesEachInterval, Name: "heartbeat-retries-each-interval", Since: "4.0.1", Only: KRaft,
		Summary: "A heartbeat or registration gets one broker.heartbeat.interval.ms, and is retried after another, with no growing backoff.",
	},
	{
		Rule: rule.RolesBeforeRegistration, Name: "roles-before-registration", Since: "3.5.0", Only: KRaft,
		Summary: "A starting broker takes its roles as soon as it has the metadata, even if it has not yet registered.",
	},
	{
		Rule: rule.IdleFetchersOutliveDeletion, Name: "idle-fetchers-outlive-deletion", Only: KRaft,
		Summary: "A fetcher whose last replica is deleted stays, idle, until the broker next hears of a role.",
	},
}
