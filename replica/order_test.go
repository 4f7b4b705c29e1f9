package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/kafka"
)

// The orders are those that Scala 2.13.18 gives for the expressions in Kafka's Partition.
func TestHashOrderIsScalas(t *testing.T) {
	for _, c := range [][3][]kafka.BrokerID{ // a set, its order when grown, and when shrunk
		{{2, 3, 1}, {1, 2, 3}, {1, 2, 3}},
		{{9, 8, 1}, {8, 1, 9}, {1, 8, 9}},
		{{1001, 1007, 1008}, {1008, 1001, 1007}, {1008, 1001, 1007}},
		{{2, 65536, 65537}, {65537, 65536, 2}, {65537, 65536, 2}},
		{{7, 8, 9, 10, 15, 16}, {16, 7, 8, 9, 10, 15}, {16, 7, 8, 9, 10, 15}},
	} {
		assert.Equal(t, c[1], inHashOrder(c[0], true))
		assert.Equal(t, c[2], inHashOrder(c[0], false))
	}
}
