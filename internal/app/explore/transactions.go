package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

const outputTopic = "out"

// producerNames has the transactional ids of a run, which may use only the first.
var producerNames = []string{"p", "q"}

// txnInvariants are as grave as a loss.
var txnInvariants = []outcome.Invariant{
	outcome.TransactionTorn, outcome.TransactionLost, outcome.TransactionHangs, outcome.AbortedRead, outcome.NotExactlyOnce,
}

var onePartitionEach = kafka.Settings{"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1"}

// transactor is a generator's part as an application with transactions. It uses its producers as Kafka's documentation says to.
type transactor struct {
	ids    []string
	values int // written so far
}

// drawTransactionsSetup makes Kafka's own topics as safe as the run's, so that Kafka promises the same of a
// transaction's state as of a record, and every move can aim at a coordinator as at any leader.
func (s *Space) drawTransactionsSetup(source Source, cluster *script.Cluster) (topics []script.Command) {
	cluster.Settings = merged(onePartitionEach, cluster.Settings)
	for _, name := range []string{kafka.TransactionsTopic, kafka.OffsetsTopic} {
		topics = append(topics, &script.Topic{Name: name, Replicas: s.replicas(source.Choose(cluster.Brokers), 1, cluster.Brokers), Settings: s.internalSettings()})
	}
	return topics
}

// dropInternalTopics tries leaving it to the brokers to make their own topics, and then to choose their size.
func (m *minimiser) dropInternalTopics() bool {
	setup := m.best.setup
	for at, command := range setup {
		if topic, ok := command.(*script.Topic); ok && kafka.IsInternalTopic(topic.Name) && m.try(spliced(setup, at, 1), m.best.faults) {
			return true
		}
	}
	plain := edited(setup[0].(*script.Cluster), func(c *script.Cluster) {
		c.Settings = maps.Clone(c.Settings)
		maps.DeleteFunc(c.Settings, func(name, _ string) bool { return onePartitionEach[name] != "" && m.best.space.Settings[name] == "" })
	})
	return len(setup) == 2 && len(plain.Settings) < len(setup[0].(*script.Cluster).Settings) && m.try(spliced(setup, 0, 1, plain), m.best.faults)
}

// startTransactions starts one or two producers, and either a consumer of what they commit or a job of two members that copies that.
func (g *Generator) startTransactions() {
	g.txn = &transactor{ids: producerNames[:pick(g.source, 1, 2)]}
	begin := &script.Txn{Action: script.BeginTxn, Timeout: pick(g.source, 0, 0, 10*time.Second, 10*time.Minute)}
	warning, lacking := g.run.space.Profile.CheckSetting(kafka.ProducerScope, "delivery.timeout.ms", "3000")
	switch impatience := g.source.Choose(3); {
	case impatience == 1:
		begin.Settings = kafka.Settings{"request.timeout.ms": "3000"}
	case impatience == 2 && lacking == nil && warning == "":
		begin.Settings = kafka.Settings{"request.timeout.ms": "3000", "delivery.timeout.ms": pick(g.source, "3000", "8000")}
	}
	for _, id := range g.txn.ids {
		g.run.Do(edited(begin, func(c *script.Txn) { c.ID = id }))
	}
	if g.run.space.Base == nil {
		for _, name := range []string{kafka.TransactionsTopic, kafka.OffsetsTopic} {
			g.aimAt(kafka.TopicPartition{Topic: name})
		}
	}
	if g.run.space.Base != nil || chance(g.source, 50) {
		settings := kafka.Settings{"isolation.level": kafka.ReadCommitted}
		if chance(g.source, 50) {
			settings["max.partition.fetch.bytes"] = "200" // so that a fetch ends in the middle of a transaction
		}
		g.run.Do(&script.Consume{Target: g.all[0].Topic, Group: "explorer", Settings: settings})
		return
	}
	space, size := g.run.space, len(g.brokers)
	if !g.run.Do(&script.Topic{Name: outputTopic, Replicas: space.replicas(g.source.Choose(size), 1, size), Settings: space.topic}) {
		return
	}
	g.aimAt(kafka.TopicPartition{Topic: outputTopic})
	g.members = []string{"a", "b"}
	settings, processing := g.memberSettings(), pick(g.source, 0, 500*time.Millisecond)
	for _, name := range g.members {
		g.run.Do(&script.Consume{Target: topicName, Group: groupName, Member: name, To: outputTopic, Txn: name, Processing: processing, Settings: settings})
	}
}

