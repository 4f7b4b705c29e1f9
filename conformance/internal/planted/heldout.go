package planted

// heldOutBugs were written once the generator was finished. Tune it for them, and they show nothing any more.
var heldOutBugs = []Bug{
	{
		Name: "duplicate-of-any-epoch", Search: transactions, File: "log/producers.go",
		Text: "A batch counts as a retry of one from its producer's last epoch.",
		At:   "if «p.epoch == stamp.Epoch» && w.sequence == stamp.Sequence", Becomes: "true",
	},
	{
		Name: "unheard-follower-ignored", Search: records, File: "isr/rules.go",
		Text: "A new leader's HW does not wait for a follower that has yet to fetch.",
		At:   "if «f.LEO < lowest» &&", Becomes: "f.LEO != Unknown && f.LEO < lowest",
	},
	{
		Name: "resigning-leader-acks", Search: records, File: "ack/purgatory.go",
		Text: "A leader that steps down acknowledges the produces that were waiting.",
		At:   "p.Fail(«kafka.ErrNotLeaderOrFollower»)", Becomes: "kafka.NoError",
	},
	{
		Name: "diverged-follower-takes-hw", Search: records, File: "replica/follow.go",
		Text: "A follower takes the leader's HW from the answer that tells it to truncate.",
		At:   "if «!p.has(rule.DivergingFetchKeepsHW)» {", Becomes: "true",
	},
	{
		Name: "old-metadata-wins", Search: records, File: "internal/model/kraft/publisher.go",
		Text: "A leader goes back to an older ISR when the metadata log is behind the controller's answer.",
		At:   "«current.PartitionEpoch > state.PartitionEpoch»", Becomes: "false",
	},
	{
		Name: "preferred-outside-isr", Search: zooKeeper, File: "internal/model/zk/election.go",
		Text: "A preferred election takes a replica that is not in the ISR.",
		At:   "|| «!slices.Contains(now.isr, preferred)» {", Becomes: "false",
	},
	{
		Name: "commit-acked-early", Search: records, File: "internal/model/broker/coordinator.go",
		Text: "A coordinator's write waits only for the records before it.",
		At:   "wait.Required = «p.Log().End()»", Becomes: "entry.Offset",
	},
	{
		Name: "load-commits-pending", Search: transactions, File: "internal/model/group/records.go",
		Text: "A new coordinator takes the offsets of an open transaction for committed.",
		At:   "sound && «batch.Transactional()»", Becomes: "false",
	},
	{
		Name: "next-begins-before-markers", Search: transactions, File: "internal/model/txn/markers.go",
		Text: "A producer may begin a transaction while the markers of its last are being written.",
		At:   "t.busy, t.unmarked, t.pause = «true»,", Becomes: "false",
	},
}
