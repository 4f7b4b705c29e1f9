package server

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
)

func init() { seeded.Rapid() }

func TestChildrenAreASortedSetWhoseListsNeverChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c children
		var got, want [][]string
		present := map[string]bool{}
		for _, names := range rapid.SliceOf(rapid.SliceOf(rapid.StringMatching("[a-h]"))).Draw(t, "changes") {
			for _, name := range names {
				c.toggle(name)
				present[name] = !present[name]
			}
			maps.DeleteFunc(present, func(_ string, is bool) bool { return !is })
			got, want = append(got, c.list()), append(want, slices.Sorted(maps.Keys(present)))
		}
		require.True(t, slices.EqualFunc(want, got, slices.Equal), "want %v, got %v", want, got)
	})
}
