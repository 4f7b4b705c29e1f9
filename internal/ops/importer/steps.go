package importer

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// catchUpTime is long enough for a replica with little to copy to join the ISR, and for the controller to hear of it.
	catchUpTime = 15 * time.Second
	// changeTime is more than ZooKeeper takes for one partition, where they go one after another.
	changeTime = 10 * time.Millisecond
)

func (b *builder) onZooKeeper() bool { return snapshot.OnZooKeeper(b.profile) }

// settle waits until every broker has heard of a change to so many partitions.
func (b *builder) settle(partitions int) { b.wait(catchUpTime + b.timeFor(partitions)) }

func (b *builder) timeFor(partitions int) time.Duration {
	if !b.onZooKeeper() {
		return 0
	}
	return (time.Duration(partitions) * changeTime).Truncate(time.Second)
}

func (b *builder) createCluster() {
	s := b.snapshot
	c := &script.Cluster{Kafka: b.profile.Version().String(), IDs: b.ids, Settings: b.staticSettings()}
	if b.cluster = c; b.dirCount > 1 {
		c.Dirs = b.dirCount
	}
	if modes := snapshot.Modes(b.profile.Version()); len(modes) > 1 {
		c.Metadata = b.profile.Metadata()
	}
	if s.Releases.Ask(snapshot.OnZooKeeper) == snapshot.Unknown {
		plane := map[bool]string{true: "ZooKeeper", false: "KRaft"}[b.onZooKeeper()]
		b.caveats = slices.Insert(b.caveats, 0, fmt.Sprintf("Nothing shows the control plane, so it is taken to be %s. Give your own with --metadata.", plane))
	}
	if first := s.Releases[0].Version(); first != s.Releases[len(s.Releases)-1].Version() {
		b.caveats = slices.Insert(b.caveats, 0, fmt.Sprintf("The format fits %v, and this is %s. Give your own with --kafka.", s.Releases, c.Kafka))
	}
	if up := b.up(b.ids); b.onZooKeeper() {
		controller := up[0]
		if s.Controller != nil && slices.Contains(up, *s.Controller) {
			controller = *s.Controller
		} else {
			b.caveat("No live controller is shown, so broker %v is taken to be it.", controller)
		}
		if c.Chroot = s.Address.Chroot; controller != b.ids[0] {
			c.Controller = &controller
		}
	}
	c.Racks = b.racks()
	b.lines = append(b.lines, script.Line{})
	b.add(c)
}

// racks gives a broker that shows none, as one that is down does not, a rack of its own.
func (b *builder) racks() (racks []string) {
	var unknown brokerList
	for _, id := range b.ids {
		if known := b.snapshot.Brokers[id]; known != nil && known.Rack != "" {
			racks = append(racks, known.Rack)
		} else {
			racks, unknown = append(racks, "unknown-"+id.String()), append(unknown, id)
		}
	}
	if len(unknown) == len(b.ids) {
		return nil
	}
	if unknown != nil {
		b.caveat("A broker that shows no rack has one of its own: %s.", phrase.Brokers(unknown))
	}
	return racks
}

// keepLeaders turns the automatic rebalance off if it would move a leader: at its next check, or in the course of the rebuilding.
func (b *builder) keepLeaders() {
	outlasts := b.elapsed+catchUpTime >= b.config.LeaderImbalanceCheckInterval
	if b.config.AutoLeaderRebalance && slices.ContainsFunc(b.partitions, func(p *partition) bool {
		preferred := p.replicas()[0]
		inSync := !slices.Contains(p.stalled(), preferred) && !slices.Contains(b.down, preferred) || slices.Contains(p.joining, preferred)
		return preferred != p.leader && (inSync || outlasts)
	}) {
		b.cluster.Settings["auto.leader.rebalance.enable"] = "false"
		b.caveat("auto.leader.rebalance.enable is off, so that leaders stay where they are and do not go back to the preferred replica.")
	}
}

