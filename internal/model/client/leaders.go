package client

import (
	"slices"
	"weak"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// update is all that decides who a client believes to lead a topic's partitions after an answer to a metadata request.
type update struct {
	topic string
	known *leader // the first of what it believed before, or nil
	image weak.Pointer[metadata.Image]
}

// leadersAfter returns a client's beliefs once it has heard from a broker. They never change, so
// the clients that have heard the same share them, and a thousand need not each read every partition.
func (n *Node) leadersAfter(known []leader, topic *metadata.Topic, image *metadata.Image) []leader {
	const tooFewToShare = 16
	if topic.Partitions <= tooFewToShare {
		return n.readLeaders(known, topic, image)
	}
	u := update{topic: topic.Name, image: weak.Make(image)}
	if len(known) > 0 {
		u.known = &known[0]
	}
	if n.updates[u] == nil {
		if n.updates == nil || len(n.updates) > 4*len(image.Brokers()) {
			n.updates = map[update][]leader{}
		}
		leaders := n.readLeaders(known, topic, image)
		// Brokers that agree may each have an image of their own.
		if slices.Equal(leaders, n.lastLeaders) {
			leaders = n.lastLeaders
		}
		n.updates[u], n.lastLeaders = leaders, leaders
	}
	return n.updates[u]
}

// readLeaders takes a broker's word, unless the client knows of a later epoch.
func (n *Node) readLeaders(known []leader, topic *metadata.Topic, image *metadata.Image) []leader {
	leaders := slices.Concat(known, slices.Repeat([]leader{noLeader}, max(topic.Partitions-len(known), 0)))
	for i := range leaders {
		state := image.Partition(kafka.TopicPartition{Topic: topic.Name, Partition: int32(i)})
		if state == nil || n.profile.Has(rule.ClientLeaderEpochs) && state.LeaderEpoch < leaders[i].epoch {
			continue
		}
		leaders[i] = leader{state.Leader, state.LeaderEpoch}
		if b, listed := image.Broker(state.Leader); !listed || b.Fenced {
			leaders[i].id = kafka.NoBroker
		}
	}
	return leaders
}

// sawEpoch takes a leader epoch from a committed offset. If the client's leader is of an earlier one, it has been deposed.
func (r *router) sawEpoch(partition, epoch int32) {
	if r.profile.Has(rule.ClientLeaderEpochs) && int(partition) < len(r.leaders) && r.leaders[partition].epoch < epoch {
		r.leaders = slices.Clone(r.leaders)
		r.leaders[partition] = leader{kafka.NoBroker, epoch}
	}
}
