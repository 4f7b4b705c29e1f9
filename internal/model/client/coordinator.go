package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// coordinator is a consumer's way to its group's coordinator. As in Kafka it has a
// connection of its own, so that a heartbeat never waits behind a fetch.
type coordinator struct {
	c    *Consumer
	conn *connection // nil while the coordinator is unknown

	finding  bool
	pause    node.Timer
	paused   bool
	failures int  // since the coordinator last served a request
	served   bool // it has done so once
	missed   bool // its absence has been told

	// scout carries the lookups of a consumer that is no member and has just started. That
	// consumer is already fetching, and its first commit should not wait for a long poll to end.
	scout *connection
}

// briefFailures is how many failures in a row a consumer keeps to itself. The creation of the offsets topic causes some.
const briefFailures = 10

func newCoordinator(c *Consumer) *coordinator {
	k := &coordinator{c: c}
	k.pause = c.env.NewTimer(func() {
		k.paused = false
		c.changed()
	})
	return k
}

// ready reports whether the coordinator can be sent a request now. If not, the consumer is woken when that may have changed.
func (k *coordinator) ready() bool {
	if k.conn == nil && !k.paused && !k.finding {
		k.find()
	}
	return k.conn != nil && !k.paused
}

// hurries reports whether the consumer tries again at once, so that first use of the offsets topic costs it next to no time.
func (k *coordinator) hurries() bool {
	return k.c.config.Member == "" && !k.served && k.failures < briefFailures
}

func (k *coordinator) find() {
	c := k.c
	peer := c.ready(c.leastLoaded())
	if peer == nil {
		return
	}
	via := peer.connection
	if k.hurries() {
		k.scout = newConnection(c.env, peer.broker)
		via = k.scout
	}
	k.finding = true
	request := &protocol.FindCoordinator{Group: c.config.Group}
	via.call(request, c.requestTimeout, waiterFunc(func(err kafka.Error) {
		k.finding = false
		k.closeScout()
		switch {
		case err != kafka.NoError:
			k.backOff(kafka.NoBroker, err)
		case request.Err != kafka.NoError:
			k.backOff(kafka.NoBroker, request.Err)
		default:
			k.connect(request.Coordinator)
			c.changed()
		}
	}))
}

func (k *coordinator) connect(id kafka.BrokerID) {
	conn := newConnection(k.c.env, id)
	conn.dropped = func() {
		if k.conn == conn {
			k.lose(kafka.ErrNetworkException)
		}
	}
	k.conn = conn
}

// call sends a request, whose error code is at code. Before done gets that, or the connection's
// error, the consumer has done what Kafka's does for any request: look again, or back off.
func (k *coordinator) call(request node.Message, code *kafka.Error, timeout time.Duration, done func(kafka.Error)) {
	conn := k.conn
	conn.call(request, timeout, waiterFunc(func(err kafka.Error) {
		if err == kafka.NoError {
			err = *code
		}
		if k.conn == conn {
			k.heard(err)
		}
		if !k.c.closed {
			done(err)
			k.c.changed()
		}
	}))
}

func (k *coordinator) heard(err kafka.Error) {
	switch {
	case err == kafka.ErrNetworkException, err == kafka.ErrRequestTimedOut, err == kafka.ErrNotCoordinator, err == kafka.ErrCoordinatorNotAvailable:
		k.lose(err)
	case err.Retriable():
		k.backOff(k.conn.broker, err)
	default:
		if k.missed {
			k.c.env.Emit(&event.CoordinatorFound{Consumer: k.c.config.Group, Member: k.c.config.Member, Broker: k.conn.broker})
		}
		k.failures, k.served, k.missed = 0, true, false
	}
}

// lose forgets the coordinator, and fails what is still waiting for it.
func (k *coordinator) lose(err kafka.Error) {
	conn := k.conn
	if conn == nil {
		return
	}
	k.conn = nil
	k.backOff(conn.broker, err)
	if conn.conn != nil {
		conn.conn.Close()
		conn.fail(kafka.ErrNetworkException)
	}
}

func (k *coordinator) backOff(from kafka.BrokerID, err kafka.Error) {
	c := k.c
	pause := c.retryBackoff
	switch {
	case k.hurries():
		pause = min(pause, node.MinRetry<<k.failures)
	case c.profile.Has(rule.RetryBackoffGrows):
		pause = c.growingBackoff(pause, k.failures)
	}
	if k.failures++; !k.missed && c.running && (k.served || k.failures > briefFailures) {
		k.missed = true
		c.env.Emit(&event.CoordinatorLost{Consumer: c.config.Group, Member: c.config.Member, Broker: from, Err: err})
	}
	k.paused = true
	k.pause.Reset(max(pause, node.MinRetry))
}

func (k *coordinator) commit(as protocol.Member, offsets []protocol.Offset, done func(kafka.Error)) {
	request := &protocol.OffsetCommit{Member: as, Offsets: offsets}
	k.call(request, &request.Err, k.c.requestTimeout, done)
}

func (k *coordinator) fetch(offsets []protocol.Offset, done func([]protocol.Offset, kafka.Error)) {
	request := &protocol.OffsetFetch{Member: k.c.outsider(), Offsets: offsets, RequireStable: k.c.profile.Has(rule.StableOffsets)}
	k.call(request, &request.Err, k.c.requestTimeout, func(err kafka.Error) {
		if err == kafka.NoError && slices.ContainsFunc(request.Offsets, func(o protocol.Offset) bool { return o.Err == kafka.ErrUnstableOffsetCommit }) {
			err, k.paused = kafka.ErrUnstableOffsetCommit, true
			k.pause.Reset(max(k.c.retryBackoff, node.MinRetry))
		}
		if err != kafka.NoError {
			done(nil, err)
			return
		}
		done(request.Offsets, err)
	})
}

func (k *coordinator) closeScout() {
	if k.scout != nil {
		k.scout.close()
		k.scout = nil
	}
}

func (k *coordinator) close() {
	k.closeScout()
	k.pause.Stop()
	if k.conn != nil {
		k.conn.close()
		k.conn = nil
	}
}