func (g *Generator) aimAt(tp kafka.TopicPartition) {
	if state, err := g.run.Cluster().Partition(tp).State(); err == nil {
		g.all, g.factors[tp] = append(g.all, tp), len(state.Replicas)
	}
}

// instance returns the latest producer with an id, and whether there was one before it.
func (r *Run) instance(id string) (latest *isrsim.TxnProducer, zombie bool) {
	for _, p := range r.Cluster().TxnProducers() {
		if p.ID() == id {
			latest, zombie = p, latest != nil
		}
	}
	return latest, zombie
}

// transact takes a few steps, and has some of their requests go wrong.
func (g *Generator) transact() {
	for range pick(g.source, 2, 4, 6) {
		g.step(g.faults[Link] > 0 && chance(g.source, 25))
		if chance(g.source, 10) {
			g.idle()
		}
	}
}

// step makes a producer's next call. With mishap, a request that the call needs goes wrong first.
//
// It seldom makes a call that blocks while that would only time out: nothing else could happen for a minute.
func (g *Generator) step(mishap bool) {
	id := pick(g.source, g.txn.ids...)
	p, zombie := g.run.instance(id)
	if p == nil {
		return
	}
	do := func(command script.Command, requests ...string) {
		if mishap {
			g.trip(pick(g.source, requests...))
		}
		g.run.Do(command)
	}
	mayBlock := g.writable() || chance(g.source, 3)
	async := !mayBlock || chance(g.source, 60)
	switch phase, n := p.State().Phase, g.source.Choose(20); {
	case phase == isrsim.TxnInitializing && !mayBlock:
		g.mendOne()
	case phase == isrsim.TxnFatalError || phase == isrsim.TxnCrashed || n == 19:
		if mayBlock {
			do(&script.Txn{ID: id, Action: script.RestartTxn}, "initproducerid")
		}
	case n == 18 && g.fault(Crash) != "":
		g.run.Do(&script.Txn{ID: id, Action: script.CrashTxn})
	case n == 17 && zombie && mayBlock:
		g.run.Do(pick[script.Command](g.source, edited(g.record(id, async), func(c *script.Produce) { c.Zombie = true }),
			&script.Txn{ID: id, Action: script.CommitTxn, Zombie: true, Async: true}))
	case phase == isrsim.TxnCommitting || phase == isrsim.TxnInTransaction && n < 6:
		do(&script.Txn{ID: id, Action: script.CommitTxn, Async: async}, "endtxn")
	case phase == isrsim.TxnAborting || phase == isrsim.TxnAbortableError || phase == isrsim.TxnInTransaction && n < 9:
		do(&script.Txn{ID: id, Action: script.AbortTxn, Async: async}, "endtxn")
	case n == 16 && mayBlock:
		g.txn.values++
		do(&script.Commit{Partition: g.all[0], Offset: int64(g.txn.values), Txn: id}, "txnoffsetcommit")
	default:
		do(g.record(id, async), "produce", "produce", "produce", "addpartitionstotxn")
	}
	if async && chance(g.source, 70) {
		g.wait(200*time.Millisecond, 20*time.Millisecond, 3*time.Millisecond)
	}
}

// writable reports whether every partition looks as if it would take a write.
func (g *Generator) writable() bool {
	return !slices.ContainsFunc(g.all, func(tp kafka.TopicPartition) bool {
		state, err := g.run.Cluster().Partition(tp).State()
		return err != nil || state.Leader == kafka.NoBroker || len(state.ISR) < min(2, len(state.Replicas)) || g.run.status(state.Leader) != isrsim.Running
	})
}

// record returns a write to a partition of the run's input.
func (g *Generator) record(id string, async bool) *script.Produce {
	inputs := slices.DeleteFunc(slices.Clone(g.all), func(tp kafka.TopicPartition) bool {
		return kafka.IsInternalTopic(tp.Topic) || g.members != nil && tp.Topic == outputTopic
	})
	g.txn.values++
	return &script.Produce{Partition: pick(g.source, inputs...), Values: []string{fmt.Sprint("v", g.txn.values)}, Txn: id, Async: async}
}

