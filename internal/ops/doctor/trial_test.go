package doctor_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/importer"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

var t0 = kafka.TopicPartition{Topic: "t"}

func rigOf(t *testing.T, format string, args ...any) rig {
	r := newRig(t)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	r.play(format, args...)
	return r
}

func testdata(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func (r rig) only(cause string) isrsim.Finding {
	found := r.findings(cause)
	require.Len(r.t, found, 1, r.examine().Text(true))
	return found[0]
}

func read(t testing.TB, text string, options paste.Options) *snapshot.Snapshot {
	s, err := paste.Read([]paste.File{{Name: "paste", Text: text}}, options)
	require.NoError(t, err)
	return s
}

func tried(t *testing.T, text string, options paste.Options) map[string]doctor.Finding {
	d, err := importer.Diagnose(t.Context(), read(t, text, options))
	require.NoError(t, err)
	byCause := map[string]doctor.Finding{}
	for _, f := range d.Findings {
		byCause[f.Cause] = f
	}
	return byCause
}

func release(t *testing.T, name string) paste.Options {
	version, err := kafka.ParseVersion(name)
	require.NoError(t, err)
	return paste.Options{Kafka: &version}
}

func TestACancelThatLosesRecordsIsWithheld(t *testing.T) {
	r := rigOf(t, "%s", testdata(t, "cancel-loses.isr"))
	f := r.only(doctor.TargetDown)
	assert.NotContains(t, f.LastResort, "--cancel")
	assert.Contains(t, f.LastResort, "# Withheld (cancel the move). Tried: the move is over after 1 second, but it LOSES 3 acknowledged records of t-0.")
	assert.Equal(t, doctor.Safe, f.LastResortTrial.Verdict)
	r.obey(f.LastResort)
	r.play("wait 1m\nexpect t-0 replicas=3 leader=3 lost=0")

	fromPaste := tried(t, "Topic: t\tPartitionCount: 1\tReplicationFactor: 2\tConfigs: \n"+
		"\tTopic: t\tPartition: 0\tLeader: 3\tReplicas: 3,4,1,2\tIsr: 3\tAdding Replicas: 3,4\tRemoving Replicas: 1,2",
		paste.Options{Kafka: release(t, "2.8").Kafka, Live: []kafka.BrokerID{3, 5}})[doctor.TargetDown]
	assert.NotContains(t, fromPaste.LastResort, "--cancel")
	assert.Contains(t, fromPaste.LastResort, "Withheld (cancel the move)")
}

func TestLoweringMinISRIsWithheldIfItStrandsAnotherPartition(t *testing.T) {
	r := rigOf(t, "%s", testdata(t, "strands-elr.isr"))
	f := r.only(doctor.UnderMinISR)
	assert.Equal(t, doctor.Withheld, f.LastResortTrial.Verdict)
	assert.Equal(t, []kafka.TopicPartition{t0}, f.LastResortTrial.Worse)
	assert.NotContains(t, f.LastResort, "kafka-configs")

	fromPaste, err := importer.Diagnose(t.Context(), r.paste("", 0))
	require.NoError(t, err)
	require.Contains(t, fromPaste.Text(true), "Withheld (lower min.insync.replicas)")

	// The harm is as it says, and then only an unclean election helps.
	r.play("%s\nstart 1,2,3\nwait 30m\nexpect t-0 leader=none", f.LastResortTrial.Scenario)
	stranded := r.only(doctor.NoLeader)
	assert.NotContains(t, stranded.Fix, "disk")
	r.obey(stranded.Fix)
	r.do("expect t-0 leader=1 lost=0")
}

func TestAnUncleanElectionHasItsCostAndRestoresTheSetting(t *testing.T) {
	const setting = "unclean.leader.election.enable"
	for _, c := range []struct{ cluster, topic, restores string }{
		{"kafka=0.8.2", setting + "=false", "--config " + setting + "=false"},
		{"kafka=0.10.2", setting + "=false", "--add-config " + setting + "=false"},
		{"kafka=2.0", "", "--delete-config " + setting},
	} {
		r := rigOf(t, "cluster %s controller=3\ntopic t replicas=1,2 %s\nproduce t-0\ncrash 2\nwait 1m\nproduce t-0 count=4\ncrash 1\nwait 1m\nstart 2\nwait 1m", c.cluster, c.topic)
		before := r.Cluster().Topics()[0].Settings
		f := r.only(doctor.NoLeader)
		assert.Equal(t, isrsim.Trial{
			Verdict: doctor.Costly, Summary: f.LastResortTrial.Summary, Took: f.LastResortTrial.Took, Lost: 4, Worse: []kafka.TopicPartition{t0}, Scenario: f.LastResortTrial.Scenario,
		}, f.LastResortTrial)
		assert.Contains(t, f.LastResort, "LOSES 4 acknowledged records of t-0")
		assert.True(t, strings.HasSuffix(f.LastResort, c.restores), f.LastResort)
		for line := range strings.Lines(f.LastResort) {
			assert.True(t, strings.HasPrefix(line, "#"), line)
		}
		r.play("%s\nexpect t-0 leader=2 lost=4", f.LastResortTrial.Scenario)
		assert.Equal(t, fmt.Sprint(before), fmt.Sprint(r.Cluster().Topics()[0].Settings))
	}
}

func TestADeletionThatWaitsForAMoveIsNamedAndEnded(t *testing.T) {
	for _, name := range []string{"says-wait.isr", "blames-a-disk.isr"} {
		r := rigOf(t, "%s", testdata(t, name))
		findings := r.Cluster().Diagnose()
		require.Len(t, findings, 1, name)
		assert.Equal(t, doctor.DeletionWaits, findings[0].Cause)
		r.obey(findings[0].Fix)
		r.do("wait 1m")
		assert.Empty(t, r.Cluster().Topics(), name)
	}
}

func TestAPlanWithAnUnknownBrokerWaitsForIt(t *testing.T) {
	r := rigOf(t, "%s", testdata(t, "unknown-broker.isr"))
	f := r.only(doctor.TargetDown)
	assert.Contains(t, f.Fix, "never had a broker 9")
	r.obey(f.LastResort)
	r.play("wait 1m\nexpect t-0 replicas=1,2\nexpect doctor cause=none")
}

func TestARetargetedMoveIsNamedAndEnded(t *testing.T) {
	assert.Equal(t, doctor.Safe, tried(t, testdata(t, "retargeted-move.txt"), paste.Options{})[doctor.RetargetedMove].FixTrial.Verdict)

	r := rigOf(t, "cluster brokers=4\ntopic t replicas=1,2,3\ncut 4 from=1\nreassign t-0 replicas=4,2,3\nreassign t-0 replicas=1,2,3 additional\nheal\nwait 5m")
	r.obey(r.only(doctor.RetargetedMove).Fix)
	r.play("expect t-0 replicas=1,2,3 adding=none\nexpect doctor cause=none")
}

func TestTheLastKnownLeaderIsNotPromisedToBeInSync(t *testing.T) {
	f := tried(t, testdata(t, "empty-isr-and-elr.txt"), paste.Options{})[doctor.NoLeader]
	assert.Contains(t, f.Evidence, "unclean shutdown")
	assert.NotContains(t, f.Fix, "that was in sync")
	assert.Equal(t, doctor.Costly, f.FixTrial.Verdict, f.Fix)
	assert.Contains(t, f.LastResortTrial.Scenario, "start 1", "an election needs another replica to be up")
}

func TestAFixThatNeedsAnotherFirstSaysSo(t *testing.T) {
	r := rigOf(t, "cluster\ntopic t replicas=1,2\ncrash 2\nwait 1m\ncrash quorum\nwait 1m")
	assert.Regexp(t, `^Tried after the other fixes: in sync after \d+ seconds?, nothing lost\.$`, r.only(doctor.UnderReplicated).FixTrial.Summary)

	// Broker 2 would be elected uncleanly, were it back before broker 1.
	r = rigOf(t, "cluster kafka=0.10.2 controller=3\ntopic t replicas=1,2\ntopic u replicas=3,2\ncrash 2\nwait 1m\nproduce t-0 count=2\ncrash 1\nwait 1m")
	f := r.only(doctor.UnderReplicated)
	assert.Equal(t, doctor.Costly, f.FixTrial.Verdict)
	assert.Contains(t, f.Fix, "After the other fixes it does no harm, but before them it LOSES 2 acknowledged records of t-0.")
}

func TestHarmThatComesAnywayIsNotBlamedOnAFix(t *testing.T) {
	r := rigOf(t, "cluster kafka=0.10.2 controller=3 brokers=4\ntopic t replicas=1,2\ntopic u replicas=3,4\ncrash 4\ncut 2 from=1\nwait 1m\nproduce t-0 count=2\ncrash 1")
	for _, f := range r.findings(doctor.UnderReplicated) {
		assert.Equal(t, doctor.Safe, f.FixTrial.Verdict, f.Fix)
	}
	r.play("wait 1m\nexpect lost=2")
}

func TestTrialsFindWhatTheMetadataDoesNotShow(t *testing.T) {
	r := rigOf(t, "cluster\ntopic t replicas=1,2\ndisk 2 rate=1KB\nload t rate=10 size=1KB acks=1\nwait 5m")
	assert.Equal(t, "disk 2 ok", r.only(doctor.UnderReplicated).FixTrial.Scenario)

	r = rigOf(t, "cluster\ntopic t replicas=1,2\nstop 2\ndisk 2 size=1\nproduce t-0\nwait 1m")
	assert.Equal(t, "disk 2 size=none\nstart 2", r.only(doctor.UnderReplicated).FixTrial.Scenario)
}

func TestEveryCauseThatOnlyASimulationShowsHasASafeFix(t *testing.T) {
	for _, c := range []struct{ cause, scenario string }{
		{doctor.StoreDown, "cluster\ntopic t replicas=1,2\npause quorum"},
		{doctor.StaleMetadata, "cluster kafka=2.8 controller=3 brokers=4\ntopic t replicas=1,2\ncut 4 from=3\ncrash 1"},
		{doctor.GroupsStopped, "cluster offsets.topic.replication.factor=1\ntopic t replicas=1,2,3\ncommit t-0 offset=0\ncrash coordinator=app"},
		{doctor.DiskTooSmall, "cluster\ntopic t replicas=1\nproduce t-0 count=200 size=100KB\ndisk 2 size=19MB\nreassign t-0 replicas=2 throttle=100KB"},
		{doctor.CannotFetch, "cluster\ntopic t replicas=1,2\nproduce t-0 count=200 size=100KB\nreassign t-0 replicas=1,3 throttle=100KB\nstall 3 partitions=t-0"},
		{doctor.StaleReads, "cluster racks=a,b,c replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector\ntopic t replicas=1,2,3\n" +
			"load t rate=1\nconsume t client.rack=b\nwait 10s\ncut 2 from=1"},
	} {
		r := rigOf(t, "%s\nwait 1m", c.scenario)
		f := r.only(c.cause)
		for _, trial := range slices.DeleteFunc([]isrsim.Trial{f.LastResortTrial, f.FixTrial}, func(trial isrsim.Trial) bool { return trial.Verdict == "" }) {
			require.Equal(t, doctor.Safe, trial.Verdict, "%s: %s", c.cause, trial.Summary)
			fork := rigOf(t, "%s\nwait 1m", c.scenario)
			fork.carryOut(doctor.Trial(trial))
			assert.Empty(t, fork.causes(c.cause), trial.Scenario)
		}
		assert.NotEmpty(t, f.FixTrial.Scenario, c.cause)
	}
}

func TestAClusterThatCannotBeForkedGetsOnlyComments(t *testing.T) {
	c, err := isrsim.Start(t.Context(), isrsim.Config{})
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, (*engine.Cluster)(c).ConfigureBroker(t.Context(), 1, kafka.Settings{snapshot.LeaderRate: "1000"}))
	findings := c.Diagnose()
	require.Len(t, findings, 1)
	assert.Equal(t, doctor.Untried, findings[0].FixTrial.Verdict)
	assert.Contains(t, findings[0].Fix, "paced or live")
	assert.Contains(t, findings[0].Fix, "\n#   kafka-configs.sh ")
}

