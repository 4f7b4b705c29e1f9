package importer

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// rebuild imports a paste, and runs what that prints.
func rebuild(t require.TestingT, text string, options paste.Options) (string, *script.Session) {
	snapshot, err := paste.Read([]paste.File{{Name: "paste", Text: text}}, options)
	require.NoError(t, err)
	imported, err := Import(context.Background(), snapshot)
	require.NoError(t, err, text)
	parsed, err := script.Parse("imported", strings.NewReader(imported.String()))
	require.NoError(t, err)
	session := script.NewSession(script.Options{})
	require.NoError(t, session.Run(context.Background(), parsed), imported.String())
	return imported.String(), session
}

func fixtures(t *testing.T, names ...string) (text string) {
	for _, name := range names {
		data, err := os.ReadFile("../paste/testdata/" + name)
		require.NoError(t, err)
		text += string(data)
	}
	return text
}

func pasted(t *testing.T, names ...string) (text string) {
	for _, name := range names {
		text += fixtures(t, "../../importer/testdata/"+name)
	}
	return text
}

func play(t *testing.T, session *script.Session, lines ...string) {
	t.Helper()
	for _, line := range lines {
		require.NoError(t, session.Exec(t.Context(), line))
	}
}

func TestRealPastesAreRebuilt(t *testing.T) {
	for name, want := range map[string]string{
		"third-replica-leads.txt":  "t-0 leader=3 replicas=1,2,3 isr=2,3",
		"retargeted-move.txt":      "t-0 isr=1,2,3,4 adding=4 removing=4",
		"empty-isr-and-elr.txt":    "t-0 leader=none isr=none elr=none",
		"describe-4.x-elr.txt":     "topic-f-2 leader=none isr=none elr=13",
		"describe-2.0-offline.txt": "topic-a-3 leader=none isr=1",
	} {
		text, session := rebuild(t, pasted(t, name), paste.Options{})
		assert.NotContains(t, text, "NOT REBUILT")
		play(t, session, "wait 1h", "expect "+want, "expect acked=0 lost=0")
	}
}

func TestAMoveTakesAsLongAsItsSizeAndThrottleSay(t *testing.T) {
	for size, seconds := range map[int64]float64{19e9: 380, 21e9: 420} {
		text, session := rebuild(t, pasted(t, "one-partition.txt", "one-partition-plan.json"), paste.Options{Size: &size, Throttle: new(int64(50e6))})
		require.Contains(t, text, "# reassign t-0 replicas=1,2,4 throttle=50MB\n")
		assert.Empty(t, session.Cluster().Diagnose())
		began := session.Cluster().Now()
		play(t, session, "reassign t-0 replicas=1,2,4 throttle=50MB", "wait until t-0 adding=none within=1h")
		assert.InEpsilon(t, seconds, (session.Cluster().Now() - began).Seconds(), 0.1)
	}
}

func TestTheOnlyReplicaHasSomethingToLose(t *testing.T) {
	for size, lost := range map[*int64]string{nil: "1", new(int64(0)): "0", new(int64(100 << 40)): "6710886400"} {
		_, session := rebuild(t, "Topic: t Partition: 0 Leader: 4 Replicas: 4 Isr: 4\n", paste.Options{Size: size})
		play(t, session, "disk 4 fail", "expect acked=0 lost="+lost)
	}
}

func TestAReplicaThatLagsForNoKnownReasonIsNotBlamedOnAThrottle(t *testing.T) {
	s, err := paste.Read([]paste.File{{Name: "paste", Text: pasted(t, "third-replica-leads.txt")}}, paste.Options{Live: brokerList{1, 2, 3}})
	require.NoError(t, err)
	r, err := Rebuild(t.Context(), s)
	require.NoError(t, err)
	session, err := r.Copy(t.Context())
	require.NoError(t, err)
	play(t, session, "wait 1h", "expect t-0 isr=2,3")
	for _, f := range session.Cluster().Diagnose() {
		assert.NotContains(t, f.Cause, "throttle")
	}
	require.NoError(t, session.Run(t.Context(), script.New(r.CatchUp...)))
	play(t, session, "wait until t-0 isr=1,2,3 within=10s")
}

