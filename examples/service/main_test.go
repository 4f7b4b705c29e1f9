package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func TestNoAcceptedOrderIsLostInAFailover(t *testing.T) {
	stored, report := throughAFailover(t)

	assert.Equal(t, []string{"before", "during", "after"}, stored)
	assert.Empty(t, report.Losses)
}

// This is the bug that the test above is there to catch.
func TestWithAcksOneAnAcceptedOrderIsLost(t *testing.T) {
	stored, report := throughAFailover(t, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())

	assert.Equal(t, []string{"before", "after"}, stored)
	require.Len(t, report.Losses, 1)
	t.Log(report.Losses[0])
}

// throughAFailover has three orders accepted, and kills the leader while it alone has the second.
func throughAFailover(t *testing.T, options ...kgo.Opt) (stored []string, _ isrsim.Report) {
	ctx := t.Context()
	cluster := wire.ForTest(t, isrsim.Config{Brokers: 3})
	topic, err := cluster.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	orders := topic.Partition(0)

	s, err := newService(cluster.Addrs(), options...)
	require.NoError(t, err)
	defer s.kafka.Close()
	post := func(order string) int {
		response := httptest.NewRecorder()
		s.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/orders", strings.NewReader(order)))
		return response.Code
	}

	require.Equal(t, http.StatusCreated, post("before"))
	require.NoError(t, cluster.Wait(ctx, time.Second)) // the followers copy it

	require.NoError(t, cluster.Cut(1, 2, 3))
	during := make(chan int, 1)
	go func() { during <- post("during") }()
	// The client lives in real time, so wait for it in real time: WaitUntil would jump past it.
	require.Eventually(t, func() bool {
		state, _ := orders.State()
		return state.LEO == 2
	}, time.Minute, time.Millisecond)
	require.NoError(t, cluster.Wait(ctx, time.Second)) // with acks=1 the answer gets out

	require.NoError(t, cluster.Crash(1))
	require.NoError(t, cluster.Wait(ctx, 30*time.Second)) // the session expires, in milliseconds
	require.Equal(t, http.StatusCreated, <-during)
	require.Equal(t, http.StatusCreated, post("after"))

	records, err := orders.Records(2)
	require.NoError(t, err)
	for _, record := range records {
		stored = append(stored, string(record.Value))
	}
	return stored, cluster.Report()
}
