package forecast_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

// The doctor's tests try random moves. These are what those leave out.
func TestAnEstimateIsNearTheEnd(t *testing.T) {
	var many, fills, plan []string
	for n := range 150 {
		many, fills = append(many, fmt.Sprint(1+n%2)), append(fills, fmt.Sprintf("produce t-%d count=%d size=50000 batch=1", n, 50+4*n))
		plan = append(plan, fmt.Sprintf("t-%d replicas=%d", n, 3+n%3))
	}
	for name, text := range map[string]string{
		"so many partitions that they are merged": "cluster brokers=5\ntopic t replicas=" + strings.Join(many, "/") + "\n" +
			strings.Join(fills, "\n") + "\nreassign " + strings.Join(plan, " ") + " throttle=3MB\nwait 1s",
		"a link so fast that fetches are enlarged": "cluster brokers=2 bandwidth=2GB\ntopic t replicas=1\n" +
			"produce t-0 count=26000 size=1000000 batch=1\nwait 20s\nreassign t-0 replicas=2",
		"a slow disk": "cluster brokers=2\ntopic t replicas=1\nproduce t-0 count=5000 size=100000 batch=1\nwait 20s\n" +
			"disk 2 rate=5MB\nreassign t-0 replicas=2 throttle=50MB\nwait 1s",
		"a replica that is behind and not moving": "cluster brokers=3 bandwidth=20MB\ntopic t replicas=1,2\nstop 2\n" +
			"produce t-0 count=10000 size=100000 batch=1\nstart 2\nwait 5s",
	} {
		t.Run(name, func(t *testing.T) {
			session := script.NewSession(script.Options{})
			defer func() { require.NoError(t, session.Close()) }()
			for line := range strings.SplitSeq(text, "\n") {
				require.NoError(t, session.Exec(t.Context(), line))
			}
			c := (*engine.Cluster)(session.Cluster())
			left, err := forecast.Of(t.Context(), snapshot.Of(c))
			require.NoError(t, err)
			began := c.Time()
			for c.Time() < began+time.Hour && behind(c) {
				require.NoError(t, c.Wait(t.Context(), time.Second))
			}
			assert.InEpsilon(t, (c.Time() - began).Seconds(), left.Likely.Seconds(), 0.1)
		})
	}
}

func behind(c *engine.Cluster) bool {
	for _, state := range c.Image().Partitions() {
		if len(state.ISR) < len(state.Replicas) {
			return true
		}
	}
	return false
}

func TestExtremes(t *testing.T) {
	const moving = "Topic: t\tPartition: 0\tLeader: 1\tReplicas: 2,1\tIsr: 1\tAdding Replicas: 2\tRemoving Replicas: 1\n"
	for _, c := range []struct {
		size, throttle, writes int64
		want                   string
	}{
		{100e12, 100e6, 0, `^about 1[123] days$`},
		{1e9, 100, 0, `^about \d+ (days|minutes)|hours`},
		{1 << 60, 1e6, 0, `^for ever$`},
		{1e9, 1e6, 1e6, `^for ever$`},
		{1e9, 1 << 60, 0, `^about \d seconds?`},
		{0, 1e6, 0, `^about \d seconds?`},
	} {
		s, err := paste.Read([]paste.File{{Name: "paste", Text: moving}}, paste.Options{Size: &c.size, Throttle: &c.throttle, WriteRate: &c.writes})
		require.NoError(t, err)
		left, err := forecast.Of(t.Context(), s)
		require.NoError(t, err, c)
		assert.Regexp(t, c.want, left.String(), c)
	}
}
