package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func isThrottle(name string) bool { return strings.Contains(name, ".replication.throttled.") }

// list returns some replicas of each partition, as a throttle lists them.
func (t *topic) list(pick func(*partition) brokerList) string {
	var pairs []string
	for _, p := range t.partitions {
		for _, id := range pick(p) {
			pairs = append(pairs, fmt.Sprintf("%d:%d", p.id.Partition, id))
		}
	}
	return strings.Join(pairs, ",")
}

// throttleLists returns a topic's two lists. Where only a rate is known, they are as the tool would have written them.
func (b *builder) throttleLists(t *topic) (leaders, followers string) {
	pasted := b.topicSettings(t)
	leaders, followers = pasted[snapshot.LeaderReplicas], pasted[snapshot.FollowerReplicas]
	if leaders+followers != "" || pasted != nil && b.snapshot.Throttle == nil {
		return leaders, followers
	}
	leaders = t.list(func(p *partition) brokerList {
		if p.target == nil || b.snapshot.Rate(p.leader, snapshot.LeaderRate) == nil {
			return nil
		}
		return p.origin
	})
	return leaders, t.list(func(p *partition) brokerList {
		return brokers.Where(brokers.Without(p.target, p.origin...), func(id kafka.BrokerID) bool { return b.snapshot.Rate(id, snapshot.FollowerRate) != nil })
	})
}

// findThrottled notes a topic's throttles, and the replicas whose lag they explain.
func (b *builder) findThrottled(t *topic) {
	if !b.profile.Has(rule.ReplicationThrottles) {
		return
	}
	t.throttles = kafka.Settings{}
	side := func(setting, list, rate string) func(*partition, kafka.BrokerID) bool {
		listed := map[string]bool{}
		if list != "" && b.changeable(kafka.TopicScope, setting, list) {
			t.throttles[setting] = list
			for pair := range strings.SplitSeq(list, ",") {
				listed[strings.TrimSpace(pair)] = true
			}
		}
		return func(p *partition, id kafka.BrokerID) bool {
			return len(listed) > 0 && b.snapshot.Rate(id, rate) != nil && (listed["*"] || listed[fmt.Sprintf("%d:%d", p.id.Partition, id)])
		}
	}
	leaders, followers := b.throttleLists(t)
	asLeader, asFollower := side(snapshot.LeaderReplicas, leaders, snapshot.LeaderRate), side(snapshot.FollowerReplicas, followers, snapshot.FollowerRate)
	for _, p := range t.partitions {
		for _, id := range b.serving(p, slices.Concat(p.behind, p.copying)) {
			// A replica that has left the ISR has a backlog only if its size is shown.
			seen, shown := p.pasted.Logs[id]
			if (shown || slices.Contains(p.copying, id)) && seen.Fetching != snapshot.No && (asLeader(p, p.leader) || asFollower(p, id)) {
				p.paced = append(p.paced, id)
			}
		}
	}
}

// throttle sets the throttles. It comes last, so that nothing of the rebuilding is counted against them.
func (b *builder) throttle() {
	if !b.profile.Has(rule.ReplicationThrottles) {
		return
	}
	b.section("The throttles as they stand.")
	concerned := map[kafka.BrokerID]bool{}
	for _, t := range b.topics {
		if len(t.throttles) == 0 {
			continue
		}
		b.add(&script.ConfigTopic{Topic: t.name, Settings: t.throttles})
		for _, p := range t.partitions {
			for _, id := range p.replicas() {
				concerned[id] = concerned[id] || p.target != nil || p.paced != nil
			}
		}
	}
	for _, id := range b.ids {
		settings := kafka.Settings{}
		for _, name := range []string{snapshot.LeaderRate, snapshot.FollowerRate} {
			// A rate that was only stated is not set where nothing copies, or it would pass for one left over.
			if rate := b.snapshot.Rate(id, name); rate != nil && (b.snapshot.Throttle == nil || concerned[id]) {
				settings[name] = strconv.FormatInt(max(*rate, 1), 10)
			}
		}
		if len(settings) > 0 {
			b.add(&script.ConfigBroker{Broker: id, Settings: settings})
		}
	}
}
