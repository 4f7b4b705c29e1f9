package doctor

import (
	"path"
	"regexp"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const planPath, deletionsPath = "/admin/reassign_partitions", "/admin/delete_topics"

// The releases that brought each of these parts of Kafka's tools, by its source.
const (
	sinceTopicsTool       = "0.8.1" // with -daemon, and a command on the line of zookeeper-shell
	sinceConfigsTool      = "0.9.0"
	sinceBrokerConfigs    = "0.10.1"
	sinceAPIVersionsTool  = "0.10.2"
	sinceLogDirsTool      = "1.0"
	sinceLogDirsConfig    = "2.1" // its --command-config
	sinceTopicsByAPI      = "2.2"
	sinceVersionFlag      = "2.3"
	sinceElectionTool     = "2.4"
	sinceConfigsByAPI     = "2.5"
	sinceReassignByAPI    = "2.6"
	sinceControllerConfig = "4.0" // config/controller.properties, which was in config/kraft
)

// tools spells Kafka's commands for one cluster. An address that is unknown is left to a shell variable.
type tools struct {
	address  snapshot.Address
	releases snapshot.Releases
	// byAPI is set if the tools take --bootstrap-server, and not --zookeeper.
	byAPI                  bool
	throttles, electsByAPI snapshot.Answer
	onKRaft                bool
}

func newTools(s *snapshot.Snapshot) tools {
	t := tools{
		address: s.Address, releases: s.Releases, throttles: s.Releases.Has(rule.ReplicationThrottles),
		electsByAPI: s.Releases.Ask(func(p *kafka.Profile) bool { return !snapshot.OnZooKeeper(p) || p.Has(rule.UncleanElectionRequest) }),
		onKRaft:     s.Releases.Ask(snapshot.OnZooKeeper) == snapshot.No,
	}
	api := s.Releases.Has(rule.ReassignToolUsesAPI)
	t.byAPI = api == snapshot.Yes || api == snapshot.Unknown && (s.Address.ZooKeeper == "" || s.Address.Bootstrap != "")
	return t
}

// has says whether the cluster's tools are of a release or later.
func (t tools) has(since string) snapshot.Answer {
	first, _ := kafka.ParseBound(since)
	switch n := len(t.releases); {
	case n > 0 && t.releases[0].Version().Compare(first) >= 0:
		return snapshot.Yes
	case n > 0 && t.releases[n-1].Version().Compare(first) < 0:
		return snapshot.No
	}
	return snapshot.Unknown
}

// needing says so above a command that only some of the possible releases have.
func (t tools) needing(since, command string) string {
	if t.has(since) == snapshot.Unknown {
		return "# From Kafka " + since + ":\n" + command
	}
	return command
}

// Quote returns a word as a POSIX shell must be given it.
func Quote(word string) string {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-/:,=@+", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var expanded = regexp.MustCompile(`^(?:(~[\w.-]*/)|(\$\w+|\$\{\w+\})(?:/|$))`)

// quoteFile is Quote for a file as the user typed it, so a home directory or a variable at its start still expands.
func quoteFile(file string) string {
	match := expanded.FindStringSubmatch(file)
	if match == nil {
		return Quote(file)
	}
	start, rest := match[1], file[len(match[1])+len(match[2]):]
	if start == "" {
		start = `"` + match[2] + `"`
	}
	if rest == "" {
		return start
	}
	return start + Quote(rest)
}

// script returns a comment and the commands that it explains.
func script(comment string, commands ...string) string {
	return strings.Join(append([]string{"# " + comment}, commands...), "\n")
}

// command joins words that are already quoted.
func (t tools) command(tool string, words ...string) string {
	if !t.address.BareNames {
		tool += ".sh"
	}
	return strings.Join(append([]string{tool}, words...), " ")
}

func orVariable(value, name string) string {
	if value == "" {
		return `"$` + name + `"`
	}
	return Quote(value)
}

func (t tools) server() string {
	return "--bootstrap-server " + orVariable(t.address.Bootstrap, "BOOTSTRAP")
}

// credentials is empty, or begins with a space.
func (t tools) credentials(flag string) string {
	if t.address.CommandConfig == "" {
		return ""
	}
	return " " + flag + " " + quoteFile(t.address.CommandConfig)
}

func (t tools) bootstrap() string { return t.server() + t.credentials("--command-config") }

func (t tools) zooKeeper() string {
	words := "--zookeeper " + orVariable(t.address.ZooKeeper, "ZOOKEEPER")
	if t.address.Chroot != "" {
		words += Quote(t.address.Chroot)
	}
	return words
}

func (t tools) path(p string) string { return path.Join("/", t.address.Chroot, p) }

// zk runs one command in ZooKeeper's shell. data is quoted already.
func (t tools) zk(verb, p string, data ...string) string {
	shell := t.command("zookeeper-shell", orVariable(t.address.ZooKeeper, "ZOOKEEPER"))
	words := strings.Join(append([]string{verb, Quote(t.path(p))}, data...), " ")
	if t.has(sinceTopicsTool) == snapshot.No {
		return "echo " + words + " | " + shell
	}
	return shell + " " + words
}

func (t tools) describeTopics() string {
	switch {
	case t.byAPI:
		return t.needing(sinceTopicsByAPI, t.command("kafka-topics", t.bootstrap(), "--describe"))
	case t.has(sinceTopicsTool) == snapshot.No:
		return t.command("kafka-list-topic", t.zooKeeper())
	}
	return t.needing(sinceTopicsTool, t.command("kafka-topics", t.zooKeeper(), "--describe"))
}

func (t tools) configs(entity string, words ...string) string {
	connect, since := t.zooKeeper(), sinceConfigsTool
	if t.byAPI {
		connect, since = t.bootstrap(), sinceConfigsByAPI
	} else if entity == "brokers" {
		since = sinceBrokerConfigs
	}
	return t.needing(since, t.command("kafka-configs", append([]string{connect}, words...)...))
}

func (t tools) describeConfigs(entity string) string {
	if t.has(sinceConfigsTool) == snapshot.No {
		return t.describeTopics() // brokers had no dynamic settings
	}
	return t.configs(entity, "--describe --entity-type", entity)
}

// alterConfigs adds or deletes settings of an entity or, without a name, of the default of its type.
func (t tools) alterConfigs(entity, name string, deletes bool, settings []string) string {
	if t.has(sinceConfigsTool) == snapshot.No {
		words := []string{t.zooKeeper(), "--alter --topic", Quote(name)}
		for _, setting := range settings {
			words = append(words, map[bool]string{true: "--delete-config", false: "--config"}[deletes], Quote(setting))
		}
		return t.command("kafka-topics", words...)
	}
	who := "--entity-default"
	if name != "" {
		who = "--entity-name " + Quote(name)
	}
	action := map[bool]string{true: "--delete-config", false: "--add-config"}[deletes]
	return t.configs(entity, "--alter --entity-type", entity, who, action, Quote(strings.Join(settings, ",")))
}

func (t tools) describeLogDirs() string {
	since := sinceLogDirsTool
	if t.address.CommandConfig != "" {
		since = sinceLogDirsConfig
	}
	if t.has(since) == snapshot.No {
		return `du -sb "$LOG_DIR"/*`
	}
	return t.needing(since, t.command("kafka-log-dirs", t.bootstrap(), "--describe"))
}

func (t tools) listBrokers() string {
	if t.byAPI {
		return t.needing(sinceAPIVersionsTool, t.command("kafka-broker-api-versions", t.bootstrap(), "| grep 'id:'"))
	}
	return t.zk("ls", "/brokers/ids")
}

// reachLeader tests the link to a leader.
func (t tools) reachLeader() string {
	if t.has(sinceAPIVersionsTool) != snapshot.Yes {
		return `nc -vz "${LEADER%:*}" "${LEADER##*:}"`
	}
	return t.command("kafka-broker-api-versions", `--bootstrap-server "$LEADER"`+t.credentials("--command-config"))
}

func (t tools) showVersion() string {
	if t.has(sinceVersionFlag) != snapshot.Yes {
		return "ls libs/kafka_*.jar"
	}
	return t.command("kafka-topics", "--version")
}

func (t tools) reassign(words ...string) string {
	return t.needing(sinceReassignByAPI, t.command("kafka-reassign-partitions", append([]string{t.bootstrap()}, words...)...))
}

func (t tools) listMoves() string {
	if t.byAPI {
		return t.reassign("--list")
	}
	return t.zk("get", planPath)
}

// daemon starts a server in the background, with one of the files of settings that come with Kafka.
func (t tools) daemon(tool, file string) string {
	if t.onKRaft && t.has(sinceControllerConfig) == snapshot.No {
		file = "kraft/" + file
	}
	if t.has(sinceTopicsTool) == snapshot.No {
		return "nohup " + t.command(tool, "config/"+file, "&")
	}
	return t.command(tool, "-daemon", "config/"+file)
}
