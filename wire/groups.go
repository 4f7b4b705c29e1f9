package wire

import (
	"cmp"
	"net"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// The versions that changed the requests' shape or rules.
const (
	manyCoordinatorsSince = 4
	manyLeaversSince      = 3
	memberIDRequiredSince = 4 // KIP-394
	syncProtocolSince     = 5 // KIP-559
	skipAssignmentSince   = 9 // KIP-814
	ownMemberIDSince      = 1 // KIP-1082
)

// firstUsePatience is how long after the first FindCoordinator the answers wait for the offsets topic.
const firstUsePatience = 2 * time.Second

func text(s *string) string { return *cmp.Or(s, new("")) }

func textOrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// client describes the sender of a request, once its header has been read.
func (c *conn) client(x *exchange) protocol.Client {
	host, _, _ := net.SplitHostPort(c.socket.RemoteAddr().String())
	return protocol.Client{ID: x.clientID, Host: host, Real: true}
}

func (c *conn) findCoordinator(r *kmsg.FindCoordinatorRequest) *exchange {
	const groupKey, transactionKey = 0, 1
	keys := r.CoordinatorKeys
	if r.Version < manyCoordinatorsSince {
		keys = []string{r.CoordinatorKey}
	}
	var messages []*protocol.FindCoordinator
	transactions := r.CoordinatorType == transactionKey && c.s.Profile().Has(rule.Transactions)
	for _, key := range keys {
		if transactions { // an empty id would ask for a group. Its own coordinator refuses it, and NUL has the same hash
			messages = append(messages, &protocol.FindCoordinator{TransactionalID: cmp.Or(key, "\x00")})
		} else if r.CoordinatorType == groupKey {
			messages = append(messages, &protocol.FindCoordinator{Group: key})
		}
	}
	x := relayEach(c, messages, func(*exchange) kmsg.Response {
		response := &kmsg.FindCoordinatorResponse{}
		for i, key := range keys {
			found := kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: -1, Port: -1}
			switch {
			case r.CoordinatorType == transactionKey && !transactions:
				found.ErrorCode, found.ErrorMessage = c.refuseTransactions(), new(noTransactions)
			case r.CoordinatorType != groupKey && !transactions:
				found.ErrorCode, found.ErrorMessage = kerr.InvalidRequest.Code, new("isrsim has coordinators only for groups and transactions")
			case !c.awaitFirstUse(messages[i]):
				return nil
			case messages[i].Err != kafka.NoError:
				found.ErrorCode = int16(messages[i].Err)
			default:
				found.NodeID = int32(messages[i].Coordinator)
				found.Host, found.Port = c.s.endpoint(messages[i].Coordinator)
			}
			response.Coordinators = append(response.Coordinators, found)
			response.ErrorCode, response.ErrorMessage, response.NodeID, response.Host, response.Port = found.ErrorCode, found.ErrorMessage, found.NodeID, found.Host, found.Port
		}
		return response
	})
	x.done = make(chan struct{})
	return x
}

// awaitFirstUse asks again while the coordinators' topic is being created, and reports whether the broker is still there.
// Kafka refuses meanwhile, once in a cluster's life. Here every test would meet that, and some clients then pause for seconds.
func (c *conn) awaitFirstUse(m *protocol.FindCoordinator) bool {
	firstUse, loaded := c.s.firstUse, func() bool { return c.s.engine.Group(m.Group).Loaded }
	if m.TransactionalID != "" {
		firstUse, loaded = c.s.firstTransaction, func() bool { return c.s.coordinates(m.Coordinator, m.TransactionalID) }
	}
	for c.s.Now()-firstUse() < firstUsePatience && (m.Err != kafka.NoError || !loaded()) {
		_ = c.s.engine.Driver().BlockUntil(c.ctx, new(driver.Signal), time.Millisecond) // a sleep by the cluster's clock
		if !c.call(relay(m)) {
			return false
		}
	}
	return true
}

func (c *conn) joinGroup(r *kmsg.JoinGroupRequest) *exchange {
	m := &protocol.JoinGroup{
		Member:         protocol.Member{Group: r.Group, MemberID: r.MemberID, InstanceID: text(r.InstanceID)},
		SessionTimeout: millis(r.SessionTimeoutMillis), RebalanceTimeout: millis(r.RebalanceTimeoutMillis), ProtocolType: r.ProtocolType,
		TwoSteps: r.Version >= memberIDRequiredSince, CanSkipAssignment: r.Version >= skipAssignmentSince,
	}
	for _, p := range r.Protocols {
		m.Protocols = append(m.Protocols, protocol.Protocol{Name: p.Name, Metadata: p.Metadata})
	}
	x := relayOne(m, func() kmsg.Response {
		response := &kmsg.JoinGroupResponse{
			ErrorCode: int16(m.Err), Generation: m.Generation, Protocol: textOrNull(m.Protocol),
			LeaderID: m.Leader, SkipAssignment: m.SkipAssignment, MemberID: m.MemberID,
		}
		if m.Err == kafka.NoError {
			response.ProtocolType = &m.ProtocolType
		}
		for _, other := range m.Members {
			response.Members = append(response.Members, kmsg.JoinGroupResponseMember{
				MemberID: other.MemberID, InstanceID: textOrNull(other.InstanceID), ProtocolMetadata: other.Metadata,
			})
		}
		return response
	})
	x.request = func(*metadata.Image) node.Message {
		m.Client = c.client(x)
		return m
	}
	return x
}

