package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// groupNotFoundSince is the version of DescribeGroups from which a group that does not exist is an error.
const groupNotFoundSince = 6

func describeEach(names []string) (messages []*protocol.DescribeGroup) {
	for _, name := range names {
		messages = append(messages, &protocol.DescribeGroup{Group: name})
	}
	return messages
}

func groupType(d protocol.GroupDescription) string {
	if d.ServerSide {
		return "consumer"
	}
	return "classic"
}

// noSuchGroup is also the answer for a group of the other type, at which a client tries the other request.
func noSuchGroup(kind, name string) (int16, *string) {
	return int16(kafka.ErrGroupIDNotFound), new(fmt.Sprintf("there is no group %.200q with group.protocol=%s", name, kind))
}

func (c *conn) describeGroups(r *kmsg.DescribeGroupsRequest) *exchange {
	messages := describeEach(r.Groups)
	return relayEach(c, messages, func(*exchange) kmsg.Response {
		response := &kmsg.DescribeGroupsResponse{}
		for _, m := range messages {
			d, g := m.Description, kmsg.DescribeGroupsResponseGroup{Group: m.Group, ErrorCode: int16(m.Err), AuthorizedOperations: notAsked}
			switch {
			case m.Err != kafka.NoError:
			case d.State == kafka.GroupDead || d.ServerSide:
				if g.State = string(kafka.GroupDead); r.Version >= groupNotFoundSince {
					g.ErrorCode, g.ErrorMessage = noSuchGroup("classic", m.Group)
				}
			default:
				g.State, g.ProtocolType, g.Protocol = string(d.State), d.ProtocolType, d.Protocol
				for _, member := range d.Members {
					g.Members = append(g.Members, kmsg.DescribeGroupsResponseGroupMember{
						MemberID: member.MemberID, InstanceID: textOrNull(member.InstanceID), ClientID: member.Client.ID, ClientHost: "/" + member.Client.Host,
						ProtocolMetadata: member.Metadata, MemberAssignment: member.Assignment,
					})
				}
			}
			if r.IncludeAuthorizedOperations && g.ErrorCode == 0 {
				g.AuthorizedOperations = c.operations(groupResource, m.Group)
			}
			response.Groups = append(response.Groups, g)
		}
		return response
	})
}

func (c *conn) consumerGroupDescribe(r *kmsg.ConsumerGroupDescribeRequest) *exchange {
	const consumerMember = 1
	messages := describeEach(r.Groups)
	return relayEach(c, messages, func(x *exchange) kmsg.Response {
		response := &kmsg.ConsumerGroupDescribeResponse{}
		for _, m := range messages {
			d, g := m.Description, kmsg.ConsumerGroupDescribeResponseGroup{Group: m.Group, ErrorCode: int16(m.Err), AuthorizedOperations: notAsked}
			switch {
			case m.Group == "":
				g.ErrorCode = int16(kafka.ErrInvalidGroupID)
			case m.Err != kafka.NoError:
			case !d.ServerSide:
				g.ErrorCode, g.ErrorMessage = noSuchGroup("consumer", m.Group)
			default:
				g.State, g.Epoch, g.AssignmentEpoch, g.AssignorName = string(d.State), d.Generation, d.TargetEpoch, d.Protocol
				if r.IncludeAuthorizedOperations {
					g.AuthorizedOperations = c.operations(groupResource, m.Group)
				}
				for _, member := range d.Members {
					g.Members = append(g.Members, kmsg.ConsumerGroupDescribeResponseGroupMember{
						MemberID: member.MemberID, InstanceID: textOrNull(member.InstanceID), RackID: textOrNull(member.Rack), MemberEpoch: member.Epoch,
						ClientID: member.Client.ID, ClientHost: "/" + member.Client.Host, MemberType: consumerMember,
						SubscribedTopics: member.Topics, SubscribedTopicRegex: &member.Regex,
						Assignment: assignment(x.image, member.Partitions), TargetAssignment: assignment(x.image, member.Target),
					})
				}
			}
			response.Groups = append(response.Groups, g)
		}
		return response
	})
}

func (*conn) listGroups(r *kmsg.ListGroupsRequest) *exchange {
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(f string) bool { return strings.EqualFold(strings.TrimSpace(f), value) })
	}
	m := &protocol.ListGroups{}
	return relayOne(m, func() kmsg.Response {
		response := &kmsg.ListGroupsResponse{ErrorCode: int16(m.Err)}
		for _, d := range m.Groups {
			if passes(r.StatesFilter, string(d.State)) && passes(r.TypesFilter, groupType(d)) {
				response.Groups = append(response.Groups, kmsg.ListGroupsResponseGroup{
					Group: d.Name, ProtocolType: d.ProtocolType, GroupState: string(d.State), GroupType: groupType(d),
				})
			}
		}
		return response
	})
}

func (c *conn) deleteGroups(r *kmsg.DeleteGroupsRequest) *exchange {
	var messages []*protocol.DeleteGroup
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.Groups))) {
		messages = append(messages, &protocol.DeleteGroup{Group: name})
	}
	return relayEach(c, messages, func(*exchange) kmsg.Response {
		response := &kmsg.DeleteGroupsResponse{}
		for _, m := range messages {
			response.Groups = append(response.Groups, kmsg.DeleteGroupsResponseGroup{Group: m.Group, ErrorCode: int16(m.Err)})
		}
		return response
	})
}

func (*conn) offsetDelete(r *kmsg.OffsetDeleteRequest) *exchange {
	m := &protocol.OffsetDelete{Group: r.Group}
	for _, topic := range r.Topics {
		for _, p := range topic.Partitions {
			m.Offsets = append(m.Offsets, protocol.Offset{Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}})
		}
	}
	return relayOne(m, func() kmsg.Response {
		response := &kmsg.OffsetDeleteResponse{ErrorCode: int16(m.Err)}
		if m.Err != kafka.NoError {
			return response
		}
		offsets := m.Offsets
		for _, asked := range r.Topics {
			topic := kmsg.OffsetDeleteResponseTopic{Topic: asked.Topic}
			for _, o := range offsets[:len(asked.Partitions)] {
				topic.Partitions = append(topic.Partitions, kmsg.OffsetDeleteResponseTopicPartition{Partition: o.Partition.Partition, ErrorCode: int16(o.Err)})
			}
			if offsets = offsets[len(asked.Partitions):]; topic.Partitions != nil {
				response.Topics = append(response.Topics, topic)
			}
		}
		return response
	})
}
