package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var toolRules = []RuleInfo{
	{
		Rule: rule.ReassignToolChecksFirst, Name: "reassign-tool-checks-first", Since: "0.10.1.0",
		Summary: "kafka-reassign-partitions refuses unknown partitions instead of skipping them, and looks for a running plan before it writes its own.",
	},
	{
		Rule: rule.ReassignToolCompactProposal, Name: "reassign-tool-compact-proposal", Since: "0.10.2.0",
		Summary: "kafka-reassign-partitions --generate prints each plan directly below its heading.",
	},
	{
		Rule: rule.ReassignToolChecksBrokers, Name: "reassign-tool-checks-brokers", Since: "0.11.0.0",
		Summary: "kafka-reassign-partitions refuses a plan that names a broker that is down.",
	},
	{
		Rule: rule.ReassignToolDashedNames, Name: "reassign-tool-dashed-names", Since: "1.0.0",
		Summary: "kafka-reassign-partitions prints a partition as t-0, not [t,0].",
	},
	{
		Rule: rule.ReassignToolLogDirs, Name: "reassign-tool-log-dirs", Since: "1.0.0",
		Summary: "kafka-reassign-partitions prints log_dirs in its plans.",
	},
	{
		Rule: rule.ReassignToolNamesThrottle, Name: "reassign-tool-names-throttle", Since: "1.1.0",
		Summary: "kafka-reassign-partitions calls its throttle the inter-broker throttle.",
	},
	{
		Rule: rule.ReassignToolExplainsFailure, Name: "reassign-tool-explains-failure", Until: "2.1.0",
		Summary: "kafka-reassign-partitions --verify prints the replicas of a partition whose move it calls failed.",
	},
	{
		Rule: rule.ReassignToolUsesAPI, Name: "reassign-tool-uses-api", Since: "2.6.0", Needs: []Rule{rule.ReassignmentAPI},
		Summary: "kafka-reassign-partitions asks the controller instead of writing to ZooKeeper, and has --list, --cancel, --additional and --preserve-throttles.",
	},
	{
		Rule: rule.ReassignToolNamesTopic, Name: "reassign-tool-names-topic", Since: "3.0.0",
		Summary: "kafka-reassign-partitions names the topic that it cannot find.",
	},
	{
		Rule: rule.ReassignToolSaysCompleted, Name: "reassign-tool-says-completed", Since: "3.3.0",
		Summary: "kafka-reassign-partitions --verify calls a finished move completed, not complete.",
	},
	{
		Rule: rule.ReassignToolJoinsLines, Name: "reassign-tool-joins-lines", Since: "3.7.0",
		Summary: "kafka-reassign-partitions --cancel does not end its line about moves between directories.",
	},
	{
		Rule: rule.ReassignToolFindsPartitions, Name: "reassign-tool-finds-partitions", Since: "3.8.0",
		Summary: "kafka-reassign-partitions refuses a whole plan for one unknown partition, where the controller would start the rest.",
	},
	{
		Rule: rule.ReassignToolStripes, Name: "reassign-tool-stripes", Since: "4.1.0",
		Summary: "kafka-reassign-partitions --generate places replicas as the KRaft controller does, not as ZooKeeper's did.",
	},
	{
		Rule: rule.ReassignToolFindsLogDirs, Name: "reassign-tool-finds-log-dirs", Since: "4.2.0", Needs: []Rule{rule.ReassignToolLogDirs},
		Summary: "kafka-reassign-partitions prints the directory of each present replica whose broker is up, in place of any.",
	},
}
