package zk

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const (
	toolSessionTimeout = 30 * time.Second
	toolBackoff        = 100 * time.Millisecond
)

// Admin is an operator's tools. Like Kafka's, each run opens a ZooKeeper session of its own.
type Admin struct {
	env    node.Env
	config control.Config
}

// tool is one run of a tool. It ends well when its steps run out, unless one of them calls fail.
type tool struct {
	thread
	*Admin
	waitingFor string // what a timeout is blamed on
	wake       func() // called when a watch fires
}

func (a *Admin) run(done func(error), body func(*tool)) {
	t := &tool{Admin: a, waitingFor: "ZooKeeper", wake: func() {}}
	t.zk = server.NewClient(a.env, server.ClientConfig{
		SessionTimeout: toolSessionTimeout, RetryAcrossSessions: true,
		Notified: func(server.Notification) { t.wake() },
		Expired:  func() { t.wake() },
	})
	var outcome error
	finished := false
	end := a.env.NewTimer(func() {
		if !finished {
			outcome = fmt.Errorf("%w: still waiting for %s after %v", kafka.ErrRequestTimedOut, t.waitingFor, control.AdminTimeout)
		}
		t.interrupt()
		t.zk.Close(func() {})
		done(outcome)
	})
	end.Reset(control.AdminTimeout)
	t.put(func() { body(t) }, func(err error) { outcome = err })
	t.put(func() {
		finished = true
		end.Reset(0)
	}, nil)
}

// await adds the steps that wait until a znode passes a test.
func (t *tool) await(path, what string, ready func(server.Result) bool) {
	t.ask(server.Get(path).Watched(), func(r server.Result) {
		if ready(r) {
			return
		}
		t.waitingFor = what
		t.wait(func(resume func(func())) {
			t.wake = func() {
				t.wake = func() {}
				resume(func() { t.await(path, what, ready) })
			}
		})
	})
}

func exists(r server.Result) bool { return r.Err == nil }

// askController sends a request to whoever is the controller, until one answers as such.
func (t *tool) askController(request node.Message, use func(*answer)) {
	t.ask(server.Get(controllerPath), func(seat server.Result) {
		t.waitingFor = "a controller"
		again := func() {
			t.sleep(t.env, toolBackoff)
			t.then(func() { t.askController(request, use) })
		}
		if seat.Err != nil {
			again()
			return
		}
		t.request(t.env, controllerID(seat), request, t.config.Broker.RequestTimeout, func(reply *answer) {
			switch kafka.CodeOf(reply.err) {
			case kafka.ErrNotController, kafka.ErrNetworkException, kafka.ErrRequestTimedOut:
				again()
			case kafka.NoError:
				use(reply)
			default:
				t.fail(reply.err)
			}
		})
	})
}

// require fails the run unless the version has a rule.
func (t *tool) require(rule kafka.Rule, what string) bool {
	if !t.config.Profile.Has(rule) {
		t.fail(fmt.Errorf("%w: Kafka %v has no %s", kafka.ErrUnsupportedVersion, t.config.Profile.Version(), what))
	}
	return t.config.Profile.Has(rule)
}

// Elect implements [control.Admin].
func (a *Admin) Elect(tp kafka.TopicPartition, unclean bool, done func(error)) {
	a.run(done, func(t *tool) {
		if !unclean || t.require(rule.UncleanElectionRequest, "request for an unclean election; set unclean.leader.election.enable instead") {
			t.askController(&electLeader{tp, unclean}, func(*answer) {})
		}
	})
}

// ElectAllPreferred implements [control.Admin].
func (a *Admin) ElectAllPreferred(done func(error)) {
	a.run(done, func(t *tool) { t.askController(&electAllPreferred{}, func(*answer) {}) })
}

// Reassign implements [control.Admin].
func (a *Admin) Reassign(moves []control.Move, done func([]error)) {
	moves = slices.Clone(moves)
	for i := range moves {
		moves[i].Replicas = slices.Clone(moves[i].Replicas)
	}
	errs := make([]error, len(moves))
	a.run(func(err error) {
		if err != nil {
			errs = slices.Repeat([]error{err}, len(moves))
		}
		done(errs)
	}, func(t *tool) {
		if t.require(rule.ReassignmentAPI, "request to reassign partitions; write "+PlanPath+" instead") {
			t.askController(&alterReassignments{moves}, func(reply *answer) {
				for i, o := range reply.outcomes {
					errs[i] = o.err
				}
			})
		}
	})
}

// Failover implements [control.Admin], by deleting /controller.
func (a *Admin) Failover(to kafka.BrokerID, done func(error)) {
	a.run(done, func(t *tool) {
		if to != kafka.NoBroker {
			t.ask(server.Get(brokerPath(to)), func(r server.Result) {
				if errors.Is(r.Err, server.ErrNoNode) {
					t.fail(fmt.Errorf("%w: broker %v is not registered, so it cannot be the controller", kafka.ErrBrokerNotAvailable, to))
				}
			})
		}
		t.await(controllerPath, "a controller", exists)
		t.do(server.Delete(controllerPath).Noted(successor(to)))
		t.await(controllerPath, "a controller", exists)
		t.ask(server.Get(controllerPath), func(seat server.Result) {
			if winner := controllerID(seat); to != kafka.NoBroker && winner != to {
				t.fail(fmt.Errorf("%w: broker %v did not bid in time, and broker %v is the controller", kafka.ErrBrokerNotAvailable, to, winner))
			}
		})
	})
}
