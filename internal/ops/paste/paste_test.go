package paste

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isrsim/isrsim/internal/model/metadata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/model/tool/describe"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

type ids = []kafka.BrokerID

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func read(t require.TestingT, texts ...string) *snapshot.Snapshot {
	var files []File
	for _, text := range texts {
		files = append(files, File{"f", text})
	}
	s, err := Read(files, Options{})
	require.NoError(t, err)
	s.Inputs = nil // noise changes the account, and nothing else
	return s
}

func TestWhatEachReleasePrintsIsReadBack(t *testing.T) {
	releases := snapshot.AllReleases()
	rapid.Check(t, func(t *rapid.T) {
		profile := rapid.SampledFrom(releases).Draw(t, "release")
		brokers := func(label string, least int) ids {
			id := rapid.Map(rapid.IntRange(0, 1005), func(n int) kafka.BrokerID { return kafka.BrokerID(n) })
			return append(ids(nil), rapid.SliceOfNDistinct(id, least, 4, rapid.ID).Draw(t, label)...)
		}
		topic := isrsim.TopicState{Name: rapid.StringMatching(`[a-zA-Z_-][\w.-]{0,12}|Topic|Isr|none|ERROR`).Draw(t, "name"), ID: 1}
		for n := range rapid.Int32Range(1, 4).Draw(t, "partitions") {
			state := kafka.PartitionState{Leader: kafka.BrokerID(rapid.IntRange(-1, 3).Draw(t, "leader")), Replicas: brokers("replicas", 1), ISR: brokers("isr", 0)}
			if profile.Has(rule.DescribeReassignments) {
				state.Adding, state.Removing = brokers("adding", 0), brokers("removing", 0)
			}
			if profile.Has(rule.EligibleLeaderReplicas) {
				state.ELR, state.LastKnownELR = brokers("elr", 0), brokers("last known", 0)
			}
			topic.Partitions = append(topic.Partitions, isrsim.PartitionState{Partition: kafka.TopicPartition{Topic: topic.Name, Partition: n}, PartitionState: state})
		}
		image := new(metadata.Image).WithTopic(&metadata.Topic{Name: topic.Name, ID: topic.ID, Partitions: len(topic.Partitions)})
		for _, p := range topic.Partitions {
			image = image.WithPartition(p.Partition, &p.PartitionState)
		}
		s := read(t, describe.Topics(profile, nil, image))
		require.Len(t, s.Partitions, len(topic.Partitions))
		for n, p := range topic.Partitions {
			assert.Equal(t, p.Partition, s.Partitions[n].ID)
			assert.Equal(t, p.PartitionState, s.Partitions[n].PartitionState)
		}
		assert.NotEmpty(t, s.Releases.Where(func(p *kafka.Profile) bool { return p.Version() == profile.Version() }), "%v", s.Releases)
	})
}

func TestUntidyPastesReadTheSame(t *testing.T) {
	eachLine := func(before, after string) func(string) string {
		return func(text string) string { return before + strings.ReplaceAll(text, "\n", after+"\n"+before) }
	}
	common := map[string]func(string) string{
		"spaces":   strings.NewReplacer("\t", " ").Replace,
		"no-break": strings.NewReplacer("\t", "\u00a0\u00a0").Replace,
		"mail":     eachLine("> ", ""),
		"padded":   eachLine("    ", "  "),
		"colours":  eachLine("\x1b[0m", "\x1b[K"),
		"noise": func(text string) string {
			return "Hi, see below: any idea?\n```\nSLF4J: Class path contains multiple bindings.\n" + text +
				"```\n[2031-03-04 02:11:09,114] INFO Topic: x Partition: 3 moved {\"partitions\": (kafka.Log)\n{\"level\":\"info\"}\n$ "
		},
	}
	for _, name := range []string{"describe.txt", "configs.txt", "log-dirs.txt", "brokers.txt", "zookeeper.txt", "generate.txt", "plan.json", "list.txt"} {
		text := fixture(t, name)
		for how, untidy := range common {
			assert.Equal(t, read(t, text), read(t, untidy(text)), "%s, %s", name, how)
		}
	}
	text := fixture(t, "describe.txt")
	for how, untidy := range map[string]func(string) string{
		"wrapped":  strings.NewReplacer("\tIsr:", "\nIsr:", "\tAdding", "\n  Adding").Replace,
		"one line": strings.NewReplacer("\n\t", " ").Replace,
		"vendor":   strings.NewReplacer("\tElr:", "\tTier: 4\tElr:", "Isr:", "ISR:").Replace,
		"twice":    func(text string) string { return strings.ReplaceAll(text, "Leader: 1", "Leader: 3") + text },
	} {
		assert.Equal(t, read(t, text), read(t, untidy(text)), how)
	}
}

