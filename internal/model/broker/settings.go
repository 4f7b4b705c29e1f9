package broker

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// topic is a topic's dynamic settings, and its replicas on this broker.
type topic struct {
	settings   kafka.Settings
	config     *kafka.TopicConfig
	partitions []*partition // in no order
}

func (t *topic) add(p *partition) {
	p.place, t.partitions = int32(len(t.partitions)), append(t.partitions, p)
}

func (t *topic) remove(p *partition) {
	last := len(t.partitions) - 1
	t.partitions[p.place], t.partitions[last].place = t.partitions[last], p.place
	t.partitions = slices.Delete(t.partitions, last, last+1)
}

// topic resolves a topic's settings with its first replica here, as Kafka does. Most topics of a large cluster have none.
func (b *Broker) topic(name string) *topic {
	t := b.topics[name]
	if t == nil {
		t = &topic{config: &b.config.TopicDefaults}
		b.topics[name] = t
		if settings := b.unresolved[name]; len(settings) > 0 {
			delete(b.unresolved, name)
			b.SetTopicSettings(name, settings)
		}
	}
	return t
}

// SetTopicSettings implements [control.Broker]. Like Kafka, it keeps the old settings if the new are invalid.
func (b *Broker) SetTopicSettings(name string, settings kafka.Settings) {
	t := b.topics[name]
	if t == nil {
		if delete(b.unresolved, name); len(settings) > 0 {
			b.unresolved[name] = settings
		}
		return
	}
	config, err := b.profile.TopicConfig(b.config, settings)
	if err != nil {
		return
	}
	t.settings, t.config = settings, config
	b.tasks.wake()
	for _, p := range t.partitions {
		p.SetConfig(config)
		b.watchForCleaning(p)
	}
}

// SetBrokerSettings implements [control.Broker]. Like Kafka, it keeps the old settings if the new are invalid.
func (b *Broker) SetBrokerSettings(settings kafka.Settings) {
	fetchers := b.config.NumReplicaFetchers
	if b.configure(settings) != nil {
		return
	}
	for name, t := range b.topics {
		b.SetTopicSettings(name, t.settings)
	}
	if b.config.NumReplicaFetchers != fetchers {
		b.redistributeFetchers()
	}
}

func (b *Broker) configure(dynamic kafka.Settings) (err error) {
	config := b.static.Resolved
	if config == nil || len(dynamic) > 0 {
		if config, err = b.profile.BrokerConfig(b.static.Settings, dynamic); err != nil {
			return err
		}
	}
	b.env.WakeAll()
	b.config = config
	b.configureProducerExpiration()
	b.host.MaxLag, b.host.MaxMessages = config.ReplicaLagTimeMax, config.ReplicaLagMaxMessages
	b.leaderQuota.configure(config.LeaderThrottledRate, config)
	b.followerQuota.configure(config.FollowerThrottledRate, config)
	return nil
}
