package film

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/observe/implicit"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/kafka"
)

// Options says what to record.
type Options struct {
	// Scenario is how to run it. The recorder takes over Output, Quiet, Listener and Trace.
	Scenario script.Options
	// Focus is a partition to follow, besides the first few that the scenario names.
	Focus string
	// Story is a record of Focus whose story is wanted, besides those that are kept anyway.
	Story *kafka.RecordID
	// MaxWork ends the run after that many messages and events. Zero is no limit.
	MaxWork int

	mapRows int // in place of the constant, for tests
}

// recorder listens to one run.
type recorder struct {
	Recording
	options Options
	stop    context.CancelCauseFunc
	work    int

	session  *script.Session
	cluster  *isrsim.Cluster // nil until it has started
	engine   *engine.Cluster
	narrator *narrate.Narrator
	implicit implicit.Topics
	output   printed

	camera
	world
	atlas     atlas
	faults    faults
	commented map[int]bool
	end       int // the number that the last frame has for its line
	examine   func() (doctor.Diagnosis, error)
	trials    int
	stopped   map[memberName]bool
	wanted    []kafka.TopicPartition // those that the scenario names
	followed  []*followed
	lastLabel map[[2]kafka.BrokerID]string
}

// Record runs a scenario. It returns an error only if nothing ran: a failed check,
// a limit and the end of ctx are among the Problems of what was recorded until then.
func Record(ctx context.Context, s *script.Scenario, options Options) (*Recording, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &recorder{
		Recording: Recording{Partitions: []string{}, Messages: []Message{}, Problems: []Problem{}},
		options:   options, stop: stop, narrator: narrate.New(nil, false),
		wanted: named(s, options.Focus), lastLabel: map[[2]kafka.BrokerID]string{}, stopped: map[memberName]bool{}, commented: commented(s),
	}
	r.end, r.examine = len(s.Lines)+1, func() (doctor.Diagnosis, error) { return doctor.Examine(ctx, r.engine) }
	run := options.Scenario
	run.Live, run.Paced = false, false
	run.Output, run.Quiet, run.Listener, run.Trace = &r.output, true, r.hear, r.command
	r.session = script.NewSession(run)
	defer r.session.Close() //nolint:errcheck // it is always nil
	err := r.session.Run(ctx, s)
	if r.cluster == nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	r.finish(r.end)
	_, checked := r.Checks[r.line] // a run goes on after an expect that fails
	if errs, _ := errors.AsType[script.Errors](err); ctx.Err() != nil || !checked && len(errs) > 0 && errs[len(errs)-1].Line == r.line {
		r.Stopped = max(r.line, 1)
	}
	if ctx.Err() != nil {
		for _, problem := range Problems(err) {
			if problem.Line != r.line {
				r.Problems = append(r.Problems, problem)
			}
		}
		r.Problems = append(r.Problems, Problem{r.line, "the run ends here: " + context.Cause(ctx).Error()})
	} else {
		r.Problems = append(r.Problems, Problems(err)...)
	}
	return &r.Recording, nil
}

// Problems lists what an error says, line by line.
func Problems(err error) (problems []Problem) {
	list, placed := errors.AsType[script.Errors](err)
	if !placed && err != nil {
		return []Problem{{Text: err.Error()}}
	}
	for _, e := range list[:min(len(list), maxProblems)] {
		problems = append(problems, Problem{e.Line, clip(e.Err.Error(), maxNote)})
	}
	return problems
}

// command is told of each command before it runs.
func (r *recorder) command(line script.Line) (done func(error)) {
	if r.cluster != nil {
		r.begin(line, r.cluster.Now())
		if r.hasRoom() || r.commented[line.Number] {
			r.shoot(r.cluster.Now(), Sample, true)
		}
	}
	return func(err error) {
		r.check(line, err)
		switch {
		case r.cluster == nil && r.session.Cluster() != nil:
			r.attach(line)
		case r.cluster == nil, err == nil:
		case !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) && r.hasRoom():
			r.remarks = append(r.remarks, fmt.Sprintf("line %d: %v", line.Number, err))
			r.shoot(r.cluster.Now(), Notable, false)
		}
	}
}

