package clients

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

const (
	topic = "orders"
	group = "billing"
)

// message is all that a client can put into a record.
type message struct{ key, value, header string }

// client is one client library. consume reads n messages as a member of the group, commits, and leaves.
type client struct {
	produce func([]message)
	consume func(n int) []message
}

func messages(prefix string) (all []message) {
	for i := range 10 {
		all = append(all, message{fmt.Sprint("key", i), fmt.Sprint(prefix, i), fmt.Sprint("trace", i)})
	}
	return all
}

func createTopic(t *testing.T, s *wire.Server) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	_, err := s.CreateTopic(ctx, topic, isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}, {2, 3, 1}}})
	require.NoError(t, err)
	return ctx
}

// throughFailovers kills each broker in turn, and so each leader and the group's coordinator.
// After each the group must go on from its committed offsets.
func throughFailovers(ctx context.Context, t *testing.T, s *wire.Server, c client) {
	round := func(name string) {
		sent := messages(name)
		c.produce(sent)
		require.ElementsMatch(t, sent, c.consume(len(sent)), name)
	}
	round("healthy")
	for id := range kafka.BrokerID(3) {
		require.NoError(t, s.Crash(id+1))
		require.NoError(t, s.Wait(ctx, 30*time.Second))
		round(fmt.Sprint("without", id+1, "-"))
		require.NoError(t, s.Start(id+1))
		require.NoError(t, s.Wait(ctx, 30*time.Second))
	}
	report := s.Report()
	assert.Equal(t, int64(40), report.Acked)
	assert.Zero(t, report.Lost)
	assert.Empty(t, report.Violations)
}
