package fifo_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/dev/seeded"
)

func init() { seeded.Rapid() }

func TestQueueActsLikeASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q fifo.Queue[int]
		var model []int
		for i, push := range rapid.SliceOfN(rapid.Bool(), 50, 200).Draw(t, "pushes") {
			if push && rapid.Bool().Draw(t, "insert") {
				at := rapid.IntRange(0, len(model)).Draw(t, "at")
				q.Insert(at, i)
				model = slices.Insert(model, at, i)
			} else if push || len(model) == 0 {
				q.Push(i)
				model = append(model, i)
			} else {
				require.Equal(t, model[0], *q.Front())
				require.Equal(t, model[0], q.Pop())
				model = model[1:]
			}
			require.Equal(t, len(model), q.Len())
			for at, want := range model {
				require.Equal(t, want, *q.At(at))
			}
		}
	})
}
