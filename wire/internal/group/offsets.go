package group

import (
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// Offset is what a group committed for one partition.
type Offset struct {
	// TopicID keeps the offset from applying to a later topic of the same name.
	TopicID     int64
	Offset      int64
	LeaderEpoch int32
	Metadata    string
}

// Commit stores offsets, if the request is from a current member, or from anyone while the group has none.
func (c *Coordinator) Commit(broker kafka.BrokerID, r *kmsg.OffsetCommitRequest, offsets map[kafka.TopicPartition]Offset) *kerr.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.Generation >= 0 && c.groups[r.Group] == nil {
		return kerr.IllegalGeneration
	}
	g := c.findOrAdd(r.Group, broker)
	if r.Generation >= 0 || g.state != empty {
		m, err := g.current(r.MemberID, r.InstanceID, r.Generation)
		if err != nil {
			return err
		}
		if g.state == completing {
			return kerr.RebalanceInProgress
		}
		g.heardFrom(m)
	}
	maps.Copy(g.offsets, offsets)
	return nil
}

// Offsets returns a copy of what a group has committed.
func (c *Coordinator) Offsets(name string) map[kafka.TopicPartition]Offset {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g := c.groups[name]; g != nil {
		return maps.Clone(g.offsets)
	}
	return nil
}
