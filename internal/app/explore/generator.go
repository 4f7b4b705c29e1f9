package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Generator plays moves on a run. It knows where any replication protocol is
// delicate, such as a change of leader or of the ISR, and knows no bug.
type Generator struct {
	// Quiet leaves the writing of records to someone else.
	Quiet bool

	run    *Run
	source Source

	// The run's own mix. An even one would rarely repeat a fault, or leave one alone for long.
	moves   []int // weights, in the order of the table of moves
	faults  map[Fault]int
	writing int // the percentage of chances to write that are taken
	haste   int // the percentage of moments that are struck at once
	mending int // the percentage of faults that end as soon as they have had their effect
	asking  int // the percentage of chances to ask for the latest offset that are taken
	size    int // of a record, or 0 for the usual

	brokers   []kafka.BrokerID
	all       []kafka.TopicPartition
	factors   map[kafka.TopicPartition]int // the replication factors at the start
	partition kafka.TopicPartition         // of this move
	members   []string                     // of the run's group, if it has one
	txn       *transactor                  // or nil
	loaded    bool                         // a producer writes by itself
	last      kafka.BrokerID               // the broker that was last aimed at
	pressed   bool                         // this move has tried to elect a weakling
	lookout   lookout
}

// bulky records go one to a fetch, so that a follower catches up in steps.
const bulky = 600 << 10

// NewGenerator draws a mix of moves, faults and timings for a run.
func NewGenerator(run *Run, source Source) *Generator {
	g := &Generator{run: run, source: source, faults: map[Fault]int{}, all: run.partitions(), last: kafka.NoBroker}
	for _, broker := range run.Cluster().Brokers() {
		g.brokers = append(g.brokers, broker.ID)
	}
	g.factors = map[kafka.TopicPartition]int{}
	for _, tp := range g.all {
		state, _ := run.Cluster().Partition(tp).State() // it has just been listed
		g.factors[tp] = len(state.Replicas) - len(state.Removing)
	}
	for _, move := range moves {
		g.moves = append(g.moves, move.weight*pick(source, 2, 1, 4, move.least))
	}
	for _, fault := range run.space.Faults {
		g.faults[fault] = pick(source, 2, 1, 6, 0)
	}
	if len(run.space.Faults) > 0 {
		g.faults[pick(source, run.space.Faults...)] += 2
	}
	g.writing, g.haste, g.mending = pick(source, 50, 25, 85), pick(source, 50, 20, 85), pick(source, 50, 20, 85)
	if run.space.Profile.Has(rule.OffsetNotAvailable) { // before that, Kafka promised nothing of the answers
		g.asking = pick(source, 0, 0, 0, 80)
	}
	if run.space.Base == nil && run.space.topic["max.message.bytes"]+run.space.Settings["message.max.bytes"] == "" {
		g.size = pick(source, 0, 0, bulky)
	}
	return g
}

// String names the run's faults, each with its weight.
func (g *Generator) String() string {
	var parts []string
	for _, fault := range g.run.space.Faults {
		if g.faults[fault] > 0 {
			parts = append(parts, fmt.Sprintf("%s:%d", fault, g.faults[fault]))
		}
	}
	return strings.Join(parts, " ")
}

// Play is a whole run: some moves, and then the recovery. It ends early at a loss or a divergence.
func (g *Generator) Play() {
	g.run.until = (*Run).damaged
	g.play()
	g.run.Recover(true)
}

// maxMoves ends even a run that keeps reaching new kinds of occasion.
const maxMoves = 30

func (g *Generator) play() {
	g.begin()
	for move, end := 0, pick(g.source, 10, 15, 22); move < min(end, maxMoves); move++ {
		news := len(g.lookout.news)
		if g.Move(g.source); len(g.lookout.news) > news {
			end = max(end, move+4)
		}
	}
	if g.txn != nil && chance(g.source, 30) {
		g.abandonTransaction()
	}
}

