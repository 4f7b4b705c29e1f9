package planted

var groupBugs = []Bug{
	{
		Name: "load-stops-at-hw", Search: records, File: "internal/model/coordinator/load.go",
		Text: "A new coordinator reads its log only up to the HW.",
		At:   "stored.Read(next, «stored.End()»,", Becomes: "max(next, stored.HighWatermark())",
	},
	{
		Name: "deposed-keeps-groups", Search: records, File: "internal/model/broker/coordinator.go",
		Text: "A coordinator keeps its groups when it stops leading, and uses them when it leads again.",
		At:   "«runtime.Resign(p.Name().Partition)»", Becomes: "if p.Name().Topic != kafka.OffsetsTopic { runtime.Resign(p.Name().Partition) }",
	},
	{
		Name: "owned-partition-given", Search: records, File: "internal/model/group/reconcile.go",
		Text: "A member is given a partition that another has yet to give up.",
		At:   "switch «c.owners[tp]» {", Becomes: "map[bool]*consumer{true: m}[c.owners[tp] == m]",
	},
	{
		Name: "loaded-members-never-expire", Search: records, File: "internal/model/group/classic.go",
		Text: "A new coordinator does not start the sessions of a classic group's members.",
		At:   "c.noteSubscriptions()\n\tfor _, m := range c.joined {\n\t\t«c.heardFrom(m)»", Becomes: "c.expectWithin(m, 1000*time.Hour)",
	},
	{
		Name: "aborted-offsets-count", Search: transactions, File: "internal/model/group/transactions.go",
		Text: "The offsets of an aborted transaction are committed.",
		At:   "g.offsets[o.partition]; «commit» &&", Becomes: "true",
	},
	{
		Name: "pending-offsets-ignored", Search: transactions, File: "internal/model/group/offsets.go",
		Text: "A consumer is given the old offset while a transaction has a newer one pending, as before KIP-447.",
		At:   "if «r.RequireStable» &&", Becomes: "false",
	},
	{
		Name: "zombie-commits-offsets", Search: transactions, File: "internal/model/group/transactions.go",
		Text: "A member that has been replaced may commit offsets in its transaction.",
		At:   `r.InstanceID == "", «!s.has(rule.StableOffsets)»:`, Becomes: "true",
	},
}

var txnBugs = []Bug{
	{
		Name: "prepared-not-resumed", Search: transactions, File: "internal/model/txn/coordinator.go",
		Text: "A new coordinator does not write the markers of a transaction that was decided.",
		At:   "t.prepared() {\n\t\t\t«t.beginMarkers()»", Becomes: "t.busy = true",
	},
	{
		Name: "refused-marker-counts", Search: transactions, File: "internal/model/txn/markers.go",
		Text: "A marker that went to a former leader counts as written.",
		At:   "case «p.Err == kafka.NoError»:", Becomes: "p.Err == kafka.NoError || p.Err == kafka.ErrNotLeaderOrFollower",
	},
	{
		Name: "new-instance-forgets", Search: transactions, File: "internal/model/txn/transaction.go",
		Text: "A new instance of a producer does not abort what the last left open.",
		At:   "case «t.phase == kafka.TxnOngoing»:\n\t\t// The producer asks again", Becomes: "false",
	},
	{
		Name: "old-epoch-admitted", Search: transactions, File: "internal/model/txn/transaction.go",
		Text: "The coordinator serves a producer whose epoch is old.",
		At:   "case «producer.Epoch != t.Epoch»:", Becomes: "producer.Epoch > t.Epoch",
	},
	{
		Name: "commit-after-timeout", Search: transactions, File: "internal/model/txn/transaction.go",
		Text: "A commit that follows the abort of its transaction is taken for a retry, and succeeds.",
		At:   "case retry && «t.commits() == r.Commit»:", Becomes: "true",
	},
	{
		Name: "failed-write-counts", Search: transactions, File: "internal/model/txn/transaction.go",
		Text: "The coordinator takes on a state whose write has failed.",
		At:   "\t\tif «err == kafka.NoError» {\n\t\t\tt.state = next", Becomes: "true",
	},
	{
		Name: "timeout-never-aborts", Search: transactions, File: "internal/model/txn/transaction.go",
		Text: "A transaction that is open past its timeout is not aborted.",
		At:   "«t.abortForProducer(event.TxnTimedOut, func(kafka.Error) {})»", Becomes: "",
	},
}
