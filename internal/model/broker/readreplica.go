package broker

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// mayRedirect reports whether this broker would rather have the consumer read a partition from a follower in its rack (KIP-392).
func (f *consumerFetch) mayRedirect(p *partition) bool {
	b, rack := f.c.b, f.request.Rack
	return rack != "" && rack != b.Rack() && b.config.ReplicaSelector == kafka.RackAwareSelector && p.IsLeader()
}

// redirect puts the name of a follower in place of the records, if one will do.
func (f *consumerFetch) redirect(p *partition, part *protocol.FetchPartition, resp *replica.FetchResponse, budget *budget) {
	if resp.Err == kafka.ErrFencedLeaderEpoch || resp.Err == kafka.ErrUnknownLeaderEpoch {
		return
	}
	b := f.c.b
	if part.ReadReplica, part.Redirected = b.readReplica(p, f.request.Rack, part.Offset); part.Redirected {
		*resp = replica.FetchResponse{HW: p.Log().HighWatermark(), LogStart: p.Log().Start()}
		budget.urgent = budget.urgent || b.profile.Has(rule.RedirectAtOnce)
	}
}

// readReplica is Kafka's RackAwareReplicaSelector. Of the followers in a rack that had
// an offset at their last fetch, it picks the one that is furthest on.
func (b *Broker) readReplica(p *partition, rack string, offset int64) (kafka.BrokerID, bool) {
	p.catchUp()
	var candidates []isr.Progress
	for _, id := range p.State().Replicas {
		known, registered := b.image.Broker(id)
		progress, _ := p.Tracker().Follower(id)
		switch {
		case id == b.id || !registered || known.Rack != rack:
		case known.Fenced && b.profile.Has(rule.ReadReplicaNotFenced):
		case !slices.Contains(p.Tracker().Committed(), id) && b.profile.Has(rule.ReadReplicaInISR):
		case p.followerLogStart(id) <= offset && offset <= progress.LEO:
			candidates = append(candidates, progress)
		}
	}
	if candidates == nil {
		return kafka.NoBroker, false
	}
	return slices.MaxFunc(candidates, func(x, y isr.Progress) int {
		return cmp.Or(cmp.Compare(x.LEO, y.LEO), cmp.Compare(x.LastCaughtUp, y.LastCaughtUp), cmp.Compare(x.Follower, y.Follower))
	}).Follower, true
}

// followerLogStart returns what a follower's fetches say of it, or 0.
func (p *partition) followerLogStart(id kafka.BrokerID) (start int64) {
	for _, sp := range p.sessions {
		if sp.session.follower == id {
			start = max(start, sp.request.LogStart)
		}
	}
	return start
}

// recheckFollowersConsumers follows an answer to a follower's fetch, which may have raised its HW.
func (b *Broker) recheckFollowersConsumers(p *partition) {
	if len(p.consumers) > 0 && b.profile.Has(rule.FollowerWakesConsumers) {
		b.recheckConsumers(p)
	}
}