func TestAnOfflineDirectoryIsRebuilt(t *testing.T) {
	text, session := rebuild(t, fixtures(t, "offline-dir.txt"), paste.Options{})
	assert.NotContains(t, text, "NOT REBUILT")
	play(t, session, "expect doctor cause=disk-failed")
}

func TestTheControlPlaneIsAssumedOnlyIfItIsNotGiven(t *testing.T) {
	text, _ := rebuild(t, pasted(t, "one-partition.txt"), paste.Options{})
	assert.Contains(t, text, "Nothing shows the control plane")
	text, session := rebuild(t, pasted(t, "one-partition.txt"), paste.Options{Metadata: kafka.ZooKeeper})
	assert.NotContains(t, text, "control plane")
	assert.Equal(t, kafka.ZooKeeper, session.Cluster().Profile().Metadata())
}

func TestThrottlesAndSettingsAreRebuilt(t *testing.T) {
	text, session := rebuild(t, fixtures(t, "describe.txt", "configs.txt", "log-dirs.txt", "brokers.txt"), paste.Options{WriteRate: new(int64(1e6))})
	assert.NotContains(t, text, "NOT REBUILT")
	c := session.Cluster()
	assert.Equal(t, kafka.Settings{
		"cleanup.policy":      "compact,delete",
		"min.insync.replicas": "2", snapshot.LeaderReplicas: "0:1,0:2,0:3,1:1,1:2,1:3", snapshot.FollowerReplicas: "0:4,1:5",
	}, c.Topics()[0].Settings)
	assert.Equal(t, kafka.Settings{"num.replica.fetchers": "2", snapshot.FollowerRate: "10000000"}, c.Brokers()[4].Settings)

	// 6 GB at the 7 MB/s that the writes leave.
	require.NoError(t, session.Exec(t.Context(), "wait 13m"))
	require.NoError(t, session.Exec(t.Context(), "expect orders-1 adding=5"))
	require.NoError(t, session.Exec(t.Context(), "wait until orders-1 adding=none within=5m"))
}

func TestAnUnnoticedPlanIsRebuilt(t *testing.T) {
	text, session := rebuild(t, fixtures(t, "zookeeper.txt"), paste.Options{})
	assert.Contains(t, text, "\nexpect doctor cause=plan-unnoticed\n")
	require.NoError(t, session.Exec(t.Context(), "zk delete /prod/controller"))
	require.NoError(t, session.Exec(t.Context(), "wait until clicks-0 replicas=1,3"))
}

func TestWhatIsAssumedOrNotRebuiltIsSaid(t *testing.T) {
	const line = "Topic: t Partition: %d Leader: %s Replicas: %s Isr: %s\n"
	for given, want := range map[string]string{
		fmt.Sprintf(line, 2, "1", "1,2", "1"):                                               "made up to fill the numbers: t-0, t-1.",
		fmt.Sprintf(line, 0, "1", "1,2", "1"):                                               "Taken to be down, for being in no ISR: broker 2.",
		fmt.Sprintf(line, 0, "-1", "0", "0"):                                                "Broker 1 is made up",
		fmt.Sprintf(line, 0, "1", "1,2", "1") + fmt.Sprintf(line, 1, "2", "1,2,3", "1,2,3"): "what keeps live replicas of t-0 out of sync",
		fmt.Sprintf(line, 0, "none", "1", "1") + fmt.Sprintf(line, 1, "1", "1", "1"):        "# NOT REBUILT: expected t-0 leader=none, actual leader=1",
		fixtures(t, "generate.txt"):                                                         "\n# reassign audit-0 replicas=2,3 audit-1 replicas=3,2\n",
	} {
		text, _ := rebuild(t, given, paste.Options{})
		assert.Contains(t, text, want)
	}
}
