package planted

var kraftBugs = []Bug{
	{
		Name: "last-leader-before-elr", Search: records, File: "internal/model/kraft/change.go",
		Text: "The last known leader is elected although the ELR has members.",
		At:   "if «len(pool) == 0» && len(c.old.LastKnownELR) == 1", Becomes: "true",
	},
	{
		Name: "crashed-stays-in-elr", Search: records, File: "internal/model/kraft/membership.go",
		Text: "A broker stays in the ELR after an unclean shutdown.",
		At:   "«ch.restarted = id»", Becomes: "",
	},
	{
		Name: "elr-never-cleared", Search: records, File: "internal/model/kraft/change.go",
		Text: "The ELR keeps its members when the ISR is back at min.insync.replicas.",
		At:   "«c.next.ELR = nil»\n\t\treturn", Becomes: "c.next.ELR = brokers.Without(c.next.ELR, c.next.ISR...)",
	},
	{
		Name: "partition-epoch-unchecked", Search: records, File: "internal/model/kraft/alter.go",
		Text: "The controller takes an ISR that was proposed for an older state.",
		At:   "«p.PartitionEpoch != state.PartitionEpoch»", Becomes: "false",
	},
	{
		Name: "broker-epoch-unchecked", Search: records, File: "internal/model/kraft/alter.go",
		Text: "The controller admits a broker to the ISR for what its last process fetched.",
		At:   "«p.BrokerEpochs[i] != b.Epoch»", Becomes: "false",
	},
	{
		Name: "move-ends-early", Search: records, File: "internal/model/kraft/reassign.go",
		Text: "A move ends before its new replicas are in the ISR.",
		At:   "len(isr) > 0 && «brokers.Subset(needed, isr)»", Becomes: "true",
	},
	{
		Name: "cancel-elects-uncleanly", Search: records, File: "internal/model/kraft/reassign.go",
		Text: "Cancelling a move makes up an ISR if only new replicas were in it.",
		At:   "if «ch.strategy != unclean» ||", Becomes: "false",
	},
	{
		Name: "unfencing-elects-nobody", Search: records, File: "internal/model/kraft/membership.go",
		Text: "A partition without a leader gets none when a broker comes back.",
		At:   "«c.apply(tp, c.newChange(tp), reason)»", Becomes: "",
	},
}

var zooKeeperBugs = []Bug{
	{
		Name: "isr-emptied", Search: zooKeeper, File: "internal/model/zk/states.go",
		Text: "The controller takes the last member out of the ISR.",
		At:   "if «len(d.isr) == 0» &&", Becomes: "false",
	},
	{
		Name: "election-overwrites", Search: twoWriters, File: "internal/model/zk/states.go",
		Text: "The controller writes a state without checking the version that it read.",
		At:   "next, «state.Version»).Noted(d.why)", Becomes: "server.AnyVersion",
	},
	{
		Name: "shutdown-elects-outsider", Search: zooKeeper, File: "internal/model/zk/election.go",
		Text: "A controlled shutdown hands over to a replica that is not in the ISR.",
		At:   "candidates = «brokers.Within(c.onlineReplicas(p), isr)»", Becomes: "c.onlineReplicas(p)",
	},
	{
		Name: "failover-elects-nobody", Search: zooKeeper, File: "internal/model/zk/controller.go",
		Text: "A new controller does not look for partitions without a leader.",
		At:   "c.then(func() { «c.electWhereLeaderless(c.partitions())» })", Becomes: "",
	},
	{
		Name: "bounce-unnoticed", Search: zooKeeper, File: "internal/model/zk/controller.go",
		Text: "The controller misses a broker that left and came back between two readings, as before KIP-380.",
		At:   "epochs && «b.Epoch > known.Epoch»", Becomes: "false",
	},
	{
		Name: "old-role-obeyed", Search: zooKeeper, File: "internal/model/zk/roles.go",
		Text: "A broker takes a role whose leader epoch is not newer than its own.",
		At:   "old == nil || «r.state.LeaderEpoch > old.LeaderEpoch»", Becomes: "true",
	},
}
