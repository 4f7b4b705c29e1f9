package fifo_test

import (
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
			if push || len(model) == 0 {
				q.Push(i)
				model = append(model, i)
			} else {
				require.Equal(t, model[0], *q.Front())
				require.Equal(t, model[0], q.Pop())
				model = model[1:]
			}
			require.Equal(t, len(model), q.Len())
		}
	})
}
