package paste

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func session(t testing.TB, name string) string { return fixture(t, filepath.Join("sessions", name)) }

// findings returns a line for each, as in "under-replicated t-0 2,3", and all their evidence.
func findings(s *snapshot.Snapshot) (lines []string, evidence string) {
	for _, f := range doctor.Diagnose(s).Findings {
		partition := ""
		if f.Partition.Topic != "" {
			partition = f.Partition.String()
		}
		if f.Brokers != nil {
			partition += " " + kafka.FormatBrokers(f.Brokers)
		}
		lines, evidence = append(lines, strings.Join(strings.Fields(f.Cause+" "+partition), " ")), evidence+f.Evidence+"\n"
	}
	return lines, evidence
}

var sessions = map[string]struct {
	findings           []string
	releases, warnings string
}{
	"describe-and-kcat.txt": {[]string{"under-replicated shop.core.install-test-1 2,3"}, "Kafka 2.8.0 to 3.7.2", `kcat -L does not know it.*WallEvent, 2 of 3 partitions \(without 1\)`},
	"kcat-and-verify.txt":   {[]string{"undecided feed-1 1005"}, "Kafka 0.8.2.0 to 0.11.0.3 on ZooKeeper", "^$"},
	"broker-log-isr.txt":    {[]string{"isr-flapping web-0 3"}, "", "^$"},
	"consumer-groups.txt":   {nil, "", "^$"},
	"observers-healthy.txt": {nil, "", "^$"},
	"quorum-and-describe.txt": {
		[]string{"under-min-isr carts-0 2,3", "under-min-isr carts-1 2,3", "under-replicated carts-0 2,3", "under-replicated carts-1 2,3"}, "on KRaft", "^$",
	},
	"zk-session-with-set.txt": {[]string{"under-replicated web-0 3"}, "0.11.0.3 on ZooKeeper", "f:24 writes /brokers/topics/web by hand"},
}

func TestOperatorsSessions(t *testing.T) {
	for name, want := range sessions {
		text := session(t, name)
		s := read(t, text)
		got, _ := findings(s)
		assert.Equal(t, want.findings, got, name)
		assert.Contains(t, s.Releases.String(), want.releases, name)
		assert.Regexp(t, want.warnings, strings.Join(s.Warnings, " "), name)
		for _, untidy := range []*strings.Replacer{
			strings.NewReplacer(" ", "\t"), strings.NewReplacer(" ", "\u00a0"), strings.NewReplacer("\n", "  \n> "), strings.NewReplacer("-", "‑"), strings.NewReplacer(",", ", "),
		} {
			other := read(t, untidy.Replace(text))
			assert.Equal(t, []any{s.Partitions, s.ISRChanges, s.Quorum, s.ConsumerGroups}, []any{other.Partitions, other.ISRChanges, other.Quorum, other.ConsumerGroups}, untidy.Replace(text))
		}
	}
}

func TestTheAccountHasEveryLineThatWasNotUsed(t *testing.T) {
	s, err := Read([]File{{"f", fixture(t, "describe.txt")}, {"g", `Topic: t Partition: 0 Leader: 1 Replicas: 1 Isr: 1
any idea?
| orders | 3 partitions | leader 2 | password=hunter2
Error while executing topic command : Timed out
{"name":"x"}
`}}, Options{})
	require.NoError(t, err)
	assert.Equal(t, `From f: read 1 topic and 3 partitions from kafka-topics --describe.
  Passed over 1 log line with no change of an ISR (line 2).
From g: read 1 partition from kafka-topics --describe.
  Passed over 1 line of other text (line 2).
  Passed over 1 line that may be cluster state, in a form that is not known (line 3).
  Passed over 1 line with an error, after which output may be missing (line 4).
  Passed over 1 JSON object of a kind that is not known (line 5).
`, s.Account())
}

