package log

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestChunksActAsOneSliceAndSpareWhatWasRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var es entries
		var model []Entry
		var read, copies [][]Entry
		var serial int64
		// Slots at the edges of chunks are where it could go wrong.
		slot := func(t *rapid.T) int {
			near := rapid.IntRange(0, 4).Draw(t, "chunks")*chunkSize + rapid.IntRange(-2, 2).Draw(t, "off")
			return min(max(near, 0), len(model))
		}
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				for range rapid.SampledFrom([]int{1, chunkSize - 1, chunkSize}).Draw(t, "count") {
					serial++
					es.append(Entry{Offset: serial})
					model = append(model, Entry{Offset: serial})
				}
			},
			"cut": func(t *rapid.T) {
				model = model[:slot(t)]
				es.cut(len(model))
			},
			"read": func(t *rapid.T) {
				from := slot(t)
				to := max(from, slot(t))
				read, copies = append(read, es.slice(from, to)), append(copies, slices.Clone(model[from:to]))
				require.True(t, slices.Equal(model[from:], slices.Collect(es.from(from))))
			},
			"": func(t *rapid.T) {
				require.Equal(t, len(model), es.len())
				require.True(t, slices.EqualFunc(copies, read, slices.Equal))
			},
		})
	})
}
