package wire

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

const (
	clusterID = "aXNyc2ltLWNsdXN0ZXItMQ"
	// notAsked stands for authorized operations that an answer does not list.
	notAsked = math.MinInt32
	// autoCreationOptionalSince is the version of Metadata from which a client can decline it.
	autoCreationOptionalSince = 4
	metadataTopicIDsSince     = 12

	brokerEndpoints, controllerEndpoints = 1, 2
)

func hasID(t kmsg.MetadataRequestTopic) bool { return t.TopicID != [16]byte{} }

// checkMetadata returns the error of a request whose topics are not named as its version requires.
func checkMetadata(r *kmsg.MetadataRequest) kafka.Error {
	byID, nameless := slices.ContainsFunc(r.Topics, hasID), slices.ContainsFunc(r.Topics, func(t kmsg.MetadataRequestTopic) bool { return t.Topic == nil })
	switch {
	case r.Version < metadataTopicIDsSince && (byID || nameless):
		return kafka.ErrInvalidRequest
	case nameless && !byID:
		return kafka.ErrUnknownServerError
	}
	return kafka.NoError
}

func (c *conn) metadata(x *exchange, r *kmsg.MetadataRequest) kmsg.Response {
	if err := checkMetadata(r); err != kafka.NoError {
		return refuseMetadata(r, err)
	}
	if slices.ContainsFunc(r.Topics, hasID) { // Kafka then passes over the names
		r.Topics = slices.DeleteFunc(r.Topics, func(t kmsg.MetadataRequestTopic) bool { return !hasID(t) })
		for i := range r.Topics {
			r.Topics[i].Topic = nil
		}
	}
	response := c.describeTopics(x, r)
	if response == nil {
		return nil
	}
	if r.IncludeClusterAuthorizedOperations {
		response.AuthorizedOperations = c.clusterOperations()
	}
	for i, topic := range response.Topics {
		if r.Version == 0 {
			hideDeadReplicas(x.image, topic.Partitions)
		}
		if r.IncludeTopicAuthorizedOperations && topic.Topic != nil {
			response.Topics[i].AuthorizedOperations = c.operations(topicResource, *topic.Topic)
		}
	}
	return response
}

// hideDeadReplicas is for the first version, whose clients expect each replica to be among the answer's brokers.
func hideDeadReplicas(image *metadata.Image, partitions []kmsg.MetadataResponseTopicPartition) {
	dead := func(id int32) bool { return !alive(image, kafka.BrokerID(id)) }
	for i := range partitions {
		p := &partitions[i]
		if p.ErrorCode == 0 && slices.ContainsFunc(p.Replicas, dead) {
			p.ErrorCode = kerr.ReplicaNotAvailable.Code
		}
		p.Replicas, p.ISR = slices.DeleteFunc(p.Replicas, dead), slices.DeleteFunc(p.ISR, dead)
	}
}

func refuseMetadata(r *kmsg.MetadataRequest, err kafka.Error) kmsg.Response {
	response := mirror.Refuse(r, int16(err)).(*kmsg.MetadataResponse)
	for i, topic := range response.Topics {
		response.Topics[i].Topic = new(text(topic.Topic))
	}
	response.ErrorCode = int16(err)
	return response
}

