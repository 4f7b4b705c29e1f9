package wire

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// maxNewPartitions is the most that one request may create, as under KRaft.
const maxNewPartitions = 10_000

// within returns the context of an operator's request. One that asks not to wait has to be carried out all the same.
func (c *conn) within(timeoutMillis int32) (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.ctx, cmp.Or(millis(timeoutMillis), control.AdminTimeout))
}

// allowance counts the partitions that a request creates.
type allowance int

func (a *allowance) spend(partitions int) error {
	if partitions > maxNewPartitions-int(*a) {
		return refuse(kafka.ErrPolicyViolation, "one request may create at most %d partitions", maxNewPartitions)
	}
	*a += allowance(max(partitions, 0))
	return nil
}

func (c *conn) createTopics(_ *exchange, r *kmsg.CreateTopicsRequest) kmsg.Response {
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	response := &kmsg.CreateTopicsResponse{}
	var spent allowance
	named := map[string]int{}
	for _, asked := range r.Topics {
		named[asked.Topic]++
	}
	for i := range r.Topics {
		answer := kmsg.NewCreateTopicsResponseTopic()
		answer.Topic = r.Topics[i].Topic
		topic, err := c.s.newTopic(&r.Topics[i])
		if times := named[answer.Topic]; times == 0 {
			continue // it has had its one answer
		} else if times > 1 {
			err, named[answer.Topic] = refuse(kafka.ErrInvalidRequest, "Duplicate topic name."), 0
		}
		partitions, factor := topic.Partitions, topic.ReplicationFactor
		if len(topic.Replicas) > 0 {
			partitions, factor = len(topic.Replicas), len(topic.Replicas[0])
		}
		if err == nil {
			err = spent.spend(partitions)
		}
		if err == nil && !r.ValidateOnly {
			_, err = c.s.CreateTopic(ctx, topic.Name, isrsim.Topic{
				Replicas: topic.Replicas, Partitions: topic.Partitions, ReplicationFactor: topic.ReplicationFactor, Settings: topic.Settings,
			})
		}
		if answer.ErrorCode, answer.ErrorMessage = explain(err); err == nil {
			c.s.warnOf(kafka.TopicScope, topic.Settings)
			answer.NumPartitions, answer.ReplicationFactor = int32(partitions), int16(factor)
			if created := c.s.stored().Topic(topic.Name); created != nil {
				answer.TopicID = uuid(created)
			}
			for _, s := range c.topicSettings(topic.Settings) {
				answer.Configs = append(answer.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: s.Name, Value: s.Value, Source: int8(s.Source)})
			}
		}
		response.Topics = append(response.Topics, answer)
	}
	return response
}

// newTopic checks a topic, and fills in its defaults.
func (s *Server) newTopic(t *kmsg.CreateTopicsRequestTopic) (topic control.NewTopic, err error) {
	const unset = -1
	topic = control.NewTopic{Name: t.Topic, Settings: kafka.Settings{}}
	switch {
	case len(t.ReplicaAssignment) > 0 && (t.NumPartitions != unset || t.ReplicationFactor != unset):
		return topic, refuse(kafka.ErrInvalidRequest, "give a topic either its replicas, or its partitions and replication factor")
	case t.NumPartitions < 1 && t.NumPartitions != unset:
		return topic, refuse(kafka.ErrInvalidPartitions, "a topic needs at least 1 partition, not %d", t.NumPartitions)
	case t.ReplicationFactor < 1 && t.ReplicationFactor != unset:
		return topic, refuse(kafka.ErrInvalidReplicationFactor, "the replication factor must be at least 1, not %d", t.ReplicationFactor)
	}
	topic.Partitions, topic.ReplicationFactor = max(int(t.NumPartitions), 0), max(int(t.ReplicationFactor), 0)
	slices.SortFunc(t.ReplicaAssignment, func(a, b kmsg.CreateTopicsRequestTopicReplicaAssignment) int {
		return cmp.Compare(a.Partition, b.Partition)
	})
	for i, a := range t.ReplicaAssignment {
		if int(a.Partition) != i {
			return topic, refuse(kafka.ErrInvalidReplicaAssignment, "the partitions must count up from 0")
		}
		topic.Replicas = append(topic.Replicas, convert[kafka.BrokerID](a.Replicas))
	}
	for _, config := range t.Configs {
		if config.Value == nil {
			return topic, refuse(kafka.ErrInvalidConfig, "%.100q needs a value", config.Name)
		}
		if topic.Settings[config.Name], err = s.catalog.Check(kafka.TopicScope, config.Name, *config.Value); err != nil {
			return topic, err
		}
	}
	closed := s.do(func(*driver.World) {
		if topic, err = s.engine.CheckTopic(topic); err == nil && s.engine.Store().Image().Topic(t.Topic) != nil {
			err = refuse(kafka.ErrTopicAlreadyExists, "Topic '%s' already exists.", t.Topic)
		}
	})
	return topic, cmp.Or(closed, err)
}

