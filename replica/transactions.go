package replica

import (
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/log"
)

// Readable returns the offset at which a consumer's reads end: the HW, or under read_committed the last stable offset.
func (p *Partition) Readable(readCommitted bool) int64 {
	if readCommitted {
		return p.log.LastStable()
	}
	return p.log.HighWatermark()
}

func (p *Partition) emitTransactional(e log.Entry) {
	by := e.Batch.Producer()
	marker, isMarker := e.Batch.Marker()
	p.emit(&event.TxnAppended{
		Replica: p.id(), Offset: e.Offset, Count: e.Batch.Count(), First: e.Batch.First(),
		ProducerID: by.ID, ProducerEpoch: by.Epoch, Marker: isMarker, Commit: marker.Commit,
	})
}
