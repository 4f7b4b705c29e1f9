package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func ids(numbers []int32) (ids []kafka.BrokerID) {
	for _, n := range numbers {
		ids = append(ids, kafka.BrokerID(n))
	}
	return ids
}

// look reads what changes from one moment to the next: the brokers, the partitions, their moves and their sizes.
func (c *Cluster) look(ctx context.Context) (*reading, error) {
	r := &reading{
		Cluster: c, ctx: ctx, account: snapshot.Input{Name: c.address.Bootstrap, PassedOver: []string{}},
		Snapshot: &snapshot.Snapshot{Address: c.address, Brokers: map[kafka.BrokerID]*snapshot.Broker{}, Topics: map[string]*snapshot.Topic{}, AllLiveListed: true},
	}
	if _, err := ask(r, c.admin.BrokerMetadata); err != nil {
		return nil, cmp.Or(ctx.Err(), c.unreachable(err))
	}
	if err := r.readVersions(); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	// A move may begin or end between two questions, so the moves are listed on both sides of the partitions.
	before, _ := r.listMoves()
	metadata, err := ask(r, func(ctx context.Context) (kadm.Metadata, error) { return c.admin.Metadata(ctx) })
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.unreachable(err))
	}
	if err := r.takeMetadata(metadata); err != nil {
		return nil, err
	}
	if after, err := r.listMoves(); err != nil {
		r.miss("the moves that are running", "Describe on the cluster", err)
	} else {
		r.takeMoves(append(before, after...))
	}
	r.readLogDirs()
	return r, ctx.Err()
}

func (r *reading) takeMetadata(metadata kadm.Metadata) error {
	for _, b := range metadata.Brokers {
		known := &snapshot.Broker{Up: snapshot.Yes}
		if r.Brokers[kafka.BrokerID(b.NodeID)] = known; b.Rack != nil {
			known.Rack = *b.Rack
		}
	}
	r.served = metadata.Cluster == servedClusterID
	if metadata.Controller >= 0 {
		r.Controller = new(kafka.BrokerID(metadata.Controller))
	}
	for _, t := range metadata.Topics.Sorted() {
		if err := cmp.Or(t.Err, kafka.CheckTopicName(t.Topic)); err != nil {
			r.miss(fmt.Sprintf("topic %.249q", t.Topic), "Describe on it", err)
			continue
		}
		r.Topics[t.Topic] = &snapshot.Topic{Partitions: len(t.Partitions)}
		for _, detail := range t.Partitions.Sorted() {
			p := &snapshot.Partition{ID: kafka.TopicPartition{Topic: t.Topic, Partition: detail.Partition}, HasState: true}
			p.Leader, p.Replicas, p.ISR = max(kafka.BrokerID(detail.Leader), kafka.NoBroker), ids(detail.Replicas), ids(detail.ISR)
			p.Offline = brokers.Where(ids(detail.OfflineReplicas), func(id kafka.BrokerID) bool { return r.Brokers[id] != nil })
			if errors.Is(detail.Err, kerr.ReplicaNotAvailable) || p.Replicas == nil {
				r.pass("replicas that are down, which this release leaves out of its answers")
			}
			r.Partitions = append(r.Partitions, p)
		}
	}
	if len(r.Partitions) > limit.Partitions {
		return fmt.Errorf("the cluster has more than the limit of %d partitions", limit.Partitions)
	}
	r.took("%s that %s up", phrase.Count(len(r.Brokers), "broker"), phrase.Pick(len(r.Brokers), "is", "are"))
	r.took("%s of %s", phrase.Count(len(r.Partitions), "partition"), phrase.Count(len(r.Topics), "topic"))
	return nil
}

func (r *reading) listMoves() ([]kmsg.ListPartitionReassignmentsResponseTopic, error) {
	if !r.offers(kmsg.ListPartitionReassignments, 0) {
		return nil, errors.New("before Kafka 2.4 only ZooKeeper knows them, so add a file with the output of \"get /admin/reassign_partitions\"")
	}
	answer, err := ask(r, func(ctx context.Context) (*kmsg.ListPartitionReassignmentsResponse, error) {
		request := kmsg.NewPtrListPartitionReassignmentsRequest() // kadm cannot ask for all
		request.TimeoutMillis = int32(r.patience / time.Millisecond)
		return request.RequestWith(ctx, r.client)
	})
	if err != nil {
		return nil, err
	}
	return answer.Topics, kerr.ErrorForCode(answer.ErrorCode)
}

func (r *reading) takeMoves(topics []kmsg.ListPartitionReassignmentsResponseTopic) {
	for _, t := range topics {
		for _, move := range t.Partitions {
			if p := r.Find(kafka.TopicPartition{Topic: t.Topic, Partition: move.Partition}); p != nil && brokers.Same(p.Replicas, ids(move.Replicas)) {
				p.Adding, p.Removing = ids(move.AddingReplicas), ids(move.RemovingReplicas)
			}
		}
	}
	for _, p := range r.Partitions {
		p.MoveShown = true
	}
	r.AllMovesListed = true
	r.took("%s", phrase.Count(len(r.Moves()), "move"))
}

// readELR asks only of the topics with a replica out of sync, since no other has an ELR.
func (r *reading) readELR() {
	if !r.offers(kmsg.DescribeTopicPartitions, 0) {
		return
	}
	short := map[string]bool{}
	for _, p := range r.Partitions {
		if len(p.ISR) < len(p.Replicas) {
			short[p.ID.Topic] = true
		}
	}
	request := kmsg.NewPtrDescribeTopicPartitionsRequest()
	for names := slices.Sorted(maps.Keys(short)); len(names) > 0; {
		const most = 2000 // no answer has more
		request.Topics = nil
		for _, name := range names[:min(len(names), most)] {
			request.Topics = append(request.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: name})
		}
		answer, err := ask(r, func(ctx context.Context) (*kmsg.DescribeTopicPartitionsResponse, error) {
			return request.RequestWith(ctx, r.answering())
		})
		if err != nil {
			r.miss("the eligible leader replicas", "Describe on the topics", err)
			return
		}
		for _, t := range answer.Topics {
			for _, shown := range t.Partitions {
				if p := r.Find(kafka.TopicPartition{Topic: *cmp.Or(t.Topic, new("")), Partition: shown.Partition}); p != nil {
					p.ELR, p.LastKnownELR = brokers.Without(ids(shown.EligibleLeaderReplicas), p.ISR...), brokers.Without(ids(shown.LastKnownELR), p.ISR...)
				}
			}
		}
		next := len(request.Topics)
		if request.Cursor = nil; answer.NextCursor != nil {
			next, _ = slices.BinarySearch(names, answer.NextCursor.Topic)
			request.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: answer.NextCursor.Topic, Partition: answer.NextCursor.Partition}
		}
		names = names[next:]
	}
	if len(short) > 0 {
		r.took("the eligible leader replicas")
	}
}