func (c *conn) deleteTopics(_ *exchange, r *kmsg.DeleteTopicsRequest) kmsg.Response {
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	for _, name := range r.TopicNames {
		r.Topics = append(r.Topics, kmsg.DeleteTopicsRequestTopic{Topic: new(name)})
	}
	response := &kmsg.DeleteTopicsResponse{}
	for _, asked := range r.Topics {
		answer := kmsg.DeleteTopicsResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
		image := c.s.stored()
		name := c.topicName(image, asked.Topic, asked.TopicID)
		if topic := image.Topic(name); topic != nil {
			answer.Topic, answer.TopicID = new(name), uuid(topic)
		}
		if answer.Topic == nil {
			answer.ErrorCode = int16(kafka.ErrUnknownTopicID)
		} else {
			answer.ErrorCode, answer.ErrorMessage = explain(c.s.Topic(name).Delete(ctx))
		}
		response.Topics = append(response.Topics, answer)
	}
	return response
}

// unfit reports whether a list of replicas names a broker twice, or one that does not exist.
func (s *Server) unfit(replicas []kafka.BrokerID) bool {
	for i, id := range replicas {
		if s.port(id) == nil || slices.Contains(replicas[:i], id) {
			return true
		}
	}
	return false
}

func (c *conn) createPartitions(_ *exchange, r *kmsg.CreatePartitionsRequest) kmsg.Response {
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	response := &kmsg.CreatePartitionsResponse{}
	var spent allowance
	for _, asked := range r.Topics {
		var replicas [][]kafka.BrokerID
		for _, a := range asked.Assignment {
			replicas = append(replicas, convert[kafka.BrokerID](a.Replicas))
		}
		var err error
		switch topic, count := c.s.stored().Topic(asked.Topic), int(asked.Count); {
		case topic == nil:
			err = unknownTopic(asked.Topic)
		case count <= topic.Partitions:
			err = refuse(kafka.ErrInvalidPartitions, "the topic has %d partitions, so %d is no increase", topic.Partitions, count)
		case replicas != nil && len(replicas) != count-topic.Partitions:
			err = refuse(kafka.ErrInvalidReplicaAssignment, "%d new partitions need as many lists of replicas, not %d", count-topic.Partitions, len(replicas))
		case slices.ContainsFunc(replicas, c.s.unfit):
			err = refuse(kafka.ErrInvalidReplicaAssignment, "each list of replicas must name brokers of this cluster, and each once")
		default:
			if err = spent.spend(count - topic.Partitions); err == nil && !r.ValidateOnly {
				err = c.s.Topic(asked.Topic).Grow(ctx, count, replicas...)
			}
		}
		answer := kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Topics = append(response.Topics, answer)
	}
	return response
}

func unknownTopic(name string) error {
	return refuse(kafka.ErrUnknownTopicOrPartition, "there is no topic %.260q", name)
}
