package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/group"
)

// The versions that changed the requests' shape or rules.
const (
	manyCoordinatorsSince = 4
	manyLeaversSince      = 3
	groupNotFoundSince    = 6
)

// coordinator returns a group's broker by some metadata. Each broker draws a lot for each
// group, and the highest of those that are up wins, so a group moves only with its own broker.
func coordinator(image *metadata.Image, name string) kafka.BrokerID {
	winner, highest := kafka.NoBroker, uint64(0)
	for _, b := range image.Brokers() {
		sum := sha256.Sum256(fmt.Append(nil, name, "/", b.ID))
		if lot := binary.BigEndian.Uint64(sum[:]); b.Active() && lot >= highest {
			winner, highest = b.ID, lot
		}
	}
	return winner
}

// stored returns the metadata as the store has it. If the cluster has closed it is empty.
func (s *Server) stored() *metadata.Image {
	image := &metadata.Image{}
	_ = s.do(func(*driver.World) { image = s.engine.Store().Image() })
	return image
}

// coordinates returns nil if this broker has the group. One that only believes
// so fails as it would in Kafka, where it could not write to __consumer_offsets.
func (c *conn) coordinates(x *exchange, name string) *kerr.Error {
	switch {
	case coordinator(x.image, name) != c.broker:
		return kerr.NotCoordinator
	case coordinator(c.s.stored(), name) != c.broker:
		return kerr.CoordinatorNotAvailable
	}
	return nil
}

func (c *conn) findCoordinator(x *exchange, r *kmsg.FindCoordinatorRequest) kmsg.Response {
	const groupKey, transactionKey = 0, 1
	find := func(key string) kmsg.FindCoordinatorResponseCoordinator {
		found := kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: -1, Port: -1}
		switch id := coordinator(x.image, key); {
		case r.CoordinatorType == transactionKey:
			found.ErrorCode, found.ErrorMessage = c.refuseTransactions(), new(noTransactions)
		case r.CoordinatorType != groupKey:
			found.ErrorCode, found.ErrorMessage = kerr.UnsupportedVersion.Code, new("isrsim has only classic consumer groups")
		case id == kafka.NoBroker:
			found.ErrorCode = kerr.CoordinatorNotAvailable.Code
		default:
			found.NodeID = int32(id)
			found.Host, found.Port = c.s.endpoint(id)
		}
		return found
	}
	if r.Version < manyCoordinatorsSince {
		one := find(r.CoordinatorKey)
		return &kmsg.FindCoordinatorResponse{ErrorCode: one.ErrorCode, ErrorMessage: one.ErrorMessage, NodeID: one.NodeID, Host: one.Host, Port: one.Port}
	}
	response := &kmsg.FindCoordinatorResponse{}
	for _, key := range r.CoordinatorKeys {
		response.Coordinators = append(response.Coordinators, find(key))
	}
	return response
}

func (c *conn) joinGroup(x *exchange, r *kmsg.JoinGroupRequest) kmsg.Response {
	if err := c.coordinates(x, r.Group); err != nil {
		return group.RefuseJoin(r, err)
	}
	host, _, _ := net.SplitHostPort(c.socket.RemoteAddr().String())
	return awaitGroup(c, c.s.groups.Join(group.Caller{Broker: c.broker, ClientID: x.clientID, Host: host}, r))
}

func (c *conn) syncGroup(x *exchange, r *kmsg.SyncGroupRequest) kmsg.Response {
	if err := c.coordinates(x, r.Group); err != nil {
		return &kmsg.SyncGroupResponse{ErrorCode: err.Code}
	}
	return awaitGroup(c, c.s.groups.Sync(c.broker, r))
}

// awaitGroup waits for the other members. The broker may have frozen or been cut off by then, so it is visited again.
func awaitGroup[R kmsg.Response](c *conn, answer <-chan R) kmsg.Response {
	if len(answer) > 0 {
		return <-answer
	}
	select {
	case response := <-answer:
		if c.call(&exchange{}) {
			return response
		}
	case <-c.ctx.Done():
	}
	return nil
}

func (c *conn) heartbeat(x *exchange, r *kmsg.HeartbeatRequest) kmsg.Response {
	err := c.coordinates(x, r.Group)
	if err == nil {
		err = c.s.groups.Heartbeat(c.broker, r)
	}
	return &kmsg.HeartbeatResponse{ErrorCode: group.Code(err)}
}

func (c *conn) leaveGroup(x *exchange, r *kmsg.LeaveGroupRequest) kmsg.Response {
	if err := c.coordinates(x, r.Group); err != nil {
		return &kmsg.LeaveGroupResponse{ErrorCode: err.Code}
	}
	if r.Version < manyLeaversSince {
		return &kmsg.LeaveGroupResponse{ErrorCode: group.Code(c.s.groups.Leave(c.broker, r.Group, r.MemberID, nil))}
	}
	response := &kmsg.LeaveGroupResponse{}
	for _, m := range r.Members {
		response.Members = append(response.Members, kmsg.LeaveGroupResponseMember{
			MemberID: m.MemberID, InstanceID: m.InstanceID, ErrorCode: group.Code(c.s.groups.Leave(c.broker, r.Group, m.MemberID, m.InstanceID)),
		})
	}
	return response
}

func (c *conn) describeGroups(x *exchange, r *kmsg.DescribeGroupsRequest) kmsg.Response {
	response := &kmsg.DescribeGroupsResponse{}
	for _, name := range r.Groups {
		described, exists := c.s.groups.Describe(name)
		if err := c.coordinates(x, name); err != nil {
			described = kmsg.DescribeGroupsResponseGroup{Group: name, ErrorCode: err.Code, AuthorizedOperations: notAsked}
		} else if !exists && r.Version >= groupNotFoundSince {
			described.ErrorCode, described.ErrorMessage = kerr.GroupIDNotFound.Code, new(fmt.Sprintf("there is no group %.200q", name))
		}
		response.Groups = append(response.Groups, described)
	}
	return response
}

func (c *conn) listGroups(x *exchange, r *kmsg.ListGroupsRequest) kmsg.Response {
	elsewhere := func(g kmsg.ListGroupsResponseGroup) bool { return coordinator(x.image, g.Group) != c.broker }
	return &kmsg.ListGroupsResponse{Groups: slices.DeleteFunc(c.s.groups.List(r), elsewhere)}
}

func (c *conn) deleteGroups(x *exchange, r *kmsg.DeleteGroupsRequest) kmsg.Response {
	response := &kmsg.DeleteGroupsResponse{}
	for _, name := range r.Groups {
		err := c.coordinates(x, name)
		if err == nil {
			err = c.s.groups.Delete(name)
		}
		response.Groups = append(response.Groups, kmsg.DeleteGroupsResponseGroup{Group: name, ErrorCode: group.Code(err)})
	}
	return response
}
