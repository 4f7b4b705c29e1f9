package wire

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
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
	named := countEach(r.Topics, func(t kmsg.CreateTopicsRequestTopic) string { return t.Topic })
	for i := range r.Topics {
		answer := kmsg.NewCreateTopicsResponseTopic()
		answer.Topic, answer.Configs = r.Topics[i].Topic, []kmsg.CreateTopicsResponseTopicConfig{}
		topic, err := c.s.newTopic(&r.Topics[i])
		if times := named[answer.Topic]; times == 0 {
			continue // it has had its one answer
		} else if times > 1 {
			err, named[answer.Topic] = errNamedTwice, 0
		}
		if err == nil {
			err = spent.spend(max(topic.Partitions, len(topic.Replicas)))
		}
		if err == nil && !r.ValidateOnly {
			err = c.s.engine.CreateTopic(ctx, topic, engine.Led)
		}
		if answer.ErrorCode, answer.ErrorMessage = explain(err); err == nil {
			c.describeNew(&answer, topic)
		}
		response.Topics = append(response.Topics, answer)
	}
	return response
}

var errNamedTwice = refuse(kafka.ErrInvalidRequest, "the request names the topic more than once")

func (c *conn) describeNew(answer *kmsg.CreateTopicsResponseTopic, topic control.NewTopic) {
	c.s.warnOf(kafka.TopicScope, topic.Settings)
	// One that is only validated gets an id too, which no topic will have.
	answer.TopicID = uuid(cmp.Or(c.s.stored().Topic(topic.Name), &metadata.Topic{Name: topic.Name, ID: -1}))
	if !c.s.authorizer.Allows(c.who(), kmsg.ACLOperationDescribeConfigs, topicResource, topic.Name) {
		answer.ConfigErrorCode = int16(kafka.ErrTopicAuthorizationFailed)
		return
	}
	if answer.NumPartitions, answer.ReplicationFactor = int32(topic.Partitions), int16(topic.ReplicationFactor); len(topic.Replicas) > 0 {
		answer.NumPartitions, answer.ReplicationFactor = int32(len(topic.Replicas)), int16(len(topic.Replicas[0]))
	}
	for _, s := range c.topicSettings(topic.Settings) {
		answer.Configs = append(answer.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: s.Name, Value: s.Value, Source: int8(s.Source)})
	}
}

// newTopic checks a topic, and fills in its defaults. As in Kafka the name comes first, then the settings, and then the shape.
func (s *Server) newTopic(t *kmsg.CreateTopicsRequestTopic) (topic control.NewTopic, err error) {
	image, defaults := s.stored(), s.engine.Setup().Broker
	topic = control.NewTopic{Name: t.Topic, Settings: kafka.Settings{}}
	if _, err = control.CheckNewTopic(image, defaults, topic); errors.Is(err, kafka.ErrTopicAlreadyExists) {
		return topic, refuse(kafka.ErrTopicAlreadyExists, "Topic '%s' already exists.", t.Topic)
	} else if err != nil {
		return topic, err
	}
	for _, config := range t.Configs {
		if config.Value == nil {
			return topic, refuse(kafka.ErrInvalidConfig, "%.100q needs a value", config.Name)
		}
		if topic.Settings[config.Name], err = s.catalog.Check(kafka.TopicScope, config.Name, *config.Value); err != nil {
			return topic, err
		}
	}
	if err = shape(&topic, t); err == nil {
		_, err = control.CheckNewTopic(image, defaults, topic)
	}
	if err != nil {
		return topic, err
	}
	closed := s.do(func(*driver.World) { topic, err = s.engine.CheckTopic(topic) })
	return topic, cmp.Or(closed, err)
}

func shape(topic *control.NewTopic, t *kmsg.CreateTopicsRequestTopic) error {
	const unset = -1
	switch {
	case len(t.ReplicaAssignment) > 0 && (t.NumPartitions != unset || t.ReplicationFactor != unset):
		return refuse(kafka.ErrInvalidRequest, "give a topic either its replicas, or its partitions and replication factor")
	case t.ReplicationFactor < 1 && t.ReplicationFactor != unset:
		return refuse(kafka.ErrInvalidReplicationFactor, "the replication factor must be at least 1, not %d", t.ReplicationFactor)
	case t.NumPartitions < 1 && t.NumPartitions != unset:
		return refuse(kafka.ErrInvalidPartitions, "a topic needs at least 1 partition, not %d", t.NumPartitions)
	}
	topic.Partitions, topic.ReplicationFactor = max(int(t.NumPartitions), 0), max(int(t.ReplicationFactor), 0)
	slices.SortFunc(t.ReplicaAssignment, func(a, b kmsg.CreateTopicsRequestTopicReplicaAssignment) int {
		return cmp.Compare(a.Partition, b.Partition)
	})
	for i, a := range t.ReplicaAssignment {
		if int(a.Partition) != i {
			return refuse(kafka.ErrInvalidReplicaAssignment, "the partitions must count up from 0")
		}
		topic.Replicas = append(topic.Replicas, convert[kafka.BrokerID](a.Replicas))
	}
	return nil
}

