package outcome

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRangesInWords(t *testing.T) {
	at := func(offset, count int64) Range { return Range{Offset: offset, Count: count} }
	for want, ranges := range map[string]Ranges{
		"offset 3":                      {at(3, 1), at(3, 1)},
		"offsets 3, 5 to 7":             {at(5, 3), at(3, 1)},
		"offsets 0 to 9":                {at(0, 4), at(4, 6), at(5, 1)},
		"offsets 0, 2, 4, 6 and 3 more": {at(0, 1), at(2, 1), at(4, 1), at(6, 1), at(8, 3)},
		"offset 1":                      {at(-1, 2), at(1, 1)},
		"3 records":                     {at(-1, 2), at(-1, 1)},
		"0 records":                     nil,
	} {
		assert.Equal(t, want, ranges.String())
	}
}
