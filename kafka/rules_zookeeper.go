package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var zooKeeperRules = []RuleInfo{
	{
		Rule: rule.FeatureListenerExits, Name: "feature-listener-exits", Ref: "KAFKA-14887", Since: "2.7.0", Until: "3.4.1", Only: ZooKeeper,
		Needs:   []Rule{rule.FeatureVersioning, rule.ExpiryFailsCalls},
		Summary: "A broker exits if its session expires while its feature listener is reading.",
	},
	{
		Rule: rule.ReassignmentAPI, Name: "reassignment-api", Ref: "KIP-455", Since: "2.4.0",
		Summary: "The controller tracks adding and removing replicas, and can change or cancel a reassignment.",
	},
	{
		Rule: rule.FeatureListenerDeadlocks, Name: "feature-listener-deadlocks", Ref: "KAFKA-13544", Since: "2.7.0", Until: "3.0.1", Except: "2.8.2", Only: ZooKeeper,
		Summary: "An exit caused by the feature listener hangs after the logs are closed, with the broker still registered.",
	},
	{
		Rule: rule.FeatureVersioning, Name: "feature-versioning", Ref: "KIP-584", Since: "2.7.0", Only: ZooKeeper,
		Summary: "A broker registers its features, and reads /feature again in each new session.",
	},
	{
		Rule: rule.ExpiryFailsCalls, Name: "expiry-fails-calls", Since: "1.1.0", Only: ZooKeeper,
		Summary: "A ZooKeeper call fails when its session expires, instead of being tried again in the next one.",
	},
	{
		Rule: rule.ControllerWritesFenced, Name: "controller-writes-fenced", Since: "2.1.0", Only: ZooKeeper,
		Summary: "A controller's writes fail once another controller has been elected.",
	},
	{
		Rule: rule.ChannelFinishesRequest, Name: "channel-finishes-request", Ref: "KAFKA-7576", Since: "0.10.2.1", Until: "2.1.1", Only: ZooKeeper,
		Summary: "When a broker's session ends, the controller does nothing more until the request that it is sending to that broker has been answered or has timed out.",
	},
	{
		Rule: rule.ControlRequestBrokerEpoch, Name: "control-request-broker-epoch", Ref: "KIP-380", Since: "2.2.0", Only: ZooKeeper,
		Summary: "The controller notices a broker that registered again quickly, and brokers refuse requests meant for an earlier registration.",
	},
	{
		Rule: rule.StopReplicaLeaderEpoch, Name: "stop-replica-leader-epoch", Ref: "KIP-570", Since: "2.6.0", Only: ZooKeeper,
		Summary: "A broker stops or deletes a replica only if the request has a newer leader epoch than its own.",
	},
	{
		Rule: rule.StopReplicaInSameEpoch, Name: "stop-replica-in-same-epoch", Ref: "KAFKA-13972", Since: "3.4.1", Only: ZooKeeper,
		Summary: "The same leader epoch is enough to stop a replica, so a cancelled reassignment leaves no log behind.",
	},
	{
		Rule: rule.ISRChangeNotifications, Name: "isr-change-notifications", Since: "0.9.0.0", Only: ZooKeeper,
		Summary: "A leader that writes its ISR to ZooKeeper tells the controller some seconds later, and so clients hear of it.",
	},
	{
		Rule: rule.LastISRMemberStays, Name: "last-isr-member-stays", Since: "1.1.0", Only: ZooKeeper,
		Summary: "The last member of an ISR stays in it when it dies, even if unclean election is enabled.",
	},
	{
		Rule: rule.FailoverDropsDeadReplicas, Name: "failover-drops-dead-replicas", Ref: "KAFKA-3143", Since: "2.3.0", Only: ZooKeeper,
		Summary: "A new controller removes dead brokers from ISRs, and marks the partitions that they led as leaderless.",
	},
	{
		Rule: rule.ShutdownElectsByAssignment, Name: "shutdown-elects-by-assignment", Since: "0.10.0.0", Only: ZooKeeper,
		Summary: "A controlled shutdown picks the next leader in the order of the assignment, not of the ISR.",
	},
	{
		Rule: rule.UncleanSettingElects, Name: "unclean-setting-elects", Since: "2.1.0", Only: ZooKeeper,
		Summary: "Enabling unclean election on a topic at once elects leaders for its offline partitions.",
	},
	{
		Rule: rule.UncleanElectionRequest, Name: "unclean-election-request", Ref: "KIP-460", Since: "2.4.0", Only: ZooKeeper,
		Summary: "An operator can ask for one unclean election.",
	},
	{
		Rule: rule.RebalanceDuringReassignment, Name: "rebalance-during-reassignment", Since: "3.4.0", Only: ZooKeeper,
		Summary: "A running reassignment no longer holds up automatic preferred elections.",
	},
	{
		Rule: rule.PlanWaitsForDeadBrokers, Name: "plan-waits-for-dead-brokers", Since: "0.10.1.0", Only: ZooKeeper,
		Summary: "A reassignment to a dead broker waits for it, instead of being discarded.",
	},
	{
		Rule: rule.PlanReadOnCreation, Name: "plan-read-on-creation", Since: "1.1.0", Only: ZooKeeper,
		Summary: "The controller heeds only the creation of /admin/reassign_partitions, and stops watching if it is deleted by hand.",
	},
	{
		Rule: rule.RackAwarePlacement, Name: "rack-aware-placement", Ref: "KIP-36", Since: "0.10.0.0", Only: ZooKeeper,
		Summary: "Brokers register their racks, and a partition's replicas are spread over them.",
	},
	{
		Rule: rule.BrokerEndpoints, Name: "broker-endpoints", Since: "0.9.0.0", Only: ZooKeeper,
		Summary: "A broker's znode lists its endpoints.",
	},
	{
		Rule: rule.NamedListeners, Name: "named-listeners", Ref: "KIP-103", Since: "0.10.2.0", Only: ZooKeeper,
		Summary: "A broker's znode maps its listeners to security protocols.",
	},
	{
		Rule: rule.TopicIDZNode, Name: "topic-id-znode", Ref: "KIP-516", Since: "2.8.0", Only: ZooKeeper,
		Summary: "A topic's znode holds its id.",
	},
	{
		Rule: rule.MigrationZNode, Name: "migration-znode", Ref: "KIP-866", Since: "3.4.0", Only: ZooKeeper,
		Summary: "/controller has room for the epoch of a KRaft controller.",
	},
}
