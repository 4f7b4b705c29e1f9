package zk

import (
	"errors"
	"fmt"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

var errControllerMoved = errors.New("another controller has been elected")

// candidate is the part of every broker that bids to be the controller. Its thread
// is Kafka's controller event thread, on which the controller does all its work.
type candidate struct {
	thread
	agent *agent
	// controller is not nil while this broker believes that it is the controller.
	controller *controller

	// In Kafka the quickest bid wins. So that a user can choose the winner, the
	// others are slow: they do not bid before holdUntil.
	holdUntil time.Duration
	retry     node.Timer
	stopped   bool
}

func newCandidate(a *agent) *candidate {
	c := &candidate{thread: thread{zk: a.zk}, agent: a}
	c.retry = a.env.NewTimer(func() { c.enqueue(c.reelect) })
	return c
}

func (c *candidate) enqueue(run func()) {
	if !c.stopped {
		c.put(run, c.failed)
	}
}

// failed handles a job that ZooKeeper cut short. An expired session has a job of its own queued.
func (c *candidate) failed(err error) {
	if errors.Is(err, errControllerMoved) {
		c.resign(err.Error())
		c.enqueue(c.reelect)
	}
}

// whileActive queues a job that does nothing unless this broker is the controller when its turn comes.
func (c *candidate) whileActive(run func(*controller)) {
	c.enqueue(func() {
		if c.controller != nil {
			run(c.controller)
		}
	})
}

// serve queues a request that only the controller can answer.
func (c *candidate) serve(conn node.Conn, handle func(*controller, *answer)) {
	refuse := func() {
		conn.Send(&answer{err: fmt.Errorf("%w: broker %v is not the controller", kafka.ErrNotController, c.agent.id)})
	}
	if c.stopped {
		refuse()
		return
	}
	c.put(func() {
		if c.controller == nil {
			refuse()
			return
		}
		reply := &answer{}
		handle(c.controller, reply)
		c.then(func() { conn.Send(reply) })
	}, func(err error) {
		refuse()
		c.failed(err)
	})
}

func (c *candidate) notified(what server.Notification) {
	if what.Path != controllerPath {
		c.whileActive(func(active *controller) { active.onWatch(what) })
		return
	}
	if wanted, ok := what.Note.(successor); ok {
		c.yieldTo(kafka.BrokerID(wanted))
	}
	c.enqueue(c.reelect)
}

func (c *candidate) yieldTo(id kafka.BrokerID) {
	if c.holdUntil = 0; id != c.agent.id && id != kafka.NoBroker {
		c.holdUntil = c.agent.env.Now() + c.agent.broker.Config().ZooKeeperSessionTimeout/3
	}
}

// sessionExpired discards the events of the old session, and starts afresh once the current one is over.
func (c *candidate) sessionExpired() {
	c.dropQueued(server.ErrSessionExpired)
	c.enqueue(func() {
		c.resign("its ZooKeeper session expired")
		c.agent.register(false)
	})
}

// start makes the broker's first bid.
func (c *candidate) start() {
	c.ask(server.Get(controllerEpochPath), func(epoch server.Result) {
		if epoch.Err != nil {
			c.yieldTo(c.agent.config.Controller)
		}
		c.reelect()
	})
}

// reelect brings this broker's belief into line with /controller, and bids if that is vacant.
func (c *candidate) reelect() {
	reads := []server.Op{server.Get(controllerPath).Watched(), server.Get(controllerEpochPath)}
	c.call(reads, func(found []server.Result) {
		seat, epoch := found[0], found[1]
		if seat.Err == nil {
			c.holdUntil = 0 // the next election is open
		}
		switch {
		case seat.Err != nil:
			c.resign("/controller was deleted")
			c.bid(epoch)
		case seat.Owner != c.zk.Session():
			c.resign(fmt.Sprintf("broker %v holds /controller", controllerID(seat)))
		case c.controller == nil: // the bid won, but its answer was lost
			c.win(epoch)
		}
	})
}

// bid creates /controller and raises the epoch, both or neither. A loser's watch has fired, so it looks again.
func (c *candidate) bid(epoch server.Result) {
	now := c.agent.env.Now()
	if now < c.holdUntil {
		c.retry.Reset(c.holdUntil - now)
		return
	}
	raise := server.Set(controllerEpochPath, value[epochNode](epoch)+1, epoch.Version)
	if epoch.Err != nil {
		raise = server.Create(controllerEpochPath, epochNode(1))
	}
	c.ask(server.Multi(server.CreateEphemeral(controllerPath, controllerNode{c.agent.id, now}), raise), func(r server.Result) {
		if r.Err == nil {
			c.win(r)
		}
	})
}

func (c *candidate) win(epoch server.Result) {
	c.controller = newController(c, int32(value[epochNode](epoch)), epoch.Version)
	c.controller.takeOver()
}

func (c *candidate) resign(reason string) {
	if old := c.controller; old != nil {
		c.controller = nil
		old.close()
		c.agent.env.Emit(&event.ControllerResigned{Controller: c.agent.id, Epoch: old.epoch, Reason: reason})
	}
}

// stop ends the event thread for good. /controller stays until the session ends.
func (c *candidate) stop() {
	c.stopped = true
	c.interrupt()
	c.resign("it is shutting down")
}