// begin writes the first records, and may start clients that go on by themselves.
func (g *Generator) begin() {
	if g.Quiet || len(g.all) == 0 {
		return
	}
	g.partition = g.all[0]
	g.run.Do(&script.Produce{Partition: g.partition, Acks: g.run.space.Acks})
	if g.run.space.Transactions {
		g.startTransactions()
	} else if chance(g.source, 15) {
		g.startConsumers()
	}
	if g.txn == nil && chance(g.source, 12) {
		acks := kafka.Settings{"acks": g.run.space.Acks.String()}
		g.loaded = g.run.Do(&script.Load{Target: g.all[0].Topic, Rate: pick(g.source, 0.5, 2), Settings: acks})
	}
}

// Move plays one move, which is a few commands, with choices from source.
func (g *Generator) Move(source Source) {
	g.run.settle()
	if g.source = source; g.run.ended() || len(g.all) == 0 {
		return
	}
	g.lookout.armed, g.pressed = true, false
	if g.faults[Link] > 0 && chance(source, 25) {
		g.tripClients()
	}
	if g.members != nil && chance(source, 25) {
		g.churn()
	}
	if g.txn != nil && chance(source, 60) {
		g.transact()
	}
	move := moves[weighted(source, g.moves)]
	if chance(source, 20) || g.partition.Topic == "" {
		g.partition = pick(source, g.all...)
	}
	move.play(g)
	if state := g.state(); len(state.Adding)+len(state.Removing) > 0 && g.faults[Reassign] > 0 && chance(source, 25) {
		g.reassign() // few moves last, so one that does is a chance to change it
	}
	g.pressAdvantage()
}

func (g *Generator) state() isrsim.PartitionState {
	state, err := g.run.Cluster().Partition(g.partition).State()
	if err != nil {
		state.Leader = kafka.NoBroker
	}
	return state
}

func (g *Generator) controller() kafka.BrokerID {
	id, _ := g.run.Cluster().Controller()
	if id < 0 {
		return kafka.Quorum
	}
	return id
}

// oneOf picks a broker from the first list that has any, and prefers the one last aimed at.
func (g *Generator) oneOf(lists ...[]kafka.BrokerID) kafka.BrokerID {
	for _, ids := range append(lists, g.brokers) {
		if ids = brokers.Without(ids, kafka.NoBroker, kafka.Quorum); len(ids) == 0 {
			continue
		}
		if !slices.Contains(ids, g.last) || chance(g.source, 70) {
			g.last = pick(g.source, ids...)
		}
		break
	}
	return g.last
}

// fault draws one of some faults by the run's mix, or returns "" if it has none of them.
func (g *Generator) fault(among ...Fault) Fault {
	weights := make([]int, len(among))
	for i, fault := range among {
		weights[i] = g.faults[fault]
	}
	if i := weighted(g.source, weights); i >= 0 {
		return among[i]
	}
	return ""
}

func (g *Generator) wait(choices ...time.Duration) {
	g.pass(&script.Wait{Duration: pick(g.source, choices...)})
}

// beat follows a moment of interest: by nothing, by a few messages, or by a round of fetches and retries.
func (g *Generator) beat() {
	if !chance(g.source, g.haste) {
		g.wait(2*time.Second, time.Second, 100*time.Millisecond, 10*time.Millisecond, 2*time.Millisecond)
	}
}

// patience outlasts the default session and lag timeouts.
const patience = 50 * time.Second

// await waits for one key of the partition. Unlike a fixed wait, this still hits its moment when the commands before it change.
func (g *Generator) await(within time.Duration, key, op string, want script.Value) bool {
	return g.pass(&script.WaitUntil{Within: cmp.Or(within, patience), Check: script.Check{
		Subject:    script.Subject{Kind: script.OfPartition, Partition: g.partition},
		Conditions: []script.Condition{{Key: key, Op: op, Want: want}},
	}})
}

func (g *Generator) awaitOtherLeader(old kafka.BrokerID) bool {
	return g.state().Leader != old || g.await(0, "leader", "!=", script.Value{Number: int64(max(old, 0)), None: old < 0})
}

func (g *Generator) awaitOtherISR(within time.Duration) {
	g.await(within, "isr", "!=", script.Value{Brokers: g.state().ISR})
}
