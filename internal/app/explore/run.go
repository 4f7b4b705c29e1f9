package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Run is a cluster with the record of what has been done to it. The record
// always replays without an error: it holds only what applied, as it applied.
type Run struct {
	Counts Counts

	ctx     context.Context
	space   *Space
	session *script.Session
	script  []script.Command
	setup   int   // how many of those came before the faults
	mending int   // where the recovery begins among them, or 0
	err     error // that ended the run
	stall   error // what was amiss when the time to recover ran out
	// replicasStalled means that it was a partition or a broker, and not a client.
	replicasStalled bool

	// until ends the run as soon as it has a violation that it accepts.
	until func(*Run) bool
	over  bool

	network   []script.Command               // the cuts and link faults in force
	injected  bool                           // and whether an injection may be
	committed map[kafka.TopicPartition]int64 // the highest HW so far
	losers    []loser
	outside   outside
	judgement judgement
}

// Start begins a run with a cluster line and what follows it. Close the run when it is done.
func (s *Space) Start(ctx context.Context, setup []script.Command) *Run {
	r := &Run{ctx: ctx, space: s, committed: map[kafka.TopicPartition]int64{}}
	r.judgement = judgement{flaws: map[breach]*Flaw{}, skipped: map[breach]bool{}}
	r.session = script.NewSession(script.Options{})
	for i, command := range setup {
		r.err = r.exec(ctx, command)
		if r.record(command); r.err != nil {
			break
		}
		if i == 0 {
			r.tap(r.observe)
		}
	}
	r.setup, r.Counts = len(r.script), Counts{}
	return r
}

// startForOutcome is Start for a run that nobody will fork, or compare by its digest.
func (s *Space) startForOutcome(ctx context.Context, setup []script.Command) *Run {
	r := s.Start(ctx, setup)
	if r.err == nil {
		r.session.Forget()
	}
	return r
}

// Cluster is nil if the run could not start.
func (r *Run) Cluster() *isrsim.Cluster { return r.session.Cluster() }

func (r *Run) engine() *engine.Cluster { return (*engine.Cluster)(r.Cluster()) }

// tap has f see every later event in the middle of its step, where it must not call the cluster. That costs far less than to listen.
func (r *Run) tap(f func(event.Event)) { r.engine().Inspect(func() { r.engine().World().Tap(f) }) }

// Close ends the cluster.
func (r *Run) Close() { _ = r.session.Close() } // a cluster's Close cannot fail

// Err returns the error that ended the run, if one did.
func (r *Run) Err() error { return r.err }

// Script returns the commands so far.
func (r *Run) Script() []script.Command {
	r.catchUp()
	return slices.Clip(r.script)
}

func (r *Run) ended() bool { return r.over || r.err != nil }

// done reports whether the run has what it was to find, in violations that it does not skip.
func (r *Run) done() bool {
	if r.until == nil {
		return false
	}
	if r.judgement.skipping && (r.damaged() || r.until(r)) {
		r.judge()
	}
	return r.until(r)
}

func (r *Run) observe(e event.Event) {
	r.Counts.observe(e)
	r.noteOutside(e)
	switch e := e.(type) {
	case *event.HighWatermarkMoved:
		if e.Leader {
			r.committed[e.Partition] = max(r.committed[e.Partition], e.To)
		}
	case *event.Fault:
		r.noteLoss(&script.Fault{Kind: e.Kind, Broker: e.Broker}) // a command may name a rack or a role
	case *event.MembershipChanged:
		r.noteMembership(e)
	}
}

func (r *Run) exec(ctx context.Context, command script.Command) error {
	r.outside.muted = true
	defer func() { r.outside.muted = false }()
	return r.session.Run(ctx, script.New(command))
}

// Do runs a command, and reports whether it had its effect. One that does not
// apply, or that would go beyond the space's promises, is left out.
func (r *Run) Do(command script.Command) bool { return r.doUnless(r.ctx, command) }

// haltGrain rounds the time at which a wait is cut short. Two of them are less than a message takes.
const haltGrain = 100 * time.Microsecond

// doUnless is Do for a wait that its own context may cut short. The record then has the time that has passed.
func (r *Run) doUnless(ctx context.Context, command script.Command) bool {
	if r.ended() || !r.withinPromises(command) {
		return false
	}
	r.catchUp()
	err := r.exec(ctx, command)
	switch wait, waited := command.(*script.WaitUntil); {
	case err == nil:
		r.record(command)
	case waited && errors.Is(err, script.ErrFailed):
		r.record(&script.Wait{Duration: cmp.Or(wait.Within, 10*time.Minute)})
	case errors.Is(err, isrsim.ErrTimeout) || r.ctx.Err() != nil:
		r.err = err
		return false
	case ctx.Err() != nil:
		r.err = r.Cluster().Wait(r.ctx, 2*haltGrain-(r.Cluster().Now()-r.outside.recordedTo)%haltGrain)
		r.catchUp()
	default:
		return false
	}
	r.over = r.done()
	return err == nil
}

func (r *Run) record(command script.Command) {
	if c := r.Cluster(); c != nil {
		r.outside.recordedTo = c.Now()
	}
	r.append(command)
}

func (r *Run) append(command script.Command) {
	r.script = append(r.script, command)
	switch command.(type) {
	case *script.Cut, *script.Link:
		r.network = append(r.network, command)
	case *script.Heal:
		r.network, r.injected = nil, false
	case *script.Inject:
		r.injected = true
	case *script.Load:
		r.outside.loaded = true
	}
	r.noteLoss(command)
}

