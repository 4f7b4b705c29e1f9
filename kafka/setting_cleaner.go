package kafka

// cleanerSettings are those of compaction and of records' timestamps.
var cleanerSettings = []setting{
	{
		scope: BrokerScope, name: "log.cleaner.enable", defaults: history{"false", "0.9.0.1", "true"},
		field: func(c *configs) any { return &c.broker.Cleaner },
	},
	{
		scope: BrokerScope, name: "log.cleaner.backoff.ms", values: longs(0).millis(), defaults: history{"15000"}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.broker.CleanerBackoff },
	},
	{
		scope: TopicScope, name: "cleanup.policy", defaults: history{"delete"},
		synonyms: []synonym{{name: "log.cleanup.policy"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().Cleanup },
	},
	{
		scope: TopicScope, name: "min.cleanable.dirty.ratio", defaults: history{"0.5"},
		synonyms: []synonym{{name: "log.cleaner.min.cleanable.ratio"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().MinCleanableRatio },
	},
	{
		scope: TopicScope, name: "delete.retention.ms", values: longs(0).millis(), defaults: history{"86400000"},
		synonyms: []synonym{{name: "log.cleaner.delete.retention.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().DeleteRetention },
	},
	{
		scope: TopicScope, name: minCompactionLag, values: longs(0).millis(), defaults: history{"0"}, since: "0.10.1.0",
		synonyms: []synonym{{name: "log.cleaner.min.compaction.lag.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().MinCompactionLag },
	},
	{
		scope: TopicScope, name: maxCompactionLag, values: longs(1).millis(), defaults: history{maxLong}, since: "2.3.0",
		synonyms: []synonym{{name: "log.cleaner.max.compaction.lag.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().MaxCompactionLag },
	},
	{
		scope: TopicScope, name: "message.timestamp.type", defaults: history{CreateTime}, since: "0.10.0.0",
		values:   values{words: [][2]string{{CreateTime, CreateTime}, {LogAppendTime, LogAppendTime}}},
		synonyms: []synonym{{name: "log.message.timestamp.type"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().TimestampType },
	},
	{
		scope: TopicScope, name: "message.timestamp.difference.max.ms", values: longs(0).millis(), defaults: history{maxLong},
		since: "0.10.0.0", until: "4.0.0",
		synonyms: []synonym{{name: "log.message.timestamp.difference.max.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().TimestampDifferenceMax },
	},
	{
		scope: TopicScope, name: "message.timestamp.before.max.ms", values: longs(0).millis(), defaults: history{maxLong},
		since:    "3.6.0",
		synonyms: []synonym{{name: "log.message.timestamp.before.max.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().TimestampBeforeMax },
	},
	{
		scope: TopicScope, name: "message.timestamp.after.max.ms", values: longs(0).millis(), defaults: history{maxLong, "4.0.0", "3600000"},
		since: "3.6.0", absent: maxLong,
		synonyms: []synonym{{name: "log.message.timestamp.after.max.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().TimestampAfterMax },
	},
}

const (
	minCompactionLag = "min.compaction.lag.ms"
	maxCompactionLag = "max.compaction.lag.ms"
)

// checkLags refuses a topic whose records would have to be compacted before they may be.
func (c *TopicConfig) checkLags() error {
	if c.MinCompactionLag > c.MaxCompactionLag {
		return exceeds(minCompactionLag, c.MinCompactionLag, maxCompactionLag, c.MaxCompactionLag, "the cleaner could not keep both")
	}
	return nil
}
