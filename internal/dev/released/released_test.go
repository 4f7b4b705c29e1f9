package released

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestFeaturesCanBeAddedAndNeverRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "features.txt")
	check := func(today ...string) string {
		c := &complaints{TB: t}
		Features(c, path, today)
		return c.text
	}
	t.Setenv(record, "1")
	assert.Empty(t, check("b", "a"))
	assert.Regexp(t, "(?s)incompatible change.*\nb$", check("a", "c"))
	listed, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "a\nb\nc\n", string(listed))

	t.Setenv(record, "")
	assert.Empty(t, check("a", "b", "c"))
	assert.Regexp(t, "(?s)are not in.*\nd$", check("a", "b", "c", "d"))
}

func TestJSONKeepsItsKeysAndTheirTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sample.json")
	check := func(today string) string {
		c := &complaints{TB: t}
		JSON(c, path, []byte(today))
		return c.text
	}
	t.Setenv(record, "")
	assert.Contains(t, check(`{}`), "no sample")
	t.Setenv(record, "1")
	assert.Empty(t, check(`{"p":[{"hw":1}]}`))
	assert.Empty(t, check(`{"p":[{"hw":7,"leo":9}],"ok":true}`))
	assert.Contains(t, check(`{"p":[{"hw":"1"}]}`), ".p[].hw number")
	assert.Contains(t, check(`{"p":[{"leo":1}]}`), ".p[].hw number")
}