// attach starts the recording, once the cluster has started.
func (r *recorder) attach(line script.Line) {
	r.cluster = r.session.Cluster()
	r.engine = (*engine.Cluster)(r.cluster)
	r.Kafka, r.ZooKeeper = r.cluster.Profile().Version().String(), r.cluster.Profile().Metadata() == kafka.ZooKeeper
	r.Latency = max(r.engine.Setup().Latency, time.Microsecond)
	if err := r.engine.Trace(r.trace); err != nil {
		r.stop(err)
	}
	r.world = newWorld(r.cluster)
	r.begin(line, r.cluster.Now())
	r.remarks = []string{narrate.Introduce(r.cluster)}
	r.shoot(r.cluster.Now(), Sample, false)
}

func (r *recorder) spend() {
	if r.work++; r.work == r.options.MaxWork {
		r.stop(fmt.Errorf("it is more than %d messages and events. isrsim run --html has no such limit", r.work))
	}
}

// hear takes each event, after the step that caused it.
func (r *recorder) hear(e event.Event) {
	if r.cluster == nil {
		return
	}
	now := e.Stamp().Time
	if a, ok := e.(*arrival); ok {
		r.arrive(a)
		return
	}
	defer r.chart(e)
	if r.implicit.Hides(e) {
		return
	}
	r.spend()
	r.observeCluster(e)
	r.faults.observe(e, r.work)
	r.follow(e)
	weight := r.weigh(e)
	if weight >= Notable && r.stale && !r.joins(now) {
		r.earlier = addNotes(r.earlier, r.narrator.Sentences())
	}
	r.narrator.Observe(e)
	if weight, ok := r.admit(now, weight, r.Latency); ok {
		r.shoot(now, weight, false)
	}
}

// weigh says how much an event matters. One about a partition that is not followed never gets a frame of its own.
func (r *recorder) weigh(e event.Event) Weight {
	if tp, ok := implicit.PartitionOf(e); ok && r.find(tp) == nil {
		return Sample
	}
	switch e := e.(type) {
	case *event.Truncated:
		return Damage
	case *event.LogDiscarded:
		if e.Cause == event.ReplicaDeleted || e.Start == e.End {
			return Notable
		}
		return Damage
	case *event.Fault, *event.Injected, *event.BrokerExited, *event.DirOffline, *event.RecoveryStarted, *event.MembershipChanged, *event.ControllerElected, *event.TopicDeleted,
		*event.PartitionChanged, *event.ISRProposed, *event.ISRRejected, *event.ConsumerStopped, *event.ConsumerPositioned,
		*event.RebalanceStarted, *event.RebalanceEnded, *event.PollTimedOut, *event.OffsetsRemoved, *event.CoordinatorLost, *event.Compacted:
		return Notable
	case *event.FetchFailed, *event.FetcherFailed, *event.FetcherChanged, *event.Retried, *event.Sent, *event.RequestStruck:
		return Sample
	}
	return Step
}

// finish takes the last frame, and what is known only at the end.
func (r *recorder) finish(line int) {
	stopped := r.line
	r.line = line
	r.shoot(r.cluster.Now(), Sample, true)
	r.line = stopped
	report := r.cluster.Report()
	r.Digest, r.Report = report.Digest, clip(narrate.Report(r.cluster), maxOutput)
	r.Damaged = len(report.Losses)+len(report.Incidents)+len(report.Anomalies) > 0 || report.Diverged > 0
	r.Records = map[string]map[kafka.RecordID]*Life{}
	for _, f := range r.followed {
		r.Partitions = append(r.Partitions, f.name)
		r.Records[f.name] = r.stories(f, report.Losses)
	}
	r.renumber()
	r.markDepartures()
}

// printed keeps the start of what commands print between two frames.
type printed struct{ strings.Builder }

func (p *printed) Write(text []byte) (int, error) {
	p.Builder.Write(text[:min(len(text), maxOutput+1-p.Len())])
	return len(text), nil
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
