package verdict_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/ops/verdict"
)

func TestAllow(t *testing.T) {
	v := &verdict.Verdict{Yes: "it may", No: "it may not", Rows: []verdict.Row{
		{Topic: "logs", Level: verdict.Unsafe, Cause: "min-isr-1"},
		{Topic: "logs", Level: verdict.Unsafe, Cause: "one-rack"},
		{Topic: "tmp-1", Level: verdict.Unsafe, Cause: "one-rack"},
	}}
	require.NoError(t, v.Allow([]string{"tmp-*", "logs:min-isr-1", "lgos"}))
	assert.Equal(t, "NO: it may not (unsafe: logs).", v.Headline())
	assert.Equal(t, []string{"lgos is allowed to be unsafe, but nothing unsafe matches it."}, v.Notes)
	require.NoError(t, v.Allow([]string{"*:one-rack"}))
	assert.Equal(t, "YES: it may, apart from what is allowed (logs, tmp-1).", v.Headline())

	v.Rows = append(v.Rows, verdict.Row{Level: verdict.Unsafe, Cause: "quorum"})
	require.NoError(t, v.Allow([]string{"*"}))
	assert.False(t, v.Safe(), "only topics can be allowed")
	for _, bad := range []string{"", "logs:", ":one-rack", "[a"} {
		assert.Error(t, v.Allow([]string{bad}), bad)
	}
}

func TestTextSaysWhatItLeavesOut(t *testing.T) {
	v := &verdict.Verdict{}
	for n := range 40 {
		v.Rows = append(v.Rows, verdict.Row{Topic: fmt.Sprint("t", n), Level: verdict.OK, Text: "Fine."})
	}
	v.Rows = append(v.Rows, verdict.Row{Topic: "last", Level: verdict.Unsafe, Text: "Not \x1b[2Jfine."})
	assert.Regexp(t, `(?s)WHY\nlast +unsafe.*10 more rows, which --all prints`, v.Text(false))
	assert.Contains(t, v.Text(true), "t39")
	assert.NotContains(t, v.Text(true), "\x1b")
}
