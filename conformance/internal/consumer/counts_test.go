package consumer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/conformance/internal/consumer"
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
	assert.Equal(t, consumer.Counts{Read: 2, Processed: 4, Repeated: 1, Resets: 1}, consumer.Count([]string{first, second}))
}
