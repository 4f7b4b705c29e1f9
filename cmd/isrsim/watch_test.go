package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/scenario"
	"github.com/isrsim/isrsim/wire"
)

func TestTheOperatorsCommandsOnALiveCluster(t *testing.T) {
	session := scenario.NewSession(scenario.Options{Paced: true})
	defer session.Close() //nolint:errcheck // the test is over
	do := func(line string) { assert.NoError(t, session.Exec(t.Context(), line)) }
	for _, line := range []string{"cluster brokers=4", "topic t replicas=1,2,3 min.insync.replicas=2", "produce t-0 count=200 size=100KB", "reassign t-0 replicas=1,2,4 throttle=200KB"} {
		do(line)
	}
	server, err := wire.Serve(session.Cluster(), wire.Options{})
	require.NoError(t, err)
	defer server.Close()
	run := func(args string) (int, string) {
		status, stdout, stderr := invoke(t, "", append(strings.Fields(args), "--bootstrap-server", server.Addr(1))...)
		return status, stdout + stderr
	}

	// Each look finds the cluster 40 seconds on.
	looks, ended := make(chan struct{}, 100), make(chan struct{})
	stop := server.Intercept(func(r wire.Request) kmsg.Response {
		if r.Body.Key() == kmsg.DescribeLogDirs.Int16() && r.Broker == 1 {
			looks <- struct{}{}
		}
		return nil
	})
	go func() {
		defer close(ended)
		for range looks {
			do("wait 40s")
		}
	}()
	status, out := run("doctor --watch --interval 100ms")
	stop()
	close(looks)
	<-ended
	assert.Equal(t, exitFound, status)
	assert.Regexp(t, `(?s)1 move: .* of 20 MB .*t-0 +1,2,4 .*not measured yet.*No move is running.*leftover-throttle.*From 127.0.0.1`, out)

	for args, want := range map[string]string{"import": "topic t replicas=1,2,4", "check --stop 1,2": "t-0", "plan roll": "BATCH"} {
		_, out = run(args)
		assert.Contains(t, out, want, args)
	}
	for args, want := range map[string]string{"doctor - --watch": "needs --bootstrap-server", "doctor - --interval 1s": "is for --watch", "check - --command-config c": "is for --bootstrap-server"} {
		status, _, stderr := invoke(t, "", strings.Fields(args)...)
		assert.Equal(t, exitBadInput, status, args)
		assert.Contains(t, stderr, want)
	}
}
