package doctor

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// A trial ends when its fixes have done their jobs, when nothing has come nearer for patience, or after so many steps of the engine.
	patience, stepBudget = 3 * time.Minute, 400_000
	// aftermath is the least that a trial goes on after the last action. Sessions and lag checks run out in that time.
	aftermath = time.Minute
)

// run is one copy of the cluster, with what has been seen on it.
type run struct {
	*trials
	c      *engine.Cluster
	before standings
	// leaderless has the partitions that have lost their leader since, and doubtful those that got one which was not in sync.
	leaderless, doubtful map[kafka.TopicPartition]bool
	// emptied has those of which log recovery has destroyed a segment. Other replicas may hide that, so it is a harm by itself.
	emptied map[kafka.TopicPartition]bool
}

// begin takes a copy, and first plays some other fixes on it.
func (t *trials) begin(others []remedy) (*run, error) {
	c, err := t.take()
	if err != nil {
		return nil, err
	}
	r := &run{trials: t, c: c, leaderless: map[kafka.TopicPartition]bool{}, doubtful: map[kafka.TopicPartition]bool{}}
	r.emptied = map[kafka.TopicPartition]bool{}
	for _, other := range others {
		err = errors.Join(err, r.apply(other))
	}
	if others != nil {
		err = errors.Join(err, c.Wait(t.ctx, aftermath))
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Inspect(func() {
		r.before = standingsOf(c)
		c.World().Tap(r.observe)
	})
	return r, nil
}

func (r *run) observe(e event.Event) {
	if cut, ok := e.(*event.Truncated); ok && cut.Cause == event.FailedRecovery {
		r.emptied[cut.Partition] = true
	}
	change, ok := e.(*event.PartitionChanged)
	if !ok || r.before[change.Partition].state == nil {
		return
	}
	was := r.before[change.Partition]
	if was.led && change.New.Leader == kafka.NoBroker {
		r.leaderless[change.Partition] = true
	}
	// What such a leader lacks cannot be told from a paste.
	if !r.Simulated && change.Election.Unclean() && !slices.Contains(brokers.Sorted(was.state.ISR, was.state.ELR), change.New.Leader) {
		r.doubtful[change.Partition] = true
	}
}

func (r *run) apply(way remedy) error {
	for _, a := range way.actions() {
		if err := a.play(r.ctx, r.c); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) clock() (now time.Duration, steps int64) {
	r.c.Inspect(func() { now, steps = r.c.Time(), r.c.World().Delivered() })
	return now, steps
}

// watch is some advice that has been played, and those of its findings whose goal has not been reached.
type watch struct {
	*result
	goal    goal
	pending []*Finding
}

// play plays some attempts on one copy, and gives them their results.
func (t *trials) play(others []remedy, attempts []*attempt) {
	r, err := t.begin(others)
	if err != nil {
		for _, at := range attempts {
			at.fail(result{untried: err.Error()})
		}
		return
	}
	defer t.discard(r.c)
	began, _ := r.clock()
	var watches []*watch
	for _, at := range attempts {
		from, _ := r.clock()
		err := r.apply(at.remedy)
		to, _ := r.clock()
		at.fail(result{took: to - from, refusal: err})
		for i, a := range at.advice {
			if w := r.watch(a, at.within, &at.results[i]); w != nil {
				watches = append(watches, w)
			}
		}
	}
	err = r.await(watches)
	ended, _ := r.clock()
	var harms []harm
	if err == nil {
		harms, err = r.harms(others, ended-began)
	}
	if err == nil {
		err = r.explain(watches)
	}
	for _, at := range attempts {
		if err != nil {
			at.fail(result{untried: "the trial failed: " + err.Error()})
			continue
		}
		// Harm that is in no attempt's scope is put down to all of them.
		own := filter(harms, func(h harm) bool {
			return at.within.holds(h.partition) || !slices.ContainsFunc(attempts, func(other *attempt) bool { return other.within.holds(h.partition) })
		})
		interrupted := filter(slices.SortedFunc(maps.Keys(r.leaderless), kafka.TopicPartition.Compare), at.within.holds)
		for i := range at.results {
			at.results[i].harms, at.results[i].interrupted = own, interrupted
		}
	}
}

// watch returns nil, and says so in the result, if the copy is too unlike the cluster to tell anything about some advice.
func (r *run) watch(a *advice, within scope, result *result) *watch {
	w := &watch{result, goalOf(a.findings[0]), filter(a.findings, func(f *Finding) bool { return !r.unlike[f.subject()] })}
	result.says, result.blind = w.goal.says, w.goal.yields && !a.isResort && !r.Simulated && slices.ContainsFunc(a.findings, r.copyingUnknown)
	for tp := range r.unlike {
		if within.holds(tp) {
			result.unlike = append(result.unlike, tp)
		}
	}
	slices.SortFunc(result.unlike, kafka.TopicPartition.Compare)
	if w.pending == nil || within.Topic != "" && result.unlike != nil {
		result.untried = "the copy of the cluster does not have " + phrase.Few(result.unlike) + " as shown"
		return nil
	}
	return w
}

// copyingUnknown reports whether a finding's replicas will need more time than a rebuilt copy shows, since a backlog or a rate is not known.
func (r *run) copyingUnknown(f *Finding) bool {
	p := r.Find(f.Partition)
	return p == nil || slices.ContainsFunc(brokers.Without(awaited(f, &p.PartitionState), p.ISR...), func(id kafka.BrokerID) bool {
		_, sized := p.Bytes()
		_, shown := p.Logs[id]
		return !sized || !shown && !slices.Contains(p.Adding, id) || r.traffic.Tightest(p, id) == nil
	})
}

// await lets time pass until the goals are reached or out of reach, and then for the aftermath.
func (r *run) await(watches []*watch) error {
	began, first := r.clock()
	timed := filter(watches, func(w *watch) bool { return w.goal.reached != nil && w.refusal == nil })
	least, nearerAt := map[*watch]int64{}, began
	for {
		now, steps := r.clock()
		r.c.Inspect(func() {
			v := viewOf(r.c)
			timed = filter(timed, func(w *watch) bool {
				w.pending = slices.DeleteFunc(w.pending, func(f *Finding) bool { return w.goal.reached(v, f) })
				if w.cured, w.watched = len(w.pending) == 0, now-began; w.cured {
					w.took += now - began
				}
				distance := v.distance(w.pending)
				if was, ok := least[w]; !ok || distance < was {
					least[w], nearerAt = distance, now
				}
				return !w.cured
			})
		})
		if timed == nil {
			return r.c.Wait(r.ctx, aftermath)
		}
		if now-nearerAt >= patience || steps-first > stepBudget && now-began >= aftermath {
			return nil
		}
		if err := r.c.Wait(r.ctx, max(time.Second, (now-began)/32)); err != nil {
			return err
		}
	}
}

// explain examines the copy, to say what has become of the findings whose goal was not seen to be reached.
func (r *run) explain(watches []*watch) error {
	open := filter(watches, func(w *watch) bool { return !w.cured && w.refusal == nil })
	if open == nil {
		return nil
	}
	s := snapshot.Of(r.c)
	after := examine(r.ctx, s, nil)
	found := map[kafka.TopicPartition][]*Finding{}
	for i, f := range after.Findings {
		found[f.Partition] = append(found[f.Partition], &after.Findings[i])
	}
	var left *forecast.Estimate
	for _, w := range open {
		w.took, w.cured = 0, true
		for _, f := range w.pending {
			now := found[f.Partition]
			same := func(g *Finding) bool {
				return g.Cause == f.Cause && (f.Brokers == nil || brokers.Within(g.Brokers, f.Brokers) != nil)
			}
			switch {
			case w.goal.yields && r.catchingUp(after, f):
				if left == nil {
					estimate, err := forecast.Of(r.ctx, s)
					if err != nil {
						return err
					}
					left = &estimate
				}
				w.copying = left
			case w.goal.yields && r.heldByStandIn(after, f):
				w.untried = "nothing here shows why " + f.Partition.String() + " is still out of sync, or how much it lacks"
			case slices.ContainsFunc(now, same) || w.goal.reached != nil && (!w.goal.yields || s.Beliefs.Store != ""):
				w.cured, w.remains = false, f
			case w.goal.reached != nil && f.Partition.Topic != "" && now != nil:
				w.next = now[0]
			case w.goal.reached != nil:
				w.says = "this finding goes"
			}
			if !w.cured {
				break
			}
		}
	}
	return nil
}

// catchingUp reports whether all that a finding still waits for is replicas that are gaining on their leaders.
func (r *run) catchingUp(after *exam, f *Finding) bool {
	gaining := false
	for _, p := range after.concerning(f) {
		for _, id := range brokers.Without(awaited(f, &p.PartitionState), p.ISR...) {
			if !slices.Contains(after.traffic.Copying(p), id) || after.hopeless(p, id) || !r.gained(p.ID, id) {
				return false
			}
			gaining = true
		}
	}
	return gaining
}

// heldByStandIn reports whether a rebuilt copy keeps a replica back only because the real one is behind, for a reason that is not known.
func (r *run) heldByStandIn(after *exam, f *Finding) bool {
	p := after.Find(f.Partition)
	return !r.Simulated && p != nil && slices.ContainsFunc(brokers.Without(awaited(f, &p.PartitionState), p.ISR...), func(id kafka.BrokerID) bool {
		was, _ := r.Up(id)
		return was != snapshot.No && after.stalled(p, id)
	})
}

// gained reports whether a follower has copied more than its leader has taken.
func (r *run) gained(tp kafka.TopicPartition, id kafka.BrokerID) (yes bool) {
	r.c.Inspect(func() { yes = viewOf(r.c).lag(tp, id) < r.before[tp].lags[id] })
	return yes
}

// concerning returns a finding's partition or, for one about a disk, those of its broker.
func (e *exam) concerning(f *Finding) []*snapshot.Partition {
	if p := e.Find(f.subject()); p != nil {
		return []*snapshot.Partition{p}
	}
	return filter(e.Partitions, func(p *snapshot.Partition) bool { return brokers.Within(p.Replicas, f.Brokers) != nil })
}

// harms returns how the copy is worse than it was, and than another on which nothing is played for as long.
func (r *run) harms(others []remedy, elapsed time.Duration) ([]harm, error) {
	var after standings
	r.c.Inspect(func() { after = standingsOf(r.c) })
	harms := compare(r.before, after, r.doubtful, r.emptied)
	if harms == nil || !r.Simulated { // a rebuilt cluster has had time to settle
		return harms, nil
	}
	control, err := r.begin(others)
	if err != nil {
		return nil, err
	}
	defer r.discard(control.c)
	if err := control.c.Wait(r.ctx, elapsed); err != nil {
		return nil, err
	}
	var anyway standings
	control.c.Inspect(func() { anyway = standingsOf(control.c) })
	maps.DeleteFunc(r.doubtful, func(tp kafka.TopicPartition, _ bool) bool { return control.doubtful[tp] })
	return filter(compare(anyway, after, r.doubtful, r.emptied), func(h harm) bool {
		_, found := slices.BinarySearchFunc(harms, h.partition, func(h harm, tp kafka.TopicPartition) int { return h.partition.Compare(tp) })
		return found
	}), nil
}
