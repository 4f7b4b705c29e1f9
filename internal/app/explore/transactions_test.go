package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/outcome"
)

func TestFindsTheFlawsOfTransactionsThatWereFixed(t *testing.T) {
	for _, c := range []struct {
		version, fix, fixed string
		name                outcome.Invariant
		late                string
	}{
		{"3.5", "kip-890", "3.6", outcome.TransactionHangs, "inject produce delay="},
		{"3.9", "kafka-17754", "4.0", outcome.TransactionTorn, "inject endtxn delay="},
	} {
		t.Run(c.fix, func(t *testing.T) {
			t.Parallel()
			space := newSpace(t, Config{Kafka: c.version, Transactions: true})
			fix, err := space.Fixes([]string{c.fix})
			require.NoError(t, err)
			f := search(t, Search{Space: space, Seed: 2, Runs: 500, FixedBy: fix}).Finding
			require.NotNil(t, f)
			assert.Equal(t, c.name, f.Name, f)
			assert.Contains(t, f.Scenario().String(), c.late)
			assert.NotEmpty(t, replay(t, f, script.Options{}).Anomalies)
			assert.Empty(t, replay(t, f, script.Options{Kafka: c.fixed, Lenient: true}).Anomalies)
		})
	}
}

func TestTransactionsHaveOnlyTheirKnownFlawOnTheNewestKafka(t *testing.T) {
	result := search(t, Search{Space: newSpace(t, Config{Transactions: true}), Seed: 1, Runs: 12, SkipKnown: true})
	assert.Nil(t, result.Finding)
	assert.Zero(t, result.Abandoned)
}
