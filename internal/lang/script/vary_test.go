package script

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
)

func TestVaryKeepsCommentsAndLayout(t *testing.T) {
	for _, c := range []struct{ text, words, want string }{
		{"  cluster  brokers=3   # three", "kafka=2.8", "  cluster  brokers=3 kafka=2.8   # three"},
		{"cluster Kafka = 3.9 brokers=3", "kafka=2.8", "cluster kafka=2.8 brokers=3"},
		{"# Title\ntopic t", "kafka=2.8", "# Title\ncluster kafka=2.8\ntopic t"},
		{
			"cluster\ntopic t min.insync.replicas=2 replicas=1, 2\ntopic u\nconfig topic t min.insync.replicas=3", "min.insync.replicas=1",
			"cluster min.insync.replicas=1\ntopic t min.insync.replicas=1 replicas=1, 2\ntopic u\nconfig topic t min.insync.replicas=1",
		},
		{"topic t min.insync.replicas=2 replicas=1,2", "min.insync.replicas=", "topic t replicas=1,2"},
		{"cluster\ntopic t retention.ms=5", "log.retention.hours=1", "cluster log.retention.hours=1\ntopic t"},
		{"topic t", "flush.messages=1", "cluster flush.messages=1\ntopic t"},
		{"[>=1] produce t-0 acks=1 values=\"a # b\" # c\nload t rate=0", "acks=0", "[>=1] produce t-0 acks=0 values=\"a # b\" # c\nload t rate=0"},
		{"produce t-0 values=\" acks=1\" acks=1 # c", "acks=0", "produce t-0 values=\" acks=1\" acks=0 # c"},
		{"consume t", "auto.offset.reset = earliest", "consume t auto.offset.reset=earliest"},
	} {
		s, err := Parse("", strings.NewReader(c.text))
		require.NoError(t, err)
		s, err = s.Vary([]string{c.words})
		require.NoError(t, err, c.words)
		assert.Equal(t, c.want, strings.Join(s.Rewrite(strings.Split(c.text, "\n")), "\n"))
	}
}

func TestVaryIgnoresNothing(t *testing.T) {
	for word, want := range map[string]string{"acks=1": "no line of the scenario takes", "fast": "is not a change", "seed=x": "seed"} {
		_, err := New(&Cluster{}).Vary([]string{word})
		assert.ErrorContains(t, err, want)
	}
}

func TestVaryRepeatsARemedy(t *testing.T) {
	tried := 0
	for _, name := range []string{"acks-1", "min-isr", "kip-101-loss", "offsets-one-replica"} {
		builtIn, _ := scenarios.Find(name)
		s, err := Parse("", strings.NewReader(builtIn.Text))
		require.NoError(t, err)
		report, _ := s.Run(t.Context(), Options{})
		for _, find := range []func() ([]Advice, error){
			func() ([]Advice, error) { return s.Remedies(t.Context(), Options{}, report) },
			func() ([]Advice, error) { return s.IncidentRemedies(t.Context(), Options{}, report) },
			func() ([]Advice, error) { return s.AnomalyRemedies(t.Context(), Options{}, report) },
		} {
			advice, err := find()
			require.NoError(t, err)
			for _, one := range advice[:min(len(advice), 1)] {
				for _, remedy := range one.Remedies {
					varied, err := s.Vary(remedy.Changes)
					require.NoError(t, err, remedy)
					got, err := varied.Run(t.Context(), Options{Lenient: true})
					assert.NoError(t, err, remedy)
					assert.Equal(t, []int64{remedy.Acked, remedy.Failed, remedy.Lost}, []int64{got.Acked, got.Failed, got.Lost}, "%s: %v", builtIn.Name, remedy)
					tried++
				}
			}
		}
	}
	assert.Greater(t, tried, 3)
}
