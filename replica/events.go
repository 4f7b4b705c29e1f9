package replica

import (
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/log"
)

func (p *Partition) emit(e event.Event) {
	if p.host.Emit != nil {
		p.host.Emit(e)
	}
}

func (p *Partition) id() event.Replica {
	return event.Replica{Partition: p.name, Broker: p.host.Broker}
}

func (p *Partition) emitRole() {
	p.host.role = event.RoleChanged{
		Replica: p.id(), Leader: p.state.Leader, Epoch: p.state.LeaderEpoch, ISR: p.state.ISR,
		LEO: p.log.End(), HW: p.log.HighWatermark(),
	}
	p.emit(&p.host.role)
}

// emitAppend reports an entry, and the flush that it caused if the recovery point has moved on from flushed.
func (p *Partition) emitAppend(e log.Entry, flushed int64) {
	p.host.appended = event.Appended{
		Replica: p.id(), Leader: p.IsLeader(), Offset: e.Offset,
		Count: e.Batch.Count(), Bytes: e.Batch.Size(), Epoch: e.Epoch, First: e.Batch.First(),
	}
	if e.Batch.Intact() {
		p.emit(&p.host.appended)
	} else {
		p.emitHoles(e)
	}
	if p.log.RecoveryPoint() > flushed {
		p.emit(&event.Flushed{Replica: p.id(), To: p.log.RecoveryPoint()})
	}
}

func (p *Partition) emitHighWatermark(from int64) {
	if to := p.log.HighWatermark(); to != from {
		p.host.moved = event.HighWatermarkMoved{Replica: p.id(), Leader: p.IsLeader(), Epoch: p.leaderEpoch(), From: from, To: to}
		p.emit(&p.host.moved)
	}
}

func (p *Partition) emitStart(from int64, followed bool) {
	if to := p.log.Start(); to != from {
		p.emit(&event.LogStartMoved{Replica: p.id(), From: from, To: to, Followed: followed})
	}
}
