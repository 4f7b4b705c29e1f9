package client

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// readReplica is the follower to which a leader has sent a consumer, for one partition (KIP-392).
// The leader is not asked again until the lease ends, however far behind the follower falls.
type readReplica struct {
	peer    *peer // nil while the consumer fetches from the leader
	expires time.Duration
	drops   int    // of the peer's connection, when the lease began
	ended   string // why the last lease did

	asked *peer // in the last fetch
	// source has given the last answer that was neither an error nor a redirection.
	source       *peer
	fromFollower bool
}

func (r *readReplica) end(why string) {
	if r.peer != nil {
		r.peer, r.ended = nil, why
	}
}

func (r *readReplica) expired(now time.Duration) bool { return r.peer != nil && now >= r.expires }

func (c *Consumer) redirected(in *inbox, to kafka.BrokerID) {
	r := &in.replica
	r.peer = c.peer(to)
	r.expires, r.drops = c.env.Now()+min(c.config.MetadataMaxAge, kafka.Never/2), r.peer.drops
}

// brokerToFetch returns the follower while it will do, and otherwise the leader. For none it has set a backoff.
func (c *Consumer) brokerToFetch(in *inbox, to leader) kafka.BrokerID {
	r, wary := &in.replica, c.profile.Has(rule.ErrorEndsReadReplica)
	if r.peer == nil || to.id == kafka.NoBroker || in.resetTo != "" {
		return to.id
	}
	id, state := r.peer.broker, c.image.Partition(in.tp)
	switch {
	case in.checkedWith != to:
		r.end(fmt.Sprintf("the partition is in a new leader epoch, %d", to.epoch))
	case r.expired(c.env.Now()):
		r.end(fmt.Sprintf("its time with follower %v is over (metadata.max.age.ms), and the leader names no other", id))
	case wary && r.peer.drops != r.drops:
		r.end(fmt.Sprintf("it cannot reach follower %v", id))
	case c.image.AliveEpoch(id) == kafka.NoEpoch || wary && (state == nil || !slices.Contains(state.Replicas, id)):
		// The leader may name it again at once. Kafka's consumer then spins, and this one pauses.
		r.end(fmt.Sprintf("its metadata has no live replica on broker %v", id))
		if in.notBefore = c.env.Now() + max(c.retryBackoff, node.MinRetry); wary {
			c.refresh()
		}
		return kafka.NoBroker
	default:
		return id
	}
	return to.id
}

// refusedByFollower follows any error but that of an offset out of range.
func (c *Consumer) refusedByFollower(in *inbox, err kafka.Error) {
	if in.replica.peer != nil && outdatesMetadata(err) && c.profile.Has(rule.ErrorEndsReadReplica) {
		in.replica.end(fmt.Sprintf("follower %v answered %v", in.replica.peer.broker, err))
	}
}

// answeredBy notes where a partition's records come from.
func (c *Consumer) answeredBy(in *inbox, from *peer) {
	r := &in.replica
	follower := r.peer != nil
	if (follower || r.fromFollower) && (from != r.source || follower != r.fromFollower) {
		e := &event.SourceChanged{Consumer: c.config.Group, Member: c.config.Member, Partition: in.tp, Broker: from.broker, Follower: follower, Reason: r.ended}
		if follower {
			e.Reason = fmt.Sprintf("leader %v has sent it there, to its own rack %.80q", in.checkedWith.id, c.config.Rack)
		}
		c.env.Emit(e)
	}
	if from != r.source {
		c.env.Stir()
	}
	r.source, r.fromFollower = from, follower
}

// steady reports whether an empty answer to the last fetch would change nothing here.
func (r *readReplica) steady(now time.Duration) bool {
	return !r.expired(now) && r.source == r.asked && r.fromFollower == (r.peer != nil)
}

// Sources returns the broker that last served the consumer, for each partition that has had an answer.
func (c *Consumer) Sources() map[kafka.TopicPartition]kafka.BrokerID {
	sources := map[kafka.TopicPartition]kafka.BrokerID{}
	for _, in := range c.partitions {
		if in.replica.source != nil {
			sources[in.tp] = in.replica.source.broker
		}
	}
	return sources
}

// Followers yields those of its [Consumer.Sources] that are followers, in the order of its partitions.
func (c *Consumer) Followers() iter.Seq2[kafka.TopicPartition, kafka.BrokerID] {
	return func(yield func(kafka.TopicPartition, kafka.BrokerID) bool) {
		for _, in := range c.partitions {
			if in.replica.fromFollower && !yield(in.tp, in.replica.source.broker) {
				return
			}
		}
	}
}
