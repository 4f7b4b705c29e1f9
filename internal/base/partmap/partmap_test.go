package partmap_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

func TestAnswersAsAPlainMapDoes(t *testing.T) {
	names := rapid.SampledFrom([]kafka.TopicPartition{{}, {Topic: "a"}, {Topic: "a", Partition: 1}, {Topic: "a", Partition: 63}, {Topic: "a", Partition: 64}, {Topic: "b"}})
	rapid.Check(t, func(t *rapid.T) {
		var m partmap.Map[int]
		set := partmap.Set{}
		model, sets := map[kafka.TopicPartition]*int{}, 0
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				name := names.Draw(t, "name")
				sets++
				model[name] = new(sets)
				m.Set(name, model[name])
				set.Put(name, true)
			},
			"delete": func(t *rapid.T) {
				name := names.Draw(t, "name")
				delete(model, name)
				m.Delete(name)
				set.Put(name, false)
			},
			"get": func(t *rapid.T) {
				name := names.Draw(t, "name")
				require.Equal(t, model[name], m.Get(name))
				sameTopic := func(other kafka.TopicPartition) bool { return other.Topic == name.Topic }
				require.Equal(t, slices.ContainsFunc(slices.Collect(maps.Keys(model)), sameTopic), m.HasTopic(name.Topic))
			},
			"list": func(t *rapid.T) {
				sorted := []*int{}
				inOrder := slices.SortedFunc(maps.Keys(model), kafka.TopicPartition.Compare)
				require.Equal(t, inOrder, m.Names())
				require.Equal(t, inOrder, set.Sorted())
				require.Equal(t, len(model) == 0, len(set) == 0)
				for _, name := range inOrder {
					sorted = append(sorted, model[name])
				}
				require.Equal(t, sorted, m.Sorted())
				require.ElementsMatch(t, sorted, slices.Collect(m.Unordered()))
				require.Equal(t, len(model), m.Len())
			},
		})
	})
}
