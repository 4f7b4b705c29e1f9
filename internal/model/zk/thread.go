package zk

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// thread stands in for one of Kafka's threads that block on ZooKeeper. It runs
// jobs one at a time, to the end, however long ZooKeeper takes.
//
// A job is made of steps. Calling then, call or a method built on them only adds a
// step, which runs after the steps added before it and all that those add in turn.
// So code that needs the outcome of an earlier step goes inside a later one.
type thread struct {
	zk *server.Client

	queue   []job
	current *job
	steps   []func() // of the current job, the next one last
	added   []func() // by the step that is running
	running bool     // run is on the stack
	blocked bool     // a step is waiting
	// resting, unless nil, is the timer of a periodic job that has nothing to do until another has run.
	resting node.Timer
}

type job struct {
	run func()
	// failed, if not nil, stands in for Kafka's catch block: the job's other steps are skipped.
	failed func(error)
}

// put queues a job.
func (t *thread) put(run func(), failed func(error)) {
	if t.resting != nil {
		t.resting.Wake()
	}
	t.queue = append(t.queue, job{run, failed})
	t.run()
}

// rest ends a periodic job. If that has added no step and no job is waiting, its timer sleeps until there is one.
func (t *thread) rest(timer node.Timer, period time.Duration) {
	if len(t.added) == 0 && len(t.queue) == 0 {
		t.resting = timer
		timer.Sleep(period, kafka.Never)
	}
}

// then adds a step.
func (t *thread) then(step func()) { t.added = append(t.added, step) }

// wait adds a step that blocks the thread until start, or something after it, calls resume with the way on.
func (t *thread) wait(start func(resume func(next func()))) {
	t.then(func() {
		t.blocked = true
		waiting := t.current
		start(func(next func()) {
			if t.current == waiting {
				t.blocked = false
				t.steps = append(t.steps, next)
				t.run()
			}
		})
	})
}

// sleep adds a step that waits.
func (t *thread) sleep(env node.Env, d time.Duration) {
	t.wait(func(resume func(func())) { node.After(env, d, func() { resume(func() {}) }) })
}

// request adds a step that asks a broker something, and waits for its answer.
func (t *thread) request(env node.Env, to kafka.BrokerID, m node.Message, timeout time.Duration, use func(*answer)) {
	t.wait(func(resume func(func())) {
		caller := node.NewCaller(env, to)
		caller.Call(m, timeout, func(reply node.Message, err kafka.Error) {
			caller.Close()
			if err != kafka.NoError {
				reply = &answer{err: fmt.Errorf("%w: broker %v did not answer", err, to)}
			}
			resume(func() { use(reply.(*answer)) })
		})
	})
}

// call adds a step that sends operations to ZooKeeper and waits for their results.
// An expired session fails the job, and so does a write by a deposed controller.
func (t *thread) call(ops []server.Op, use func([]server.Result)) {
	if len(ops) == 0 {
		t.then(func() { use(nil) })
		return
	}
	t.wait(func(resume func(func())) {
		t.zk.Do(ops, func(results []server.Result, err error) {
			if slices.ContainsFunc(results, func(r server.Result) bool { return errors.Is(r.Err, server.ErrCheckFailed) }) {
				err = errControllerMoved
			}
			if err != nil {
				resume(func() { t.fail(err) })
			} else {
				resume(func() { use(results) })
			}
		})
	})
}

// ask is call for one operation.
func (t *thread) ask(op server.Op, use func(server.Result)) {
	t.call([]server.Op{op}, func(results []server.Result) { use(results[0]) })
}

// do is call for operations whose results do not matter.
func (t *thread) do(ops ...server.Op) { t.call(ops, func([]server.Result) {}) }

// fail skips the rest of the current job. Only a step may call it.
func (t *thread) fail(err error) {
	t.steps, t.added = nil, nil
	if failed := t.current.failed; failed != nil {
		failed(err)
	}
}

// dropQueued fails the jobs that have not begun.
func (t *thread) dropQueued(err error) {
	dropped := t.queue
	t.queue = nil
	for _, j := range dropped {
		if j.failed != nil {
			j.failed(err)
		}
	}
}

// interrupt abandons every job, without a word. No step of this thread may call it.
func (t *thread) interrupt() { *t = thread{zk: t.zk} }

func (t *thread) run() {
	if t.running {
		return
	}
	t.running = true
	defer func() { t.running = false }()
	for !t.blocked {
		if len(t.steps) == 0 {
			if t.current = nil; len(t.queue) == 0 {
				return
			}
			t.current, t.queue[0] = new(t.queue[0]), job{}
			t.queue = t.queue[1:]
			t.steps = append(t.steps, t.current.run)
		}
		step := t.steps[len(t.steps)-1]
		t.steps = slices.Delete(t.steps, len(t.steps)-1, len(t.steps))
		step()
		slices.Reverse(t.added)
		t.steps, t.added = append(t.steps, t.added...), nil
	}
}
