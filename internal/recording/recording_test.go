package recording_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/recording"
)

func TestModelDoesWhatKafkaDid(t *testing.T) {
	recordings, err := recording.LoadAll("testdata")
	require.NoError(t, err)
	for _, r := range recordings {
		t.Run(r.Release()+"/"+r.Name, func(t *testing.T) {
			t.Parallel()
			result, err := r.Replay(t.Context(), 1)
			require.NoError(t, err)
			assert.Empty(t, result.Skipped)
			assert.Empty(t, strings.Join(result.Differences, "\n"))
			assert.Positive(t, result.Facts)
		})
	}
}
