package protocol

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/log"
)

// Label implements [node.Labelled].
func (p *Produce) Label(answer bool) node.Label {
	if len(p.Partitions) == 0 {
		return node.Label{}
	}
	first := &p.Partitions[0]
	if answer {
		return node.Label{Text: "ack", Partition: first.Partition, Err: first.Err}
	}
	return node.Label{Text: "produce", Partition: first.Partition, Records: first.Batch.Count()}
}

// Label implements [node.Labelled].
func (f *Fetch) Label(answer bool) node.Label {
	for i := range f.Partitions {
		if p := &f.Partitions[i]; answer && len(p.Entries) > 0 {
			return RecordsLabel(node.Label{Partition: p.Partition}, p.Entries)
		}
	}
	return node.Label{}
}

// RecordsLabel completes the label of an answer that carries entries.
func RecordsLabel(l node.Label, entries []log.Entry) node.Label {
	from, to := entries[0].Offset, entries[len(entries)-1].End()
	if l.Records, l.Text = int(to-from), fmt.Sprintf("record %d", from); l.Records > 1 {
		l.Text = fmt.Sprintf("records %d–%d", from, to-1)
	}
	return l
}

// Label implements [node.Labelled].
func (o *OffsetForLeaderEpoch) Label(answer bool) node.Label {
	if len(o.Partitions) == 0 {
		return node.Label{}
	}
	first := &o.Partitions[0]
	if answer {
		return node.Label{Text: fmt.Sprintf("it ends at %d", first.End.Offset), Partition: first.Partition, Err: first.Err}
	}
	return node.Label{Text: fmt.Sprintf("end of epoch %d?", first.Epoch), Partition: first.Partition}
}
