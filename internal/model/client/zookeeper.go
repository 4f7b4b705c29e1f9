package client

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// ConsumersPath is where the consumer of Kafka 0.8 keeps its groups. Under each are
// ids/MEMBER, with its topic; owners/TOPIC/N, with a member; and offsets/TOPIC/N.
const ConsumersPath = "/consumers"

// GroupPath returns a group's znode.
func GroupPath(group string) string { return ConsumersPath + "/" + url.PathEscape(group) }

// The defaults of settings that the consumer does not vary.
const (
	leastSession     = 4 * time.Second // what ZooKeeper grants: two ticks
	rebalanceBackoff = 2 * time.Second // rebalance.backoff.ms
	rebalanceTries   = 4               // rebalance.max.retries
)

// zooKeeper is a consumer's session, in which it can keep offsets. A call waits for as long as ZooKeeper is out of reach.
type zooKeeper struct {
	c      *Consumer
	client *server.Client
	member *zooKeeperMember // or nil
}

func newZooKeeper(c *Consumer) *zooKeeper {
	z := &zooKeeper{c: c}
	z.client = server.NewClient(c.env, server.ClientConfig{
		SessionTimeout: max(c.config.SessionTimeout, leastSession), RetryAcrossSessions: true,
		Notified: func(n server.Notification) { z.member.notified(n) },
		Expired: func() {
			if z.member != nil {
				z.member.expired()
			}
		},
	})
	return z
}

func (z *zooKeeper) do(ops []server.Op, done func([]server.Result)) {
	z.client.Do(ops, func(results []server.Result, _ error) { // calls outlive sessions, so none fails
		done(results)
		z.c.changed()
	})
}

func (z *zooKeeper) path(kind string, tp kafka.TopicPartition) string {
	return fmt.Sprintf("%s/%s/%s/%d", GroupPath(z.c.config.Group), kind, tp.Topic, tp.Partition)
}

func (*zooKeeper) ready() bool { return true }

func (z *zooKeeper) commit(_ protocol.Member, offsets []protocol.Offset, done func(kafka.Error)) {
	var ops []server.Op
	for _, o := range offsets {
		path, text := z.path("offsets", o.Partition), strconv.FormatInt(o.Offset, 10)
		ops = append(ops, server.Set(path, text, server.AnyVersion), server.Create(path, text)) // one of the two fails
	}
	z.do(ops, func([]server.Result) { done(kafka.NoError) })
}

func (z *zooKeeper) fetch(offsets []protocol.Offset, done func([]protocol.Offset, kafka.Error)) {
	var ops []server.Op
	for _, o := range offsets {
		ops = append(ops, server.Get(z.path("offsets", o.Partition)))
	}
	z.do(ops, func(results []server.Result) {
		for i, r := range results {
			offsets[i].Offset, offsets[i].LeaderEpoch = StoredOffset(r), kafka.NoEpoch
		}
		done(offsets, kafka.NoError)
	})
}

// StoredOffset returns the offset in a znode, or -1 if there is none.
func StoredOffset(r server.Result) int64 {
	text, _ := r.Data.(string)
	if offset, err := strconv.ParseInt(text, 10, 64); err == nil {
		return offset
	}
	return -1
}

// zooKeeperMember is a member of a group that has no coordinator. Each member watches the list of members, works out
// the same assignment by itself, and claims its share. That runs on a thread of its own, whatever the application is doing.
type zooKeeperMember struct {
	assigned
	z       *zooKeeper
	ids, id string

	wanted, busy bool // a rebalance
	tries        int
	retry        node.Timer
	claimed      []kafka.TopicPartition
	size         int      // of the topic, at the last rebalance
	members      []string // at the last rebalance
}

func newZooKeeperMember(c *Consumer) *zooKeeperMember {
	c.lastMember++
	m := &zooKeeperMember{
		assigned: assigned{c}, z: c.zooKeeper,
		ids: GroupPath(c.config.Group) + "/ids", id: fmt.Sprintf("%s-%d", url.PathEscape(c.config.Member), c.lastMember),
	}
	m.z.member = m
	m.retry = c.env.NewTimer(m.claim)
	m.register()
	return m
}

// MemberName returns the name in the id of a member that is in ZooKeeper.
func MemberName(id string) string {
	name, _ := url.PathUnescape(id[:max(strings.LastIndex(id, "-"), 0)]) // it was escaped above
	return name
}

// Rebalancing reports whether the consumer is a member in ZooKeeper that has yet to claim its share.
func (c *Consumer) Rebalancing() bool {
	m, ok := c.group.(*zooKeeperMember)
	return ok && c.running && (m.wanted || m.busy || m.size == 0)
}

