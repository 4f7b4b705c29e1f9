package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/outcome"
)

func builtIn(name string) string {
	entry, _ := scenarios.Find(name)
	return entry.Text
}

func TestIncidentsNameTheirCauseAndRemedy(t *testing.T) {
	const fed = "topic t replicas=1,2,3\nproduce t-0 count=10\n"
	for name, c := range map[string]struct {
		text              string
		kind              outcome.IncidentKind
		skipped, repeated int64
		says, remedy      string
	}{
		"one replica": {builtIn("offsets-one-replica"), outcome.CommitLost, 5, 0, "the last copy went", "replication.factor=3"},
		"one replica by the setting": {
			"cluster offsets.topic.replication.factor=1\n" + fed + "stop 2\nstop 3\nconsume t\nwait 1s\nstart 2\nstart 3\nwait 1m\n" +
				"consumer crash\ncrash 1\ndisk 1 wipe\nwait 30s\nstart 1\nconsumer restart\nwait 1m",
			outcome.CommitLost, 0, 10, "with acks=all and ISR 1.", "offsets.topic.replication.factor=3",
		},
		"unclean": {builtIn("offsets-unclean-rewind"), outcome.CommitLost, 0, 400, "unclean election", "replication.factor=3"},
		"expiry":  {builtIn("offsets-expire-weekend"), outcome.OffsetsExpired, 25, 0, "still had 1 member", "rule.offsets-expire-when-empty=on"},
		"storm":   {builtIn("rebalance-storm"), outcome.MemberEvicted, 0, -1, "max.poll.interval.ms=300000", "max.poll.records=150"},
		"an operator's commit": {
			fed + "consume t\nwait 1s\nconsumer stop\ncommit t-0 offset=3\nconsumer restart\nwait 1s",
			outcome.CommitRewound, 0, 7, "from a client that is not a member", "",
		},
		"retention overtakes": {
			"topic t replicas=1,2,3 retention.ms=60000\nproduce t-0 count=10\ncommit t-0 offset=4\nwait 20m\nconsume t\nwait 1s",
			outcome.OffsetReset, 6, 0, "before offset 10 had been deleted", "retention.ms=-1 retention.bytes=-1",
		},
		"a crash before the first commit": {
			"topic t replicas=1,2,3\nconsume t commit=auto auto.offset.reset=latest\nwait 1s\nconsumer crash\nproduce t-0 count=4\nconsumer restart\nwait 1s",
			outcome.OffsetReset, 4, 0, "had never committed", "auto.offset.reset=earliest",
		},
		"an empty group expires": {
			"cluster offsets.retention.minutes=10\n" + fed + "commit t-0 offset=4\nwait 1h\nconsume t auto.offset.reset=latest\nwait 1s",
			outcome.OffsetsExpired, 6, 0, "6 ahead of where the group had been", "offsets.retention.minutes=10080",
		},
		"a member that is cut off": {
			fed + "consume t member=a processing=10s\nwait 10s\ncut clients\nwait 1m\nheal\nwait 3m",
			outcome.MemberEvicted, 0, -1, "sent no heartbeat", "session.timeout.ms=180000",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := parse(t, c.text)
			report, err := s.Run(t.Context(), script.Options{})
			require.NoError(t, err)
			require.Len(t, report.Incidents, 1)
			incident := report.Incidents[0]
			if c.repeated < 0 { // all that the group repeated
				c.repeated = 0
				for _, consumer := range report.Consumers {
					c.repeated += consumer.Repeated
				}
				assert.Positive(t, c.repeated)
			}
			assert.Equal(t, []any{c.kind, c.skipped, c.repeated}, []any{incident.Kind, incident.Skipped, incident.Repeated})
			assert.Contains(t, incident.String(), c.says)
			if c.remedy != "" {
				advice, err := s.IncidentRemedies(t.Context(), script.Options{}, report)
				require.NoError(t, err)
				assert.Contains(t, advice[0].String(), "  "+c.remedy+": ")
			}
		})
	}
}

func TestAnOrdinaryCrashOrFailoverIsNoIncident(t *testing.T) {
	for _, name := range []string{"member-crashes", "coordinator-fails-over", "members-share"} {
		report, err := parse(t, readFile(t, "testdata/groups/"+name+".isr")).Run(t.Context(), script.Options{})
		require.NoError(t, err)
		assert.Empty(t, report.Incidents, name)
	}
}

func TestMistakesAboutGroups(t *testing.T) {
	for lines, want := range map[string]string{
		"consume t-0 member=a":                                                "name a topic, not t-0",
		"consume t member=a\nconsume t member=a":                              `has a member "a" already`,
		"consume t member=alice\nconsumer crash member=alic":                  "did you mean alice?",
		"commit t-0 offset=1\nconsumer crash":                                 "there is no consumer",
		"commit t-0":                                                          "commit needs offset=",
		"commit t-0 offset=-1":                                                "must be a whole number from 0",
		"commit t-0 offset=1 group=billing\nexpect consumer biling resets=0":  "did you mean billing?",
		"consume t member=a partition.assignment.strategy=fair":               `has no assignor "fair"`,
		"consume t member=a session.timeout.ms=1000":                          "heartbeat.interval.ms (3000) must be less",
		"consume t member=a group.protocol=consumer session.timeout.ms=10000": "cannot be set with group.protocol=consumer",
		"consume t member=a group.remote.assignor=range":                      "needs group.protocol=consumer",
	} {
		s, err := script.Parse("t.isr", strings.NewReader(oneTopic+lines))
		if err == nil {
			_, err = s.Check(script.Options{})
		}
		assert.ErrorContains(t, err, want, lines)
	}
	warnings, err := parse(t, oneTopic+"consume t partition.assignment.strategy=com.example.Own").Check(script.Options{})
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.ErrorContains(t, warnings[0], "no effect on a consumer that does not join")
}

func TestAForkKnowsTheMembersAndShowsThem(t *testing.T) {
	s := script.NewSession(script.Options{})
	defer func() { assert.NoError(t, s.Close()) }()
	require.NoError(t, s.Run(t.Context(), parse(t, oneTopic+
		"produce t-0 count=5\ncommit t-0 offset=2 group=idle\nconsume t member=a\nconsume t member=b\nwait 10s")))
	var out strings.Builder
	fork, err := s.Mark().Fork(t.Context(), script.Options{Output: &out, Quiet: true})
	require.NoError(t, err)
	defer func() { assert.NoError(t, fork.Close()) }()
	assert.Equal(t, []string{"member=a", "member=b"}, fork.Complete("consumer stop member="))
	assert.Equal(t, []string{"group=app", "group=idle"}, fork.Complete("commit t-0 group="))
	for _, line := range []string{"show groups", "consumer stop member=b", "expect consumer app members=1", "expect consumer idle committed=2"} {
		require.NoError(t, fork.Exec(t.Context(), line))
	}
	assert.Regexp(t, `app +Stable +\d +t-0 +5 +5 +0 +a\n +app +Stable +\d +- +- +- +- +b\n +idle +Empty +\d +t-0 +2 +5 +3 +-\n`, out.String())
}

func TestAnOffsetsTopicOfAnotherSizeGetsAWarning(t *testing.T) {
	for setting, want := range map[string]int{"brokers=3": 1, "offsets.topic.num.partitions=2": 0} {
		warnings, err := parse(t, "cluster "+setting+"\ntopic __consumer_offsets partitions=2").Check(script.Options{})
		require.NoError(t, err)
		assert.Len(t, warnings, want, setting)
	}
}
