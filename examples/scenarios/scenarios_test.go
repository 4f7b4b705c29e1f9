package scenarios_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/scenario"
)

var seeds = flag.Uint64("seeds", 3, "how many seeds each scenario runs with, on each of its versions")

func TestEveryScenarioHoldsOnItsVersions(t *testing.T) {
	for _, entry := range scenarios.All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			assert.True(t, strings.HasPrefix(entry.Text, "# "+entry.Summary+"\n"), "it opens with its summary")
			require.NotEmpty(t, entry.Versions)
			s, err := scenario.Parse(entry.Name, strings.NewReader(entry.Text))
			require.NoError(t, err)
			_, err = s.Run(t.Context(), scenario.Options{})
			require.NoError(t, err, "as written")
			for _, version := range entry.Versions {
				for seed := uint64(1); seed <= *seeds; seed++ {
					_, err := s.Run(t.Context(), scenario.Options{Kafka: version, Seed: &seed})
					require.NoError(t, err, "--kafka %s --seed %d", version, seed)
				}
			}
		})
	}
}

func ExampleFind() {
	entry, _ := scenarios.Find("acks-1")
	fmt.Println(entry.Summary)
	// Output: acks=1 loses what the followers had not fetched when the leader died.
}
