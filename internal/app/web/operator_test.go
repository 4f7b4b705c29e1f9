package web

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

const described = `Topic: orders	PartitionCount: 1	ReplicationFactor: 3	Configs: min.insync.replicas=2
	Topic: orders	Partition: 0	Leader: 1	Replicas: 1,2,3	Isr: 1,2
`

// askWorker goes the way of a static site's request.
func askWorker(t *testing.T, r askRequest) any {
	body, err := json.Marshal(r)
	require.NoError(t, err)
	return Answer(t.Context(), "api/ask", body)
}

func TestEachQuestionAboutAPasteIsAnsweredWithAScenarioThatHolds(t *testing.T) {
	for _, c := range []struct{ question, brokers, tone, headline string }{
		{"doctor", "", "no", "The doctor has 1 finding"},
		{"stop", "2", "no", "NO: broker 2"},
		{"stop", "3", "yes", "YES"},
		{"lose", "1,2", "no", "NO: "},
		{"roll", "", "", ""},
		{"audit", "", "", ""},
	} {
		options := map[string]string{"kafka": "3.9", "live-brokers": "1,2,3", "size": " "}
		got := askWorker(t, askRequest{Text: "\ufeff" + strings.ReplaceAll(described, "\n", "\r\n"), Question: c.question, Brokers: c.brokers, Options: options})
		require.IsType(t, &askAnswer{}, got, "%v", got)
		a := got.(*askAnswer)
		assert.True(t, strings.HasPrefix(a.Headline, c.headline), a.Headline)
		if c.tone != "" {
			assert.Equal(t, c.tone == "no", a.Tone == "no", a.Headline)
		}
		assert.Contains(t, a.Text, "paste", "it ends with what was read")
		assert.Len(t, a.Map.Partitions, 1)
		s, err := script.Parse("", strings.NewReader(a.Scenario))
		require.NoError(t, err)
		if c.brokers != "" {
			require.NotEmpty(t, s.Lines)
			_, err = s.Run(t.Context(), script.Options{})
			require.NoError(t, err)
		}
	}
}

func TestABadQuestionAboutAPasteIsRefusedWithItsCause(t *testing.T) {
	var wide strings.Builder
	for i := range maxBrokers + 1 {
		fmt.Fprintf(&wide, "Topic: t Partition: %d Leader: %d Replicas: %[2]d Isr: %[2]d\n", i, i+1)
	}
	for want, r := range map[string]askRequest{
		"needs brokers":     {Text: described, Question: "stop", Brokers: " ,"},
		"broker 9":          {Text: described, Question: "lose", Brokers: "9"},
		`not "drain"`:       {Text: described, Question: "drain"},
		"--kafka":           {Text: described, Question: "audit", Options: map[string]string{"kafka": "new"}},
		"up to 200 brokers": {Text: wide.String(), Question: "audit"},
		"up to 512 KiB":     {Text: strings.Repeat(described, 5000), Question: "doctor"},
	} {
		got := askWorker(t, r)
		require.IsType(t, refusal{}, got, want)
		assert.Contains(t, got.(refusal).Mistakes[0].Text, want)
	}
}
