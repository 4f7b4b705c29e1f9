// Package group is the coordinator of classic consumer groups.
//
// Real clients do not jump, so its timers are the wall clock's. One Coordinator holds
// the groups of all brokers, as if __consumer_offsets were replicated without fail.
package group

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// Coordinator is safe for concurrent use.
type Coordinator struct {
	serving func(kafka.BrokerID) bool

	mu      sync.Mutex
	groups  map[string]*group
	members int // how many ids have been given out
	closed  bool
}

// Caller is who sent a request, and to which broker.
type Caller struct {
	Broker         kafka.BrokerID
	ClientID, Host string
}

// New returns a coordinator. No session expires on a broker of which serving says that it is down or frozen.
func New(serving func(kafka.BrokerID) bool) *Coordinator {
	return &Coordinator{serving: serving, groups: map[string]*group{}}
}

// Close stops the timers.
func (c *Coordinator) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, g := range c.groups {
		g.rebalance.stop()
		for _, m := range slices.Concat(g.members, slices.Collect(maps.Values(g.promised))) {
			m.session.stop()
		}
	}
}

// find returns a group, or nil, to the broker that now coordinates it. One that has just taken over restarts the sessions.
func (c *Coordinator) find(name string, broker kafka.BrokerID) *group {
	g := c.groups[name]
	if g != nil && g.broker != broker {
		g.broker = broker
		for _, m := range g.members {
			m.answer(kerr.NotCoordinator)
			g.heardFrom(m)
		}
	}
	return g
}

func (c *Coordinator) findOrAdd(name string, broker kafka.BrokerID) *group {
	if c.groups[name] == nil {
		c.groups[name] = &group{c: c, broker: broker, state: empty, promised: map[string]*member{}, offsets: map[kafka.TopicPartition]Offset{}}
	}
	return c.find(name, broker)
}

// timer is a deadline that is used, and fires, under the coordinator's lock.
type timer struct{ running *time.Timer }

func (t *timer) stop() {
	if t.running != nil {
		t.running.Stop()
		t.running = nil
	}
}

// set replaces a timer's deadline. It starts again if it ends while the group's broker could not have noticed.
func (g *group) set(t *timer, d time.Duration, fire func()) {
	if t.stop(); g.c.closed {
		return
	}
	var own *time.Timer
	own = time.AfterFunc(d, func() {
		g.c.mu.Lock()
		defer g.c.mu.Unlock()
		switch {
		case t.running != own:
		case g.c.serving(g.broker):
			t.running = nil
			fire()
		default:
			g.set(t, max(d, time.Second), fire)
		}
	})
	t.running = own
}

// Describe returns a group and its members. One that does not exist is "Dead".
func (c *Coordinator) Describe(name string) (_ kmsg.DescribeGroupsResponseGroup, exists bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := kmsg.NewDescribeGroupsResponseGroup()
	d.Group, d.State = name, "Dead"
	g := c.groups[name]
	if g == nil {
		return d, false
	}
	d.State, d.ProtocolType = string(g.state), g.protocolType
	for _, m := range g.members {
		described := kmsg.DescribeGroupsResponseGroupMember{MemberID: m.id, InstanceID: m.instance, ClientID: m.ClientID, ClientHost: "/" + m.Host}
		if g.state == stable {
			d.Protocol, described.ProtocolMetadata, described.MemberAssignment = g.protocol, m.metadata(g.protocol), m.assignment
		}
		d.Members = append(d.Members, described)
	}
	return d, true
}

// List returns the groups that pass the request's filters, by name.
func (c *Coordinator) List(r *kmsg.ListGroupsRequest) (groups []kmsg.ListGroupsResponseGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(f string) bool { return strings.EqualFold(f, value) })
	}
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		if g := c.groups[name]; passes(r.StatesFilter, string(g.state)) && passes(r.TypesFilter, "classic") {
			groups = append(groups, kmsg.ListGroupsResponseGroup{Group: name, ProtocolType: g.protocolType, GroupState: string(g.state), GroupType: "classic"})
		}
	}
	return groups
}

// Delete removes a group that has no members, and its offsets.
func (c *Coordinator) Delete(name string) *kerr.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch g := c.groups[name]; {
	case g == nil:
		return kerr.GroupIDNotFound
	case g.state != empty || len(g.promised) > 0:
		return kerr.NonEmptyGroup
	}
	delete(c.groups, name)
	return nil
}

// Code returns an error's number, which for nil is 0.
func Code(err *kerr.Error) int16 {
	if err == nil {
		return 0
	}
	return err.Code
}