func TestAConditionPaysForNoTrial(t *testing.T) {
	c := rigOf(t, "cluster\ntopic t replicas=1,2\ncrash 2\nwait 1m").Cluster()
	require.NoError(t, c.WaitUntil(t.Context(), time.Second, func() bool { return c.Diagnose()[0].FixTrial.Verdict == doctor.Untried }))
	assert.Equal(t, doctor.Safe, c.Diagnose()[0].FixTrial.Verdict)
}

// oneDeadBroker is a paste in which broker 1 has left a fifth of the ISRs of each of many topics, and so has brought them under min ISR.
func oneDeadBroker(topics int) string {
	var text strings.Builder
	for topic := range topics {
		fmt.Fprintf(&text, "Topic: t%d\tPartitionCount: 100\tReplicationFactor: 2\tConfigs: min.insync.replicas=2\n", topic)
		for n := range 100 {
			replicas := list(n%10+1, (n+1)%10+1)
			isr := strings.TrimSuffix(strings.TrimPrefix(replicas, "1,"), ",1")
			fmt.Fprintf(&text, "\tTopic: t%d\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s\n", topic, n, strings.Split(isr, ",")[0], replicas, isr)
		}
	}
	return text.String()
}

func TestFindingsShareTrials(t *testing.T) {
	s := read(t, oneDeadBroker(6), release(t, "3.9"))
	rebuilt, err := importer.Rebuild(t.Context(), s)
	require.NoError(t, err)
	copies := 0
	d, err := doctor.Try(t.Context(), s, func(ctx context.Context) (*engine.Cluster, error) { copies++; return rebuilt.Engine(ctx) })
	require.NoError(t, err)
	require.Len(t, d.Findings, 240)
	for _, f := range d.Findings {
		assert.Equal(t, doctor.Safe, f.FixTrial.Verdict)
		assert.Equal(t, f.Cause == doctor.UnderMinISR, f.LastResortTrial.Verdict == doctor.Safe)
	}
	assert.Equal(t, 2, copies, "one to start the broker, and one for every topic's last resort")
}

func BenchmarkTryOneDeadBroker(b *testing.B) {
	for _, topics := range []int{6, 200, 2000} {
		b.Run(fmt.Sprint(100*topics, "partitions"), func(b *testing.B) {
			s := read(b, oneDeadBroker(topics), paste.Options{})
			for b.Loop() {
				d, err := importer.Diagnose(b.Context(), s)
				require.NoError(b, err)
				require.Equal(b, doctor.Safe, d.Findings[0].FixTrial.Verdict, d.Findings[0].Fix)
			}
		})
	}
}
