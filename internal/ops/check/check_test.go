package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// described writes a topic as kafka-topics does. A partition is "REPLICAS" or "REPLICAS/ISR", and the first in sync leads.
func described(name, configs string, partitions ...string) string {
	var out strings.Builder
	replicas, _, _ := strings.Cut(partitions[0], "/")
	fmt.Fprintf(&out, "Topic: %s\tPartitionCount: %d\tReplicationFactor: %d\tConfigs: %s\n", name, len(partitions), strings.Count(replicas, ",")+1, configs)
	for n, p := range partitions {
		replicas, isr, short := strings.Cut(p, "/")
		if !short {
			isr = replicas
		}
		leader, _, _ := strings.Cut(isr, ",")
		fmt.Fprintf(&out, "\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s\n", name, n, leader, replicas, isr)
	}
	return out.String()
}

// racked lists brokers 1, 2 and so on, each in the rack of one letter.
func racked(racks string) (text string) {
	for i, rack := range racks {
		text += fmt.Sprintf("k%d:9092 (id: %[1]d rack: %c) -> (\n\tProduce(0): 0 to 9 [usable: 9],\n)\n", i+1, rack)
	}
	return text
}

// read takes flags as "name=value".
func read(t testing.TB, text string, flags ...string) *snapshot.Snapshot {
	t.Helper()
	typed := map[string]string{}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		typed[name] = value
	}
	options, err := paste.ParseOptions(typed)
	require.NoError(t, err)
	s, err := paste.Read([]paste.File{{Name: "paste", Text: text}}, options)
	require.NoError(t, err)
	return s
}

func field(v *verdict.Verdict, key string) any {
	for _, f := range v.Fields {
		if f.Key == key {
			return f.Value
		}
	}
	return nil
}

func causes(v *verdict.Verdict, level verdict.Level) (found []string) {
	for _, r := range v.Rows {
		if r.Level == level {
			found = append(found, strings.TrimPrefix(r.Topic+":"+r.Cause, ":"))
		}
	}
	return found
}

func missing(v *verdict.Verdict) (whats []string) {
	for _, gap := range v.Missing {
		whats = append(whats, gap.What)
	}
	return whats
}

// replay runs a scenario from its text, as a user would, and returns that text.
func replay(t *testing.T, s *script.Scenario) string {
	t.Helper()
	text := s.String()
	parsed, err := script.Parse("shown", strings.NewReader(text))
	require.NoError(t, err, text)
	_, err = parsed.Run(t.Context(), script.Options{})
	require.NoError(t, err, text)
	require.Contains(t, text, "\nexpect ")
	return text
}

const two = "min.insync.replicas=2"

var mixed = racked("abca") +
	described("behind", two, "1,2,3/1,2", "2,3,4") +
	described("lone", "min.insync.replicas=1", "1,2,3/1") +
	described("pair", two, "1,2") +
	described("single", "min.insync.replicas=1", "1", "2") +
	described("sound", two, "1,2,3")

func TestStopTellsDesignFromLag(t *testing.T) {
	v, err := WhatIf(t.Context(), read(t, mixed, "kafka=3.9"), Outage{Stop: "1"})
	require.NoError(t, err)
	assert.Equal(t, "NO: broker 1 may not stop (unsafe: behind, lone, pair, single).", v.Headline())
	for key, want := range map[string][]string{
		"offline": {"lone-0", "single-0"}, "under_min_isr": {"behind-0", "pair-0"}, "lost": {},
		"by_design": {"pair-0", "single-0"}, "until_caught_up": {"behind-0", "lone-0"},
	} {
		assert.Equal(t, want, field(v, key), key)
	}
	assert.Equal(t, "Wait until broker 3 has caught up.", v.Rows[0].Fix)
	assert.Contains(t, replay(t, v.Scenario), "expect error=NOT_ENOUGH_REPLICAS")

	v, err = WhatIf(t.Context(), read(t, mixed, "kafka=3.9"), Outage{Stop: "4"})
	require.NoError(t, err)
	assert.Equal(t, "YES: broker 4 may stop.", v.Headline())
}

