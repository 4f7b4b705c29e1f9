package zk

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// restartDelay is how long a supervisor takes to start again a broker that could not register.
const restartDelay = time.Second

// agent is one run of a broker's dealings with ZooKeeper and the controller.
type agent struct {
	id     kafka.BrokerID
	env    node.Env
	config control.Config
	broker control.Broker
	zk     *server.Client

	epoch      int64 // of the latest registration
	recovering bool  // its logs, and does not register until that is done
	started    bool  // it has registered, and opened its port
	stopping   bool
	closed     bool           // it has stopped serving
	hung       bool           // it will never exit
	asked      kafka.BrokerID // the controller that has yet to answer its request to shut down, if any

	// What controllers have told it.
	controller      kafka.BrokerID
	controllerEpoch int32
	image           *metadata.Image
	decidedIn       map[kafka.TopicPartition]int32 // the controller epoch in each state, for a leader that writes it itself
	// addressed is where ISR changes go: to the first controller that it heard of, until a request to that one fails.
	addressed kafka.BrokerID

	handler   thread // takes controllers' requests
	candidate *candidate
	settings  *settingsListener
	isr       isrWriter
}

func newAgent(env node.Env, config control.Config, broker control.Broker) *agent {
	a := &agent{
		id: env.ID(), env: env, config: config, broker: broker, epoch: kafka.NoEpoch,
		asked: kafka.NoBroker, controller: kafka.NoBroker, addressed: kafka.NoBroker,
		image: &metadata.Image{}, decidedIn: map[kafka.TopicPartition]int32{},
	}
	report := func(state event.SessionState) { env.Emit(&event.SessionChanged{Broker: a.id, State: state}) }
	a.zk = server.NewClient(env, server.ClientConfig{
		SessionTimeout:      broker.Config().ZooKeeperSessionTimeout,
		RetryAcrossSessions: !a.has(rule.ExpiryFailsCalls),
		Notified:            a.notified,
		Reconnected:         func() { report(event.SessionReconnected) },
		Disconnected: func(silence bool) {
			if silence {
				report(event.SessionSilent)
			} else {
				report(event.SessionClosed)
			}
		},
		Expired: func() {
			if a.closed { // only a hung broker gets here, and it opens no new session
				a.zk.Close(func() {})
				return
			}
			report(event.SessionLost)
			a.sessionExpired()
		},
	})
	a.handler.zk = a.zk
	a.candidate, a.settings, a.isr = newCandidate(a), newSettingsListener(a), newISRWriter(a)
	a.settings.catchUp()
	if dirs := broker.Dirs(); dirs != nil {
		dirs.OnFailure(a.dirFailed)
	}
	register := func() {
		a.recovering = false
		a.candidate.enqueue(func() { a.register(false) })
	}
	if a.recovering = broker.RecoverLogs(register); !a.recovering {
		register()
	}
	return a
}

func (a *agent) has(rule kafka.Rule) bool { return a.config.Profile.Has(rule) }

// BrokerEpoch implements [control.Agent].
func (a *agent) BrokerEpoch() int64 { return a.epoch }

// AlterISR implements [control.Agent].
func (a *agent) AlterISR(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error)) {
	a.isr.alter(change, done)
}

// Receive implements [control.Agent].
func (a *agent) Receive(conn node.Conn, m node.Message) {
	switch m := m.(type) {
	case *leaderAndISR:
		a.obey(conn, m.sender, func(reply *node.Message) { a.onLeaderAndISR(m, reply) })
	case *stopReplica:
		a.obey(conn, m.sender, func(reply *node.Message) { a.onStopReplica(m, reply) })
	case *updateMetadata:
		a.obey(conn, m.sender, func(*node.Message) { a.onUpdateMetadata(m) })
	case *alterISR:
		a.candidate.serve(conn, func(c *controller, reply *answer) { c.onAlterISR(m, reply) })
	case *controlledShutdown:
		a.candidate.serve(conn, func(c *controller, reply *answer) { c.onControlledShutdown(m, reply) })
	case *electLeader:
		a.candidate.serve(conn, func(c *controller, reply *answer) { c.onElectLeader(m, reply) })
	case *electAllPreferred:
		a.candidate.serve(conn, (*controller).onElectAllPreferred)
	case *alterReassignments:
		a.candidate.serve(conn, func(c *controller, reply *answer) { c.onAlterReassignments(m, reply) })
	}
}

func (a *agent) notified(what server.Notification) {
	switch {
	case a.closed:
	case what.Path == configChangesPath:
		a.settings.catchUp()
	default:
		a.candidate.notified(what)
	}
}

// register adds the steps that create the broker's ephemeral znode to the controller event thread.
func (a *agent) register(blocked bool) {
	registration := brokerNode{id: a.id, since: a.env.Now()}
	if a.has(rule.RackAwarePlacement) {
		registration.rack = a.broker.Rack()
	}
	events := a.candidate
	events.ask(server.CreateEphemeral(brokerPath(a.id), registration), func(r server.Result) {
		if r.Owner != a.zk.Session() {
			if !blocked {
				a.env.Emit(&event.RegistrationBlocked{Broker: a.id})
			}
			events.sleep(a.env, restartDelay)
			events.then(func() { a.register(true) })
			return
		}
		a.epoch = r.Created
		if !a.started {
			a.started = true
			a.broker.Listen()
			events.start()
		} else {
			events.reelect()
		}
	})
}

// sessionExpired runs when the broker learns that it has been dead to the cluster.
// It keeps every role that it had: only a controller takes those away.
func (a *agent) sessionExpired() {
	if !a.recovering {
		a.candidate.sessionExpired()
	}
	a.settings.catchUp()
	if a.started && a.has(rule.FeatureVersioning) {
		a.readFeatures()
	}
}

// readFeatures is the feature listener's read in a new session. It outlasts any
// outage, but not the expiry of that session too.
func (a *agent) readFeatures() {
	a.zk.Do([]server.Op{server.Get(featurePath)}, func(_ []server.Result, err error) {
		if err == nil || a.stopping {
			return
		}
		fatal := a.has(rule.FeatureListenerExits)
		a.env.Emit(&event.FeatureListenerFailed{Broker: a.id, Fatal: fatal})
		if fatal {
			a.shutDown("its ZooKeeper session expired while its feature listener was reading", a.has(rule.FeatureListenerDeadlocks))
		}
	})
}
