package zk

import (
	"fmt"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// Shutdown implements [control.Agent].
func (a *agent) Shutdown(reason string) { a.shutDown(reason, false) }

// shutDown asks the controller to move the broker's partitions, and stops however that goes.
func (a *agent) shutDown(reason string, hang bool) {
	if a.stopping {
		return
	}
	a.stopping = true
	hook := &thread{zk: a.zk}
	if config := a.broker.Config(); a.started && config.ControlledShutdown && config.ControlledShutdownMaxRetries > 0 {
		hook.put(func() { a.askToLeave(hook, 1, kafka.NoBroker) }, nil)
	}
	hook.put(func() {
		if a.hung = a.broker.Hang(); a.hung { // its session, its controller and its other fetchers go on
			a.env.Emit(&event.ShutdownHung{Broker: a.id, Fetcher: true})
			return
		}
		a.closed = true
		a.handler.interrupt()
		a.settings.interrupt()
		a.broker.Close()
		a.candidate.stop()
		if a.hung = hang; hang {
			a.env.Emit(&event.ShutdownHung{Broker: a.id})
			return
		}
		a.zk.Close(func() { a.broker.Exit(reason) })
	}, nil)
}

// askToLeave is one attempt at a controlled shutdown. It begins by asking ZooKeeper who the
// controller is, so it waits out any outage. If there is none it tries the previous one.
func (a *agent) askToLeave(hook *thread, attempt int, controller kafka.BrokerID) {
	config := a.broker.Config()
	failed := func(reason string) {
		a.env.Emit(&event.ControlledShutdownFailed{Broker: a.id, Attempt: attempt, Attempts: config.ControlledShutdownMaxRetries, Reason: reason})
		hook.sleep(a.env, config.ControlledShutdownBackoff)
		if attempt < config.ControlledShutdownMaxRetries {
			hook.then(func() { a.askToLeave(hook, attempt+1, controller) })
		}
	}
	hook.ask(server.Get(controllerPath), func(seat server.Result) {
		if seat.Err == nil {
			controller = controllerID(seat)
		}
		if controller == kafka.NoBroker {
			failed("there is no controller")
			return
		}
		a.asked = controller
		hook.request(a.env, controller, &controlledShutdown{a.id, a.epoch}, config.ControllerSocketTimeout, func(reply *answer) {
			a.asked = kafka.NoBroker
			switch led := reply.stillLed; {
			case reply.err != nil:
				failed(reply.err.Error())
			case len(led) == 1:
				failed(fmt.Sprintf("no other member of the ISR can lead %v", led[0]))
			case len(led) > 1:
				failed(fmt.Sprintf("no other member of the ISR can lead %v, or %d more", led[0], len(led)-1))
			}
		})
	})
}

// Awaited implements [control.Agent].
func (a *agent) Awaited() string {
	switch {
	case a.hung && !a.closed:
		return "the fetcher that called for its exit, with which its shutdown has deadlocked (rule.fetcher-exit-deadlocks)"
	case a.hung:
		return "its feature listener, with which its shutdown has deadlocked (rule.feature-listener-deadlocks)"
	case a.stopping && a.asked != kafka.NoBroker:
		return fmt.Sprintf("controller %v to move its partitions", a.asked)
	case a.stopping && !a.closed:
		return "ZooKeeper to say who the controller is"
	case a.zk.Waiting():
		return "ZooKeeper to answer"
	case !a.started:
		return "the session of its last run to expire"
	}
	return "the controller to tell the brokers of it"
}