func TestTheToolsTogether(t *testing.T) {
	s := read(t, fixture(t, "describe.txt"), fixture(t, "configs.txt"), fixture(t, "log-dirs.txt"), fixture(t, "brokers.txt"), fixture(t, "list.txt"))
	assert.Equal(t, snapshot.Address{Bootstrap: "kafka1:9092", CommandConfig: "admin.properties"}, s.Address)
	assert.Equal(t, "compact,delete", s.Topics["orders"].Settings["cleanup.policy"])
	assert.Equal(t, "0:4,1:5", s.Topics["orders"].Settings[snapshot.FollowerReplicas])
	assert.Equal(t, kafka.Settings{snapshot.LeaderRate: "10000000"}, s.Brokers[2].Settings)
	assert.Equal(t, kafka.Settings{"num.replica.fetchers": "2"}, s.BrokerDefaults)
	assert.Equal(t, map[kafka.BrokerID]snapshot.Log{2: {Bytes: 9e9}, 5: {Bytes: 3e9}}, s.Partitions[1].Logs)
	assert.Equal(t, []any{snapshot.No, snapshot.Yes, "b", 2, ids{5}}, []any{s.Brokers[4].Up, s.Brokers[5].Up, s.Brokers[5].Rack, s.Partitions[0].MinISR, s.Partitions[1].Adding})
}

func TestTheZooKeeperShell(t *testing.T) {
	text := fixture(t, "zookeeper.txt")
	s := read(t, text)
	assert.Equal(t, snapshot.Address{ZooKeeper: "zk1:2181", Chroot: "/prod"}, s.Address)
	assert.Equal(t, kafka.PartitionState{Leader: 1, Replicas: ids{1, 4, 2}, ISR: ids{1, 2}, Adding: ids{4}, Removing: ids{2}}, s.Partitions[0].PartitionState)
	assert.Equal(t, ids{1, 3}, s.Partitions[0].Planned)
	assert.Equal(t, kafka.BrokerID(2), *s.Controller)
	assert.Equal(t, "Kafka 2.4.0 to 2.7.2 on ZooKeeper", s.Releases.String())

	// The same with prompts, connected below the chroot; and as a script, with all the commands first.
	prompt := "[zk: zk1:2181/prod(CONNECTED) 1] "
	assert.Equal(t, s, read(t, strings.NewReplacer("get /prod", prompt+"get -s ", "ls /prod", prompt+"ls ", "exist: /prod", "exist: ").Replace(text)))
	var commands, answers string
	for line := range strings.Lines(text) {
		if shellCommand.MatchString(line) {
			commands += line
		} else {
			answers += line
		}
	}
	assert.Equal(t, s.Partitions, read(t, commands+answers).Partitions)
}

func TestAPlanStandsAboveAProposal(t *testing.T) {
	s := read(t, fixture(t, "plan.json"), fixture(t, "generate.txt"))
	assert.Equal(t, []ids{{1, 2}, {1, 3}, {2, 1}, {3, 2}}, []ids{s.Partitions[0].Replicas, s.Partitions[0].Wanted, s.Partitions[1].Replicas, s.Partitions[1].Wanted})
}

