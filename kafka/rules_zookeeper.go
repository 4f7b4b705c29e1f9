package kafka

// The rules of the ZooKeeper controller and of brokers' sessions. Their rows in the table say what each means.
const (
	FeatureListenerExits Rule = firstZooKeeperRule + iota
	ReassignmentAPI
)

var zooKeeperRules = []RuleInfo{
	{
		Rule: FeatureListenerExits, Name: "feature-listener-exits", Ref: "KAFKA-14887", Since: "2.7.0", Until: "3.4.1", Only: ZooKeeper,
		Summary: "A broker exits if its session expires while its feature listener is reading.",
	},
	{
		Rule: ReassignmentAPI, Name: "reassignment-api", Ref: "KIP-455", Since: "2.4.0",
		Summary: "The controller tracks adding and removing replicas, and can change or cancel a reassignment.",
	},
}
