package wire

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

const (
	preferredElection = 0
	uncleanElection   = 1
)

func (c *conn) electLeaders(_ *exchange, r *kmsg.ElectLeadersRequest) kmsg.Response {
	if r.ElectionType != preferredElection && r.ElectionType != uncleanElection {
		return mirror.Refuse(r, int16(kafka.ErrInvalidRequest))
	}
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	all := r.Topics == nil
	if all {
		r.Topics = c.needElections(r.ElectionType)
	}
	response := &kmsg.ElectLeadersResponse{}
	for _, topic := range r.Topics {
		answers := kmsg.ElectLeadersResponseTopic{Topic: topic.Topic}
		for _, n := range topic.Partitions {
			p := c.s.Partition(kafka.TopicPartition{Topic: topic.Topic, Partition: n})
			elect := p.ElectPreferred
			if r.ElectionType == uncleanElection {
				elect = p.ElectUnclean
			}
			if err := elect(ctx); !all || !errors.Is(err, kafka.ErrElectionNotNeeded) {
				answer := kmsg.ElectLeadersResponseTopicPartition{Partition: n}
				answer.ErrorCode, answer.ErrorMessage = explain(err)
				answers.Partitions = append(answers.Partitions, answer)
			}
		}
		response.Topics = append(response.Topics, answers)
	}
	return response
}

// needElections has every topic, and leaves out the partitions that have their preferred leader, which no election would change.
func (c *conn) needElections(kind int8) (topics []kmsg.ElectLeadersRequestTopic) {
	for tp, state := range c.s.stored().Partitions() {
		if len(topics) == 0 || topics[len(topics)-1].Topic != tp.Topic {
			topics = append(topics, kmsg.ElectLeadersRequestTopic{Topic: tp.Topic})
		}
		if state.Leader == state.Replicas[0] || kind == uncleanElection && state.Leader != kafka.NoBroker {
			continue
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, tp.Partition)
	}
	return topics
}

func (c *conn) alterReassignments(_ *exchange, r *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	response := &kmsg.AlterPartitionAssignmentsResponse{AllowReplicationFactorChange: r.AllowReplicationFactorChange}
	image := c.s.stored()
	var moves []control.Move
	var awaited []*kmsg.AlterPartitionAssignmentsResponseTopicPartition
	for _, topic := range r.Topics {
		answers := make([]kmsg.AlterPartitionAssignmentsResponseTopicPartition, len(topic.Partitions))
		response.Topics = append(response.Topics, kmsg.AlterPartitionAssignmentsResponseTopic{Topic: topic.Topic, Partitions: answers})
		for i, p := range topic.Partitions {
			answers[i].Partition = p.Partition
			move := control.Move{Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}}
			if p.Replicas != nil {
				move.Replicas = convert[kafka.BrokerID](p.Replicas)
			}
			state := image.Partition(move.Partition)
			if !r.AllowReplicationFactorChange && state != nil && p.Replicas != nil && len(p.Replicas) != len(state.Replicas)-len(state.Removing) {
				answers[i].ErrorCode, answers[i].ErrorMessage = explain(refuse(kafka.ErrInvalidReplicationFactor, "the replication factor would change"))
				continue
			}
			moves, awaited = append(moves, move), append(awaited, &answers[i])
		}
	}
	errs, err := c.s.reassign(ctx, moves)
	if err != nil {
		response.Topics = nil
		response.ErrorCode, response.ErrorMessage = explain(err)
	}
	for i, err := range errs {
		awaited[i].ErrorCode, awaited[i].ErrorMessage = explain(err)
	}
	return response
}

// reassign sends the bare request. Throttles and checks of a plan are the business of the client's own tool.
func (s *Server) reassign(ctx context.Context, moves []control.Move) ([]error, error) {
	if len(moves) == 0 {
		return nil, nil
	}
	answer := make(chan []error, 1)
	err := s.do(func(*driver.World) { s.engine.Operator().Reassign(moves, func(errs []error) { answer <- errs }) })
	if err != nil {
		return nil, err
	}
	select {
	case errs := <-answer:
		return errs, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *conn) listReassignments(_ *exchange, r *kmsg.ListPartitionReassignmentsRequest) kmsg.Response {
	asked := map[kafka.TopicPartition]bool{}
	for _, topic := range r.Topics {
		for _, n := range topic.Partitions {
			asked[kafka.TopicPartition{Topic: topic.Topic, Partition: n}] = true
		}
	}
	response := &kmsg.ListPartitionReassignmentsResponse{}
	for tp, state := range c.s.stored().Partitions() {
		if len(state.Adding)+len(state.Removing) == 0 || r.Topics != nil && !asked[tp] {
			continue
		}
		if n := len(response.Topics); n == 0 || response.Topics[n-1].Topic != tp.Topic {
			response.Topics = append(response.Topics, kmsg.ListPartitionReassignmentsResponseTopic{Topic: tp.Topic})
		}
		last := &response.Topics[len(response.Topics)-1]
		last.Partitions = append(last.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
			Partition: tp.Partition, Replicas: convert[int32](state.Replicas),
			AddingReplicas: convert[int32](state.Adding), RemovingReplicas: convert[int32](state.Removing),
		})
	}
	return response
}
