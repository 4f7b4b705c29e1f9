package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func benchmarkScenario(b *testing.B, text string) {
	s := parse(b, text)
	for b.Loop() {
		report, err := s.Run(b.Context(), script.Options{})
		require.NoError(b, err)
		b.ReportMetric(float64(report.Events), "events")
	}
}

// Ten times the groups should cost at most twelve times as much.
func BenchmarkManyGroups(b *testing.B) {
	for _, groups := range []int{1000, 10_000} {
		var text strings.Builder
		for i := range groups {
			fmt.Fprintf(&text, "consume t group=g%d\n", i)
		}
		b.Run(fmt.Sprint(groups), func(b *testing.B) {
			benchmarkScenario(b, oneTopic+text.String()+"produce t-0 count=20\ncrash 1\nwait 30s")
		})
	}
}

func BenchmarkAGroupsWeekend(b *testing.B) {
	for _, commit := range []string{"after", "auto"} {
		b.Run(commit, func(b *testing.B) {
			benchmarkScenario(b, fmt.Sprintf(`topic t partitions=6 replication.factor=3
consume t member=a commit=%[1]s
consume t member=b commit=%[1]s
produce t-0 count=10
wait 60h`, commit))
		})
	}
}
