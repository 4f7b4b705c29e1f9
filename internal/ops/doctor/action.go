package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/tool/reassign"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// action is one thing that an operator does. Its three forms must mean the same.
type action interface {
	// commands are Kafka's. There are none for work by hand, such as changing a disk.
	commands(t tools) []string
	// lines are those of a scenario.
	lines() []string
	play(ctx context.Context, c *engine.Cluster) error
}

// mender is an action that makes sense only against a fault, which a rebuilt cluster may lack.
type mender interface {
	// finds is called inside [engine.Cluster.Inspect].
	finds(c *engine.Cluster) bool
}

func inState(c *engine.Cluster, state driver.State, ids []kafka.BrokerID) []kafka.BrokerID {
	return filter(ids, func(id kafka.BrokerID) bool {
		return (id == kafka.Quorum || c.FindMachine(id) != nil) && c.World().State(id) == state
	})
}

// strike does something to those of some nodes that are in the state for it. An earlier fix may have seen to the others.
func strike(c *engine.Cluster, kind event.FaultKind, from driver.State, ids []kafka.BrokerID) error {
	if c.Inspect(func() { ids = inState(c, from, ids) }); ids == nil {
		return nil
	}
	return c.Strike(kind, engine.Nodes{IDs: ids})
}

// wait does nothing, which is the cure for much.
type wait struct{}

func (wait) commands(tools) []string                     { return nil }
func (wait) lines() []string                             { return nil }
func (wait) play(context.Context, *engine.Cluster) error { return nil }

// start starts brokers that are down, or the metadata store.
type start []kafka.BrokerID

func (a start) commands(t tools) []string {
	switch {
	case a[0] != kafka.Quorum:
		return []string{t.daemon("kafka-server-start", "server.properties")}
	case t.onKRaft:
		return []string{t.daemon("kafka-server-start", "controller.properties")}
	}
	return []string{t.daemon("zookeeper-server-start", "zookeeper.properties")}
}

func (a start) lines() []string { return []string{"start " + list(a)} }

func (a start) finds(c *engine.Cluster) bool { return len(inState(c, driver.Down, a)) == len(a) }

func (a start) play(_ context.Context, c *engine.Cluster) error {
	return strike(c, event.Start, driver.Down, a)
}

// resume lets frozen processes go on.
type resume []kafka.BrokerID

func (resume) commands(tools) []string { return nil }
func (a resume) lines() []string       { return []string{"resume " + list(a)} }

func (a resume) play(_ context.Context, c *engine.Cluster) error {
	return strike(c, event.Resume, driver.Paused, a)
}

// addBroker starts a broker that the cluster has never had.
type addBroker kafka.BrokerID

func (addBroker) commands(t tools) []string { return start{0}.commands(t) }
func (a addBroker) lines() []string         { return []string{fmt.Sprint("add broker ", int32(a))} }

func (a addBroker) play(ctx context.Context, c *engine.Cluster) error {
	known := false
	if c.Inspect(func() { known = c.FindMachine(kafka.BrokerID(a)) != nil }); known {
		return nil
	}
	return c.AddBroker(ctx, kafka.BrokerID(a), "")
}

// stop shuts a broker down in good order.
type stop kafka.BrokerID

func (stop) commands(t tools) []string {
	// The script only sends a signal, and a broker that starts before the last has ended finds its directories locked.
	return []string{t.command("kafka-server-stop"), `while pgrep -f 'kafka\.Kafka' >/dev/null; do sleep 1; done`}
}

func (a stop) lines() []string { return []string{fmt.Sprint("stop ", int32(a))} }

func (a stop) play(ctx context.Context, c *engine.Cluster) error {
	var running []kafka.BrokerID
	if c.Inspect(func() { running = inState(c, driver.Running, []kafka.BrokerID{kafka.BrokerID(a)}) }); running == nil {
		return nil
	}
	return c.Stop(ctx, engine.Nodes{IDs: running})
}

// heal mends the network. That also frees a replica that a scenario has stalled.
type heal struct{ stalled bool }

func (heal) commands(tools) []string { return nil }
func (heal) lines() []string         { return []string{"heal"} }

func (a heal) finds(c *engine.Cluster) bool { return a.stalled || len(c.World().Troubles()) > 0 }

func (heal) play(_ context.Context, c *engine.Cluster) error { return c.Heal() }

// mendDisk is work by hand on one log directory, or on a broker's only one.
type mendDisk struct {
	broker kafka.BrokerID
	dir    int
	work   diskWork
}

// diskWork is spelt as in a scenario.
type diskWork string

