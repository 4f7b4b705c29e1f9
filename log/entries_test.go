package log

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/kafka"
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

// The follower falls behind, truncates and writes for itself at any slot, and neither log may see what the other does.
func TestSharedChunksStayApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var logs [2]entries
		var models [2][]Entry
		var serial int64
		side, count := rapid.IntRange(0, 1), rapid.SampledFrom([]int{1, 2, chunkSize - 1, chunkSize})
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				i := side.Draw(t, "log")
				for range count.Draw(t, "count") {
					serial++
					logs[i].append(Entry{Offset: serial})
					models[i] = append(models[i], Entry{Offset: serial})
				}
			},
			"fetch": func(t *rapid.T) {
				i := side.Draw(t, "follower")
				leader, from := &logs[1-i], logs[i].len()
				to := min(from+count.Draw(t, "count"), leader.len())
				for slot := from; slot < to; slot++ {
					if e := *leader.at(slot); !logs[i].share(e, leader.chunkOf(to-1)) {
						logs[i].append(e)
					}
					models[i] = append(models[i], models[1-i][slot])
				}
			},
			"cut": func(t *rapid.T) {
				i := side.Draw(t, "log")
				models[i] = models[i][:max(len(models[i])-count.Draw(t, "count"), 0)]
				logs[i].cut(len(models[i]))
			},
			"": func(t *rapid.T) {
				for i := range logs {
					require.True(t, slices.Equal(models[i], logs[i].slice(0, logs[i].len())))
				}
			},
		})
	})
}

func TestAFollowerThatKeepsUpSharesItsLeadersEntries(t *testing.T) {
	profile, err := kafka.NewProfile("4.4", "", nil)
	require.NoError(t, err)
	config, err := profile.TopicConfig(nil, nil)
	require.NoError(t, err)
	leader, follower := New(profile, config), New(profile, config)
	for range 3 * chunkSize {
		leader.Append(0, NewSizedBatch(0, 1, 1), 0)
		read := leader.Read(follower.End(), leader.End(), 1000, true)
		require.NoError(t, follower.AppendFetched(0, read.Entries[0], &read))
	}
	require.Same(t, leader.active.entries.at(2*chunkSize+7), follower.active.entries.at(2*chunkSize+7))
}

// A word more in either puts each of a real client's batches into the allocator's next size.
func TestABatchStaysSmall(t *testing.T) {
	require.LessOrEqual(t, int(unsafe.Sizeof(Batch{})), 64)
	require.LessOrEqual(t, int(unsafe.Sizeof(extra{})), 32)
}
