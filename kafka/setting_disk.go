package kafka

// diskSettings are those of log directories.
var diskSettings = []setting{
	{
		scope: TopicScope, name: "file.delete.delay.ms", values: longs(0).millis(), defaults: history{"60000"},
		synonyms: []synonym{{name: "log.segment.delete.delay.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().FileDeleteDelay },
	},
	{
		scope: BrokerScope, name: "metadata.log.dir", values: values{any: "a path"}, defaults: history{""}, only: KRaft,
		field: func(c *configs) any { return &c.broker.MetadataLogDir },
	},
	{
		scope: BrokerScope, name: "log.dir.failure.timeout.ms", values: longs(1).millis(), defaults: history{"30000"},
		since: "3.8.0", only: KRaft, absent: maxLong,
		field: func(c *configs) any { return &c.broker.LogDirFailureTimeout },
	},
}