const (
	growDisk    diskWork = "size=none"
	replaceDisk diskWork = "wipe"
	speedUpDisk diskWork = "ok"
)

func (mendDisk) commands(tools) []string { return nil }

func (a mendDisk) lines() []string {
	line := fmt.Sprintf("disk %v %s", a.broker, a.work)
	if a.dir > 0 {
		line += fmt.Sprintf(" dir=%d", a.dir)
	}
	return []string{line}
}

func (a mendDisk) finds(c *engine.Cluster) bool {
	m := c.FindMachine(a.broker)
	if m != nil && a.work == speedUpDisk {
		return m.Disk.Rate() > 0
	}
	return m != nil && !m.Disk.Plain()
}

func (a mendDisk) play(_ context.Context, c *engine.Cluster) error {
	switch a.work {
	case speedUpDisk:
		return c.LimitDisk(a.broker, 0)
	case growDisk:
		return c.ResizeDir(a.broker, a.dir, 0)
	}
	return c.WipeDir(a.broker, a.dir)
}

// configure changes the settings of a topic or, without one, of a broker or [kafka.AllBrokers]. An empty value deletes a setting.
type configure struct {
	topic   string
	broker  kafka.BrokerID
	changes kafka.Settings
}

func (a configure) commands(t tools) (commands []string) {
	entity, name := "topics", a.topic
	if a.topic == "" {
		if entity = "brokers"; a.broker != kafka.AllBrokers {
			name = a.broker.String()
		}
	}
	var added, deleted []string
	for _, key := range slices.Sorted(maps.Keys(a.changes)) {
		if value := a.changes[key]; value == "" {
			deleted = append(deleted, key)
		} else {
			added = append(added, key+"="+value)
		}
	}
	if added != nil {
		commands = append(commands, t.alterConfigs(entity, name, false, added))
	}
	if deleted != nil {
		commands = append(commands, t.alterConfigs(entity, name, true, deleted))
	}
	return commands
}

func (a configure) lines() []string {
	who := "topic " + a.topic
	if a.topic == "" && a.broker == kafka.AllBrokers {
		who = "broker default"
	} else if a.topic == "" {
		who = "broker " + a.broker.String()
	}
	return []string{"config " + who + settingWords(a.changes)}
}

func settingWords(settings kafka.Settings) (words string) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		words += " " + key + "=" + scenarioWord(settings[key])
	}
	return words
}

func scenarioWord(text string) string {
	if text != "" && Quote(text) != text || strings.Contains(text, ",") {
		return strconv.Quote(text)
	}
	return text
}

func (a configure) play(ctx context.Context, c *engine.Cluster) error {
	if a.topic != "" {
		return c.ConfigureTopic(ctx, a.topic, a.changes)
	}
	return c.ConfigureBroker(ctx, a.broker, a.changes)
}

// electUnclean asks for an unclean election.
type electUnclean kafka.TopicPartition

func (a electUnclean) commands(t tools) []string {
	return []string{t.needing(sinceElectionTool, t.command("kafka-leader-election", t.server()+t.credentials("--admin.config"),
		"--election-type unclean --topic", Quote(a.Topic), "--partition", fmt.Sprint(a.Partition)))}
}

func (a electUnclean) lines() []string {
	return []string{fmt.Sprintf("elect %v unclean", kafka.TopicPartition(a))}
}

func (a electUnclean) play(ctx context.Context, c *engine.Cluster) error {
	return c.Elect(ctx, kafka.TopicPartition(a), true)
}

// pause gives the controller time to act, before a step that would otherwise undo the one before.
type pause time.Duration

func (a pause) commands(tools) []string {
	return []string{fmt.Sprintf("sleep %.0f", time.Duration(a).Seconds())}
}

func (a pause) lines() []string { return []string{fmt.Sprint("wait ", time.Duration(a))} }

func (a pause) play(ctx context.Context, c *engine.Cluster) error {
	return c.Wait(ctx, time.Duration(a))
}

// znode deletes a znode or, with moves, creates it as a plan.
type znode struct {
	path, chrooted string
	moves          []kafka.Move
}

func (t tools) znode(path string, moves ...kafka.Move) znode { return znode{path, t.path(path), moves} }

// newController deletes /controller. Whoever takes over reads everything anew, and tells every broker.
func (t tools) newController() znode { return t.znode("/controller") }