func TestATopicThatIsShownInPartGetsAWarning(t *testing.T) {
	rows := ""
	for n := range 50 {
		if n != 7 && n != 49 {
			rows += fmt.Sprintf("Topic: t Partition: %d Leader: 1 Replicas: 1 Isr: 1\n", n)
		}
	}
	assert.Contains(t, read(t, "Topic: t PartitionCount: 50 Configs:\n"+rows).Warnings[0], "t, 48 of 50 partitions (without 7, 49)")
	assert.Contains(t, read(t, rows).Warnings[0], "t, 48 of at least 49 partitions (without 7)")
	assert.Contains(t, read(t, "kafka-topics --describe --unavailable-partitions\n"+rows).Warnings[0], "f:1 has --unavailable-partitions")
}

func TestConfluentsColumns(t *testing.T) {
	s := read(t, `Topic: t Partition: 0 Leader: 1 Replicas: 1,2,3,4 Isr: 1,3 Offline: 2 Observers: 3,4
Topic: t Partition: 1 Leader: 1 Replicas: 1,3 Isr: 1 Offline: 3`)
	assert.Equal(t, []ids{{1, 2, 3}, {3, 4}, nil, {3}}, []ids{s.Partitions[0].Replicas, s.Partitions[0].Observers, s.Partitions[0].Offline, s.Partitions[1].Offline})
	assert.Equal(t, []snapshot.Answer{snapshot.No, snapshot.Yes}, []snapshot.Answer{s.Brokers[2].Up, s.Brokers[3].Up})
}

func TestKcatInBothForms(t *testing.T) {
	text := read(t, `Metadata for all topics (from broker 1: a:9092/1):
 1 brokers:
  broker 1 at a:9092 (controller)
 1 topics:
  topic "t" with 2 partitions:
    partition 0, leader 1, replicas: 1,2, isrs: 1
    partition 1, leader -1, replicas: 2, isrs: , Broker: Leader not available`)
	assert.Equal(t, text, read(t, `{"originating_broker":{"id":1,"name":"a:9092/1"},"query":{"topic":"*"},"controllerid":1,"brokers":[{"id":1,"name":"a:9092"}],"topics":[{"topic":"t",`+
		`"partitions":[{"partition":0,"leader":1,"replicas":[{"id":1},{"id":2}],"isrs":[{"id":1}]},`+
		`{"partition":1,"error":"Broker: Leader not available","leader":-1,"replicas":[{"id":2}],"isrs":[]}]}]}`))
	got, _ := findings(text)
	assert.Equal(t, []string{"no-leader t-1 2", "under-replicated t-0 2"}, got)
	assert.Equal(t, snapshot.No, text.Brokers[2].Up)
	assert.Nil(t, text.Controller, "under KRaft it is any broker")

	moving := read(t, "Topic: t Partition: 0 Leader: 1 Replicas: 1,2 Isr: 1 Adding Replicas: 2 Removing Replicas:", "topic \"t\" with 1 partitions:\npartition 0, leader 1, replicas: 1,2, isrs: 1")
	assert.Equal(t, ids{2}, moving.Partitions[0].Adding)
}

func TestVerifyDatesTheTool(t *testing.T) {
	for line, want := range map[string]string{
		"[t,0] is still in progress": "Kafka 0.8.2.0 to 0.11", "t-0 completed successfully": "Kafka 1.0.0 to 2.5", "t-0 is complete.": "Kafka 2.6.0 to 3.2",
		"t-0 is completed.": "Kafka 3.3.0 to", "t-0 is still in progress.": "Kafka 2.6.0 to 4",
	} {
		s := read(t, "Reassignment of partition "+line)
		assert.Contains(t, s.Releases.String(), want, line)
		assert.Equal(t, strings.Contains(line, "progress"), s.Partitions[0].Unfinished, line)
	}
	p := read(t, "There is no active reassignment of partition t-0, but replica set is 1,2 rather than 1,3.").Partitions[0]
	assert.Equal(t, []ids{{1, 2}, {1, 3}}, []ids{p.Replicas, p.Wanted})

	s, err := Read([]File{{"f", session(t, "kcat-and-verify.txt")}}, Options{Live: ids{106, 109}})
	require.NoError(t, err)
	got, _ := findings(s)
	assert.Equal(t, []string{"target-down feed-1 1005"}, got)
}

