package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// BenchmarkAJobWithTransactions is a minute of two members copying 200 records a second, a transaction for each poll.
func BenchmarkAJobWithTransactions(b *testing.B) {
	s, err := script.Parse("job", strings.NewReader(`
		cluster brokers=6
		topic in partitions=24 replication.factor=3
		topic out partitions=12 replication.factor=3
		load in rate=200
		consume in to=out member=a txn=a processing=1ms
		consume in to=out member=b txn=b processing=1ms
		consume out group=sink isolation.level=read_committed
		wait 1m
		expect consumer app written>11000 duplicated=0`))
	require.NoError(b, err)
	for b.Loop() {
		_, err := s.Run(b.Context(), script.Options{})
		require.NoError(b, err)
	}
}
