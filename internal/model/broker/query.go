package broker

import (
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// answerQuery fills in the answer to a request that never waits, and reports whether m is one.
func (b *Broker) answerQuery(m node.Message) bool {
	switch request := m.(type) {
	case *protocol.Metadata:
		request.Image = b.image
	case *protocol.ListOffsets:
		for i := range request.Partitions {
			b.listOffset(&request.Partitions[i], request.ReadCommitted)
		}
	case *protocol.OffsetForLeaderEpoch:
		for i := range request.Partitions {
			b.endOfEpoch(&request.Partitions[i])
		}
	case *rangeRequest:
		for i := range request.partitions {
			b.logRange(&request.partitions[i])
		}
	case *protocol.DescribeLogDirs:
		request.Dirs = b.disk.Describe()
	default:
		return false
	}
	return true
}

func (b *Broker) listOffset(q *protocol.ListOffsetsPartition, readCommitted bool) {
	q.Offset, q.Epoch = -1, kafka.NoEpoch
	var p *partition
	if p, q.Err = b.lookup(q.Partition); p == nil {
		return
	}
	switch q.Time {
	case protocol.Earliest:
		q.Offset, _, q.Err = p.Range(q.LeaderEpoch)
	case protocol.Latest:
		q.Offset, q.Err = p.LatestOffset(q.LeaderEpoch)
	default:
		q.Offset, q.Err = p.OffsetForTime(q.LeaderEpoch, q.Time)
	}
	if readCommitted {
		p.stopAtLastStable(q)
	}
	switch {
	case q.Offset < 0:
	case q.Time == protocol.Latest:
		q.Epoch = p.State().LeaderEpoch
	default:
		q.Epoch = p.Log().EpochAt(q.Offset)
	}
}

func (b *Broker) endOfEpoch(q *protocol.EpochPartition) {
	q.End = log.EpochEnd{Epoch: kafka.NoEpoch, Offset: -1}
	var p *partition
	if p, q.Err = b.lookup(q.Partition); p != nil {
		q.End, q.Err = p.EpochEnd(q.LeaderEpoch, q.Epoch)
	}
}

func (b *Broker) logRange(q *rangePartition) {
	var p *partition
	if p, q.err = b.lookup(q.name); p != nil {
		q.start, q.end, q.err = p.Range(q.leaderEpoch)
	}
}

// Awaited is [control.Agent.Awaited].
func (b *Broker) Awaited() string {
	if b.recovering {
		return "its logs to be recovered"
	}
	return b.agent.Awaited()
}