func (c *conn) deleteTopics(_ *exchange, r *kmsg.DeleteTopicsRequest) kmsg.Response {
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	for _, name := range r.TopicNames {
		r.Topics = append(r.Topics, kmsg.DeleteTopicsRequestTopic{Topic: new(name)})
	}
	key := func(t kmsg.DeleteTopicsRequestTopic) topicKey { return topicKey{text(t.Topic), t.TopicID} }
	response, image, named, done := &kmsg.DeleteTopicsResponse{}, c.s.stored(), countEach(r.Topics, key), map[topicKey]bool{}
	for _, asked := range r.Topics {
		answer, name := kmsg.DeleteTopicsResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}, c.topicName(image, asked.Topic, asked.TopicID)
		var err error
		switch topic := image.Topic(name); {
		case (asked.Topic == nil) == (asked.TopicID == [16]byte{}):
			err = refuse(kafka.ErrInvalidRequest, "give either a topic's name or its id")
		case done[key(asked)]:
			continue
		case named[key(asked)] > 1:
			err = errNamedTwice
		case topic == nil && asked.Topic == nil:
			err = refuse(kafka.ErrUnknownTopicID, "no topic has that id")
		case topic == nil:
			err = refuse(kafka.ErrUnknownTopicOrPartition, "there is no topic %.260q", name)
		default:
			answer.Topic, answer.TopicID = new(name), uuid(topic)
			if named[topicKey{name: name}] == 0 || named[topicKey{id: answer.TopicID}] == 0 {
				err = c.s.Topic(name).Delete(ctx)
			} else if err = errNamedTwice; asked.Topic == nil {
				continue // it is answered under its name
			}
		}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Topics, done[key(asked)] = append(response.Topics, answer), true
	}
	return response
}

func (c *conn) createPartitions(_ *exchange, r *kmsg.CreatePartitionsRequest) kmsg.Response {
	ctx, cancel := c.within(r.TimeoutMillis)
	defer cancel()
	response := &kmsg.CreatePartitionsResponse{}
	var spent allowance
	named := countEach(r.Topics, func(t kmsg.CreatePartitionsRequestTopic) string { return t.Topic })
	for _, asked := range r.Topics {
		replicas, err := c.s.growth(asked, &spent)
		if times := named[asked.Topic]; times == 0 {
			continue // it has had its one answer
		} else if times > 1 {
			err, named[asked.Topic] = errNamedTwice, 0
		}
		if err == nil && !r.ValidateOnly {
			err = c.s.engine.GrowTopic(ctx, asked.Topic, int(asked.Count), replicas, engine.Led)
		}
		answer := kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Topics = append(response.Topics, answer)
	}
	return response
}

// growth checks that a topic can grow as asked, and returns the replicas of the new partitions if they are given.
func (s *Server) growth(asked kmsg.CreatePartitionsRequestTopic, spent *allowance) (replicas [][]kafka.BrokerID, err error) {
	for _, a := range asked.Assignment {
		replicas = append(replicas, convert[kafka.BrokerID](a.Replicas))
	}
	image := s.stored()
	first, err := control.FindPartition(image, kafka.TopicPartition{Topic: asked.Topic})
	if err != nil {
		return nil, err
	}
	topic := image.Topic(asked.Topic)
	if err = spent.spend(int(asked.Count) - topic.Partitions); err == nil {
		err = control.CheckGrowth(topic, len(first.Replicas), int(asked.Count), replicas)
	}
	if asked.Assignment != nil && replicas == nil {
		err = cmp.Or(err, refuse(kafka.ErrInvalidReplicaAssignment, "the new partitions have no lists of replicas"))
	}
	return replicas, cmp.Or(err, control.CheckRegistered(image, replicas...))
}

// unknownTopic says so, or that no topic could have the name.
func unknownTopic(name string) error {
	return cmp.Or(kafka.CheckTopicName(name), refuse(kafka.ErrUnknownTopicOrPartition, "there is no topic %.260q", name))
}
