package engine

import (
	"github.com/isrsim/isrsim/event"
)

// Changes counts the events that are not the mere flow of records.
// It may be called from anywhere, to tell cheaply whether a costly question could have a new answer.
func (c *Cluster) Changes() uint64 { return c.changes.Load() }

func (c *Cluster) observe(e event.Event) {
	c.events++
	c.checker.Observe(e)
	c.metrics.Observe(e)
	if c.digest != nil {
		c.digest.Observe(e)
	}
	taken := eventBytes
	switch e := e.(type) {
	case *event.Appended:
		if c.usage.spare--; c.usage.spare < 0 {
			c.checkLogs()
		}
		if e.Leader && !e.Filled {
			taken += e.Bytes
		}
	case *event.HighWatermarkMoved, *event.Flushed, *event.LogStartMoved, *event.Sent, *event.Acked, *event.Retried, *event.Failed:
	case *event.Read, *event.Processed, *event.OffsetCommitted, *event.CommitAppended, *event.CommitAnswered:
	case *event.PartitionChanged, *event.MembershipChanged, *event.ControllerElected, *event.Fault, *event.Stalled:
		c.decidedAt = e.Stamp().Time
		c.changes.Add(1)
	case *event.TxnSent, *event.TxnAppended, *event.Derived:
	default:
		c.changes.Add(1)
	}
	if c.usage.memory.Add(taken) {
		c.checkMemory()
	}
}