func TestLoseTakesWhatNoOtherReplicaHas(t *testing.T) {
	for _, release := range []string{"2.2", "2.8", "4.4"} {
		v, err := WhatIf(t.Context(), read(t, mixed+described(kafka.OffsetsTopic, "min.insync.replicas=1", "4"), "kafka="+release), Outage{Lose: "rack=a"})
		require.NoError(t, err)
		assert.Equal(t, []string{"__consumer_offsets-0", "lone-0", "single-0"}, field(v, "lost"), release)
		assert.Equal(t, []string{"behind-0", "pair-0"}, field(v, "under_min_isr"), release)
		assert.Empty(t, v.Missing)
		replay(t, v.Scenario)
	}
}

func TestStopLosesRecordsToAnUncleanElection(t *testing.T) {
	v, err := WhatIf(t.Context(), read(t, racked("ab")+described("t", "min.insync.replicas=1,unclean.leader.election.enable=true", "1,2/1"), "kafka=2.8"), Outage{Stop: "1"})
	require.NoError(t, err)
	assert.Equal(t, []string{"t-0"}, field(v, "lost"))
	assert.Empty(t, field(v, "offline"))
}

func TestAYesIsNeverBareIfTheInputLacksSomething(t *testing.T) {
	partial := strings.Replace(described("t", two, "1,2,3"), "PartitionCount: 1", "PartitionCount: 50", 1)
	for want, c := range map[string]struct {
		text, release, stop string
	}{
		"min.insync.replicas of t":    {"Topic:t\tPartitionCount:1\tReplicationFactor:3\tConfigs:\n\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2,3\n", "2.0", "1"},
		"at least 49 partitions of t": {partial, "3.9", "1"},
		"the rest of the cluster":     {"$ kafka-topics.sh --describe --under-replicated-partitions\n" + described("t", two, "1,2,3"), "3.9", "1"},
		"the rack of broker 3":        {racked("ab") + described("t", two, "1,2,3"), "3.9", "rack=a"},
	} {
		s := read(t, c.text, "kafka="+c.release, "live-brokers=1,2,3")
		v, err := WhatIf(t.Context(), s, Outage{Stop: c.stop})
		require.NoError(t, err)
		assert.Equal(t, []string{want}, missing(v))
		assert.Regexp(t, `^YES, AS FAR AS THE INPUT SHOWS: .*`+want, v.Headline())
	}
}

func TestReleaseIsMissedOnlyWhereItDecides(t *testing.T) {
	s := read(t, racked("ab")+described("t", "min.insync.replicas=1,unclean.leader.election.enable=true", "1,2/1"), "kafka=3.6")
	v, err := WhatIf(t.Context(), s, Outage{Stop: "1"})
	require.NoError(t, err)
	assert.Equal(t, []string{"the release"}, missing(v), "only ZooKeeper obeys the setting")
	v, err = WhatIf(t.Context(), s, Outage{Stop: "2"})
	require.NoError(t, err)
	assert.Empty(t, v.Missing)
}

func TestBadQuestions(t *testing.T) {
	for stop, want := range map[string]string{"9": "no broker 9", "rack=z": "the racks are a, b, c", "one": "neither", " , ": "name the brokers"} {
		_, err := WhatIf(t.Context(), read(t, mixed), Outage{Stop: stop})
		assert.ErrorContains(t, err, want)
	}
	_, err := WhatIf(t.Context(), read(t, described("t", two, "1,2,3")), Outage{Lose: "rack=a"})
	assert.ErrorContains(t, err, "shows no broker's rack")
}

func TestVotersKeepTheirMajority(t *testing.T) {
	s := read(t, racked("aabc")+described("t", two, "1,3,4"), "kafka=4.4")
	s.Quorum = &snapshot.Quorum{Leader: 3, Voters: []snapshot.QuorumMember{{ID: 1}, {ID: 2}, {ID: 3}}}
	v, err := WhatIf(t.Context(), s, Outage{Stop: "rack=a"})
	require.NoError(t, err)
	assert.Equal(t, []string{"quorum"}, causes(v, verdict.Unsafe))
	v, err = Roll(t.Context(), s)
	require.NoError(t, err)
	assert.Equal(t, []brokerList{{1}, {2}, {3}, {4}}, field(v, "batches"))
}

