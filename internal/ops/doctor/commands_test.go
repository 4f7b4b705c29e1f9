package doctor_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// troubles has a partition without a leader, one under min ISR, and a move to a broker of which nothing is known.
const troubles = `Topic:t	PartitionCount:3	ReplicationFactor:2	Configs:min.insync.replicas=2
	Topic: t	Partition: 0	Leader: -1	Replicas: 1,2	Isr: 1
	Topic: t	Partition: 1	Leader: 2	Replicas: 2,3	Isr: 2
	Topic: t	Partition: 2	Leader: 3	Replicas: 3,4,2	Isr: 3,2
{"version":1,"partitions":[{"topic":"t","partition":2,"replicas":[3,4]}]}`

// arrivals has the first release with each tool, and each flag of it, as Kafka's source has them.
var arrivals = map[string]string{
	"kafka-list-topic": "0.8.0", "kafka-list-topic --zookeeper": "0.8.0",
	"zookeeper-shell": "0.8.0", "kafka-server-start": "0.8.0", "kafka-server-start -daemon": "0.8.1",
	"kafka-topics": "0.8.1", "kafka-topics --zookeeper": "0.8.1", "kafka-topics --describe": "0.8.1", "kafka-topics --alter": "0.8.1", "kafka-topics --topic": "0.8.1",
	"kafka-topics --config": "0.8.1", "kafka-topics --delete-config": "0.8.2",
	"kafka-topics --bootstrap-server": "2.2", "kafka-topics --command-config": "2.2", "kafka-topics --version": "2.3",
	"kafka-configs": "0.9", "kafka-configs --zookeeper": "0.9", "kafka-configs --alter": "0.9", "kafka-configs --describe": "0.9",
	"kafka-configs --entity-type": "0.9", "kafka-configs --entity-name": "0.9", "kafka-configs --add-config": "0.9", "kafka-configs --delete-config": "0.9",
	"kafka-configs --bootstrap-server": "2.5", "kafka-configs --command-config": "2.5", // for topics
	"kafka-broker-api-versions": "0.10.2", "kafka-broker-api-versions --bootstrap-server": "0.10.2", "kafka-broker-api-versions --command-config": "0.10.2",
	"kafka-log-dirs": "1.0", "kafka-log-dirs --bootstrap-server": "1.0", "kafka-log-dirs --describe": "1.0", "kafka-log-dirs --command-config": "2.1",
	"kafka-leader-election": "2.4", "kafka-leader-election --bootstrap-server": "2.4", "kafka-leader-election --admin.config": "2.4",
	"kafka-leader-election --election-type": "2.4", "kafka-leader-election --topic": "2.4", "kafka-leader-election --partition": "2.4",
	"kafka-reassign-partitions": "0.8.0", "kafka-reassign-partitions --bootstrap-server": "2.6", "kafka-reassign-partitions --command-config": "2.6",
	"kafka-reassign-partitions --list": "2.6", "kafka-reassign-partitions --cancel": "2.6", "kafka-reassign-partitions --preserve-throttles": "2.6",
	"kafka-reassign-partitions --execute": "0.8.1", "kafka-reassign-partitions --additional": "2.6", "kafka-reassign-partitions --reassignment-json-file": "0.8.1",
}

var invocation = regexp.MustCompile(`(?m)([a-z-]+)\.sh( .*)?$`)

func TestNoReleaseIsGivenAToolOrFlagThatItLacks(t *testing.T) {
	used := map[string]bool{}
	for _, profile := range snapshot.AllReleases() {
		if name := profile.Version().String(); name >= "1" && !strings.HasSuffix(name, ".0") {
			continue // a patch release adds no tool
		}
		for _, live := range [][]kafka.BrokerID{nil, {2, 3}, {2, 3, 4}} {
			s := read(t, troubles, paste.Options{Live: live})
			s.Releases, s.Address.CommandConfig = snapshot.Releases{profile}, "c.properties"
			if second := s.Partitions[1]; live != nil {
				second.Logs = map[kafka.BrokerID]snapshot.Log{3: {Fetching: snapshot.Known(len(live) == 2)}}
			}
			for _, m := range invocation.FindAllStringSubmatch(doctor.Diagnose(s).Text(true), -1) {
				for _, word := range append(strings.Fields(m[2]), "") {
					name := strings.TrimSpace(m[1] + " " + word)
					if word != "" && word[0] != '-' {
						continue
					}
					since, err := kafka.ParseBound(arrivals[name])
					require.NoError(t, err, name)
					version := profile.Version()
					gone, _ := kafka.ParseBound(map[string]string{"--zookeeper": "3.0"}[word])
					setsWhatItLacks := strings.Contains(m[2], "--alter --topic") && version.String() < "0.8.2" // nor can it have these troubles
					assert.True(t, version.Compare(since) >= 0 && (word != "--zookeeper" || version.Compare(gone) < 0) || setsWhatItLacks, "%v lacks %s", version, name)
					used[name] = true
				}
			}
		}
	}
	assert.Greater(t, len(used), 30)
}

func TestACommandThatOnlySomeOfThePossibleReleasesHaveSaysSo(t *testing.T) {
	assert.Contains(t, doctor.Diagnose(read(t, troubles, paste.Options{})).Text(true), "# From Kafka ")
}

func TestAShellReadsTheCredentialsFileAsItWasTyped(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no shell")
	}
	for typed, want := range map[string]string{
		"/my dir/c.properties": "/my dir/c.properties", "~/c.properties": "/home/a b/c.properties", "~/it's here": "/home/a b/it's here",
		"$HOME/x y": "/home/a b/x y", "${HOME}": "/home/a b", "a;$(b)`c`": "a;$(b)`c`",
	} {
		s := read(t, troubles, release(t, "2.8"))
		s.Address.CommandConfig = typed
		word := regexp.MustCompile(`--command-config (.*) --describe`).FindStringSubmatch(doctor.Diagnose(s).Text(true))[1]
		echo := exec.CommandContext(t.Context(), shell, "-c", "printf '<%s>' "+word)
		echo.Env = []string{"HOME=/home/a b"}
		got, err := echo.Output()
		require.NoError(t, err)
		assert.Equal(t, "<"+want+">", string(got))
	}
}