func TestGroupsInEveryFormat(t *testing.T) {
	want := []snapshot.Position{{Partition: kafka.TopicPartition{Topic: "t"}, Committed: 5, End: 9, Member: "m"}}
	for _, text := range []string{
		"GROUP, TOPIC, PARTITION, CURRENT OFFSET, LOG END OFFSET, LAG, OWNER\nmy app, t, 0, 5, 9, 4, m",
		"kafka-consumer-groups --describe --group 'my app'\nTOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\nt 0 5 9 4 m /h c",
		"GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\nmy app t 0 - 5 9 4 m /h c",
	} {
		assert.Equal(t, []snapshot.Group{{Name: "my app", Positions: want}}, read(t, text).ConsumerGroups, text)
	}
	assert.Equal(t, "Stable", read(t, "GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\napp a:9092 (1) range Stable 2").ConsumerGroups[0].State)

	const heading = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"
	got, evidence := findings(read(t, heading+"a t 0 5 9 4 m /h c\na t 1 5 9 4 m /h c\na t 2 9 9 0 m /h c\n"+
		heading+"a t 0 5 12 7 m /h c\na t 1 6 12 6 m /h c\na t 2 9 12 3 m /h c\na t 3 8 6 -2 m /h c\na t 4 8 - - m /h c\nTopic: t Partition: 4 Leader: none Replicas: 1 Isr: 1"))
	assert.Equal(t, []string{"no-leader t-4 1", "offset-past-end t-3", "group-stuck t-0"}, got)
	assert.Contains(t, evidence, "It is read by group a.")
}

func TestTheQuorum(t *testing.T) {
	s := read(t, `NodeId	DirectoryId	LogEndOffset	Lag	LastFetchTimestamp	LastCaughtUpTimestamp	Status
2	AAAAAAAAAAAAAAAAAAAAAA	90	0	1700000060000	1700000060000	Leader
1	AAAAAAAAAAAAAAAAAAAAAA	90	0	1700000059800	1700000059800	Follower
3	AAAAAAAAAAAAAAAAAAAAAA	10	80	1700000020000	1700000020000	Follower
Topic: t Partition: 0 Leader: 1 Replicas: 1,3 Isr: 1`)
	assert.Equal(t, snapshot.QuorumMember{ID: 3, Measured: true, Lag: 80, Silence: 40 * time.Second}, s.Quorum.Voters[2])
	assert.Equal(t, []any{kafka.BrokerID(2), snapshot.No}, []any{*s.Controller, s.Brokers[3].Up})
	assert.Equal(t, s.Quorum, read(t, "2 90 0 5 ms ago 5 ms ago Leader\n1 90 0 205 ms ago 205 ms ago Follower\n3 10 80 40005 ms ago 40005 ms ago Follower").Quorum)
	got, evidence := findings(s)
	assert.Equal(t, []string{"quorum-degraded", "under-replicated t-0 3"}, got)
	assert.Contains(t, evidence, "If one more of the 3 voters stops")

	_, evidence = findings(read(t, "LeaderId: 1\nMaxFollowerLag: 80\nMaxFollowerLagTimeMs: 40000\nCurrentVoters: [1,2,3,4,5]"))
	assert.Contains(t, evidence, "at most 1 more")
}