func TestAuditShowsEachRisk(t *testing.T) {
	v, err := Audit(t.Context(), read(t, racked("abcaa")+
		described(kafka.OffsetsTopic, "min.insync.replicas=1", "1")+
		described("above", "min.insync.replicas=3", "1,2")+
		described("behind", two, "1,2,3/1,2")+
		described("equal", "min.insync.replicas=3", "1,2,3")+
		described("local", two, "1,4,5")+
		described("lopsided", two, "1,2,3", "1,2,4")+
		described("one", "min.insync.replicas=1", "1,2,3")+
		described("sound", two, "1,2,3")+
		described("unclean", two+",unclean.leader.election.enable=true", "1,2,3"), "kafka=2.8"))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"__consumer_offsets:replication-factor-1", "above:min-isr-above-factor", "behind:out-of-sync", "equal:min-isr-equals-factor",
		"local:one-rack", "lopsided:rack-under-min-isr", "one:min-isr-1", "unclean:unclean-election",
	}, causes(v, verdict.Unsafe))
	assert.Equal(t, []string{"sound:"}, causes(v, verdict.OK))
	assert.Empty(t, v.Missing)
	for _, r := range v.Rows {
		if r.Level == verdict.Unsafe {
			assert.Contains(t, replay(t, r.Scenario), "topic "+r.Topic+" ")
		}
	}
}

func TestAuditNamesOnlyTheBugsThatATopicIsOpenTo(t *testing.T) {
	const clean = two + ",unclean.leader.election.enable=false"
	sound, unclean := described("t", clean, "1,2,3"), described("t", two+",unclean.leader.election.enable=true", "1,2,3")
	for _, c := range []struct{ release, topics, want string }{
		{"0.10.2", sound, "t:kip-101 t:kafka-7128 t:kafka-7164 kip-966"},
		{"1.1", sound, "t:kafka-7128 t:kafka-7164 kip-966"},
		{"1.1", unclean, "t:unclean-election t:kip-279 t:kafka-7128 t:kafka-7164"},
		{"0.10.2", described("t", "min.insync.replicas=1", "1"), "t:replication-factor-1"},
		{"2.0.1", described(kafka.OffsetsTopic, clean, "1,2,3"), "kip-966 kafka-4682"},
		{"2.8", described("t", clean+",cleanup.policy=compact", "1,2,3"), "kafka-13194 kip-966"},
		{"3.4", described(kafka.TransactionsTopic, clean, "1,2,3"), "kip-903 kip-966 kip-890"},
		{"3.9", sound, "kip-966"},
		{"4.4", sound, "last-known-leader"},
	} {
		v, err := Audit(t.Context(), read(t, racked("abc")+c.topics, "kafka="+c.release))
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(append(causes(v, verdict.Unsafe), causes(v, verdict.Warning)...), " "), c.release)
		for _, r := range v.Rows {
			if r.Level != verdict.OK {
				replay(t, r.Scenario)
			}
		}
	}
}

func TestAuditKnowsThatAnUpgradeLeavesTheELROff(t *testing.T) {
	s := read(t, racked("abc")+described("t", two, "1,2,3"), "kafka=4.4")
	s.ServerSettings = kafka.Settings{snapshot.ELRFeature: "0"}
	s.SetReleases(s.Releases)
	v, err := Audit(t.Context(), s)
	require.NoError(t, err)
	require.Equal(t, []string{"kip-966"}, causes(v, verdict.Warning))
	assert.Contains(t, v.Rows[0].Fix, "kafka-features")
	replay(t, v.Rows[0].Scenario)
}