// createTopics lists each leader first, since that is who comes to lead. A reassignment then puts the
// lists in order, which moves no leader, and adds the replicas that some partitions have more than others.
func (b *builder) createTopics() {
	b.section("The topics.")
	var corrections []kafka.Move
	for _, t := range b.topics {
		shortest := slices.MinFunc(t.partitions, func(p, q *partition) int { return len(p.origin) - len(q.origin) })
		c := &script.Topic{Name: t.name, Settings: b.creationSettings(t)}
		for _, p := range t.partitions {
			first := append(brokerList{p.founder}, brokers.Without(p.origin, p.founder)...)[:len(shortest.origin)]
			if c.Replicas = append(c.Replicas, first); !slices.Equal(first, p.origin) {
				corrections = append(corrections, kafka.Move{Partition: p.id, Replicas: p.origin})
			}
		}
		b.add(c)
	}
	if corrections != nil {
		b.section("Each topic was made with its leaders first. This gives the lists their real order, and moves no leader.")
		if b.onZooKeeper() {
			b.wait(catchUpTime) // a new controller checks the leaders' balance after five seconds
		}
		b.add(&script.Reassign{Moves: corrections})
		b.settle(len(corrections))
	}
}

func (b *builder) startMoves() {
	var moves, detours, written []kafka.Move
	unnoticed := false
	for _, p := range b.partitions {
		if p.target != nil {
			moves = append(moves, kafka.Move{Partition: p.id, Replicas: p.firstTarget()})
		}
		if p.detour != nil {
			detours = append(detours, kafka.Move{Partition: p.id, Replicas: p.detour})
		}
		if p.pasted != nil && p.pasted.Planned != nil {
			written = append(written, kafka.Move{Partition: p.id, Replicas: p.pasted.Planned})
			unnoticed = unnoticed || b.snapshot.Unnoticed(p.pasted)
		}
	}
	if moves == nil {
		if unnoticed {
			b.caveat("Not rebuilt: the plan that the controller has not read. A controller here misses one only while another move runs.")
		}
		return
	}
	b.section("The moves that are running.")
	if detours != nil {
		b.add(&script.Reassign{Moves: detours})
	}
	znode := path.Join("/", b.snapshot.Address.Chroot, "/admin/reassign_partitions")
	if written != nil && b.onZooKeeper() && b.profile.Has(rule.ReassignToolUsesAPI) {
		b.add(&script.ZK{Op: script.ZKCreate, Path: znode, JSON: plan.Format(moves, false)})
	} else {
		b.add(&script.Reassign{Moves: moves, Additional: detours != nil})
	}
	b.settle(len(moves))
	b.electNewReplicas(func(p *partition) bool { return p.joining == nil })
	if unnoticed && b.onZooKeeper() {
		b.section("The plan's znode is replaced by hand, which the controller does not notice.")
		b.add(&script.ZK{Op: script.ZKDelete, Path: znode}, &script.ZK{Op: script.ZKCreate, Path: znode, JSON: plan.Format(written, false)})
	}
}

// firstTarget is the target, with a new replica that is to lead at its head.
func (p *partition) firstTarget() brokerList {
	if p.leader == p.founder {
		return p.target
	}
	return append(brokerList{p.leader}, brokers.Without(p.target, p.leader)...)
}

// orderTargets ends what [partition.firstTarget] began. It names every move, so that "reassign cancel" covers them all.
func (b *builder) orderTargets() {
	var moves []kafka.Move
	reordered := false
	for _, p := range b.partitions {
		if p.target != nil {
			moves, reordered = append(moves, kafka.Move{Partition: p.id, Replicas: p.target}), reordered || p.firstTarget()[0] != p.target[0]
		}
	}
	if reordered {
		b.section("The new replicas that lead were put first, to be elected. This gives the targets their real order.")
		b.add(&script.Reassign{Moves: moves, Additional: true})
		b.settle(len(moves))
	}
}

func (b *builder) electNewReplicas(chosen func(*partition) bool) {
	elected := 0
	for _, p := range b.partitions {
		if p.leader != p.founder && chosen(p) {
			b.add(&script.Elect{Partition: p.id})
			elected++
		}
	}
	if elected > 0 {
		b.settle(elected)
	}
}
