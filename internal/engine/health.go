package engine

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Health lists the partitions that are in trouble. Its lists are shared, and read-only.
type Health struct{ Offline, UnderMinISR, UnderReplicated []kafka.TopicPartition }

// healthCache spares a wait from visiting every partition after each event.
type healthCache struct {
	Health
	image   *metadata.Image
	minISRs map[kafka.BrokerID]int
}

// Health goes by the store's metadata, without the topics that were created on first use.
func (c *Cluster) Health() (h Health) {
	c.Inspect(func() {
		minISRs := map[kafka.BrokerID]int{}
		for _, m := range c.machines {
			c.ownMinISR(minISRs, m.ID)
		}
		if image := c.store.Image(); image != c.health.image || !maps.Equal(minISRs, c.health.minISRs) {
			c.health = healthCache{Health{}, image, minISRs}
			for _, topic := range c.UsersImage().Topics() {
				c.survey(&c.health.Health, topic, 0, int32(topic.Partitions), minISRs)
			}
		}
		h = c.health.Health
	})
	return h
}

// HealthOf is [Cluster.Health] for one partition, at a cost that does not grow with the cluster.
func (c *Cluster) HealthOf(tp kafka.TopicPartition) (h Health) {
	c.Inspect(func() {
		if state := c.store.Image().Partition(tp); state != nil {
			minISRs := map[kafka.BrokerID]int{}
			c.ownMinISR(minISRs, state.Leader)
			c.survey(&h, c.store.Image().Topic(tp.Topic), tp.Partition, tp.Partition+1, minISRs)
		}
	})
	return h
}

// ownMinISR notes a broker's min.insync.replicas, if it has settings of its own.
func (c *Cluster) ownMinISR(minISRs map[kafka.BrokerID]int, id kafka.BrokerID) {
	if own := c.DynamicSettings(id); len(own) > 0 {
		if config, err := c.setup.Profile.BrokerConfig(c.setup.Settings, own); err == nil {
			minISRs[id] = config.TopicDefaults.MinInsyncReplicas
		}
	}
}

// survey adds to h those of a topic's partitions [from, to) that are in trouble.
func (c *Cluster) survey(h *Health, topic *metadata.Topic, from, to int32, minISRs map[kafka.BrokerID]int) {
	image, profile, config := c.store.Image(), c.setup.Profile, &c.setup.Broker.TopicDefaults
	_, own := topic.Settings["min.insync.replicas"]
	if own {
		config, _ = profile.TopicConfig(c.setup.Broker, topic.Settings) // they were checked when they were set
	}
	for n := from; n < to; n++ {
		tp := kafka.TopicPartition{Topic: topic.Name, Partition: n}
		state := image.Partition(tp)
		if state == nil || image.AliveEpoch(state.Leader) == kafka.NoEpoch {
			h.Offline = append(h.Offline, tp)
			continue
		}
		least := config.MinInsyncReplicas
		if leaders, ok := minISRs[state.Leader]; ok && !own {
			least = leaders
		}
		if profile.Has(rule.MinISRCapped) {
			least = min(least, len(state.Replicas))
		}
		if len(state.ISR) < least {
			h.UnderMinISR = append(h.UnderMinISR, tp)
		}
		if len(state.ISR) < len(state.Replicas)-len(state.Adding) {
			h.UnderReplicated = append(h.UnderReplicated, tp)
		}
	}
}

// summary names the partitions that refuse writes, or is empty.
func (h Health) summary() string {
	var parts []string
	if n := len(h.Offline); n > 0 {
		parts = append(parts, fmt.Sprintf("%s %s no leader", phrase.Few(h.Offline), phrase.Pick(n, "has", "have")))
	}
	if n := len(h.UnderMinISR); n > 0 {
		parts = append(parts, fmt.Sprintf("%s %s under min.insync.replicas", phrase.Few(h.UnderMinISR), phrase.Pick(n, "is", "are")))
	}
	return strings.Join(parts, ", and ")
}

// Advertised returns a partition's state as a broker would give it in answer to a request for
// metadata. It names no leader that the broker does not believe to be alive. The lists are shared.
func (c *Cluster) Advertised(tp kafka.TopicPartition, id kafka.BrokerID) (state kafka.PartitionState, err error) {
	err = c.Look(func() error {
		m, err := c.Machine(id)
		switch {
		case err != nil:
			return err
		case c.world.State(id) == driver.Down:
			return fmt.Errorf("%w: broker %v is down, and tells clients nothing", kafka.ErrBrokerNotAvailable, id)
		case !m.Process.Listening():
			return fmt.Errorf("%w: the port of broker %v is closed, so it tells clients nothing", kafka.ErrBrokerNotAvailable, id)
		}
		image := m.Process.Image()
		known := image.Partition(tp)
		if known == nil {
			return fmt.Errorf("%w: broker %v knows no partition %v", kafka.ErrUnknownTopicOrPartition, id, tp)
		}
		if state = *known; image.AliveEpoch(state.Leader) == kafka.NoEpoch {
			state.Leader = kafka.NoBroker
		}
		return nil
	})
	return state, err
}

// The rest of this file may be called only inside Look or Inspect.

// Settled reports whether the control plane's last news has had ample time to reach every broker.
func (c *Cluster) Settled() bool {
	return c.Time()-c.decidedAt >= 10*time.Second+50*c.setup.Latency
}

// Informed reports whether news from the control plane can reach a broker.
func (c *Cluster) Informed(m *Machine) bool { return c.informed(m) }

// RunningConsumers returns what each running consumer of a group was started with, which is read-only.
func (c *Cluster) RunningConsumers(group string) (all []Consume) {
	for _, consumer := range c.groupConsumers[group] {
		if consumer.client.Running() {
			asked := consumer.asked
			asked.Group = group
			all = append(all, asked)
		}
	}
	return all
}

// EachFollowerRead tells of each partition that a running consumer last got from a follower.
func (c *Cluster) EachFollowerRead(f func(group string, tp kafka.TopicPartition, follower kafka.BrokerID)) {
	for _, consumer := range c.consumers {
		if consumer.config.Rack != "" && consumer.client.Running() {
			for tp, follower := range consumer.client.Followers() {
				f(consumer.Group(), tp, follower)
			}
		}
	}
}