func TestFlappingIsBlamedOnTheBrokerThatIsCommon(t *testing.T) {
	// Each is a partition, its leader, its ISR, and what is left of that. The lines are those of Kafka 3, which logs no "Expanding".
	flaps := func(flaps ...[4]string) (text string) {
		for n, f := range flaps {
			head := fmt.Sprintf("INFO [Partition %s broker=%s]", f[0], f[1])
			text += fmt.Sprintf("[2031-01-01 00:0%d:00,000] %s Shrinking ISR from %s to %s. Leader: (highWatermark: 5, endOffset: 5).\n", n, head, f[2], f[3]) +
				fmt.Sprintf("[2031-01-01 00:0%d:00,005] %s ISR updated to %s (under-min-isr) and version updated to 1\n", n, head, f[3]) +
				fmt.Sprintf("[2031-01-01 00:0%d:09,000] %s ISR updated to %s  and version updated to 2\n", n, head, f[2])
		}
		return text
	}
	follower := flaps([4]string{"t-0", "1", "1,2,3", "1,2"}, [4]string{"t-1", "2", "1,2,3", "1,2"})
	const old = "[2016-01-01 00:00:0%d,000] INFO Partition [t,0] on broker 1: %s (kafka.cluster.Partition)\n"
	shrink, refusal := "Shrinking ISR for partition [t,0] from 1,2 to 1", "Cached zkVersion [3] not equal to that in zookeeper, skip updating ISR"
	for _, c := range []struct{ text, finding, evidence string }{
		{follower, "isr-flapping 3", "2 times .* at most 9 seconds.* that follower"},
		{follower + follower, "isr-flapping 3", " 2 times"},
		{flaps([4]string{"t-0", "1", "1,2,3", "1"}), "isr-flapping t-0 1", "that leader"},
		{flaps([4]string{"t-0", "1", "1,3,4", "1"}, [4]string{"t-1", "2", "2,3,4", "2"}), "isr-flapping 1,2,3,4", "No one broker"},
		{fmt.Sprintf(old, 1, shrink) + fmt.Sprintf(old, 4, "Expanding ISR for partition t-0 from 1 to 1,2"), "isr-flapping t-0 2", "after 3 seconds"},
		{fmt.Sprintf(old, 1, shrink), "undecided t-0 2", "does not show it coming back"},
		{fmt.Sprintf(old+old+old+old, 1, shrink, 2, refusal, 3, shrink, 4, refusal), "stale-leader t-0 1", "refused 2 changes"},
	} {
		got, evidence := findings(read(t, c.text))
		assert.Equal(t, []string{c.finding}, got, c.text)
		assert.Regexp(t, c.evidence, evidence)
	}
}

func TestACommandIsSplitAsAShellWould(t *testing.T) {
	for typed, want := range map[string]string{
		` "/my dir/c.properties" --describe`: "/my dir/c.properties", ` /my\ dir/c | grep x`: "/my dir/c", `='it'\''s'`: "it's", ` ~/c.properties`: "~/c.properties",
		` "$HOME/a b"`: "$HOME/a b", ` ${DIR}/c;`: "${DIR}/c", ` '~/c'`: "./~/c", ` '$x'`: "./$x", ` /c"`: "/c", " \\\n  /c": "/c", ` $(pwd)/c`: "", ` /etc/$ENV/c`: "",
	} {
		s := read(t, "me@host:~$ kafka-topics.sh --command-config"+typed+"\nTopic: t Partition: 0 Leader: 1 Replicas: 1 Isr: 1")
		assert.Equal(t, want, s.Address.CommandConfig, typed)
		assert.Equal(t, want == "", s.Warnings != nil, typed)
	}
}

func TestTopicsThatAreBeingDeleted(t *testing.T) {
	s := read(t, "Topic:a PartitionCount:1 ReplicationFactor:1 Configs: MarkedForDeletion:true\nb - marked for deletion\nls /admin/delete_topics\n[c-1, d.e]")
	for _, name := range []string{"a", "b", "c-1", "d.e"} {
		assert.True(t, s.Topics[name].Deleting, name)
	}
}
