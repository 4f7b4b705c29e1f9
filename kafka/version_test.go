package kafka

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertInvalid(t *testing.T, err error, text string) {
	t.Helper()
	assert.ErrorIs(t, err, ErrInvalidConfig, text)
	assert.ErrorContains(t, err, text)
}

func TestShortVersionIsTheLastOfItsLine(t *testing.T) {
	for short, want := range map[string]string{
		"2.0": "2.0.1", "2.0.0": "2.0.0", "0.10": "0.10.2.2", "0.10.0": "0.10.0.1", "0.8": "0.8.2.2",
		"0.8.2": "0.8.2.2", "0.8.2.0": "0.8.2.0", "0.11": "0.11.0.3", "2": "2.8.2", "4.4": "4.4.0",
	} {
		v, err := ParseVersion(short)
		require.NoError(t, err)
		assert.Equal(t, want, v.String(), short)
	}
}

func TestBadVersions(t *testing.T) {
	for version, want := range map[string]string{
		"0.8.1": "choose a version from 0.8.2.0 to 4.4.0",
		"4.5":   "choose a version from 0.8.2.0 to 4.4.0",
		"2.9":   "nearest releases are 2.8.2 and 3.0.0",
		"2.0.7": "nearest releases are 2.0.1 and 2.1.0",
	} {
		_, err := ParseVersion(version)
		assertInvalid(t, err, want)
	}
	for _, malformed := range []string{"", "latest", "2.", ".2", "2..8", "-2", "+2", "2.8.x", "0.8.2.2.0", "99999999999999999999"} {
		_, err := ParseVersion(malformed)
		assertInvalid(t, err, "is not a Kafka version")
		_, err = ParseBound(malformed)
		assertInvalid(t, err, "is not a Kafka version")
	}
}

func TestBoundsPadWithZeros(t *testing.T) {
	for short, want := range map[string]string{"2.0": "2.0.0", "0.11": "0.11.0.0", "5": "5.0.0"} {
		v, err := ParseBound(short)
		require.NoError(t, err)
		assert.Equal(t, want, v.String())
	}
	assert.Equal(t, -1, bound("0.9").Compare(bound("0.10")))
	assert.Equal(t, 1, bound("2.0.1").Compare(bound("2")))
	assert.Zero(t, bound("2.0.0").Compare(bound("2")))
}

func TestReleases(t *testing.T) {
	assert.True(t, slices.IsSortedFunc(Releases(), Version.Compare))
	for _, v := range Releases() {
		parsed, err := ParseVersion(v.String())
		require.NoError(t, err)
		assert.Equal(t, v, parsed)
	}
	assert.Equal(t, "[0.8.2.2 0.10.2.2 0.11.0.3 2.0.1 2.8.2 3.9.2 4.4.0]", fmt.Sprint(ReferenceVersions()))
}