func TestSettingsInEveryFormat(t *testing.T) {
	s := read(t, "Configs for topic 'a' are retention.ms=5,follower.replication.throttled.replicas=0:1,0:2\nConfigs for topics:b are \n"+
		"Configs for brokers '1' are leader.replication.throttled.rate=7\nConfigs for default brokers are x.y=1\nConfigs for broker 2 are:\n  a.b=1 sensitive=false synonyms={}\n"+
		"All configs for topic are are:\n  flush.ms=9 sensitive=false synonyms={DEFAULT_CONFIG:x=9}\nDynamic configs for client c are:\n  p.q=1 sensitive=false synonyms={}\n")
	assert.Equal(t, map[string]*snapshot.Topic{
		"a": {Settings: kafka.Settings{"retention.ms": "5", snapshot.FollowerReplicas: "0:1,0:2"}}, "b": {Settings: kafka.Settings{}}, "are": {Settings: kafka.Settings{}},
	}, s.Topics)
	assert.Equal(t, []kafka.Settings{{snapshot.LeaderRate: "7"}, {"a.b": "1"}, {"x.y": "1"}}, []kafka.Settings{s.Brokers[1].Settings, s.Brokers[2].Settings, s.BrokerDefaults})
}

var mistakes = map[string]string{
	"\nTopic: t Partition: 0 Leader: 1 Replicas: 1,2":                    `f:2: this looks like a partition, but it has no "Isr:"`,
	"Topic: t Partition: x Leader: 1 Replicas: 1 Isr: 1":                 `its Partition is "x"`,
	"Topic: t Partition: 0 Leader: one Replicas: 1 Isr: 1":               `its Leader is "one"`,
	"Topic: t Partition: 0 Leader: 1 Replicas: 1,2 Isr: 1,":              `its Isr is wrong`,
	"Topic: t Partition: 0 Leader: 1 Replicas: 1,1 Isr: 1":               "broker 1 twice",
	"Topic: t Partition: 0 Leader: 1 Replicas: Isr: ":                    "its Replicas is empty",
	"Topic: t$(x) Partition: 0 Leader: 1 Replicas: 1 Isr: 1":             "its topic is wrong",
	"Partition: 0 Leader: 1 Replicas: 1 Isr: 1":                          `it has no "Topic:"`,
	"Topic: t Partition: 0 Leader: 1 Replicas: 1,2 Isr: 1,2\n,3\n":       "f:2: this looks like the end of a wrapped line",
	"t-0: replicas: 1,2. adding":                                         "a line of --list",
	"x\n{\"version\":1,\n\"partitions\":[":                               "f:2: the JSON that begins here never ends",
	`{"version":1,"partitions":[{"topic":"t",}]}`:                        "is not valid",
	`{"version":2,"partitions":[]}`:                                      "Not supported version",
	`{"leader":1,"isr":[1]}`:                                             "nothing says whose",
	"get /brokers/topics/t\n{\"partitions\":{\"0\":[\"a\"]}}":            "f:2: in the JSON",
	"Configs for brokers '1' are leader.replication.throttled.rate=x":    "must be a whole number",
	"topic \"t\" with 1 partitions:\npartition 0, leader 1, replicas: 1": "f:2: this looks like a partition of kcat -L",
	"partition 0, leader 1, replicas: 1, isrs: 1":                        "nothing says whose",
	"1 9 0 5 ms ago 5 ms ago Leader\n2 9 0 5 ms ago 5 ms":                "f:2: this looks like a row of kafka-metadata-quorum",
	"CurrentVoters: [1,2":                                                "its CurrentVoters cannot be read",
	"hello":                                                              "nothing in it is output of",
	" \n":                                                                "the file is empty",
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range mistakes {
		_, err := Read([]File{{"f", text}}, Options{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "512": 512, "1.5 MB/s": 1_500_000, "2GiB": 2 << 30, "10kb": 10_000} {
		got, err := ParseSize(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "-1", "1.5", "10M", "10Mb", "1,000", "9999TB"} {
		_, err := ParseSize(text)
		assert.Error(t, err, text)
	}
}

func FuzzRead(f *testing.F) {
	entries, err := os.ReadDir("testdata")
	require.NoError(f, err)
	all := ""
	for _, entry := range entries {
		if !entry.IsDir() {
			f.Add(fixture(f, entry.Name()))
			all += fixture(f, entry.Name())
		}
	}
	for name := range sessions {
		f.Add(session(f, name))
	}
	f.Add(all)
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Read([]File{{"f", text}}, Options{})
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f:"), err)
			return
		}
		diagnosis := doctor.Diagnose(s)
		for _, finding := range diagnosis.Findings {
			require.NotEmpty(t, finding.Fix, finding)
		}
		require.NotContains(t, doctor.Summary(s)+diagnosis.Text(true), "\x1b")
	})
}

