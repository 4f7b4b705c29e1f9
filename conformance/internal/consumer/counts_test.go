package consumer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/conformance/internal/consumer"
	"github.com/isrsim/isrsim/kafka"
)

func TestCount(t *testing.T) {
	first := `INFO Resetting offset for partition t-0 to position FetchPosition{offset=0}.
application: read t-0 0 7
application: read t-0 1 8
application: processed t-0 0 7
application: processed t-0 1 8
application: processed t-0 2`
	second := `INFO Setting offset for partition t-1 to the committed offset FetchPosition{offset=50}
INFO Resetting offset for partition t-1 to position FetchPosition{offset=3}.
application: processed t-0 0 7
application: processed t-0 1 99
`
	// A first position is no reset, a line that was cut short is no record, and another record at one offset is no repeat.
	assert.Equal(t, consumer.Counts{Read: 2, Processed: 4, Repeated: 1, Resets: 1}, consumer.Read([]string{first, second}).Counts)
}

func TestARecordIsKnownByJavasHash(t *testing.T) {
	tp := kafka.TopicPartition{Topic: "t"}
	j := consumer.Read([]string{"application: source t-0 2\napplication: read t-0 4 991\napplication: read t-0 5 0\napplication: processed t-0 4 991\n"})
	assert.Equal(t, map[consumer.Sighting]bool{consumer.Sight(4, []byte{1, 0xff}): true, consumer.Sight(5, nil): false}, j.Seen[tp])
	assert.Equal(t, []any{int64(4), int64(6), kafka.BrokerID(2)}, []any{j.First[tp], j.Next[tp], j.Sources[tp]})
}
