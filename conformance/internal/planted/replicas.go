package planted

var logBugs = []Bug{
	{
		Name: "epoch-ends-at-log-end", Search: records, File: "log/epochs.go",
		Text: "A leader says that every old epoch ended at its log end.",
		At:   "EpochEnd{l.epochs[next-1].Epoch, «l.epochs[next].Offset»}", Becomes: "l.end",
	},
	{
		Name: "epoch-end-names-asked", Search: records, File: "log/epochs.go",
		Text: "A leader that never saw an epoch answers in the name of that epoch, as before KIP-279.",
		At:   "EpochEnd{«l.epochs[next-1].Epoch»,", Becomes: "epoch",
	},
	{
		Name: "truncation-keeps-epochs", Search: records, File: "log/truncate.go",
		Text: "A truncation leaves the epoch cache as it was.",
		At:   "«l.dropEpochsFrom(offset)»", Becomes: "",
	},
	{
		Name: "recovery-commits-all", Search: records, File: "log/disk.go",
		Text: "A broker that starts takes its log end for the HW.",
		At:   "min(«l.checkpoint», l.end)", Becomes: "l.end",
	},
	{
		Name: "truncation-keeps-producers", Search: records, File: "log/producers.go",
		Text: "A truncation leaves the producers' state, so a retry of a removed batch counts as a duplicate.",
		At:   "l.findProducer(e.Batch.producerID); «known»", Becomes: "false",
	},
	{
		Name: "sequence-gap-accepted", Search: records, File: "log/producers.go",
		Text: "A leader takes a batch that skips sequence numbers.",
		At:   "«stamp.Sequence != p.nextSequence()»", Becomes: "stamp.Sequence < p.nextSequence()",
	},
	{
		Name: "stop-does-not-flush", Search: records, File: "internal/model/broker/recovery.go",
		Text: "A broker marks its logs as cleanly shut down without flushing them.",
		At:   "«b.disk.flush(b.disk.onlinePartitions(), b.env.Now(), b.env.Emit)»", Becomes: "",
	},
	{
		Name: "truncated-marker-counts", Search: transactions, File: "log/transactions.go",
		Text: "A transaction stays ended when its marker is truncated.",
		At:   "append(t.open, «undone»...)", Becomes: "undone[:0]",
	},
	{
		Name: "aborted-list-ends-early", Search: transactions, File: "log/transactions.go",
		Text: "A fetch is not told of an aborted transaction that outlasts a later one.",
		At:   "if «s.stable» >= to", Becomes: "s.marker",
	},
}

var isrBugs = []Bug{
	{
		Name: "hw-ignores-newcomer", Search: records, File: "isr/rules.go",
		Text: "The HW does not wait for a follower that the leader has asked to add.",
		At:   "slices.Contains(«t.maximal», f.Follower)", Becomes: "t.committed",
	},
	{
		Name: "shrink-counts-at-once", Search: records, File: "isr/tracker.go",
		Text: "The HW stops waiting for a follower as soon as the leader asks to drop it.",
		At:   "(evictions []kafka.Eviction) []kafka.BrokerID {\n\t«t.pending = true»", Becomes: "t.pending, t.maximal = true, slices.DeleteFunc(slices.Clone(t.committed), func(id kafka.BrokerID) bool { return id == evictions[0].Follower })",
	},
	{
		Name: "hw-below-min-isr", Search: records, File: "isr/rules.go",
		Text: "The HW moves while the ISR is below min.insync.replicas.",
		At:   "«len(t.committed) < minISR»", Becomes: "false",
	},
	{
		Name: "join-below-hw", Search: records, File: "isr/rules.go",
		Text: "A follower may join the ISR before it has reached the HW.",
		At:   "f == nil || f.LEO < «hw»", Becomes: "0",
	},
	{
		Name: "join-before-epoch-start", Search: records, File: "isr/rules.go",
		Text: "A follower may join at a new leader's stale HW, as in KAFKA-7128.",
		At:   "«f.LEO < t.epochStart»", Becomes: "false",
	},
	{
		Name: "ack-one-early", Search: records, File: "ack/purgatory.go",
		Text: "A produce is acknowledged when the HW is one short of its end.",
		At:   "p.byOffset[0].Required <= «hw»", Becomes: "hw + 1",
	},
	{
		Name: "diverged-fetch-counts", Search: records, File: "replica/serve.go",
		Text: "A fetch from a log that has diverged counts as progress.",
		At:   "resp.Err != kafka.NoError || «resp.Diverged»", Becomes: "false",
	},
	{
		Name: "doubtful-proposal-withdrawn", Search: records, File: "replica/proposal.go",
		Text: "A leader withdraws a proposal that an earlier attempt may have applied.",
		At:   "case !p.has(rule.AlterISR), «err == kafka.ErrIneligibleReplica»,", Becomes: "err == kafka.ErrIneligibleReplica || err == kafka.ErrInvalidUpdateVersion",
	},
	{
		Name: "latest-offset-goes-back", Search: records, File: "replica/serve.go",
		Text: "A new leader names its stale HW as the latest offset, as before KIP-207.",
		At:   "«p.log.HighWatermark() < p.tracker.EpochStart()»", Becomes: "false",
	},
}

var fetcherBugs = []Bug{
	{
		Name: "no-broker-epoch", Search: records, File: "internal/model/broker/fetcher.go",
		Text: "Followers never send their broker epoch.",
		At:   "request.brokerEpoch = «f.b.agent.BrokerEpoch()»", Becomes: "kafka.NoEpoch",
	},
	{
		Name: "truncate-to-hw", Search: records, File: "replica/truncate.go",
		Text: "A follower of a new leader truncates to its own HW, as before KIP-101.",
		At:   "case «!p.has(rule.LeaderEpochs)»,", Becomes: "true",
	},
	{
		Name: "truncate-by-leader-alone", Search: records, File: "replica/truncate.go",
		Text: "A follower truncates where the leader's epoch ended, though its own ended sooner.",
		At:   "target = «min(leader.Offset, own.Offset)»", Becomes: "leader.Offset",
	},
	{
		Name: "old-answer-applied", Search: records, File: "replica/follow.go",
		Text: "A follower applies the answer to a fetch from an earlier leader epoch.",
		At:   "«req.LeaderEpoch != p.leaderEpoch()»", Becomes: "false",
	},
	{
		Name: "fenced-follower-stays", Search: records, File: "replica/partition.go",
		Text: "A follower does not start again when the same leader gets a new epoch.",
		At:   "case p.has(rule.Fencing):\n\t\trestart = «state.LeaderEpoch > old.LeaderEpoch»", Becomes: "false",
	},
	{
		Name: "backoff-never-ends", Search: records, File: "internal/model/broker/fetcher.go",
		Text: "A partition that has backed off is not fetched again.",
		At:   "«f.reconsider(f.delayed[0].slot)»", Becomes: "",
	},
}