// BenchmarkDescribe reads and diagnoses 200,000 partitions on 100 brokers, one of which is down.
func BenchmarkDescribe(b *testing.B) {
	var text strings.Builder
	for n := range 200_000 {
		if n%100 == 0 {
			fmt.Fprintf(&text, "Topic: topic-%d\tTopicId: 3nYc0tQeRiuPb1mXw5LkAg\tPartitionCount: 100\tReplicationFactor: 3\tConfigs: min.insync.replicas=2\n", n/100)
		}
		replicas := ids{kafka.BrokerID(n % 100), kafka.BrokerID((n + 1) % 100), kafka.BrokerID((n + 2) % 100)}
		isr := brokers.Without(replicas, ids{7}...)
		fmt.Fprintf(&text, "\tTopic: topic-%d\tPartition: %d\tLeader: %d\tReplicas: %s\tIsr: %s\tElr: \tLastKnownElr: \n",
			n/100, n%100, isr[0], kafka.FormatBrokers(replicas), kafka.FormatBrokers(isr))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		require.Len(b, doctor.Diagnose(read(b, text.String())).Findings, 6000)
	}
}

func TestTheDoctorKnowsThatTheOffsetsTopicStopsGroups(t *testing.T) {
	var evidence []string
	for _, f := range doctor.Diagnose(read(t, `Topic: __consumer_offsets PartitionCount: 50 ReplicationFactor: 2 Configs: min.insync.replicas=2
	Topic: __consumer_offsets Partition: 0 Leader: none Replicas: 1,4 Isr: 1
	Topic: __consumer_offsets Partition: 1 Leader: none Replicas: 4,1 Isr: 1
	Topic: __consumer_offsets Partition: 2 Leader: 2 Replicas: 2,1 Isr: 2
	Topic: orders Partition: 0 Leader: none Replicas: 1 Isr: 1`)).Findings {
		if f.Cause == doctor.GroupsStopped {
			evidence = append(evidence, f.Evidence)
		}
	}
	require.Len(t, evidence, 2)
	assert.Regexp(t, "^__consumer_offsets-0, __consumer_offsets-1 have no leader.* about 2 in 50", evidence[0])
	assert.Regexp(t, "^__consumer_offsets-2 has fewer replicas in sync", evidence[1])
}

func TestNamingTheReleaseKeepsALiveClustersELRFeature(t *testing.T) {
	for version, level := range map[string]string{"4.4": "0", "4.0": "1"} {
		options, err := ParseOptions(map[string]string{"kafka": version})
		require.NoError(t, err)
		options.Base = &snapshot.Snapshot{ServerSettings: kafka.Settings{snapshot.ELRFeature: level}}
		s, err := Read(nil, options)
		require.NoError(t, err)
		assert.Equal(t, level == "1", s.Releases[0].Has(rule.EligibleLeaderReplicas), version)
	}
}
