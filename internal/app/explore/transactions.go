package explore

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// The names in a run with transactions.
const (
	producerName = "p"
	outputTopic  = "out"
)

// txnInvariants are as grave as a loss.
var txnInvariants = []outcome.Invariant{
	outcome.TransactionTorn, outcome.TransactionLost, outcome.TransactionHangs, outcome.AbortedRead, outcome.NotExactlyOnce,
}

var onePartitionEach = kafka.Settings{"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1"}

// transactor is a generator's part as an application with transactions. It uses its producer as Kafka's documentation says to.
type transactor struct {
	begin  *script.Txn // which gives the producer its settings
	values int         // written so far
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

// startTransactions starts a producer, and either a consumer of what it commits or a job of two members that copies that.
func (g *Generator) startTransactions() {
	g.txn = &transactor{begin: &script.Txn{ID: producerName, Action: script.BeginTxn}}
	g.txn.begin.Timeout = pick(g.source, 0, 0, 10*time.Second, 10*time.Minute)
	warning, lacking := g.run.space.Profile.CheckSetting(kafka.ProducerScope, "delivery.timeout.ms", "3000")
	switch impatience := g.source.Choose(3); {
	case impatience == 1:
		g.txn.begin.Settings = kafka.Settings{"request.timeout.ms": "3000"}
	case impatience == 2 && lacking == nil && warning == "":
		g.txn.begin.Settings = kafka.Settings{"request.timeout.ms": "3000", "delivery.timeout.ms": pick(g.source, "3000", "8000")}
	}
	g.run.Do(g.txn.begin)
	if g.run.space.Base == nil {
		for _, name := range []string{kafka.TransactionsTopic, kafka.OffsetsTopic} {
			g.aimAt(kafka.TopicPartition{Topic: name})
		}
	}
	if g.run.space.Base != nil || chance(g.source, 60) {
		g.run.Do(&script.Consume{Target: g.all[0].Topic, Group: "explorer", Settings: kafka.Settings{"isolation.level": kafka.ReadCommitted}})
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

// instance returns the run's latest producer, and whether there was one before it.
func (r *Run) instance() (latest *isrsim.TxnProducer, zombie bool) {
	for _, p := range r.Cluster().TxnProducers() {
		if p.ID() == producerName {
			latest, zombie = p, latest != nil
		}
	}
	return latest, zombie
}

// transact takes a few steps, and has some of their requests go wrong.
func (g *Generator) transact() {
	for range pick(g.source, 2, 4, 6) {
		g.step(g.faults[Link] > 0 && chance(g.source, 25))
		if chance(g.source, 20) {
			g.idle()
		}
	}
}

// step makes the producer's next call. With mishap, a request that the call needs goes wrong first.
func (g *Generator) step(mishap bool) {
	p, zombie := g.run.instance()
	if p == nil {
		return
	}
	do := func(command script.Command, requests ...string) {
		if mishap {
			g.trip(pick(g.source, requests...))
		}
		g.run.Do(command)
	}
	end := func(action script.TxnAction) {
		do(&script.Txn{ID: producerName, Action: action, Async: chance(g.source, 30)}, "endtxn")
	}
	switch phase, n := p.State().Phase, g.source.Choose(20); {
	case phase == isrsim.TxnFatalError || phase == isrsim.TxnCrashed || n == 19:
		do(&script.Txn{ID: producerName, Action: script.RestartTxn}, "initproducerid")
	case n == 18 && g.fault(Crash) != "":
		g.run.Do(&script.Txn{ID: producerName, Action: script.CrashTxn})
	case n == 17 && zombie:
		g.run.Do(pick[script.Command](g.source, edited(g.record(), func(c *script.Produce) { c.Zombie = true }),
			&script.Txn{ID: producerName, Action: script.CommitTxn, Zombie: true, Async: true}))
	case phase == isrsim.TxnCommitting || phase == isrsim.TxnInTransaction && n < 6:
		end(script.CommitTxn)
	case phase == isrsim.TxnAborting || phase == isrsim.TxnAbortableError || phase == isrsim.TxnInTransaction && n < 9:
		end(script.AbortTxn)
	case n == 16:
		g.txn.values++
		do(&script.Commit{Partition: g.all[0], Offset: int64(g.txn.values), Txn: producerName}, "txnoffsetcommit")
	default:
		do(g.record(), "produce", "produce", "produce", "addpartitionstotxn")
	}
}

// record returns a write to a partition of the run's input.
func (g *Generator) record() *script.Produce {
	inputs := slices.DeleteFunc(slices.Clone(g.all), func(tp kafka.TopicPartition) bool {
		return kafka.IsInternalTopic(tp.Topic) || g.members != nil && tp.Topic == outputTopic
	})
	g.txn.values++
	return &script.Produce{Partition: pick(g.source, inputs...), Values: []string{fmt.Sprint("v", g.txn.values)}, Txn: producerName, Async: chance(g.source, 30)}
}

// trip has the next requests of one kind be late, lose their connection, or fail as a real broker's can.
func (g *Generator) trip(request string) {
	injection := kafka.Injection{Request: request, Count: pick(g.source, 0, 0, 3)}
	switch kind := g.source.Choose(4); kind {
	case 0, 1:
		injection.Delay = pick(g.source, 40*time.Second, 10*time.Second, 4*time.Second, 100*time.Second)
	case 2:
		injection.Drop, injection.After = true, chance(g.source, 60)
	default:
		mishap := pick(g.source, protocol.Mishaps(request)...)
		injection.Err, injection.After = mishap.Err, mishap.After
	}
	g.run.Do(&script.Inject{Injection: injection})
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

// awaitTransactions checks their liveness: a new instance of the producer ends what the last left open and commits
// a transaction of its own, the job writes all that it can read, and no partition is left with a transaction open.
func (r *Run) awaitTransactions() {
	if !r.space.Transactions || r.stall != nil {
		return
	}
	start, committed := r.Cluster().Now(), false
	for step := 100 * time.Millisecond; !r.ended(); step = min(2*step, supervision) {
		r.mendAll()
		committed = committed || r.commitOne()
		for _, m := range r.members() {
			if state := m.State(); state.Paused {
				r.Do(&script.Consumer{Action: script.ResumeConsumer, Group: groupName, Member: m.Member()})
			} else if !state.Running {
				r.Do(&script.Consumer{Action: script.RestartConsumer, Group: groupName, Member: m.Member()})
			}
		}
		r.Do(&script.Wait{Duration: step})
		amiss := r.unfinished(committed)
		if amiss == nil || r.Cluster().Now()-start >= r.space.Recovery {
			r.stall = amiss
			return
		}
	}
}

func (r *Run) commitOne() bool {
	r.Do(&script.Txn{ID: producerName, Action: script.RestartTxn})
	tp := r.partitions()[0]
	if r.space.Base == nil {
		tp = kafka.TopicPartition{Topic: topicName}
	}
	r.Do(&script.Produce{Partition: tp, Txn: producerName})
	p, _ := r.instance()
	return r.Do(&script.Txn{ID: producerName, Action: script.CommitTxn}) && p.State().Phase == isrsim.TxnReady
}

func (r *Run) unfinished(committed bool) error {
	if !committed {
		return fmt.Errorf("producer %s cannot commit a transaction", producerName)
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
