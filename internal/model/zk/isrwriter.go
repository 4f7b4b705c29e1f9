package zk

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// isrWriter is how a leader gets a new ISR into ZooKeeper.
type isrWriter interface {
	alter(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error))
}

func newISRWriter(a *agent) isrWriter {
	if a.has(rule.AlterISR) {
		w := &controllerWriter{agent: a}
		w.retry = a.env.NewTimer(w.send)
		return w
	}
	w := &directWriter{agent: a}
	w.check = a.env.NewTimer(w.notify)
	return w
}

// A leader tells the controller of its changes once they have stopped coming, or have waited long enough.
const (
	notifyCheckInterval = 2500 * time.Millisecond
	notifyQuietTime     = 5 * time.Second
	notifyLongestWait   = time.Minute
)

// directWriter writes the state znode itself, on condition that its version is the one
// that the leader knows. That is all that stops a deposed leader from shrinking its ISR.
type directWriter struct {
	agent *agent

	unreported             isrChangeNode
	lastChange, lastNotice time.Duration
	check                  node.Timer
}

func (w *directWriter) alter(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error)) {
	a, old := w.agent, w.agent.broker.State(change.Partition)
	write := isrWrite(a.id, change, a.decidedIn[change.Partition], old.ISR)
	a.zk.Do([]server.Op{write}, func(results []server.Result, err error) {
		switch {
		case a.closed:
		case err != nil:
			done(nil, kafka.ErrNetworkException)
		case !wroteISR(results[0], a.id, change):
			done(nil, kafka.ErrInvalidUpdateVersion)
		default:
			w.record(change.Partition)
			state := *old
			state.ISR, state.PartitionEpoch = change.ISR, results[0].Version
			done(&state, kafka.NoError)
		}
	})
}

func (w *directWriter) record(tp kafka.TopicPartition) {
	if w.agent.has(rule.ISRChangeNotifications) {
		w.unreported, w.lastChange = append(w.unreported, tp), w.agent.env.Now()
		w.check.Reset(notifyCheckInterval - w.lastChange%notifyCheckInterval)
	}
}

func (w *directWriter) notify() {
	now := w.agent.env.Now()
	if now <= w.lastChange+notifyQuietTime && now <= w.lastNotice+notifyLongestWait {
		w.check.Reset(notifyCheckInterval)
		return
	}
	changed := w.unreported
	w.unreported, w.lastNotice = nil, now
	notice := server.CreateSequential(isrChangesPath+"/isr_change_", changed)
	w.agent.zk.Do([]server.Op{notice}, func(_ []server.Result, err error) {
		if err != nil {
			for _, tp := range changed {
				w.record(tp)
			}
		}
	})
}

const alterISRBackoff = 50 * time.Millisecond

// controllerWriter asks the controller (KIP-497). One request is outstanding at a time,
// with all the changes that were waiting, and it is repeated until a controller answers.
type controllerWriter struct {
	agent   *agent
	waiting []*proposal           // including those in flight
	latest  partmap.Map[proposal] // of each partition, until none is waiting
	busy    bool                  // a request is in flight, or backing off
	caller  *node.Caller
	retry   node.Timer
}

type proposal struct {
	change control.ISRChange
	done   func(*kafka.PartitionState, kafka.Error) // nil once answered or replaced
}

func (w *controllerWriter) alter(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error)) {
	if older := w.latest.Get(change.Partition); older != nil {
		older.done = nil
	}
	p := &proposal{change, done}
	w.latest.Set(change.Partition, p)
	if w.waiting = append(w.waiting, p); !w.busy {
		w.send()
	}
}

func (w *controllerWriter) send() {
	a := w.agent
	w.waiting = slices.DeleteFunc(w.waiting, func(p *proposal) bool { return p.done == nil })
	if w.busy = len(w.waiting) > 0 && !a.closed; !w.busy {
		w.waiting, w.latest = nil, partmap.Map[proposal]{}
		return
	}
	if !a.address() {
		w.retry.Reset(alterISRBackoff)
		return
	}
	if w.caller == nil || w.caller.Peer() != a.addressed {
		if w.caller != nil {
			w.caller.Close()
		}
		w.caller = node.NewCaller(a.env, a.addressed)
	}
	sent, request := slices.Clone(w.waiting), &alterISR{broker: a.id, brokerEpoch: a.epoch}
	for _, p := range sent {
		request.changes = append(request.changes, p.change)
	}
	w.caller.Call(request, a.broker.Config().ControllerSocketTimeout, func(m node.Message, _ kafka.Error) {
		if reply, ok := m.(*answer); ok && reply.err == nil && !a.closed && passOnVerdicts(sent, reply.outcomes) {
			w.send()
		} else {
			a.addressed = kafka.NoBroker
			w.retry.Reset(alterISRBackoff)
		}
	})
}

// passOnVerdicts passes on the controller's verdicts, and reports whether every proposal got one.
func passOnVerdicts(sent []*proposal, outcomes []outcome) bool {
	all := true
	for i, p := range sent {
		code, done := kafka.CodeOf(outcomes[i].err), p.done
		if code == kafka.ErrNotController {
			all = false
		} else if done != nil {
			p.done = nil
			done(outcomes[i].state, code)
		}
	}
	return all
}