// describeTopics returns nil if the broker has gone.
func (c *conn) describeTopics(x *exchange, r *kmsg.MetadataRequest) *kmsg.MetadataResponse {
	response := kmsg.NewPtrMetadataResponse()
	response.ClusterID, response.ControllerID = new(clusterID), c.controller(x.image)
	for _, b := range x.image.Brokers() {
		if !b.Fenced {
			response.Brokers = append(response.Brokers, c.s.describe(b))
		}
	}
	if r.Topics == nil || r.Version == 0 && len(r.Topics) == 0 {
		for _, topic := range x.image.Topics() {
			response.Topics = append(response.Topics, c.s.describeTopic(x.image, topic))
		}
		return response
	}
	mayCreate := c.s.engine.Setup().Broker.AutoCreateTopics && (r.AllowAutoTopicCreation || r.Version < autoCreationOptionalSince)
	seen := map[topicKey]bool{}
	for _, asked := range r.Topics {
		answer := kmsg.MetadataResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID, AuthorizedOperations: notAsked}
		name := c.topicName(x.image, asked.Topic, asked.TopicID)
		switch topic := x.image.Topic(name); {
		case seen[topicKey{name, asked.TopicID}]:
			continue
		case name == "" && asked.TopicID != [16]byte{}:
			answer.ErrorCode = int16(kafka.ErrUnknownTopicID)
		case topic != nil:
			answer = c.s.describeTopic(x.image, topic)
		case kafka.CheckTopicName(name) != nil:
			answer.ErrorCode = int16(kafka.ErrInvalidTopic)
		case mayCreate && kafka.IsInternalTopic(name): // it has a shape of its own
			if answer.ErrorCode = int16(kafka.ErrUnknownTopicOrPartition); !c.call(relay(firstUseOf(name))) {
				return nil
			}
		case mayCreate:
			answer.ErrorCode = int16(c.s.autoCreate(name))
		default:
			answer.ErrorCode = int16(kafka.ErrUnknownTopicOrPartition)
		}
		seen[topicKey{name, asked.TopicID}] = true
		response.Topics = append(response.Topics, answer)
	}
	return response
}

// topicName returns the name of a topic that a request gave by name or by id, and "" for an unknown id.
func (c *conn) topicName(image *metadata.Image, name *string, id [16]byte) (found string) {
	if name != nil && *name != "" {
		return *name
	}
	_ = c.s.do(func(*driver.World) { found = c.s.topicIDs.name(image, id) }) // a closed cluster has no topics
	return found
}

// autoCreate starts to create a topic, and returns what Kafka says meanwhile.
func (s *Server) autoCreate(name string) kafka.Error {
	var err error
	_ = s.do(func(*driver.World) { // if the cluster has closed, so has the connection
		var topic control.NewTopic
		if topic, err = s.engine.CheckTopic(control.NewTopic{Name: name}); err == nil && s.engine.Store().Image().Topic(name) == nil {
			s.engine.Operator().CreateTopic(topic, func(error) {}) // the client asks again, whatever came of it
		}
	})
	switch {
	case err != nil:
		return kafka.CodeOf(err)
	case s.Profile().Metadata() == kafka.ZooKeeper:
		return kafka.ErrLeaderNotAvailable
	}
	return kafka.ErrUnknownTopicOrPartition
}

// controller returns where clients should send operators' requests. Any broker passes
// them on, so under KRaft, where Kafka names one at random, each names itself.
func (c *conn) controller(image *metadata.Image) int32 {
	id := c.broker
	if c.s.Profile().Metadata() == kafka.ZooKeeper {
		id, _ = c.s.Controller()
	}
	if alive(image, id) {
		return int32(id)
	}
	return -1
}

func (s *Server) describeTopic(image *metadata.Image, topic *metadata.Topic) kmsg.MetadataResponseTopic {
	described := kmsg.MetadataResponseTopic{Topic: new(topic.Name), TopicID: uuid(topic), IsInternal: kafka.IsInternalTopic(topic.Name), AuthorizedOperations: notAsked}
	for n := range int32(topic.Partitions) {
		p := s.describePartition(image, kafka.TopicPartition{Topic: topic.Name, Partition: n})
		if p.LeaderID < 0 {
			p.ErrorCode = int16(kafka.ErrLeaderNotAvailable)
		}
		described.Partitions = append(described.Partitions, kmsg.MetadataResponseTopicPartition{
			ErrorCode: p.ErrorCode, Partition: n, Leader: p.LeaderID, LeaderEpoch: p.LeaderEpoch,
			Replicas: p.Replicas, ISR: p.ISR, OfflineReplicas: p.OfflineReplicas,
		})
	}
	return described
}

