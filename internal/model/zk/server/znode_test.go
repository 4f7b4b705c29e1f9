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

func TestChildrenAreASortedSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var parent znode
		created := map[string]int64{}
		for zxid, name := range rapid.SliceOfN(rapid.StringMatching("[a-z]"), 40, 80).Draw(t, "changes") {
			child := parent.find("/" + name)
			_, present := created[name]
			require.Equal(t, present, child != nil)
			if present {
				parent.drop(child)
				delete(created, name)
			} else {
				parent.add(&znode{name: name, Node: Node{Created: int64(zxid)}})
				created[name] = int64(zxid)
			}
			all, since := slices.Sorted(maps.Keys(created)), int64(zxid/2)
			require.Equal(t, all, parent.list(0))
			require.True(t, slices.Equal(slices.DeleteFunc(all, func(name string) bool { return created[name] < since }), parent.list(since)))
		}
	})
}
