package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
)

func TestCommittedDropsOnlyWhatIsBetweenAnAbortedStartAndItsMarker(t *testing.T) {
	const plain = -1
	var batches []logdir.Batch
	for offset, b := range []struct {
		producer int64
		marker   bool
	}{{7, false}, {7, true}, {7, false}, {8, false}, {plain, false}, {7, false}, {8, true}, {7, true}, {7, false}, {7, true}} {
		batches = append(batches, logdir.Batch{
			Offset: int64(offset), Next: int64(offset) + 1, ProducerID: b.producer, Transactional: b.producer != plain, Control: b.marker,
		})
	}
	var kept []int64
	for _, b := range committed(batches, []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 7, FirstOffset: 2}}) {
		kept = append(kept, b.Offset)
	}
	assert.Equal(t, []int64{0, 3, 4, 8}, kept)
}
