package kafka

import "slices"

// unmodelled names Kafka's other settings, so that they get a warning and a misspelling gets an error.
var unmodelled = map[Scope][]string{
	BrokerScope:   {"log.dirs", "num.io.threads", "num.network.threads"},
	TopicScope:    {"cleanup.policy", "compression.type"},
	ProducerScope: {"batch.size", "compression.type", "linger.ms"},
	ConsumerScope: {"group.id", "session.timeout.ms"},
}

func isUnmodelled(scope Scope, name string) bool {
	return slices.Contains(unmodelled[scope], name) || scope == BrokerScope && isUnmodelled(TopicScope, name)
}
