package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRun(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cpu.prof")
	for _, c := range []struct {
		args        string
		status      int
		has, hasNot string
	}{
		{"-list -rows tenfold,idle", 0, "tenfold-waiting", "single"},
		{"-list -quick", 0, "single", "week"},
		{"-rows single -scale 0.001 -markdown", 0, "| `single` |", "batched"},
		{"-rows single -scale 0.001 -cpuprofile " + profile, 0, "the verdicts do not count", "raft"},
		{"-rows sing", 2, `there is no row "sing": use single, `, "isrsim "},
		{"-rows week -quick", 2, "leaves out every row", "isrsim "},
		{"-rows idle -scale 0.001", 0, "not judged without -release", "the release"},
		{"-rows idle -release no-such-thing", 1, "neither a file nor a commit", "isrsim  "},
		{"-release HEAD -cpuprofile " + profile, 2, "takes no -release", "isrsim "},
		{"-list -skip week,large", 0, "million", "large-kraft"},
		{"-list -skip weak", 2, `there is no row "weak"`, "isrsim "},
		{"-rounds 0", 2, "1 or more", "isrsim "},
		{"-scale NaN", 2, "from 0.001 to 100", "isrsim "},
		{"single", 2, "choose rows with -rows", "isrsim "},
	} {
		var out strings.Builder
		assert.Equal(t, c.status, run(strings.Fields(c.args), &out, &out), c.args)
		assert.Contains(t, out.String(), c.has, c.args)
		assert.NotContains(t, out.String(), c.hasNot, c.args)
	}
	assert.FileExists(t, profile)
}
