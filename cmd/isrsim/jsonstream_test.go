package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStreamedObjectReadsAsAWholeOneDoes(t *testing.T) {
	same := func(g jsonGap) jsonGap { return g }
	gaps := []jsonGap{{"a < b", "one\ntwo\n"}, {}}
	var whole, streamed strings.Builder
	require.NoError(t, writeJSON(&whole, map[string]any{"a": false, "b": gaps, "c": []int{}, "d": gaps[0]}))
	require.NoError(t, writeJSONObject(&streamed, []jsonField{{"a", false}, {"b", lazily(gaps, same)}, {"c", lazily(nil, same)}, {"d", gaps[0]}}))
	assert.Equal(t, whole.String(), streamed.String())
}
