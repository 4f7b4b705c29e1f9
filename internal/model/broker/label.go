package broker

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Log returns the broker's log of a partition, or nil. The disk outlives the process, so one that has ended can answer too.
func (b *Broker) Log(tp kafka.TopicPartition) *log.Log { return b.disk.Log(tp) }

// Label implements [node.Labelled].
func (f *followerFetch) Label(answer bool) node.Label {
	if !answer && len(f.changed) > 0 {
		return node.Label{Text: fmt.Sprintf("fetch at offset %d", f.changed[0].request.Offset), Partition: f.changed[0].name}
	}
	if !answer || len(f.answers) == 0 {
		return node.Label{}
	}
	response := &f.answers[0].response
	l := node.Label{Text: fmt.Sprintf("HW is %d", response.HW), Partition: f.answers[0].name, Err: response.Err}
	switch {
	case response.Diverged:
		l.Text = fmt.Sprintf("epoch %d ends at %d", response.Diverging.Epoch, response.Diverging.Offset)
	case len(response.Entries) > 0:
		l = protocol.RecordsLabel(l, response.Entries)
	}
	return l
}
