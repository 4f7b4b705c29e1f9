package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// defaultKeys is how many distinct keys records without content get on a compacted topic.
const defaultKeys = 100

// describe gives a payload for a topic its keys and timestamps. It must not be called from a
// journal's call if the payload has records, because their timestamps are held against the real clock.
func (c *Cluster) describe(payload *client.Payload, topic string, keys int, skew time.Duration) error {
	switch {
	case keys < 0 || keys > log.MaxDistinctKeys:
		return Invalid("the number of distinct keys must be from 1 to %d, not %d", log.MaxDistinctKeys, keys)
	case keys > 0 && payload.Records != nil:
		return Invalid("give a produce either its records, or a number of distinct keys")
	case skew < -limit.Wait || skew > limit.Wait:
		return Invalid("skew must be at most %v either way, not %v", limit.Wait, skew)
	case keys == 0 && payload.Records == nil && c.compacts(topic):
		keys = defaultKeys
	}
	if keys > 0 || skew != 0 {
		payload.Traits = &client.Traits{Keys: keys, Skew: skew}
	}
	date(payload, skew)
	return nil
}

// date notes the time at which records with timestamps of their own are handed over, and gives the others among them that time.
func date(payload *client.Payload, skew time.Duration) {
	for i := range payload.Records {
		if payload.Records[i].Timestamp.IsZero() {
			continue
		}
		now := time.Now()
		payload.Records, payload.Traits = slices.Clone(payload.Records), &client.Traits{Date: now}
		for i := range payload.Records {
			if r := &payload.Records[i]; r.Timestamp.IsZero() {
				r.Timestamp = now.Add(skew)
			}
		}
		return
	}
}

// compacts reports whether a topic is compacted, by its own setting or else by any broker's default.
func (c *Cluster) compacts(name string) bool {
	if !c.policyGiven {
		return c.setup.Broker.TopicDefaults.Cleanup.Compacts()
	}
	if topic := c.store.Image().Topic(name); topic != nil && topic.Settings["cleanup.policy"] != "" {
		return hasCompact(topic.Settings)
	}
	return slices.ContainsFunc(c.machines, func(m *Machine) bool { return m.Process.Config().TopicDefaults.Cleanup.Compacts() })
}

func hasCompact(settings kafka.Settings) bool {
	return strings.Contains(strings.ToLower(settings["cleanup.policy"]), "compact")
}

// keyLoads gives keys to a topic's loads that have none, if a change of its settings makes it compacted.
func (c *Cluster) keyLoads(topic string, changes kafka.Settings) {
	for _, p := range c.producers {
		if p.topic == topic && hasCompact(changes) {
			p.client.NeedKeys(defaultKeys)
		}
	}
}

// DeleteRecords deletes the records before an offset, or before the HW for -1, and returns the low watermark.
func (c *Cluster) DeleteRecords(ctx context.Context, to Target, before int64) (int64, error) {
	const action = "delete records of"
	type deleted struct {
		low int64
		err error
	}
	answer, err := ask(ctx, c, func(c *Cluster, done func(deleted)) error {
		broker, err := c.brokerToRead(action, to)
		if err != nil {
			return err
		}
		request := &protocol.DeleteRecords{Timeout: defaultTimeout, Partitions: []protocol.DeleteRecordsPartition{{Partition: to.Partition, Before: before}}}
		c.clients.Request(broker, request, defaultTimeout+client.Grace, func(code kafka.Error) {
			var low int64
			if code == kafka.NoError { // or else the broker may still hold the request
				low, code = request.Partitions[0].LowWatermark, request.Partitions[0].Err
			}
			done(deleted{low, Refusal(action, to.Partition, broker, code)})
		})
		return nil
	})
	if err = cmp.Or(err, answer.err); err != nil {
		return -1, err
	}
	return answer.low, nil
}
