package schedule

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/kafka"
)

const brokers = 3

// These guards keep a command from the releases on which the runner cannot carry it out.
const (
	racks      = "[>=0.11] "
	requests   = "[>=0.11] " // delete-records and commit
	dirs       = "[>=1.1] "
	elections  = "[>=2.4] "
	javaClient = "[>=2.8] "
)

// drawer draws commands that are likely to make sense. The model decides whether they do.
type drawer struct {
	random *rand.Rand
	theme  theme
	store  kafka.MetadataMode
	// settings are those of the cluster's line.
	settings kafka.Settings
	// cuts counts those since the last heal, and isolated says that one is from the quorum.
	cuts                 int
	isolated, quorumDown bool
	values               int
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// setUp draws the cluster, its topics and their first records.
func (d *drawer) setUp() []string {
	d.settings = kafka.Settings{"log.cleaner.backoff.ms": "500"}
	maps.Copy(d.settings, d.theme.settings)
	if d.store == kafka.ZooKeeper && d.random.IntN(3) > 0 {
		// With the short lag time, the leader and the controller race to drop a dead follower, and the epoch shows who won.
		d.settings["replica.lag.time.max.ms"] = "20000"
	}
	cluster := fmt.Sprintf("cluster metadata=%s brokers=%d", d.store, brokers)
	for _, name := range slices.Sorted(maps.Keys(d.settings)) {
		cluster += " " + name + "=" + d.settings[name]
	}
	guard, more := racks, " racks=a,a,b"
	if d.theme.dirs {
		guard, more = dirs, " dirs=2"
	}
	return slices.Concat(
		[]string{strings.Replace(guard, ">=", "<", 1) + cluster, guard + cluster + more, d.topic("t"), d.topic("u")},
		[]string{"produce t-0 values=a", "produce u-0 values=b"}, d.theme.setUp(d))
}

// topic has one partition, since the order in which a broker creates several decides their directories.
func (d *drawer) topic(name string) string {
	size := 2 + d.random.IntN(2)
	var ids []kafka.BrokerID
	for _, i := range d.random.Perm(brokers)[:size] {
		ids = append(ids, kafka.BrokerID(i+1))
	}
	return fmt.Sprintf("topic %s replicas=%s min.insync.replicas=%d unclean.leader.election.enable=%t",
		name, kafka.FormatBrokers(ids), 1+d.random.IntN(size), d.random.IntN(3) == 0)
}

// step draws a client's command or a fault, or nothing if the draw makes no sense now.
// The theme's own commands come first, since they are the likelier to be rejected.
func (d *drawer) step(state recorded.State, work bool, rejected int) string {
	switch {
	case work && rejected < 10 && d.theme.work != nil:
		return d.theme.work(d, state)
	case work:
		return d.produce(state)
	case d.theme.fault != nil && d.random.IntN(2) == 0:
		return d.theme.fault(d, state)
	}
	return d.fault(state)
}

func (d *drawer) value() string {
	d.values++
	return fmt.Sprint("v", d.values)
}

// partition draws t-0 or u-0.
func (d *drawer) partition(state recorded.State) recorded.Partition {
	topic := pick(d.random, "t", "u")
	return state.Partitions[slices.IndexFunc(state.Partitions, func(p recorded.Partition) bool { return p.ID.Topic == topic })]
}

func (d *drawer) produce(state recorded.State) string {
	line := fmt.Sprintf("produce %v values=%s acks=%s timeout=8s", d.partition(state).ID, d.value(), pick(d.random, "0", "1", "1", "all", "all"))
	if b := pick(d.random, state.Brokers...); b.Status == isrsim.Running && d.random.IntN(4) == 0 {
		line += " via=" + b.ID.String()
	}
	return line
}

func (d *drawer) fault(state recorded.State) string {
	b, other, p := pick(d.random, state.Brokers...), pick(d.random, state.Brokers...), d.partition(state)
	who, away := b.ID.String(), d.isolated || d.quorumDown
	if b.ID == p.Leader && d.random.IntN(2) == 0 {
		who = "leader=" + p.ID.String()
	}
	switch roll := d.random.IntN(10); {
	case b.Status == isrsim.Paused:
		return "resume " + b.ID.String()
	case b.Status == isrsim.Down && away:
		return ""
	case b.Status == isrsim.Down:
		return "start " + b.ID.String()
	case roll < 3 && d.cuts > 0:
		return "heal"
	case roll < 5 && !d.quorumDown && p.Leader == kafka.NoBroker:
		return fmt.Sprintf("%select %v unclean", elections, p.ID)
	case roll < 5 && !d.quorumDown && p.Leader != p.Replicas[0] && slices.Contains(p.ISR, p.Replicas[0]):
		return fmt.Sprintf("%select %v preferred", elections, p.ID)
	case roll < 3:
		return ""
	case roll < 5 && other.ID != b.ID:
		return fmt.Sprintf("cut %s from=%v", who, other.ID)
	case roll < 7 && !d.isolated: // two brokers that one heal brings back would race to be unfenced
		return "cut " + who + pick(d.random, "", " from=quorum")
	case roll < 7 || !b.Live:
		return ""
	case roll == 9 || d.theme.clients: // otherwise rare, because a JVM is slow to start again
		return pick(d.random, "crash ", "poweroff ", "stop ") + who
	}
	return "pause " + who
}

// note takes in a step that was kept.
func (d *drawer) note(step string) {
	switch {
	case step == "heal":
		d.cuts, d.isolated = 0, false
	case step == "crash quorum", step == "start quorum":
		d.quorumDown = !d.quorumDown
	case strings.Contains(step, "cut "):
		d.cuts++
		d.isolated = d.isolated || !strings.Contains(step, "from=") || strings.HasSuffix(step, "quorum")
	}
}
