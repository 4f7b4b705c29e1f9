package compare_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/app/compare"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// parse takes a built-in scenario's name, or a scenario's text.
func parse(t *testing.T, text string) *script.Scenario {
	t.Helper()
	if entry, ok := scenarios.Find(text); ok {
		text = entry.Text
	}
	s, err := script.Parse("test", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func run(t *testing.T, text, a, b string, seed uint64) *compare.Result {
	t.Helper()
	result, err := compare.Run(t.Context(), parse(t, text), compare.Options{Kafka: [2]string{a, b}, Scenario: script.Options{Seed: &seed}})
	require.NoError(t, err)
	return result
}

// causes lists those that explain all that differs, on every seed tried.
func causes(r *compare.Result) (found []string) {
	for _, c := range r.Causes {
		if c.Parting != (r.Parting != nil) || c.Outcome == r.SameOutcome || c.Held < c.Seeds {
			continue
		}
		var words []string
		for _, d := range c.Differences {
			if !d.Implied {
				words = append(words, d.Change)
			}
		}
		found = append(found, strings.Join(words, " "))
	}
	return found
}

func TestEachFixIsFoundFromEitherSide(t *testing.T) {
	for _, c := range []struct{ name, old, fixed, forward, back, then, now string }{
		{"kip-101-loss", "0.10.2", "0.11", "rule.leader-epochs=on", "rule.leader-epochs=off", "broker 3 truncates offset 1", "broker 3 does not truncate"},
		{"kip-279", "0.11", "2.0", "rule.iterative-truncation=on", "rule.iterative-truncation=off", "broker 2 does not truncate", "broker 2 truncates offset 1"},
		{"kafka-7128", "2.0.0", "2.0.1", "rule.expand-needs-epoch-start=on", "rule.expand-needs-epoch-start=off", "without committed offset 1", "does not happen"},
		{"zombie-follower", "2.0", "2.1", "rule.fencing=on", "rule.fencing=off", "grows from 2,1 to 2,1,3", "broker 3 stays out"},
		{"kip-903", "3.4", "3.5", "rule.broker-epoch-in-isr=on", "rule.broker-epoch-in-isr=off", "grows from 1 to 1,2", "broker 2 stays out"},
		{"last-replica-standing", "4.0", "4.1", "rule.elr=on", "rule.elr=off", "stays without a leader", "elects broker 2"},
		{"jepsen", "0.10.2", "0.11", "unclean.leader.election.enable=false", "unclean.leader.election.enable=true", "UNCLEANLY", "goes offline"},
	} {
		for seed := uint64(1); seed <= 2; seed++ {
			t.Run(fmt.Sprint(c.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				forward, back := run(t, c.name, c.old, c.fixed, seed), run(t, c.name, c.fixed, c.old, seed)
				require.NotNil(t, forward.Parting)
				require.NotNil(t, back.Parting)
				assert.Contains(t, forward.Parting.What[0].Text, c.then)
				assert.Contains(t, forward.Parting.What[1].Text, c.now)
				assert.Equal(t, forward.Parting.What, [2]compare.Happening{back.Parting.What[1], back.Parting.What[0]})
				assert.Equal(t, "> "+forward.Parting.Command, forward.Sides[1].Story[0])
				assert.Equal(t, []string{c.forward}, causes(forward))
				assert.Equal(t, []string{c.back}, causes(back))
			})
		}
	}
}

func TestTimingAndTheMetadataStoreAreNoSubstance(t *testing.T) {
	for _, name := range []string{"failover", "acks-1", "acks-all", "kip-101-loss", "slow-follower", "unclean-election", "zombie-follower"} {
		result := run(t, name, "2.8", "4.4", 1)
		assert.Nil(t, result.Parting, name)
		assert.True(t, result.SameOutcome, name)
		assert.Zero(t, result.Tried, name)
	}
}

func TestATruncationThatIsFetchedAgainIsNoSubstance(t *testing.T) {
	const text = "cluster controller=3\ntopic t replicas=1,2,3\nproduce t-0\ncrash 1\nwait 1m"
	var story strings.Builder
	_, err := parse(t, text).Run(t.Context(), script.Options{Kafka: "0.10.2", Output: &story})
	require.NoError(t, err)
	require.Contains(t, story.String(), "broker 3 truncates")
	assert.Nil(t, run(t, text, "0.10.2", "0.11", 1).Parting)
}

func TestOtherKindsOfCause(t *testing.T) {
	for _, c := range []struct{ text, a, b, want string }{
		{"topic t replicas=1,2\ncut 2 from=1\nproduce t-0 acks=1\nwait 20s", "2.4", "2.5", "replica.lag.time.max.ms=30000"},
		{"topic t replicas=1,2\n[<2.5] crash 1\nwait 1m", "2.4", "2.5", "the lines for 2.5.1"},
		{"cluster controller=3\ntopic t replicas=1,2\ncrash 1\nwait 12s", "3.2", "3.3", "metadata=kraft"},
		{"kip-903", "2.8", "4.4", "rule.broker-epoch-in-isr=on rule.isr-eligibility=on"},
		// 2.4 would need both defaults to keep the follower in the ISR, but either is enough for 2.5 to drop it.
		{"topic t replicas=1,2\ncut 2\nproduce t-0 acks=1\nwait 15500ms", "2.4", "2.5", "zookeeper.session.timeout.ms=6000"},
	} {
		assert.Contains(t, causes(run(t, c.text, c.a, c.b, 1)), c.want, c.text)
	}
}

func TestTwoCausesThatActTogether(t *testing.T) {
	result := run(t, `cluster brokers=4 controller=4
topic lagging replicas=1,2
topic failing replicas=3,1
cut 1 from=2
produce lagging-0 timeout=20s
crash 3
wait 12s
produce failing-0 acks=1`, "2.4", "2.5", 1)
	assert.Equal(t, []string{"replica.lag.time.max.ms=30000 zookeeper.session.timeout.ms=18000"}, causes(result))
	assert.Contains(t, result.Text(nil, false), "does as 2.5.1 at line 5, but still ends differently", "the first alone explains the parting")
}

func TestACancelledSearchSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := compare.Run(ctx, parse(t, "jepsen"), compare.Options{Kafka: [2]string{"0.10.2", "0.11"}, Progress: func(doing string) {
		if strings.HasPrefix(doing, "replay") {
			cancel()
		}
	}})
	assert.ErrorIs(t, err, context.Canceled)
}