func (m *zooKeeperMember) register() {
	m.z.do([]server.Op{server.CreateEphemeral(m.ids+"/"+m.id, m.c.topic)}, func([]server.Result) { m.wanted = true })
}

func (m *zooKeeperMember) notified(n server.Notification) {
	if n.Path == m.ids {
		m.wanted = true
	} else {
		node.After(m.c.env, time.Second, m.c.refresh) // the brokers hear of new partitions after ZooKeeper does
	}
	m.c.changed()
}

func (m *zooKeeperMember) expired() {
	m.claimed = nil
	m.register()
}

func (m *zooKeeperMember) tick() {
	c := m.c
	if c.leaders == nil {
		c.refresh()
	}
	if m.busy || !c.running || c.commits.awaited != nil || c.leaders == nil || !m.wanted && (m.size == 0 || m.size == len(c.leaders)) {
		return
	}
	m.wanted, m.busy, m.tries = false, true, 0
	stop := func() {
		c.revoke(nil, false)
		m.release(m.claim)
	}
	if c.config.AutoCommit {
		c.commitBeforeRevoking(stop)
	} else {
		stop()
	}
}

func (m *zooKeeperMember) release(then func()) {
	var ops []server.Op
	for _, tp := range m.claimed {
		ops = append(ops, server.Delete(m.z.path("owners", tp)))
	}
	m.claimed = nil
	m.z.do(ops, func([]server.Result) { then() })
}

func (m *zooKeeperMember) claim() {
	m.z.do([]server.Op{server.Children(m.ids).Watched(), server.Get("/brokers/topics/" + m.c.topic).Watched()}, func(results []server.Result) {
		ids := results[0].Children()
		var ops []server.Op
		for _, id := range ids {
			ops = append(ops, server.Get(m.ids+"/"+id))
		}
		m.announce(ids)
		m.z.do(ops, func(topics []server.Result) { m.own(m.share(ids, topics)) })
	})
}

// announce has the first member tell of a rebalance, since no broker knows of it.
func (m *zooKeeperMember) announce(ids []string) {
	before := m.members
	if m.members = ids; m.tries > 0 || slices.Equal(ids, before) && m.size == len(m.c.leaders) {
		return
	}
	e := &event.RebalanceStarted{Coordinated: event.Coordinated{Group: m.c.config.Group, Broker: kafka.NoBroker}, Cause: event.TopicsChanged}
	if gone := slices.IndexFunc(before, func(id string) bool { return !slices.Contains(ids, id) }); gone >= 0 {
		e.Cause, e.Member = event.MemberQuit, before[gone]
	} else if came := slices.IndexFunc(ids, func(id string) bool { return !slices.Contains(before, id) }); came >= 0 {
		e.Cause, e.Member = event.MemberAdded, ids[came]
	}
	if len(ids) > 0 && ids[0] == m.id {
		m.c.env.Emit(e)
	}
}

func (m *zooKeeperMember) share(ids []string, topics []server.Result) []kafka.TopicPartition {
	c := m.c
	mine := &subscriber{}
	var members []*subscriber
	for i, id := range ids {
		if topics[i].Data == c.topic {
			members = append(members, &subscriber{id: id, Subscription: protocol.Subscription{Topics: []string{c.topic}}})
			if id == m.id {
				mine = members[len(members)-1]
			}
		}
	}
	if m.size = len(c.leaders); members != nil {
		c.config.Assignors[0].assign(members, map[string]int{c.topic: m.size})
	}
	return mine.gets
}

// own claims a share. If another member still holds part of it, this one lets go of the rest and tries again.
func (m *zooKeeperMember) own(share []kafka.TopicPartition) {
	var ops []server.Op
	for _, tp := range share {
		ops = append(ops, server.CreateEphemeral(m.z.path("owners", tp), m.id))
	}
	m.z.do(ops, func(results []server.Result) {
		for i, r := range results {
			if !errors.Is(r.Err, server.ErrNodeExists) || r.Owner == m.z.client.Session() {
				m.claimed = append(m.claimed, share[i])
			}
		}
		switch m.tries++; {
		case !m.c.running:
		case len(m.claimed) == len(share):
			m.busy = false
			m.c.reassign(share)
		case m.tries < rebalanceTries:
			m.release(func() { m.retry.Reset(rebalanceBackoff) })
		default:
			m.release(func() { m.busy = false }) // it reads nothing until the group changes again
		}
	})
}

func (m *zooKeeperMember) leave(_ string, done func()) { m.z.client.Close(done) }
func (m *zooKeeperMember) close()                      { m.retry.Stop() }
