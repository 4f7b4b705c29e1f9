package importer

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// catchUpTime is long enough for a replica with little to copy to join the ISR, and for the controller to hear of it.
const catchUpTime = 15 * time.Second

func (b *builder) onZooKeeper() bool { return snapshot.OnZooKeeper(b.profile) }

func (b *builder) createCluster() {
	s := b.snapshot
	c := &script.Cluster{Kafka: b.profile.Version().String(), IDs: b.ids, Settings: b.staticSettings()}
	if first := s.Releases[0].Version(); first != s.Releases[len(s.Releases)-1].Version() {
		b.caveats = slices.Insert(b.caveats, 0, fmt.Sprintf("The format fits %v, and this is %s. Give isrsim import your own with --kafka.", s.Releases, c.Kafka))
	}
	if modes := snapshot.Modes(b.profile.Version()); modes[len(modes)-1].Metadata() != b.profile.Metadata() {
		c.Metadata = b.profile.Metadata()
	}
	if up := b.up(b.ids); b.onZooKeeper() {
		if c.Chroot, b.controller = s.Address.Chroot, up[0]; s.Controller != nil && slices.Contains(up, *s.Controller) {
			b.controller = *s.Controller
		}
		if b.controller != b.ids[0] {
			c.Controller = new(b.controller)
		}
	}
	for _, id := range b.ids {
		if known := s.Brokers[id]; known != nil && known.Rack != "" {
			c.Racks = append(c.Racks, known.Rack)
		}
	}
	if c.Racks != nil && len(c.Racks) < len(b.ids) {
		c.Racks = nil
		b.caveat("Racks are left out, since only some brokers show theirs.")
	}
	if slices.ContainsFunc(b.partitions, func(p *partition) bool { return p.displaced(b.down) }) {
		c.Settings["auto.leader.rebalance.enable"] = "false"
		b.caveat("auto.leader.rebalance.enable is off, so that leaders stay where they are and do not go back to the preferred replica.")
	}
	b.lines = append(b.lines, script.Line{})
	b.add(c)
}

// displaced reports whether an automatic election would take the partition from its leader.
func (p *partition) displaced(down brokerList) bool {
	preferred := p.origin[0]
	if p.target != nil {
		preferred = p.target[0]
	}
	return preferred != p.leader && !slices.Contains(down, preferred) && !slices.Contains(p.held(), preferred)
}

// createTopics lists each leader first, since that is who comes to lead. A reassignment then puts the
// lists in order, which moves no leader, and adds the replicas that some partitions have more than others.
func (b *builder) createTopics() {
	var corrections []kafka.Move
	for _, t := range b.topics {
		shortest := slices.MinFunc(t.partitions, func(p, q *partition) int { return len(p.origin) - len(q.origin) })
		c := &script.Topic{Name: t.name}
		for _, p := range t.partitions {
			first := append(brokerList{p.leader}, brokers.Without(p.origin, brokerList{p.leader}...)...)[:len(shortest.origin)]
			if c.Replicas = append(c.Replicas, first); !slices.Equal(first, p.origin) {
				corrections = append(corrections, kafka.Move{Partition: p.id, Replicas: p.origin})
			}
		}
		b.add(c)
	}
	if corrections != nil {
		b.section("Each topic was made with its leaders first. This gives the lists their real order, and moves no leader.")
		b.add(&script.Reassign{Moves: corrections})
		b.wait(catchUpTime)
	}
}

// fallBehind takes replicas whose brokers are up out of their ISRs, one broker at a time.
func (b *builder) fallBehind() {
	b.section("Replicas that are out of sync on live brokers: each is cut off while its leader takes writes, and then kept behind by a throttle.")
	for _, id := range b.laggards() {
		var leaders brokerList
		var writes, nudges []script.Command
		for _, p := range b.partitions {
			if slices.Contains(p.behind, id) {
				nudges = append(nudges, produce(p.id, 1, true))
				leaders, writes = append(leaders, p.leader), append(writes, produce(p.id, b.backlog(p, id), true))
			}
		}
		// A controller that is cut from a leader would not hear that the ISR shrinks.
		isController := b.onZooKeeper() && id == b.controller
		if isController {
			b.add(&script.Failover{To: &leaders[0]})
		}
		b.add(&script.Cut{Broker: id, From: slices.Compact(slices.Sorted(slices.Values(leaders)))})
		b.add(writes...)
		b.wait(b.config.ReplicaLagTimeMax*3/2 + time.Second)
		b.add(nudges...) // some releases leave the HW behind after a shrink, and the follower would be back at once
		b.add(&script.Heal{})
		if b.wait(catchUpTime); isController {
			b.add(&script.Failover{To: &id})
		}
	}
}

// laggards returns the brokers that are up and have a replica out of sync.
func (b *builder) laggards() (ids brokerList) {
	for _, p := range b.partitions {
		ids = append(ids, p.behind...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (b *builder) startMoves() {
	var moves, written []kafka.Move
	unnoticed := false
	for _, p := range b.partitions {
		if p.target != nil {
			moves = append(moves, kafka.Move{Partition: p.id, Replicas: p.target})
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
	// A move that waits only for a replica which is down must not end before that replica has failed.
	b.holdStayers()
	b.section("The moves that are running.")
	znode := path.Join("/", b.snapshot.Address.Chroot, "/admin/reassign_partitions")
	if written != nil && b.onZooKeeper() && b.profile.Has(rule.ReassignToolUsesAPI) {
		b.add(&script.ZK{Op: script.ZKCreate, Path: znode, JSON: plan.Format(moves, false)})
	} else {
		b.add(&script.Reassign{Moves: moves})
	}
	b.wait(catchUpTime)
	if unnoticed && b.onZooKeeper() {
		b.section("The plan's znode is replaced by hand, which the controller does not notice.")
		b.add(&script.ZK{Op: script.ZKDelete, Path: znode}, &script.ZK{Op: script.ZKCreate, Path: znode, JSON: plan.Format(written, false)})
	}
}

// holdStayers cuts off the replicas that a move waits for and that will be down, where no new replica would keep it open until they are.
func (b *builder) holdStayers() {
	b.section("These moves add nothing that is still copying, and wait for a broker that will be down. It falls behind first.")
	cuts := map[kafka.BrokerID]brokerList{}
	var writes []script.Command
	for _, p := range b.partitions {
		if p.target == nil || p.copying != nil {
			continue
		}
		for _, id := range brokers.Without(brokers.Without(p.target, b.up(p.target)...), brokerList{p.leader}...) {
			if !slices.Contains(cuts[id], p.leader) {
				cuts[id] = append(cuts[id], p.leader)
			}
			writes = append(writes, produce(p.id, 1, true))
		}
	}
	for _, id := range b.down {
		if cuts[id] != nil {
			b.add(&script.Cut{Broker: id, From: cuts[id]})
		}
	}
	if b.add(writes...); writes != nil {
		b.wait(b.config.ReplicaLagTimeMax*3/2 + time.Second)
		b.mustHeal = true
	}
}

func (b *builder) crash() {
	b.section("The brokers that are down, in an order that leaves the same replicas in sync.")
	session := b.config.BrokerSessionTimeout
	if b.onZooKeeper() {
		session = b.config.ZooKeeperSessionTimeout
	}
	for _, group := range b.crashes {
		for _, id := range group {
			b.add(&script.Fault{Kind: event.Crash, Broker: id})
		}
		b.wait(session + 5*time.Second)
	}
	if b.mustHeal {
		b.add(&script.Heal{})
	}
}
