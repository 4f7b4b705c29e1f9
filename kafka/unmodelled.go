package kafka

import (
	"slices"
	"strings"
)

// isUnmodelled reports whether some release of Kafka has this setting, which the table does not.
func isUnmodelled(scope Scope, name string) bool {
	return slices.Contains(unmodelled[scope], name) ||
		slices.ContainsFunc(unmodelledFamilies[scope], func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		scope == BrokerScope && isUnmodelled(TopicScope, name)
}

// unmodelledFamilies are the prefixes of features that are left out whole.
var unmodelledFamilies = map[Scope][]string{
	BrokerScope: strings.Fields(`
		delegation.token. group. kafka.metrics. listener.name. log.cleaner. metadata.log. offsets. password.encoder. remote.
		sasl. share. ssl. transaction. zookeeper.ssl.`),
	TopicScope:    strings.Fields(`remote.`),
	ProducerScope: strings.Fields(`sasl. ssl.`),
	ConsumerScope: strings.Fields(`sasl. ssl.`),
}

// unmodelled names Kafka's other settings, so that they get a warning while a misspelling gets an error.
var unmodelled = map[Scope][]string{
	BrokerScope: strings.Fields(`
		advertised.host.name allow.everyone.if.no.acl.found super.users
		advertised.listeners advertised.port alter.config.policy.class.name alter.log.dirs.replication.quota.window.num
		alter.log.dirs.replication.quota.window.size.seconds authorizer.class.name background.threads broker.id
		broker.id.generation.enable broker.rack client.quota.callback.class compression.gzip.level compression.lz4.level
		compression.type compression.zstd.level config.providers connection.failed.authentication.delay.ms
		connections.max.idle.ms connections.max.reauth.ms control.plane.listener.name controller.listener.names
		controller.message.queue.size controller.quorum.append.linger.ms controller.quorum.auto.join.enable
		controller.quorum.bootstrap.servers controller.quorum.election.backoff.max.ms controller.quorum.fetch.max.bytes
		controller.quorum.fetch.snapshot.max.bytes controller.quorum.retry.backoff.ms controller.quorum.voters
		controller.quota.window.num controller.quota.window.size.seconds cordoned.log.dirs create.topic.policy.class.name
		delete.records.purgatory.purge.interval.requests early.start.listeners eligible.leader.replicas.enable
		errors.deadletterqueue.auto.create.topics.enable errors.deadletterqueue.topic.name.prefix fetch.max.bytes
		fetch.purgatory.purge.interval.requests follower.fetch.last.tiered.offset.enable host.name
		initial.broker.registration.timeout.ms inter.broker.listener.name inter.broker.protocol.version
		listener.security.protocol.map listeners log.dir log.dirs
		log.flush.offset.checkpoint.interval.ms log.local.retention.bytes
		log.local.retention.ms
		log.message.downconversion.enable log.message.format.version
		log.preallocate log.remote.copy.lag.bytes log.remote.copy.lag.ms log.roll.jitter.hours
		log.roll.jitter.ms max.connection.creation.rate max.connections max.connections.per.ip
		max.connections.per.ip.overrides max.decompressed.message.bytes max.incremental.fetch.session.cache.slots
		max.request.partition.size.limit metadata.max.idle.interval.ms metadata.max.retention.bytes
		metadata.max.retention.ms metric.reporters metrics.num.samples metrics.recording.level metrics.sample.window.ms
		node.id num.io.threads num.network.threads num.recovery.threads.per.data.dir num.replica.alter.log.dirs.threads
		port principal.builder.class process.roles
		producer.purgatory.purge.interval.requests queued.max.request.bytes queued.max.requests
		quota.consumer.default quota.producer.default quota.window.num quota.window.size.seconds
		replica.socket.receive.buffer.bytes reserved.broker.max.id security.inter.broker.protocol security.providers
		server.max.startup.time.ms socket.connection.setup.timeout.max.ms socket.connection.setup.timeout.ms
		socket.listen.backlog.size socket.receive.buffer.bytes socket.send.buffer.bytes telemetry.max.bytes
		unstable.api.versions.enable unstable.metadata.versions.enable zookeeper.connect
		zookeeper.connection.timeout.ms zookeeper.max.in.flight.requests zookeeper.metadata.migration.enable
		zookeeper.metadata.migration.min.batch.size zookeeper.set.acl zookeeper.sync.time.ms`),
	TopicScope: strings.Fields(`
		compression.gzip.level compression.lz4.level compression.type compression.zstd.level
		errors.deadletterqueue.group.enable internal.segment.bytes
		local.retention.bytes local.retention.ms max.decompressed.message.bytes
		message.downconversion.enable message.format.version
		preallocate segment.jitter.ms`),
	ProducerScope: strings.Fields(`
		batch.size block.on.buffer.full bootstrap.resolve.timeout.ms bootstrap.servers client.dns.lookup client.id
		client.rack compressed.topics compression.codec compression.gzip.level compression.lz4.level compression.type
		compression.zstd.level config.providers connections.max.idle.ms enable.metrics.push host interceptor.classes
		key.serializer linger.ms max.block.ms max.request.size message.send.max.retries metadata.broker.list
		metadata.cluster.check.enable metadata.fetch.timeout.ms metadata.max.idle.ms
		metadata.recovery.rebootstrap.trigger.ms metadata.recovery.strategy metric.reporters metrics.num.samples
		metrics.recording.level metrics.sample.window.ms partitioner.adaptive.partitioning.enable
		partitioner.availability.timeout.ms partitioner.class partitioner.ignore.keys partitioner.rack.aware port
		producer.type receive.buffer.bytes reconnect.backoff.max.ms reconnect.backoff.ms request.required.acks
		retry.backoff.max.ms security.protocol security.providers send.buffer.bytes socket.connection.setup.timeout.max.ms
		socket.connection.setup.timeout.ms topic.metadata.refresh.interval.ms
		transaction.two.phase.commit.enable transactional.id value.serializer`),
	ConsumerScope: strings.Fields(`
		allow.auto.create.topics bootstrap.resolve.timeout.ms bootstrap.servers check.crcs client.dns.lookup client.id
		config.providers connections.max.idle.ms consumer.id consumer.timeout.ms
		dual.commit.enabled enable.metrics.push exclude.internal.topics fetch.buffer.bytes fetch.max.bytes group.id
		interceptor.classes
		key.deserializer metadata.cluster.check.enable metadata.fetch.timeout.ms
		metadata.recovery.rebootstrap.trigger.ms metadata.recovery.strategy metric.reporters metrics.num.samples
		metrics.recording.level metrics.sample.window.ms num.consumer.fetchers offsets.channel.backoff.ms
		offsets.channel.socket.timeout.ms offsets.commit.max.retries
		queued.max.message.chunks rebalance.backoff.ms rebalance.max.retries receive.buffer.bytes reconnect.backoff.max.ms
		reconnect.backoff.ms retry.backoff.max.ms security.protocol security.providers send.buffer.bytes
		share.acknowledgement.mode share.acquire.mode socket.connection.setup.timeout.max.ms
		socket.connection.setup.timeout.ms socket.receive.buffer.bytes total.memory.bytes value.deserializer
		zookeeper.connect`),
}