func (a znode) commands(t tools) []string {
	if a.moves == nil {
		return []string{t.zk("delete", a.path)}
	}
	const most = 20 // a long plan would not fit in one argument
	json := Quote(plan.Format(a.moves, false))
	if len(a.moves) <= most || t.has(sinceTopicsTool) == snapshot.No {
		return []string{t.zk("create", a.path, json)}
	}
	return []string{"echo create " + Quote(a.chrooted) + " " + json + " | " + t.command("zookeeper-shell", orVariable(t.address.ZooKeeper, "ZOOKEEPER"))}
}

func (a znode) lines() []string {
	if a.moves == nil {
		return []string{"zk delete " + scenarioWord(a.chrooted)}
	}
	return []string{"zk create " + scenarioWord(a.chrooted) + " " + plan.Format(a.moves, false)}
}

func (a znode) play(ctx context.Context, c *engine.Cluster) error {
	if a.moves == nil {
		return c.DeleteZNode(ctx, a.chrooted)
	}
	return c.CreateZNode(ctx, a.chrooted, plan.Format(a.moves, false))
}

// markForDeletion asks for a topic's deletion. kafka-topics would take the name as a pattern.
type markForDeletion znode

func (a markForDeletion) commands(t tools) []string { return []string{t.zk("create", a.path, "''")} }
func (a markForDeletion) lines() []string           { return []string{"zk create " + scenarioWord(a.chrooted)} }

func (a markForDeletion) play(ctx context.Context, c *engine.Cluster) error {
	return c.CreateZNode(ctx, a.chrooted, "")
}

// submit returns the commands that write a plan of one move to a file, and give it to the tool.
func (t tools) submit(move kafka.Move, file, action string) []string {
	return []string{"echo " + Quote(plan.Format([]kafka.Move{move}, false)) + " > " + file, t.reassign(action, "--reassignment-json-file", file)}
}

// cancel ends one move, and leaves the throttles to the others.
type cancel kafka.Move

func (a cancel) commands(t tools) []string {
	return t.submit(kafka.Move(a), "cancel.json", "--cancel --preserve-throttles")
}

func (a cancel) lines() []string {
	return []string{fmt.Sprintf("reassign cancel partition=%v preserve-throttles", a.Partition)}
}

func (a cancel) play(ctx context.Context, c *engine.Cluster) error {
	return c.RunPlan(ctx, reassign.Options{Moves: []kafka.Move{kafka.Move(a)}, PreserveThrottles: true}, reassign.Tool.Cancel).Err
}

// redirect gives one move a new target.
type redirect kafka.Move

func (a redirect) commands(t tools) []string {
	return t.submit(kafka.Move(a), "redirect.json", "--execute --additional")
}

func (a redirect) lines() []string {
	return []string{fmt.Sprintf("reassign %v replicas=%s additional", a.Partition, list(a.Replicas))}
}

func (a redirect) play(ctx context.Context, c *engine.Cluster) error {
	return c.Reassign(ctx, reassign.Options{Moves: []kafka.Move{kafka.Move(a)}, Additional: true}).Err
}

// readFromLeaders starts a group's consumers again, without client.rack.
type readFromLeaders []engine.Consume

func (readFromLeaders) commands(tools) []string { return nil }

func withoutRack(consume engine.Consume) engine.Consume {
	consume.Settings = maps.Clone(consume.Settings)
	delete(consume.Settings, "client.rack")
	return consume
}

// lines has the new consumers as comments, since a scenario cannot start one twice with different settings.
func (a readFromLeaders) lines() []string {
	lines := []string{"consumer stop group=" + scenarioWord(a[0].Group)}
	for _, consume := range a {
		options := kafka.Settings{"group": consume.Group, "member": consume.Member, "commit": consume.Commit, "to": consume.Output, "txn": consume.TransactionalID}
		if consume.Processing > 0 {
			options["processing"] = consume.Processing.String()
		}
		maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
		words := settingWords(options) + settingWords(withoutRack(consume).Settings)
		if consume.Partitions == nil {
			lines = append(lines, "# consume "+consume.Topic+words)
		}
		for _, n := range consume.Partitions {
			lines = append(lines, fmt.Sprintf("# consume %s-%d%s", consume.Topic, n, words))
		}
	}
	return lines
}

func (a readFromLeaders) play(_ context.Context, c *engine.Cluster) (err error) {
	for _, consumer := range c.Consumers() {
		if running, _ := consumer.Status(); running && consumer.Group() == a[0].Group {
			err = errors.Join(err, consumer.Stop())
		}
	}
	for _, consume := range a {
		_, refusal := c.StartConsumer(withoutRack(consume))
		err = errors.Join(err, refusal)
	}
	return err
}
