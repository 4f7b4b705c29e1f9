package film

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
)

func TestAConsumerThatPassesMarkersAndAbortedRecordsIsDrawnWithoutGaps(t *testing.T) {
	f := &followed{}
	for _, e := range []event.Event{
		&event.TxnAppended{Offset: 0, Count: 1, ProducerID: 1}, &event.TxnAppended{Offset: 1, Count: 1, ProducerID: 1, Marker: true, Commit: true},
		&event.TxnAppended{Offset: 2, Count: 2, ProducerID: 1}, &event.TxnAppended{Offset: 4, Count: 1, ProducerID: 1, Marker: true},
		&event.Processed{Consumer: "app", Offset: 0, Count: 1}, &event.Processed{Consumer: "app", Offset: 5, Count: 1},
		&event.Processed{Consumer: "app", Offset: 7, Count: 1},
	} {
		f.observe(e)
	}
	assert.Equal(t, [][2]int64{{0, 6}, {7, 8}}, f.consumer("app").Done)
}