func TestAuditSaysWhatItCouldNotTry(t *testing.T) {
	v, err := Audit(t.Context(), read(t, "Topic:t\tPartitionCount:1\tReplicationFactor:3\tConfigs:"+two+"\n\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2,3\n"))
	require.NoError(t, err)
	assert.True(t, v.Safe())
	assert.Equal(t, []string{"the release", "unclean.leader.election.enable of t", "racks"}, missing(v))
	assert.Contains(t, v.Missing[0].Advice, "kip-101")

	unclean := racked("abc") + described("t", two+",unclean.leader.election.enable=true", "1,2,3")
	for metadata, level := range map[string]verdict.Level{"zookeeper": verdict.Unsafe, "kraft": verdict.Warning} {
		v, err = Audit(t.Context(), read(t, unclean, "kafka=3.6", "metadata="+metadata))
		require.NoError(t, err)
		assert.Contains(t, causes(v, level), "t:unclean-election", metadata)
	}
}

func TestRollGoesByRackWithTheControllerLast(t *testing.T) {
	s := read(t, racked("abcabc")+described("t", two, "1,2,3", "4,5,6", "2,6,1"), "kafka=2.8")
	s.Controller = new(kafka.BrokerID(2))
	v, err := Roll(t.Context(), s)
	require.NoError(t, err)
	assert.Equal(t, "YES: the cluster may be rolled, in 4 batches.", v.Headline())
	assert.Equal(t, []brokerList{{1, 4}, {5}, {3, 6}, {2}}, field(v, "batches"))
	assert.Contains(t, replay(t, v.Scenario), "stop 1,4\n")
}

func TestRollBlockers(t *testing.T) {
	v, err := Roll(t.Context(), read(t, racked("abc")+described("behind", two, "1,2,3/1,2")+described("single", "min.insync.replicas=1", "2"), "kafka=3.9"))
	require.NoError(t, err)
	assert.Equal(t, []brokerList{{3}, {1}, {2}}, field(v, "batches"))
	assert.Equal(t, []blocker{
		{"behind", "under-min-isr", brokerList{1, 2}, []string{"behind-0"}, false},
		{"single", "offline", brokerList{2}, []string{"single-0"}, true},
	}, field(v, "blockers"))
}

func TestWhatIsOfflineAlreadyIsInTheFirstLine(t *testing.T) {
	s := read(t, described("sound", two, "1,2,3")+strings.Replace(described("t", "min.insync.replicas=1", "4"), "Leader: 4", "Leader: none", 1), "kafka=3.9")
	v, err := WhatIf(t.Context(), s, Outage{Stop: "1"})
	require.NoError(t, err)
	assert.Equal(t, "YES: broker 1 may stop, though t is in trouble already.", v.Headline())
	assert.Equal(t, []string{"t-0"}, field(v, "already_offline"))
	v, err = Roll(t.Context(), s)
	require.NoError(t, err)
	assert.Contains(t, causes(v, verdict.Unsafe), "t:already-offline")
}

func TestTimeToCatchUp(t *testing.T) {
	// Five minutes at 1 MB/s leave 300 MB, which 4 MB/s gain on at 3 MB/s.
	v, err := Roll(t.Context(), read(t, described("t", two, "1,2,3"), "kafka=3.9", "write-rate=1MB", "throttle=4MB"))
	require.NoError(t, err)
	for _, millis := range field(v, "catch_up_ms").([]int64) {
		assert.InEpsilon(t, 100_000, millis, 0.15)
	}
	v, err = Roll(t.Context(), read(t, described("t", two, "1,2,3"), "kafka=3.9", "write-rate=50MB", "throttle=40MB"))
	require.NoError(t, err)
	assert.Equal(t, []string{"never-catches-up"}, causes(v, verdict.Unsafe))
	assert.Regexp(t, `The bottleneck: Broker \d has .*[^.]\.$`, v.Rows[0].Text)

	s := read(t, described("t", two, "1,2,3/1,2"), "kafka=3.9", "throttle=1MB", "live-brokers=1,2,3")
	s.Partitions[0].Logs = map[kafka.BrokerID]snapshot.Log{1: {Bytes: 9e8}, 2: {Bytes: 9e8}, 3: {Bytes: 3e8}}
	v, err = WhatIf(t.Context(), s, Outage{Stop: "1"})
	require.NoError(t, err)
	assert.Regexp(t, "at least 1[01] minutes", v.Notes[0], "600 MB at 1 MB/s, beside writes that are not shown")
}

