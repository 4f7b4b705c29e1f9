package kraft

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// These are fixed in Kafka.
const (
	startingInterval      = 10 * time.Millisecond // between heartbeats, until caught up
	firstShutdownInterval = 50 * time.Millisecond
	firstBackoff          = 100 * time.Millisecond
	shutdownLimit         = 5 * time.Minute
)

// closingTime stands for stopping threads and closing logs. A real process takes at least
// this long, so that by its end the other brokers have heard that it is fenced.
const closingTime = 100 * time.Millisecond

type brokerState uint8

const (
	starting brokerState = iota // registering, then replaying the metadata log
	recovery                    // has its roles, and waits to be unfenced
	running                     // stays so even when fenced: a broker never fences itself
	pendingShutdown
	closing
)

// lifecycle registers a broker and sends its heartbeats: Kafka's BrokerLifecycleManager.
type lifecycle struct {
	env       node.Env
	profile   *kafka.Profile
	broker    control.Broker
	publisher *publisher
	channel   *channel
	timer     node.Timer
	answer    func(node.Message) // receive, bound once

	registration *registration
	heartbeat    *heartbeat // the last that was sent
	state        brokerState
	epoch        int64
	backoff      time.Duration // after the last failure, or 0
	urgent       bool          // send again as soon as the outstanding request is answered

	failedDirs, reportedDirs dirSet

	shutdownReason   string
	shutdownAnswered bool
}

func newLifecycle(env node.Env, profile *kafka.Profile, broker control.Broker, p *publisher) *lifecycle {
	l := &lifecycle{
		env: env, profile: profile, broker: broker, publisher: p, channel: newChannel(env), epoch: kafka.NoEpoch,
		registration: &registration{rack: broker.Rack(), incarnation: env.Rand().Uint64(), previousEpoch: broker.PreviousEpoch()},
	}
	l.timer, l.answer, p.advancing = env.NewTimer(l.send), l.receive, l.channel.caller.Wake
	p.recovered = l.sendNow
	if dirs := broker.Dirs(); dirs != nil {
		l.registration.dirs = dirs.Online()
	}
	l.send()
	return l
}

// sendNow brings the next heartbeat forward.
func (l *lifecycle) sendNow() {
	if l.epoch != kafka.NoEpoch && l.state != closing {
		l.timer.Stop()
		l.send()
	}
}

func (l *lifecycle) send() {
	if l.channel.busy() {
		l.urgent = true
		return
	}
	var request node.Message = l.registration
	if l.epoch != kafka.NoEpoch {
		next := heartbeat{
			epoch: l.epoch, offset: l.publisher.offset, failedDirs: l.failedDirs,
			wantFence: l.state == starting || l.publisher.recovering, wantShutDown: l.state == pendingShutdown,
		}
		if l.heartbeat == nil || *l.heartbeat != next {
			l.heartbeat = new(next)
		}
		request = l.heartbeat
	}
	config := l.broker.Config()
	l.channel.call(request, config.ControllerSocketTimeout, l.patience(config), l.answer)
	l.noteIdle()
}

// patience is how long the broker waits for an answer before it starts afresh on a new connection.
func (l *lifecycle) patience(config *kafka.BrokerConfig) time.Duration {
	switch {
	case l.profile.Has(rule.HeartbeatRetriesEachInterval):
		return config.BrokerHeartbeatInterval
	case l.profile.Has(rule.HeartbeatWaitsHalfSession):
		return config.BrokerSessionTimeout / 2
	}
	return config.BrokerSessionTimeout
}

func (l *lifecycle) receive(m node.Message) {
	switch answer := m.(type) {
	case *registrationAnswer:
		if answer.err == kafka.NoError {
			l.env.WakeAll() // fetches carry the epoch
			l.epoch, l.backoff = answer.epoch, 0
			l.sendAfter(0)
			return
		}
	case *heartbeatAnswer:
		if answer.err == kafka.NoError {
			l.backoff, l.reportedDirs = 0, l.heartbeat.failedDirs
			l.advance(answer)
			return
		}
	}
	l.backoff = max(min(2*l.backoff, l.broker.Config().BrokerSessionTimeout), firstBackoff)
	if l.profile.Has(rule.HeartbeatRetriesEachInterval) {
		l.backoff = l.interval()
	}
	l.urgent = false
	l.timer.Reset(l.backoff)
}

func (l *lifecycle) advance(answer *heartbeatAnswer) {
	next := l.interval()
	switch l.state {
	case starting:
		next = startingInterval
		if answer.caughtUp {
			l.state, next = recovery, 0
			l.publisher.start()
		}
	case recovery:
		if !answer.fenced {
			l.state = running
			l.broker.Listen()
		}
	case pendingShutdown:
		if answer.shutDown {
			l.exit()
			return
		}
		if !l.shutdownAnswered {
			l.shutdownAnswered, next = true, firstShutdownInterval
		}
	}
	l.sendAfter(next)
}

func (l *lifecycle) interval() time.Duration {
	return max(l.broker.Config().BrokerHeartbeatInterval, node.MinRetry)
}

func (l *lifecycle) sendAfter(d time.Duration) {
	if l.urgent {
		l.urgent, d = false, 0
	}
	l.timer.Reset(d)
}

// shutDown asks, in the heartbeats, for leave to exit. The broker serves meanwhile.
func (l *lifecycle) shutDown(reason string) {
	if l.state == pendingShutdown || l.state == closing {
		return
	}
	l.channel.caller.Wake()
	l.shutdownReason = reason
	if l.state != running || !l.broker.Config().ControlledShutdown {
		l.exit()
		return
	}
	l.state = pendingShutdown
	l.publisher.shuttingDown = true
	node.After(l.env, shutdownLimit, func() {
		if l.state == pendingShutdown {
			l.shutdownReason += ", and the controller has not released it in five minutes"
			l.exit()
		}
	})
	l.timer.Stop()
	l.send()
}

func (l *lifecycle) exit() {
	l.state = closing
	l.timer.Stop()
	l.channel.close()
	l.publisher.stop()
	l.broker.Close()
	node.After(l.env, closingTime, func() { l.broker.Exit(l.shutdownReason) })
}

func (l *lifecycle) awaited() string {
	switch {
	case l.state == pendingShutdown || l.state == closing:
		return "the controller to let it shut down"
	case l.epoch == kafka.NoEpoch:
		return "the controller to accept its registration"
	case l.state == starting:
		return "its own registration to reach it in the metadata log"
	}
	return "the controller to unfence it"
}