func (*conn) syncGroup(r *kmsg.SyncGroupRequest) *exchange {
	if r.Version >= syncProtocolSince && (r.ProtocolType == nil || r.Protocol == nil) {
		return answered(&kmsg.SyncGroupResponse{ErrorCode: int16(kafka.ErrInconsistentGroupProtocol)})
	}
	m := &protocol.SyncGroup{
		Member:       protocol.Member{Group: r.Group, MemberID: r.MemberID, InstanceID: text(r.InstanceID), Generation: r.Generation},
		ProtocolType: text(r.ProtocolType), Protocol: text(r.Protocol), Assignments: map[string][]byte{},
	}
	for _, a := range r.GroupAssignment {
		m.Assignments[a.MemberID] = a.MemberAssignment
	}
	return relayOne(m, func() kmsg.Response {
		if m.Err != kafka.NoError {
			return &kmsg.SyncGroupResponse{ErrorCode: int16(m.Err)}
		}
		return &kmsg.SyncGroupResponse{ProtocolType: &m.ProtocolType, Protocol: &m.Protocol, MemberAssignment: m.Assignment}
	})
}

func (*conn) heartbeat(r *kmsg.HeartbeatRequest) *exchange {
	m := &protocol.Heartbeat{Member: protocol.Member{Group: r.Group, MemberID: r.MemberID, InstanceID: text(r.InstanceID), Generation: r.Generation}}
	return relayOne(m, func() kmsg.Response { return &kmsg.HeartbeatResponse{ErrorCode: int16(m.Err)} })
}

func (*conn) leaveGroup(r *kmsg.LeaveGroupRequest) *exchange {
	m := &protocol.LeaveGroup{Group: r.Group}
	for _, leaver := range r.Members {
		m.Members = append(m.Members, protocol.Leaver{MemberID: leaver.MemberID, InstanceID: text(leaver.InstanceID), Reason: text(leaver.Reason)})
	}
	if r.Version < manyLeaversSince {
		m.Members = []protocol.Leaver{{MemberID: r.MemberID}}
	}
	return relayOne(m, func() kmsg.Response {
		response := &kmsg.LeaveGroupResponse{ErrorCode: int16(m.Err)}
		if r.Version < manyLeaversSince {
			response.ErrorCode = int16(cmp.Or(m.Err, m.Members[0].Err))
		}
		for i := 0; m.Err == kafka.NoError && i < len(r.Members); i++ {
			response.Members = append(response.Members, kmsg.LeaveGroupResponseMember{
				MemberID: r.Members[i].MemberID, InstanceID: r.Members[i].InstanceID, ErrorCode: int16(m.Members[i].Err),
			})
		}
		return response
	})
}

// consumerGroupHeartbeat is served in every release, so that one without KIP-848 can say so. Some clients would otherwise wait in silence.
func (c *conn) consumerGroupHeartbeat(r *kmsg.ConsumerGroupHeartbeatRequest) *exchange {
	blank := func(s *string) bool { return s != nil && strings.TrimSpace(*s) == "" }
	if blank(&r.MemberID) && r.Version >= ownMemberIDSince || blank(r.InstanceID) || blank(r.RackID) {
		return answered(&kmsg.ConsumerGroupHeartbeatResponse{
			ErrorCode: kerr.InvalidRequest.Code, ErrorMessage: new("a heartbeat needs a member id, and an instance id or a rack may be null but not empty"),
		})
	}
	m := &protocol.ConsumerGroupHeartbeat{
		Member: protocol.Member{Group: r.Group, MemberID: r.MemberID, InstanceID: text(r.InstanceID), Generation: r.MemberEpoch},
		Rack:   text(r.RackID), RebalanceTimeout: millis(r.RebalanceTimeoutMillis),
		Topics: r.SubscribedTopicNames, Regex: r.SubscribedTopicRegex, Assignor: text(r.ServerAssignor),
	}
	x := &exchange{}
	x.request = func(believes *metadata.Image) node.Message {
		if m.Client = c.client(x); r.Topics != nil {
			m.Owned = []kafka.TopicPartition{}
		}
		for _, topic := range r.Topics {
			name := c.s.topicIDs.name(believes, topic.TopicID)
			for i := 0; name != "" && i < len(topic.Partitions); i++ {
				m.Owned = append(m.Owned, kafka.TopicPartition{Topic: name, Partition: topic.Partitions[i]})
			}
		}
		return m
	}
	x.respond = func(*exchange) kmsg.Response {
		if m.Err != kafka.NoError {
			if m.Err == kafka.ErrUnsupportedVersion {
				c.s.logf("broker %v refuses a consumer: %s", c.broker, m.Message)
			}
			return &kmsg.ConsumerGroupHeartbeatResponse{ErrorCode: int16(m.Err), ErrorMessage: textOrNull(m.Message)}
		}
		response := &kmsg.ConsumerGroupHeartbeatResponse{MemberID: &m.MemberID, MemberEpoch: m.Generation, HeartbeatIntervalMillis: int32(m.Interval.Milliseconds())}
		if m.Assignment != nil {
			response.Assignment = &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
		}
		for _, topic := range assignment(x.image, m.Assignment).TopicPartitions {
			response.Assignment.Topics = append(response.Assignment.Topics, kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: topic.TopicID, Partitions: topic.Partitions})
		}
		return response
	}
	return x
}

// assignment lists partitions by their topics' ids.
func assignment(image *metadata.Image, partitions []kafka.TopicPartition) (a kmsg.Assignment) {
	for name, numbers := range protocol.ByTopic(partitions) {
		if topic := image.Topic(name); topic != nil {
			a.TopicPartitions = append(a.TopicPartitions, kmsg.AssignmentTopicPartition{TopicID: uuid(topic), Topic: name, Partitions: numbers})
		}
	}
	return a
}
