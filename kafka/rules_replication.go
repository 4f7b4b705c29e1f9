package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var replicationRules = []RuleInfo{
	{
		Rule: rule.LagByMessages, Name: "lag-by-messages", Until: "0.9.0.0",
		Summary: "A follower more than replica.lag.max.messages behind leaves the ISR.",
	},
	{
		Rule: rule.LagByCaughtUpTime, Name: "lag-by-caught-up-time", Ref: "KIP-16", Since: "0.9.0.0",
		Summary: "replica.lag.time.max.ms counts from when a follower last caught up, not from when it last fetched.",
	},
	{
		Rule: rule.ElectionKeepsLagClocks, Name: "election-keeps-lag-clocks", Since: "0.9.0.0", Until: "0.10.2.0", Needs: []Rule{rule.LagByCaughtUpTime},
		Summary: "A new leader gives its followers no fresh lag time, so it may drop them before their first fetch.",
	},
	{
		Rule: rule.PreviousFetchCatchesUp, Name: "previous-fetch-catches-up", Since: "0.10.2.0", Needs: []Rule{rule.LagByCaughtUpTime},
		Summary: "A follower that reaches what was the leader's LEO at its previous fetch was caught up then.",
	},
	{
		Rule: rule.HalfLagShrinkInterval, Name: "half-lag-shrink-interval", Since: "0.10.2.0",
		Summary: "The leader looks for lagging followers twice in each replica.lag.time.max.ms, not once.",
	},
	{
		Rule: rule.EqualLEOStaysInSync, Name: "equal-leo-stays-in-sync", Ref: "KAFKA-7152", Since: "2.1.0",
		Summary: "A follower that has every record stays in the ISR, however long it is silent.",
	},
	{
		Rule: rule.KeepFollowerProgress, Name: "keep-follower-progress", Since: "0.9.0.0",
		Summary: "A leader that stays leader in a new epoch remembers its followers' offsets.",
	},
	{
		Rule: rule.OutsidersStartUnheard, Name: "outsiders-start-unheard", Since: "3.3.0", Needs: []Rule{rule.PreviousFetchCatchesUp},
		Summary: "A leader that stays leader does not count the new epoch's start as a fetch by replicas outside the ISR.",
	},
	{
		Rule: rule.IgnoreFailedFetches, Name: "ignore-failed-fetches", Since: "2.4.0",
		Summary: "A fetch that fails leaves the follower's progress as it was, instead of making it unknown.",
	},
	{
		Rule: rule.HWWaitsForCaughtUp, Name: "hw-waits-for-caught-up", Since: "0.10.2.0", Needs: []Rule{rule.LagByCaughtUpTime},
		Summary: "The HW also waits for a replica outside the ISR that caught up recently.",
	},
	{
		Rule: rule.HWWaitsOnlyForEligible, Name: "hw-waits-only-for-eligible", Since: "3.6.0", Needs: []Rule{rule.HWWaitsForCaughtUp},
		Summary: "The HW waits for a replica outside the ISR only if that replica may join it.",
	},
	{
		Rule: rule.HWNeedsMinISR, Name: "hw-needs-min-isr", Ref: "KAFKA-15583", Since: "3.7.0",
		Summary: "The HW stands still while the ISR is smaller than min.insync.replicas.",
	},
	{
		Rule: rule.MinISRCapped, Name: "min-isr-capped", Since: "3.7.0",
		Summary: "min.insync.replicas counts as no more than the number of replicas.",
	},
	{
		Rule: rule.HWOnFollowerProgress, Name: "hw-on-follower-progress", Since: "2.4.0",
		Summary: "A follower's fetch makes the leader recompute the HW only if that follower's offset has changed.",
	},
	{
		Rule: rule.HWWakesFollowers, Name: "hw-wakes-followers", Since: "2.4.0", Until: "2.6.0",
		Summary: "A new HW alone answers a follower's parked fetch.",
	},
	{
		Rule: rule.ExpandNeedsEpochStart, Name: "expand-needs-epoch-start", Ref: "KAFKA-7128", Since: "2.0.1",
		Summary: "To join the ISR a follower must reach the start of the leader's epoch as well as the HW.",
	},
	{
		Rule: rule.AlterISR, Name: "alter-isr", Ref: "KIP-497", Since: "2.7.0",
		Summary: "A leader asks the controller to change the ISR, instead of writing ZooKeeper itself.",
	},
	{
		Rule: rule.ConsumersTakePartitionLock, Name: "consumers-take-partition-lock", Since: "2.1.0",
		Summary: "A consumer's fetch waits, as produces do, while the leader is writing an ISR to ZooKeeper.",
	},
	{
		Rule: rule.HWOnISRConfirmed, Name: "hw-on-isr-confirmed", Ref: "KAFKA-13091", Since: "3.1.0", Needs: []Rule{rule.AlterISR},
		Summary: "The leader recomputes the HW when the controller confirms an ISR change.",
	},
	{
		Rule: rule.ISREligibility, Name: "isr-eligibility", Ref: "KIP-841", Since: "3.3.0", Needs: []Rule{rule.AlterISR},
		Summary: "A broker that is fenced, shutting down or, under ZooKeeper, not registered cannot join an ISR.",
	},
	{
		Rule: rule.BrokerEpochInISR, Name: "broker-epoch-in-isr", Ref: "KIP-903", Since: "3.5.0", Only: KRaft, Needs: []Rule{rule.ISREligibility},
		Summary: "A follower joins the ISR only if it has not restarted since the fetch that earned its place.",
	},
	{
		Rule: rule.StaleBrokerFetchRefused, Name: "stale-broker-fetch-refused", Since: "3.7.0", Only: KRaft, Needs: []Rule{rule.BrokerEpochInISR},
		Summary: "The leader refuses a fetch sent by an earlier run of the follower than its metadata has.",
	},
	{
		Rule: rule.ISRInHashOrder, Name: "isr-in-hash-order", Since: "4.2.0",
		Summary: "A leader that changes the ISR lists it in the order of a hash table, which for ids below 8 is by id. Before, it adds a follower at the end.",
	},
	{
		Rule: rule.AcksAboveOne, Name: "acks-above-one", Until: "0.9.0.0",
		Summary: "acks=N waits for N members of the ISR.",
	},
	{
		Rule: rule.DemotionAnswersParked, Name: "demotion-answers-parked", Since: "0.10.0.0",
		Summary: "A leader that becomes a follower answers its parked produces and fetches at once.",
	},
	{
		Rule: rule.DeletionAnswersParked, Name: "deletion-answers-parked", Since: "2.4.0",
		Summary: "A leader whose replica is deleted answers its parked produces and fetches at once.",
	},
	{
		Rule: rule.NonReplicaNotLeader, Name: "non-replica-not-leader", Ref: "KAFKA-6796", Since: "2.0.0",
		Summary: "A broker with no replica of a partition that it knows of answers NOT_LEADER_OR_FOLLOWER, not UNKNOWN_TOPIC_OR_PARTITION.",
	},
	{
		Rule: rule.UnassignedFetchEmpty, Name: "unassigned-fetch-empty", Since: "1.0.0", Until: "3.3.0",
		Summary: "A fetch from a broker that the leader does not know as a replica is parked, not refused.",
	},
	{
		Rule: rule.RecordBatches, Name: "record-batches", Since: "0.11.0.0",
		Summary: "A batch is stored, fetched and truncated whole, not record by record.",
	},
	{
		Rule: rule.LeaderEpochs, Name: "leader-epochs", Ref: "KIP-101", Since: "0.11.0.0",
		Summary: "A follower truncates to where the leader says that its last epoch ended, not to its own HW.",
	},
	{
		Rule: rule.IterativeTruncation, Name: "iterative-truncation", Ref: "KIP-279", Since: "2.0.0", Needs: []Rule{rule.LeaderEpochs},
		Summary: "The leader names the epoch that it answers for, and the follower goes back until both know one.",
	},
	{
		Rule: rule.EpochCachedAtElection, Name: "epoch-cached-at-election", Ref: "KAFKA-7415", Since: "2.0.1", Needs: []Rule{rule.LeaderEpochs},
		Summary: "A new leader records its epoch at once, not at its first append, and answers for epochs older than its first.",
	},
	{
		Rule: rule.EmptyTruncationDropsEpoch, Name: "empty-truncation-drops-epoch", Since: "2.6.1", Needs: []Rule{rule.LeaderEpochs},
		Summary: "A truncation that removes no record still drops a cached epoch that starts at the LEO.",
	},
	{
		Rule: rule.MissedEpochTruncates, Name: "missed-epoch-truncates", Ref: "KAFKA-7164", Since: "2.0.1",
		Summary: "A follower that missed an epoch truncates even though its leader is the same.",
	},
	{
		Rule: rule.Fencing, Name: "fencing", Ref: "KIP-320", Since: "2.1.0", Needs: []Rule{rule.LeaderEpochs},
		Summary: "Fetches carry the leader epoch and fail unless it is the leader's. Every new epoch restarts the fetcher.",
	},
	{
		Rule: rule.SessionForgetsEpoch, Name: "session-forgets-epoch", Ref: "KAFKA-9338", Since: "2.1.0", Until: "2.5.0", Needs: []Rule{rule.Fencing},
		Summary: "The leader checks the epoch of only the first fetch in a follower's session, so a follower that keeps its connection is not fenced.",
	},
	{
		Rule: rule.TruncateOnFetch, Name: "truncate-on-fetch", Ref: "KIP-595", Since: "2.8.0", Needs: []Rule{rule.Fencing, rule.IterativeTruncation},
		Summary: "A fetch carries the follower's last epoch, and the answer says where the logs diverge.",
	},
	{
		Rule: rule.DivergingFetchKeepsHW, Name: "diverging-fetch-keeps-hw", Since: "3.4.1", Needs: []Rule{rule.TruncateOnFetch},
		Summary: "A follower takes no HW from an answer that tells it to truncate.",
	},
	{
		Rule: rule.TruncationLowersHW, Name: "truncation-lowers-hw", Since: "2.4.0",
		Summary: "Truncation lowers the HW to the new LEO at once, not at the next fetch.",
	},
	{
		Rule: rule.HWNotBelowLogStart, Name: "hw-not-below-log-start", Since: "2.4.0",
		Summary: "A follower takes no HW from its leader that is below its own log start.",
	},
	{
		Rule: rule.FetchAnswerCheckedByEpoch, Name: "fetch-answer-checked-by-epoch", Ref: "KAFKA-18991", Since: "3.9.1", Except: "4.0.0", Needs: []Rule{rule.Fencing},
		Summary: "A follower discards the answer to a fetch that it sent in an earlier leader epoch.",
	},
	{
		Rule: rule.NewerEpochBatchesRefused, Name: "newer-epoch-batches-refused", Ref: "KAFKA-18723", Since: "3.9.1", Except: "4.0.0", Needs: []Rule{rule.Fencing},
		Summary: "A follower does not append batches from a leader epoch that it has not heard of.",
	},
	{
		Rule: rule.ExitWhenAheadOfLeader, Name: "exit-when-ahead-of-leader", Until: "2.0.1",
		Summary: "With unclean election off, a broker exits on finding that its log is longer than its leader's.",
	},
	{
		Rule: rule.FetcherExitShutsDown, Name: "fetcher-exit-shuts-down", Ref: "KAFKA-3924", Since: "0.10.0.1", Until: "2.0.1", Needs: []Rule{rule.ExitWhenAheadOfLeader},
		Summary: "A broker that exits because it is ahead of its leader shuts down in the controlled way, instead of halting.",
	},
	{
		Rule: rule.FetcherExitDeadlocks, Name: "fetcher-exit-deadlocks", Ref: "KAFKA-4039", Since: "0.10.0.1", Until: "0.11.0.0", Only: ZooKeeper,
		Needs:   []Rule{rule.FetcherExitShutsDown},
		Summary: "That shutdown closes the port and then waits for ever for the fetcher that called for it, with the broker still registered.",
	},
	{
		Rule: rule.OutOfRangeKeepsLog, Name: "out-of-range-keeps-log", Since: "0.9.0.1",
		Summary: "A follower that is out of range discards its log only if it ends before the leader's starts.",
	},
	{
		Rule: rule.FetchBackoff, Name: "fetch-backoff", Since: "0.9.0.0",
		Summary: "A fetcher waits replica.fetch.backoff.ms after an error.",
	},
	{
		Rule: rule.FetcherSleepsAfterFailure, Name: "fetcher-sleeps-after-failure", Since: "0.9.0.0", Until: "3.1.0", Needs: []Rule{rule.FetchBackoff},
		Summary: "A failed connection also puts the whole fetcher to sleep for one backoff.",
	},
	{
		Rule: rule.FetcherSurvivesFailedAppend, Name: "fetcher-survives-failed-append", Ref: "KIP-461", Since: "2.3.0",
		Summary: "An append that fails stops one partition, not the fetcher with all its partitions.",
	},
	{
		Rule: rule.FetcherFinishesRequest, Name: "fetcher-finishes-request", Ref: "KAFKA-6051", Until: "1.1.0", Only: ZooKeeper,
		Summary: "A fetcher that has lost its last partition ends only when its request does, and until then its broker handles nothing more from a controller.",
	},
	{
		Rule: rule.FetchResponseLimit, Name: "fetch-response-limit", Ref: "KIP-74", Since: "0.10.1.0",
		Summary: "A fetch has a limit over all its partitions, and always returns its first batch whole.",
	},
	{
		Rule: rule.ReadAboveHWFails, Name: "read-above-hw-fails", Until: "0.10.0.0",
		Summary: "A consumer's fetch between the HW and the LEO fails, instead of returning nothing.",
	},
	{
		Rule: rule.OffsetNotAvailable, Name: "offset-not-available", Ref: "KIP-207", Since: "2.2.0",
		Summary: "A new leader withholds the latest offset until its HW has reached the start of its epoch.",
	},
	{
		Rule: rule.LogStartPropagation, Name: "log-start-propagation", Ref: "KIP-107", Since: "0.11.0.0",
		Summary: "Followers raise their log start offset to the leader's.",
	},
	{
		Rule: rule.MessageTimestamps, Name: "message-timestamps", Ref: "KIP-33", Since: "0.10.1.0",
		Summary: "Segments roll and expire by their records' timestamps, not by when this replica wrote the file.",
	},
	{
		Rule: rule.RetentionStopsAtHW, Name: "retention-stops-at-hw", Since: "0.11.0.1",
		Summary: "Retention deletes no segment that reaches above the HW.",
	},
	{
		Rule: rule.ReplicationThrottles, Name: "replication-throttles", Ref: "KIP-73", Since: "0.10.1.0",
		Summary: "Replicas outside the ISR can be held to a rate.",
	},
	{
		Rule: rule.ThrottleDelaysISR, Name: "throttle-delays-isr", Since: "0.10.1.0", Until: "1.1.1", Except: "1.0.2", Needs: []Rule{rule.ReplicationThrottles},
		Summary: "While the leader's throttle is exceeded, an append does not answer even an ISR member's parked fetch.",
	},
	{
		Rule: rule.IdleFollowerThrottled, Name: "idle-follower-throttled", Since: "2.5.0", Until: "3.5.1", Needs: []Rule{rule.ReplicationThrottles},
		Summary: "The follower's throttle holds back a replica, even one in sync, until it has fetched a record in this epoch.",
	},
	{
		Rule: rule.ClusterDefaults, Name: "cluster-defaults", Since: "1.1.0",
		Summary: "A broker's dynamic setting can be given a default for all brokers.",
	},
	{
		Rule: rule.DefaultThrottles, Name: "default-throttles", Ref: "KAFKA-10190", Since: "3.9.0", Needs: []Rule{rule.ClusterDefaults, rule.ReplicationThrottles},
		Summary: "A throttle's rate takes effect as a default for all brokers. Before, it was stored and ignored.",
	},
	{
		Rule: rule.Idempotence, Name: "idempotence", Ref: "KIP-98", Since: "0.11.0.0", Needs: []Rule{rule.RecordBatches},
		Summary: "Brokers check producers' sequence numbers, and append a retried batch only once.",
	},
	{
		Rule: rule.FiveBatchesRemembered, Name: "five-batches-remembered", Since: "1.0.0", Needs: []Rule{rule.Idempotence},
		Summary: "A broker remembers each producer's last five batches, not one.",
	},
	{
		Rule: rule.ProducersOutliveRetention, Name: "producers-outlive-retention", Since: "2.4.0", Needs: []Rule{rule.Idempotence},
		Summary: "A broker still knows a producer whose batches retention has deleted.",
	},
	{
		Rule: rule.ProducersExpireAsTransactions, Name: "producers-expire-as-transactions", Ref: "KIP-854", Since: "0.11.0.0", Until: "3.4.0", Needs: []Rule{rule.Idempotence},
		Summary: "A broker forgets an idle producer after transactional.id.expiration.ms, not after producer.id.expiration.ms.",
	},
	{
		Rule: rule.UnknownProducerError, Name: "unknown-producer-error", Since: "1.0.0", Until: "2.5.0", Needs: []Rule{rule.Idempotence},
		Summary: "An unknown producer in mid-sequence gets UNKNOWN_PRODUCER_ID, not OUT_OF_ORDER_SEQUENCE_NUMBER.",
	},
	{
		Rule: rule.UnknownProducerAccepted, Name: "unknown-producer-accepted", Ref: "KIP-360", Since: "2.5.0", Needs: []Rule{rule.Idempotence},
		Summary: "An unknown producer may start at any sequence number.",
	},
}
