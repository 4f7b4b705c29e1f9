package released

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/base/switches"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/scenario"
)

// The samples stand for files that users have stored, so they are never edited.
func TestStoredScenariosStillRun(t *testing.T) {
	paths, err := filepath.Glob("testdata/scenarios/*.isr")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.Open(path)
			require.NoError(t, err)
			defer func() { assert.NoError(t, file.Close()) }()
			s, err := scenario.Parse(path, file)
			require.NoError(t, err)
			report, err := s.Run(t.Context(), scenario.Options{Files: os.DirFS(filepath.Dir(path))})
			require.NoError(t, err)
			assert.Positive(t, report.Acked)
		})
	}
}

func TestNamesThatScenariosAndScriptsUse(t *testing.T) {
	var names []string
	for _, r := range switches.All() {
		names = append(names, "rule "+r.Name)
		if r.Ref != "" {
			names = append(names, "rule "+r.Ref)
		}
	}
	for _, release := range kafka.Releases() {
		names = append(names, fmt.Sprint("kafka ", release))
		profile, err := kafka.NewProfile(release.String(), "", nil)
		require.NoError(t, err)
		for _, setting := range profile.Settings() {
			for _, name := range append([]string{setting.Name}, setting.Synonyms...) {
				names = append(names, fmt.Sprintf("setting %s %s", setting.Scope, name))
			}
		}
	}
	for _, entry := range scenarios.All() {
		names = append(names, "scenario "+entry.Name)
	}
	Features(t, "testdata/names.txt", names)
}