// status is empty for a broker that does not exist.
func (r *Run) status(id kafka.BrokerID) (status isrsim.Status) {
	c := r.engine()
	c.Inspect(func() {
		if c.FindMachine(id) != nil {
			status = isrsim.Status(c.World().State(id).String())
		}
	})
	return status
}

// revive mends a broker's disks, and starts or resumes it if it needs either.
func (r *Run) revive(id kafka.BrokerID) {
	r.mendDisks(id)
	switch r.status(id) {
	case isrsim.Down:
		r.Do(&script.Fault{Kind: event.Start, Broker: id})
	case isrsim.Paused:
		r.Do(&script.Fault{Kind: event.Resume, Broker: id})
	}
}

// mendNetwork ends every fault but those of the brokers themselves.
func (r *Run) mendNetwork() {
	if len(r.network) > 0 || r.injected {
		r.Do(&script.Heal{})
	}
	r.reviveQuorum()
}

// mendAll ends every fault of the network and of the processes.
func (r *Run) mendAll() {
	r.mendNetwork()
	for _, broker := range r.Cluster().Brokers() {
		r.revive(broker.ID)
	}
}

// Recover ends the faults and checks liveness. If probe is set it then writes to each partition
// and checks again, because some damage shows only once the HW has passed it.
func (r *Run) Recover(probe bool) {
	if r.ended() {
		return
	}
	r.mending = len(r.Script())
	if probe {
		if r.awaitLeaders(); r.stall != nil {
			return
		}
	}
	r.mendAll()
	r.Do(&script.Wait{Duration: time.Second}) // for what was held up to arrive
	r.awaitRecovery()
	if !probe || r.stall != nil || r.ended() {
		return
	}
	for _, p := range r.partitions() {
		r.Do(&script.Produce{Partition: p, Acks: r.space.Acks})
	}
	r.awaitRecovery()
	r.awaitGroup()
	r.awaitTransactions()
}

// settle lets the cluster recover after a loss that was skipped, so that what follows is judged by itself.
func (r *Run) settle() {
	if r.judgement.unsettled {
		r.Recover(false)
		r.judgement.unsettled, r.over = false, r.over || r.stall != nil
	}
}

// supervision is how often brokers that have exited by themselves are started again.
const supervision = 30 * time.Second

func (r *Run) awaitRecovery() {
	c := r.Cluster()
	allRunning := func() bool {
		return !slices.ContainsFunc(c.Brokers(), func(b isrsim.BrokerState) bool { return b.Status != isrsim.Running })
	}
	for deadline := c.Now() + r.space.Recovery; !r.ended(); {
		r.mendAll()
		began := c.Now()
		err := c.AwaitRecovery(r.ctx, min(supervision, deadline-began))
		r.catchUp()
		r.over = r.over || r.done()
		switch {
		case err != nil && !errors.Is(err, isrsim.ErrTimeout):
			r.err = err
		case err == nil && allRunning():
			return
		case c.Now() >= deadline:
			r.stall, r.replicasStalled = cmp.Or(err, errors.New("a broker exits each time that it is started")), true
			return
		case c.Now() == began:
			r.Do(&script.Wait{Duration: min(time.Second, deadline-began)})
		}
	}
}

// partitions returns those that clients may write to.
func (r *Run) partitions() (all []kafka.TopicPartition) {
	for _, topic := range r.Cluster().Topics() {
		for _, p := range topic.Partitions {
			if !kafka.IsInternalTopic(topic.Name) {
				all = append(all, p.Partition)
			}
		}
	}
	return all
}

// NoRecovery is the invariant of liveness.
const NoRecovery outcome.Invariant = "no-recovery"

// Violations returns the broken invariants, without warnings and those that the run tolerates or has skipped.
func (r *Run) Violations() []outcome.Violation {
	violations, _ := r.standing()
	return violations
}

func (r *Run) allViolations() []outcome.Violation {
	var found []outcome.Violation
	c := r.Cluster()
	r.engine().Inspect(func() { found = r.engine().Checker().Violations() })
	found = append(slices.DeleteFunc(found, func(v outcome.Violation) bool { return v.Warning }), r.groupViolations()...)
	if r.stall != nil {
		text := r.space.Recovery.String() + " after the faults ended, " + r.stall.Error()
		found = append(found, outcome.Violation{Name: NoRecovery, Time: c.Now(), Text: text})
	}
	return slices.DeleteFunc(found, func(v outcome.Violation) bool { return slices.Contains(r.judgement.tolerated, v.Name) })
}

// damage returns the invariant that an acknowledged record's loss, a divergence or a transaction has broken, if it still shows.
func (r *Run) damage() outcome.Invariant {
	if totals := r.Cluster().Totals(); totals.Lost > 0 && r.broke(outcome.AckedRecordLost) {
		return outcome.AckedRecordLost
	} else if totals.Diverged > 0 && r.broke(outcome.LogsDiverge) {
		return outcome.LogsDiverge
	}
	return r.anomaly()
}

func (r *Run) damaged() bool { return r.damage() != "" }

func (r *Run) broke(name outcome.Invariant) bool {
	return slices.ContainsFunc(r.Violations(), func(v outcome.Violation) bool { return v.Name == name })
}
