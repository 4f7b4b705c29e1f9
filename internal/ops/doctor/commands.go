package doctor

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const planPath = "/admin/reassign_partitions"

// tools spells Kafka's commands for one cluster. An address that is unknown is left to a shell variable.
type tools struct {
	address snapshot.Address
	// byAPI is set if the tools take --bootstrap-server, and not --zookeeper.
	byAPI                  bool
	throttles, electsByAPI snapshot.Answer
	hasLogDirs             snapshot.Answer
}

func newTools(s *snapshot.Snapshot) tools {
	t := tools{
		address: s.Address, throttles: s.Releases.Has(rule.ReplicationThrottles), hasLogDirs: s.Releases.Has(rule.ReassignToolLogDirs),
		electsByAPI: s.Releases.Ask(func(p *kafka.Profile) bool { return !snapshot.OnZooKeeper(p) || p.Has(rule.UncleanElectionRequest) }),
	}
	api := s.Releases.Has(rule.ReassignToolUsesAPI)
	t.byAPI = api == snapshot.Yes || api == snapshot.Unknown && (s.Address.ZooKeeper == "" || s.Address.Bootstrap != "")
	return t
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

// script returns a comment and the commands that it explains.
func script(comment string, commands ...string) string {
	return strings.Join(append([]string{"# " + comment}, commands...), "\n")
}

// command joins words that are already quoted.
func (t tools) command(tool string, words ...string) string {
	if !t.address.BareNames {
		tool += ".sh"
	}
	return tool + " " + strings.Join(words, " ")
}

func orVariable(value, name string) string {
	if value == "" {
		return `"$` + name + `"`
	}
	return Quote(value)
}

func (t tools) bootstrap() string {
	words := "--bootstrap-server " + orVariable(t.address.Bootstrap, "BOOTSTRAP")
	if t.address.CommandConfig != "" {
		words += " --command-config " + Quote(t.address.CommandConfig)
	}
	return words
}

func (t tools) connect() string {
	switch {
	case t.byAPI:
		return t.bootstrap()
	case t.address.Chroot == "":
		return "--zookeeper " + orVariable(t.address.ZooKeeper, "ZOOKEEPER")
	}
	return "--zookeeper " + orVariable(t.address.ZooKeeper, "ZOOKEEPER") + Quote(t.address.Chroot)
}

func (t tools) path(p string) string { return path.Join("/", t.address.Chroot, p) }

func (t tools) zk(verb, p string) string {
	return t.command("zookeeper-shell", orVariable(t.address.ZooKeeper, "ZOOKEEPER"), verb, Quote(t.path(p)))
}

func (t tools) describeTopics() string { return t.command("kafka-topics", t.connect(), "--describe") }

func (t tools) describeConfigs(entity string) string {
	return t.command("kafka-configs", t.connect(), "--describe --entity-type", entity)
}

func (t tools) describeLogDirs() string {
	if t.hasLogDirs == snapshot.No {
		return `du -sb "$LOG_DIR"/*`
	}
	return t.command("kafka-log-dirs", t.bootstrap(), "--describe")
}

// alterConfigs changes an entity or, without a name, the default of its type.
func (t tools) alterConfigs(entity, name, action, settings string) string {
	who := "--entity-default"
	if name != "" {
		who = "--entity-name " + Quote(name)
	}
	return t.command("kafka-configs", t.connect(), "--alter --entity-type", entity, who, action, Quote(settings))
}

func (t tools) listBrokers() string {
	if t.byAPI {
		return t.command("kafka-broker-api-versions", t.bootstrap(), "| grep 'id:'")
	}
	return t.zk("ls", "/brokers/ids")
}

func (t tools) listMoves() string {
	if t.byAPI {
		return t.command("kafka-reassign-partitions", t.bootstrap(), "--list")
	}
	return t.zk("get", planPath)
}

func (t tools) startBroker() string {
	return t.command("kafka-server-start", "-daemon config/server.properties")
}

// submit returns the commands that write a plan of one move to a file, and give it to the tool.
func (t tools) submit(id kafka.TopicPartition, replicas []kafka.BrokerID, file, action string) []string {
	return []string{
		"echo " + Quote(plan.Format([]kafka.Move{{Partition: id, Replicas: replicas}}, false)) + " > " + file,
		t.command("kafka-reassign-partitions", t.bootstrap(), action, "--reassignment-json-file", file),
	}
}

// revive returns how to bring brokers back.
func (e *exam) revive(ids []kafka.BrokerID, then string) string {
	var steps []string
	if degraded := filter(ids, func(id kafka.BrokerID) bool { return e.OfflineDirs(id) != nil }); degraded != nil {
		steps, ids = append(steps, mendDisks(degraded, then)), brokers.Without(ids, degraded...)
	}
	running := filter(ids, e.running)
	if stopped := brokers.Without(ids, running...); stopped != nil {
		where := "On its host:"
		if len(stopped) > 1 {
			where = "On each host:"
		}
		steps = append(steps, script(fmt.Sprintf("Start %s. %s %s", phrase.Brokers(stopped), then, where), e.startBroker()))
	}
	if running != nil {
		steps = append(steps, script(fmt.Sprintf("Restore the network between %s and the metadata store. %s Its log says what fails:", phrase.Brokers(running), then),
			"grep -iE 'zookeeper|heartbeat|regist' logs/server.log | tail"))
	}
	return strings.Join(steps, "\n")
}

func (e *exam) reconnect(ids []kafka.BrokerID, p *snapshot.Partition) string {
	leader := "the leader"
	if p.HasState {
		leader = "broker " + p.Leader.String()
	}
	return script(fmt.Sprintf("Restore the network from %s to the inter-broker listener of %s: check firewalls, DNS and certificates.", phrase.Brokers(ids), leader),
		"# If a fetcher thread has died instead, restart the follower. On its host, this shows which, and tests the link:",
		"grep ReplicaFetcher logs/server.log | tail",
		e.command("kafka-broker-api-versions", `--bootstrap-server "$LEADER"`))
}

// wakeController is for replicas that could lead and are up, and yet do not lead.
func (e *exam) wakeController(ids []kafka.BrokerID) string {
	steps := script(sentence(brokersAre(ids))+" up, so a disk may have failed. If this shows an error, mend the disk and restart the broker:", e.describeLogDirs())
	if e.controls.zooKeeper != snapshot.No {
		steps += "\n" + script("If not, and under ZooKeeper, elect a new controller:", e.zk("delete", "/controller"))
	}
	return steps
}

func (e *exam) electUnclean(p *snapshot.Partition, gone []kafka.BrokerID) string {
	warning := fmt.Sprintf("Only if %s gone for good. This LOSES the records that no other replica has:", brokersAre(gone))
	if e.electsByAPI == snapshot.Yes || e.electsByAPI == snapshot.Unknown && e.byAPI {
		connect := strings.Replace(e.bootstrap(), " --command-config ", " --admin.config ", 1)
		return script(warning, e.command("kafka-leader-election", connect, "--election-type unclean --topic", Quote(p.ID.Topic), "--partition", fmt.Sprint(p.ID.Partition)))
	}
	const setting = "unclean.leader.election.enable"
	return script(warning, e.alterConfigs("topics", p.ID.Topic, "--add-config", setting+"=true"), e.zk("delete", "/controller"),
		"# Once it has a leader:", e.alterConfigs("topics", p.ID.Topic, "--delete-config", setting))
}

// abandon returns how to end a move without some of its brokers.
func (e *exam) abandon(m *snapshot.Move, gone []kafka.BrokerID) string {
	if e.Unnoticed(m.Partition) {
		return "" // the plan that is waiting to be read replaces this move
	}
	// Under KRaft a new target that adds nothing would go on waiting for the old one's replicas.
	if e.byAPI && brokers.Within(gone, m.Adding) != nil {
		why := fmt.Sprintf("If %s gone for good, cancel the move. That leaves %v on %s:", brokersAre(gone), m.ID, list(brokers.Without(m.Replicas, m.Adding...)))
		return script(why, e.submit(m.ID, m.Target, "cancel.json", "--cancel --preserve-throttles")...)
	}
	target := brokers.Without(m.Target, gone...)
	for _, id := range brokers.Without(m.ISR, m.Target...) {
		if len(target) < len(m.Target) {
			target = append(target, id)
		}
	}
	if target == nil || !m.HasState {
		return ""
	}
	why := fmt.Sprintf("If %s gone for good, send %v to %s instead", brokersAre(gone), m.ID, list(target))
	if len(target) < len(m.Target) {
		why += ", and add a replica later"
	}
	if e.byAPI {
		return script(why+":", e.submit(m.ID, target, "redirect.json", "--execute --additional")...)
	}
	// The znode is replaced whole, so it must keep the other moves. Too many to print are left to an editor.
	const most = 20
	create := e.zk("create", planPath) + ` "$(cat edited.json)"`
	if len(e.moves) <= most {
		moves := []kafka.Move{{Partition: m.ID, Replicas: target}}
		for p, other := range e.moves {
			if other != m {
				moves = append(moves, kafka.Move{Partition: p.ID, Replicas: other.Target})
			}
		}
		slices.SortFunc(moves, func(a, b kafka.Move) int { return a.Partition.Compare(b.Partition) })
		create = e.zk("create", planPath) + " " + Quote(plan.Format(moves, false))
	} else {
		why += ". Save the plan's znode as edited.json, and change it there"
	}
	return script(why+". This tool cannot cancel, so replace the plan and make a new controller read it:", e.zk("delete", planPath), create, e.zk("delete", "/controller"))
}