// BenchmarkVerdicts asks each question of a cluster in three racks with one broker down.
func BenchmarkVerdicts(b *testing.B) {
	for _, size := range []struct{ brokers, topics, each int }{{9, 30, 20}, {99, 2000, 100}} {
		var text strings.Builder
		text.WriteString(racked(strings.Repeat("abc", size.brokers/3)[:size.brokers-1]))
		for n := range size.topics {
			var partitions []string
			for p := range size.each {
				at := func(k int) int { return (n+p*(1+3*k)+k)%size.brokers + 1 }
				replicas := brokerList{kafka.BrokerID(at(0)), kafka.BrokerID(at(1)), kafka.BrokerID(at(2))}
				isr := slices.DeleteFunc(slices.Clone(replicas), func(id kafka.BrokerID) bool { return int(id) == size.brokers })
				partitions = append(partitions, kafka.FormatBrokers(replicas)+"/"+kafka.FormatBrokers(isr))
			}
			text.WriteString(described(fmt.Sprint("t", n), two, partitions...))
		}
		s := read(b, text.String(), "kafka=3.9")
		for name, ask := range map[string]func(context.Context, *snapshot.Snapshot) (*verdict.Verdict, error){
			"audit": Audit, "roll": Roll,
			"lose": func(ctx context.Context, s *snapshot.Snapshot) (*verdict.Verdict, error) {
				return WhatIf(ctx, s, Outage{Lose: "rack=a"})
			},
		} {
			b.Run(fmt.Sprintf("%s/%d", name, size.topics*size.each), func(b *testing.B) {
				for b.Loop() {
					_, err := ask(b.Context(), s)
					require.NoError(b, err)
				}
			})
		}
	}
}

func TestAnAnswerThatStartsABrokerMindsAFullDisk(t *testing.T) {
	const (
		dirs = `{"version":1,"brokers":[{"broker":3,"logDirs":[{"logDir":"/a","error":null,"partitions":[]},{"logDir":"/b","error":"KafkaStorageException","partitions":[]}]}]}` + "\n"
		df   = "/dev/sdb 10G 10G 0 %d%% /b\n"
	)
	topic := described("t", "min.insync.replicas=1", "1,2,3/1,2")
	for name, c := range map[string]struct {
		text, kafka, live string
		roll, stop        verdict.Level
	}{
		"full":        {topic + dirs + fmt.Sprintf(df, 100), "4.4", "1,2,3", verdict.Unsafe, verdict.Warning},
		"offline":     {topic + dirs, "4.0", "1,2,3", verdict.Warning, verdict.Warning},
		"down":        {topic, "4.4", "1,2", verdict.Warning, verdict.Warning},
		"failed":      {topic + dirs + fmt.Sprintf(df, 50), "4.4", "1,2,3", "", ""},
		"only behind": {topic, "4.4", "1,2,3", "", ""},
		"full on 3.9": {topic + dirs + fmt.Sprintf(df, 100), "3.9", "1,2,3", "", ""},
	} {
		s := read(t, c.text, "kafka="+c.kafka, "live-brokers="+c.live)
		level := func(v *verdict.Verdict, err error) verdict.Level {
			require.NoError(t, err)
			if at := slices.IndexFunc(v.Rows, func(r verdict.Row) bool { return r.Cause == "emptied-segment" }); at >= 0 {
				return v.Rows[at].Level
			}
			return ""
		}
		assert.Equal(t, c.roll, level(Roll(t.Context(), s)), name)
		assert.Equal(t, c.stop, level(WhatIf(t.Context(), s, Outage{Stop: "3"})), name)
	}
}
