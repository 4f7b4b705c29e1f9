package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/recorded"
)

// None of these starts a JVM.
func TestWhatCannotRun(t *testing.T) {
	for _, c := range []struct {
		text, want string
		status     int
	}{
		{"cluster\ncrsh 1\n", "x.isr:2:", 2},
		{"cluster kafka=1.0\n", "4.4.0-kraft", 2},
		{"cluster rule.elr=off\nexpect lost=0\n", "skipped: step 1", 1},
		{"cluster writeback=5s\n", "cannot cut its power", 1},
		{"cluster log.dirs=elsewhere\n", "log.dirs is the runner's to set", 1},
	} {
		file := filepath.Join(t.TempDir(), "x.isr")
		require.NoError(t, os.WriteFile(file, []byte(c.text), 0o644))
		var out strings.Builder
		assert.Equal(t, c.status, execute(t.Context(), []string{"--cache", t.TempDir(), file}, &out, &out), c.text)
		assert.Contains(t, out.String(), c.want)
		assert.NotContains(t, out.String(), "agrees")
	}
}

func TestRecordingsAreOfTodaysScenarios(t *testing.T) {
	files, kept := map[string]string{}, map[string]bool{}
	require.NoError(t, filepath.WalkDir("../../scenarios", func(path string, file fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(file.Name(), ".isr"); ok {
			assert.Empty(t, files[name], "two scenarios have one name")
			files[name] = path
		}
		return err
	}))
	recordings, err := recorded.LoadAll("../../../internal/dev/recorded/testdata")
	require.NoError(t, err)
	for _, r := range recordings {
		o := options{kafka: r.Kafka, metadata: string(r.Metadata), short: true}
		plan, err := o.plan(files[r.Name])
		require.NoError(t, err, r.Name)
		if plan.Cluster() != r.Steps[0].Line { // it may have run with Kafka's own timeouts
			o.short = false
			plan, err = o.plan(files[r.Name])
			require.NoError(t, err, r.Name)
		}
		var want, got []string
		for _, line := range plan.Lines {
			want = append(want, line.String())
		}
		for _, step := range r.Steps {
			got = append(got, step.Line)
			assert.Empty(t, step.Failed, "%s/%s", r.Release(), r.Name)
		}
		assert.Equal(t, want, got, "record %s on %s again", r.Name, r.Release())
		kept[r.Name] = true
	}
	for name := range files {
		assert.True(t, kept[name], "%s has no recording", name)
	}
}

func TestSchedulesRepeatAndHoldInTheModel(t *testing.T) {
	var texts []string
	for range 2 {
		var out strings.Builder
		dir := t.TempDir()
		require.Zero(t, execute(t.Context(), []string{"generate", "--seed", "70", "--count", "1", dir}, &out, &out), out.String())
		file := filepath.Join(dir, "generated-70.isr")
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		texts = append(texts, string(text))

		plan, err := (&options{short: true}).plan(file)
		require.NoError(t, err)
		var r recorded.Recording
		for _, line := range plan.Lines {
			r.Steps = append(r.Steps, recorded.Step{Line: line.String()})
		}
		result, err := r.Replay(t.Context(), 99)
		require.NoError(t, err)
		assert.NotContains(t, strings.Join(result.Differences, "\n"), "it holds on Kafka")
	}
	assert.Equal(t, texts[0], texts[1])
	assert.Contains(t, texts[0], "expect acked=")
}
