package checker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/kafka"
)

func TestPagedSetIsASet(t *testing.T) {
	ids := rapid.Custom(func(t *rapid.T) span {
		source := rapid.SampledFrom([]int32{0, 1, sourcesPerPage - 1, sourcesPerPage, 2 * sourcesPerPage, 9999}).Draw(t, "source")
		return idsOf(kafka.NewRecordID(source, rapid.Int64Range(0, 8).Draw(t, "first")), rapid.IntRange(1, 4).Draw(t, "count"))
	})
	rapid.Check(t, func(t *rapid.T) {
		var paged pagedSet
		var plain set
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				a := ids.Draw(t, "ids")
				paged.add(a)
				plain.add(a)
			},
			"remove": func(t *rapid.T) {
				a := ids.Draw(t, "ids")
				paged.remove(a)
				plain.remove(a)
			},
			"edit": func(t *rapid.T) {
				gone := set{ids.Draw(t, "ids")}
				paged.edit(func(page []span) []span { return set(page).minus(gone) })
				plain = plain.minus(gone)
			},
			"": func(t *rapid.T) {
				a := ids.Draw(t, "asked")
				require.Equal(t, plain.contains(a), paged.contains(a))
				require.Equal(t, plain.overlaps(a), paged.overlaps(a))
				require.True(t, slices.Equal(plain, paged.all()))
				for _, asked := range []set{{everything}, set{a}.or(set{ids.Draw(t, "also")})} {
					require.Equal(t, asked.and(plain), paged.among(asked))
					require.Equal(t, asked.minus(plain), paged.lacks(asked))
				}
			},
		})
	})
}
