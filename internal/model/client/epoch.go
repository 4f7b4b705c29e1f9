package client

import (
	"cmp"
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// epochMember is a member under group.protocol=consumer (KIP-848). The coordinator assigns, and tells each
// member in the answers to its heartbeats. A member never waits for the others.
type epochMember struct {
	c  *Consumer
	as protocol.Member

	out     bool                   // it has left or been fenced, and joins again in the next poll
	target  []kafka.TopicPartition // an assignment that no poll has taken up, or nil
	confirm bool                   // the next heartbeat says what it owns
	unsure  bool                   // the last one failed, so the next says everything, which has the coordinator repeat the assignment

	beat             node.Timer
	beatDue, beating bool
}

func newEpochMember(c *Consumer) *epochMember {
	m := &epochMember{c: c, out: true}
	c.lastMember++
	m.as = protocol.Member{Group: c.config.Group, MemberID: fmt.Sprintf("%s-%d", c.config.Member, c.lastMember), InstanceID: c.config.InstanceID}
	m.beat = c.env.NewTimer(func() {
		m.beatDue = true
		m.tick()
	})
	return m
}

func (m *epochMember) poll() bool {
	c, target := m.c, m.target
	if m.out {
		c.revoke(nil, true)
		m.out, m.beatDue, m.as.Generation = false, true, protocol.JoinEpoch
	}
	if target == nil {
		return true
	}
	m.target = nil
	reconcile := func() {
		if !m.out {
			c.reassign(target)
			m.confirm, m.beatDue = true, true
		}
	}
	if c.config.AutoCommit || c.loses(target) {
		c.commitBeforeRevoking(reconcile)
	} else {
		reconcile()
	}
	return true
}

func (m *epochMember) tick() {
	c := m.c
	if !m.beatDue || m.beating || m.out || !c.coordinator.ready() {
		return
	}
	as := m.as
	request := &protocol.ConsumerGroupHeartbeat{Member: as, Client: c.identity()}
	full := m.unsure || as.Generation == protocol.JoinEpoch
	if full {
		request.RebalanceTimeout, request.Topics, request.Assignor = c.config.MaxPollInterval, []string{c.topic}, c.config.RemoteAssignor
	}
	if m.confirm || full {
		request.Owned = c.owned()
	}
	m.beatDue, m.beating, m.confirm, m.unsure = false, true, false, false
	c.coordinator.call(request, &request.Err, c.requestTimeout, func(err kafka.Error) {
		switch m.beating = false; {
		case m.out || as != m.as:
		case err == kafka.NoError:
			m.answered(request.Generation, request.Assignment, request.Interval)
		case err.Retriable():
			m.beatDue, m.unsure = true, true
		case err == kafka.ErrUnknownMemberID || err == kafka.ErrFencedMemberEpoch:
			m.out, m.target = true, nil
		default:
			c.fail(fmt.Sprintf("its heartbeat gets %v: %s", err, cmp.Or(request.Message, "it cannot be a member")))
		}
	})
}

func (m *epochMember) answered(epoch int32, assignment []kafka.TopicPartition, interval time.Duration) {
	m.as.Generation = epoch
	if assignment != nil {
		m.target = assignment
	}
	m.beat.Reset(max(interval, node.MinRetry))
}

func (m *epochMember) signature() (protocol.Member, kafka.Error) {
	if m.out {
		return m.as, kafka.ErrUnknownMemberID
	}
	return m.as, kafka.NoError
}

// refused leaves it to the next heartbeat to find out where the member stands.
func (*epochMember) refused(protocol.Member, kafka.Error) {}

func (m *epochMember) leave(_ string, done func()) {
	c, wasOut := m.c, m.out
	m.out, m.target = true, nil
	m.close()
	if wasOut || c.coordinator.conn == nil {
		done()
		return
	}
	request := &protocol.ConsumerGroupHeartbeat{Member: m.as, Client: c.identity()}
	if request.Generation = protocol.LeaveEpoch; m.as.InstanceID != "" {
		request.Generation = protocol.PauseEpoch
	}
	c.coordinator.call(request, &request.Err, c.requestTimeout, func(kafka.Error) { done() })
}

func (m *epochMember) close() { m.beat.Stop() }