// abandonTransaction ends a producer for good, so that only its coordinator can end what it has open.
func (g *Generator) abandonTransaction() {
	if g.fault(Crash) != "" {
		g.run.Do(&script.Txn{ID: pick(g.source, g.txn.ids...), Action: script.CrashTxn})
	}
}

// stall pauses a member of the job for a while, or lets one go on as a zombie. It reports whether it did either.
func (g *Generator) stall(member string) bool {
	command := &script.Consumer{Action: script.ResumeConsumer, Group: groupName, Member: member}
	if g.run.Do(command) {
		return true
	}
	if g.fault(Pause, Crash) != Pause {
		return false
	}
	g.step(false)
	g.step(false)
	g.beat()
	if g.run.Do(edited(command, func(c *script.Consumer) { c.Action = script.PauseConsumer })) && chance(g.source, g.mending) {
		g.wait(20*time.Second, 50*time.Second)
		g.run.Do(command)
	}
	return true
}

// awaitTransactions checks their liveness: a new instance of each producer ends what the last left open and commits a transaction
// of its own, the job writes all that it can read, and no partition is left with a transaction open.
func (r *Run) awaitTransactions() {
	if !r.space.Transactions || r.stall != nil {
		return
	}
	start, waiting := r.Cluster().Now(), slices.Clone(producerNames)
	for step := 100 * time.Millisecond; !r.ended(); step = min(2*step, supervision) {
		r.mendAll()
		waiting = slices.DeleteFunc(waiting, r.carriesOn)
		for _, m := range r.members() {
			if state := m.State(); state.Paused {
				r.Do(&script.Consumer{Action: script.ResumeConsumer, Group: groupName, Member: m.Member()})
			} else if !state.Running {
				r.Do(&script.Consumer{Action: script.RestartConsumer, Group: groupName, Member: m.Member()})
			}
		}
		r.Do(&script.Wait{Duration: step})
		amiss := r.unfinished(waiting)
		if amiss == nil || r.Cluster().Now()-start >= r.space.Recovery {
			r.stall = amiss
			return
		}
	}
}

// carriesOn reports whether a new instance of a producer has committed a transaction.
// One that has crashed gets none, if its transaction will time out with time to spare.
func (r *Run) carriesOn(id string) bool {
	p, _ := r.instance(id)
	if p == nil || p.State().Phase == isrsim.TxnCrashed && 3*cmp.Or((*engine.TxnProducer)(p).Given().Timeout, time.Minute) <= r.space.Recovery {
		return true
	}
	r.Do(&script.Txn{ID: id, Action: script.RestartTxn})
	tp := r.partitions()[0]
	if r.space.Base == nil {
		tp = kafka.TopicPartition{Topic: topicName}
	}
	r.Do(&script.Produce{Partition: tp, Txn: id})
	p, _ = r.instance(id)
	return r.Do(&script.Txn{ID: id, Action: script.CommitTxn}) && p.State().Phase == isrsim.TxnReady
}

func (r *Run) unfinished(waiting []string) error {
	if len(waiting) > 0 {
		return fmt.Errorf("producer %s cannot commit a transaction", waiting[0])
	}
	var input int64
	for _, topic := range r.Cluster().Topics() {
		for _, p := range topic.Partitions {
			if p.LSO < p.HW {
				return fmt.Errorf("%v has a transaction open from offset %d", p.Partition, p.LSO)
			}
			if visible, err := r.Cluster().Partition(p.Partition).Visible(); err == nil && topic.Name == topicName {
				input += int64(len(visible))
			}
		}
	}
	var job outcome.Job
	r.engine().Inspect(func() { job = r.engine().Checker().Job(groupName) })
	if len(r.members()) > 0 && job.Written < input {
		return fmt.Errorf("job %s has written the output of only %d of %d records", groupName, job.Written, input)
	}
	return nil
}

// anomaly returns the first invariant of transactions that is broken, if that still shows.
func (r *Run) anomaly() outcome.Invariant {
	if !r.space.Transactions {
		return ""
	}
	for _, v := range r.Violations() {
		if !v.Undone && slices.Contains(txnInvariants, v.Name) {
			return v.Name
		}
	}
	return ""
}