func (s *Server) describePartition(image *metadata.Image, tp kafka.TopicPartition) kmsg.DescribeTopicPartitionsResponseTopicPartition {
	p := kmsg.DescribeTopicPartitionsResponseTopicPartition{Partition: tp.Partition, LeaderID: -1, LeaderEpoch: kafka.NoEpoch}
	state := image.Partition(tp)
	if state == nil {
		return p
	}
	if alive(image, state.Leader) {
		p.LeaderID = int32(state.Leader)
	}
	p.LeaderEpoch, p.Replicas, p.ISR = s.shownEpoch(state.LeaderEpoch), convert[int32](state.Replicas), convert[int32](state.ISR)
	p.EligibleLeaderReplicas, p.LastKnownELR = convert[int32](state.ELR), convert[int32](state.LastKnownELR)
	p.OfflineReplicas = convert[int32](image.OfflineReplicas(tp, state.Replicas))
	return p
}

func (c *conn) describeTopicPartitions(x *exchange, r *kmsg.DescribeTopicPartitionsRequest) kmsg.Response {
	const maxPage = 2000 // Kafka's max.request.partition.size.limit
	var names []string
	for _, topic := range r.Topics {
		names = append(names, topic.Topic)
	}
	if r.Cursor != nil && (r.Cursor.Partition < 0 || len(names) > 0 && !slices.Contains(names, r.Cursor.Topic)) {
		return mirror.Refuse(r, int16(kafka.ErrInvalidRequest))
	}
	if len(names) == 0 {
		for _, topic := range x.image.Topics() {
			names = append(names, topic.Name)
		}
	}
	slices.Sort(names)
	response, room := &kmsg.DescribeTopicPartitionsResponse{}, min(max(r.ResponsePartitionLimit, 1), maxPage)
	for _, name := range slices.Compact(names) {
		var next int32
		switch {
		case r.Cursor != nil && name < r.Cursor.Topic:
			continue
		case r.Cursor != nil && name == r.Cursor.Topic:
			next = r.Cursor.Partition
		case room == 0:
			response.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name}
			return response
		}
		answer := kmsg.DescribeTopicPartitionsResponseTopic{Topic: new(name), IsInternal: kafka.IsInternalTopic(name), AuthorizedOperations: c.operations(topicResource, name)}
		topic := x.image.Topic(name)
		if topic == nil {
			answer.ErrorCode, _ = explain(unknownTopic(name))
			response.Topics = append(response.Topics, answer)
			continue
		}
		for answer.TopicID = uuid(topic); int(next) < topic.Partitions && room > 0; next, room = next+1, room-1 {
			answer.Partitions = append(answer.Partitions, c.s.describePartition(x.image, kafka.TopicPartition{Topic: name, Partition: next}))
		}
		if response.Topics = append(response.Topics, answer); int(next) < topic.Partitions {
			response.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: next}
			break
		}
	}
	return response
}

func (c *conn) describeCluster(x *exchange, r *kmsg.DescribeClusterRequest) kmsg.Response {
	response := kmsg.NewPtrDescribeClusterResponse()
	switch r.EndpointType {
	case brokerEndpoints:
	case controllerEndpoints:
		response.ErrorCode, response.ErrorMessage = kerr.MismatchedEndpointType.Code, new("this is a broker, and isrsim serves no controller's port")
		return response
	default:
		response.ErrorCode, response.ErrorMessage = kerr.UnsupportedEndpointType.Code, new("an endpoint is of type 1 for a broker, or 2 for a controller")
		return response
	}
	if r.IncludeClusterAuthorizedOperations {
		response.ClusterAuthorizedOperations = c.clusterOperations()
	}
	response.ClusterID, response.ControllerID = clusterID, c.controller(x.image)
	for _, b := range x.image.Brokers() {
		if d := c.s.describe(b); !b.Fenced || r.IncludeFencedBrokers {
			response.Brokers = append(response.Brokers, kmsg.DescribeClusterResponseBroker{
				NodeID: d.NodeID, Host: d.Host, Port: d.Port, Rack: d.Rack, IsFenced: b.Fenced,
			})
		}
	}
	return response
}
