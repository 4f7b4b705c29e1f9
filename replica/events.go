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
	appended := &p.host.appended
	appended.Replica, appended.Leader, appended.Epoch = p.id(), p.IsLeader(), e.Epoch
	appended.Offset, appended.First, appended.Count, appended.Bytes = e.Offset, e.Batch.First(), e.Batch.Count(), e.Batch.Size()
	if e.Batch.Intact() {
		p.emit(appended)
	} else {
		p.emitHoles(e)
	}
	if p.log.RecoveryPoint() > flushed {
		p.emit(&event.Flushed{Replica: p.id(), To: p.log.RecoveryPoint()})
	}
}

func (p *Partition) emitHighWatermark(from int64) {
	if to := p.log.HighWatermark(); to != from {
		moved := &p.host.moved
		moved.Replica, moved.Leader, moved.Epoch, moved.From, moved.To = p.id(), p.IsLeader(), p.leaderEpoch(), from, to
		p.emit(moved)
	}
}

func (p *Partition) emitStart(from int64, followed bool) {
	if to := p.log.Start(); to != from {
		p.emit(&event.LogStartMoved{Replica: p.id(), From: from, To: to, Followed: followed})
	}
}
