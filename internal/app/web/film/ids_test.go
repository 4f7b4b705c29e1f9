package film

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/kafka"
)

func TestEveryCellHasAnIDThatJavaScriptCanHold(t *testing.T) {
	lesson, err := os.ReadFile("../lessons/15-transactions.isr")
	require.NoError(t, err)
	r := record(t, string(lesson), Options{})
	_, p := r.ending()
	var markers []string
	for _, run := range p.Replicas[0].Runs {
		life := r.Records[r.Partitions[0]][kafka.RecordID(float64(run.First))]
		require.NotNil(t, life, "offset %d", run.Offset)
		if life.Marker != "" {
			markers = append(markers, life.Marker)
		}
	}
	assert.Equal(t, []string{"commit", "abort"}, markers)

	for _, id := range []kafka.RecordID{0, exactBelow - 1, exactBelow, kafka.NewRecordID(1<<23-1, 1<<sequenceBits-1)} {
		assert.Equal(t, id, engineID(kafka.RecordID(float64(pageID(id)))))
	}
}
