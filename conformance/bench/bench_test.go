package bench

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each side checks its own work, so this keeps the rows from rotting. It judges no time.
func TestEveryRowDoesItsWork(t *testing.T) {
	for _, row := range Rows() {
		t.Run(row.Name, func(t *testing.T) {
			scale := Scale(0.02)
			if row.Name == "week" {
				scale = 0.001
			}
			result, err := row.Run(t.Context(), 1, scale)
			require.NoError(t, err)
			assert.Positive(t, result.Subject[0].Units)
			assert.Equal(t, row.Peer != "" && row.job == nil, len(result.Peer) == 1)
		})
	}
}

// The release here is the last commit, since a clone need not have any other.
func TestRowsBesideARelease(t *testing.T) {
	commands, err := Build(t.Context(), t.TempDir(), "HEAD")
	if exec.CommandContext(t.Context(), "git", "rev-parse", "HEAD").Run() != nil {
		t.Skip("this is no git repository")
	}
	require.NoError(t, err)
	for _, row := range Rows() {
		if row.Peer == theRelease {
			result, err := row.Beside(commands).Run(t.Context(), 1, 0.01)
			require.NoError(t, err)
			assert.Positive(t, result.Value(Wall), row.Name)
		}
	}
}

func samples(wall, cpu time.Duration) Sample {
	return Sample{Units: 1000, Time: [2]time.Duration{Wall: wall, CPU: cpu}}
}

func TestVerdictsComeFromMediansOnBothClocks(t *testing.T) {
	const s = time.Second
	short := samples(s, s)
	short.Shortfall = "over 2 GiB"
	for want, subject := range map[string][]Sample{
		"met":                   {samples(s, s), samples(99*s, 99*s), samples(2*s, 2*s)},
		"missed":                {samples(s, s), samples(3*s, 3*s), samples(3*s, 3*s)},
		"met by CPU time only":  {samples(3*s, s)},
		"met by wall time only": {samples(s, 3*s)},
		"missed: over 2 GiB":    {samples(s, s), short},
	} {
		peer := []Sample{samples(12*s, 12*s)}
		assert.Equal(t, want, Result{Row{Peer: "peer", Figure: rate("/s"), Target: atLeast(6)}, subject, peer}.Verdict())
		assert.Equal(t, want, Result{Row{Figure: cost, Target: atMost(0.002)}, subject, nil}.Verdict())
	}
}

func TestSidesTakeTurnsAndAFailureNamesItsSide(t *testing.T) {
	var order string
	turn := func(name string) side {
		return func(context.Context, Scale) (Sample, error) {
			if order += name; len(order) == 6 {
				return Sample{}, errors.New("it broke")
			}
			return Sample{}, nil
		}
	}
	_, err := Row{Name: "row", Peer: "raft", subject: turn("a"), peer: turn("b")}.Run(t.Context(), 5, 1)
	assert.Equal(t, "abbaab", order)
	assert.EqualError(t, err, "row: raft: it broke")
}

func TestMarkdown(t *testing.T) {
	var out strings.Builder
	row := Row{Name: "row", Work: "Work", Peer: "raft", Figure: rate("/s"), Target: atLeast(6)}
	Markdown.Result(&out, Result{row, []Sample{samples(time.Millisecond, 2*time.Millisecond)}, []Sample{samples(3*time.Millisecond, 3*time.Millisecond)}})
	assert.Equal(t, "| `row` | Work | 1,000,000/s | raft: 333,000/s | 3× | 1.5× | ≥ 6× | missed |\n", out.String())
}
