package script

import (
	"context"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

// Restart is the Kind of a [Fault] that stops and starts. No event has it.
const Restart event.FaultKind = "restart"

// processFaults has what a [Fault] can do: at once, or else by waiting.
var processFaults = map[event.FaultKind]struct {
	summary string
	apply   func(*isrsim.Nodes) error
	await   func(*isrsim.Nodes, context.Context) error
}{
	event.Crash:    {summary: "Kills brokers, as kill -9 does, or the quorum. A page cache survives.", apply: (*isrsim.Nodes).Crash},
	event.Start:    {summary: "Starts brokers that are down, or the quorum, and returns at once.", apply: (*isrsim.Nodes).Start},
	event.Stop:     {summary: "Shuts brokers down in the controlled way, and returns when they have ended.", await: (*isrsim.Nodes).Stop},
	Restart:        {summary: "Stops brokers and starts them, and returns when they have registered.", await: (*isrsim.Nodes).Restart},
	event.Pause:    {summary: "Freezes brokers, as a long garbage collection does.", apply: (*isrsim.Nodes).Pause},
	event.Resume:   {summary: "Lets paused brokers go on.", apply: (*isrsim.Nodes).Resume},
	event.PowerOff: {summary: "Kills brokers and loses all that they had not flushed.", apply: (*isrsim.Nodes).PowerOff},
	event.Flush:    {summary: "Writes brokers' page caches to their disks.", apply: (*isrsim.Nodes).Flush},
}

func init() {
	for kind, fault := range processFaults {
		addVerb(func() Command { return &Fault{Kind: kind} }, nodesUsage, fault.summary)
	}
	addVerb(func() Command { return &Cut{} }, nodesUsage+" [from=LIST]",
		"Cuts brokers from other brokers, quorum or clients, and not from each other: by default from all but the clients.")
	addVerb(func() Command { return &Link{} }, nodesUsage+" [to=LIST] [loss=80%] [delay=D] [rate=SIZE] [oneway]",
		"Makes brokers' links to other nodes lossy, late or narrow.")
	addVerb(func() Command { return &Heal{} }, "", "Ends every cut, link fault, stall and injection.")
}

// Fault is done to processes. Its Kind is crash, start, stop, restart, pause, resume, poweroff or flush.
type Fault struct {
	Kind   event.FaultKind
	Broker kafka.BrokerID // or the quorum; it does not count if Nodes is set
	Nodes  Nodes
}

// Who returns whom the fault strikes.
func (c *Fault) Who() Nodes { return c.Nodes.or(c.Broker) }

func (c *Fault) form() form {
	return form{verb: string(c.Kind), args: []part{nodesArg(&c.Broker, &c.Nodes, kafka.Quorum)}}
}

func (c *Fault) check(sc *scope) {
	if _, ok := processFaults[c.Kind]; !ok {
		sc.failf("%s is not done to a process", shown(string(c.Kind)))
	}
	sc.needNodes(c.Who())
}

func (c *Fault) run(ctx context.Context, s *Session) error {
	fault, nodes := processFaults[c.Kind], s.find(c.Who())
	if fault.await != nil {
		return s.adminOutcome(fault.await(nodes, ctx))
	}
	return fault.apply(nodes)
}

// Cut cuts some nodes from others, in both directions: by default from the other brokers and the quorum.
type Cut struct {
	Broker kafka.BrokerID // it does not count if Nodes is set
	Nodes  Nodes
	From   []kafka.BrokerID
}

// Who returns whom the cut strikes.
func (c *Cut) Who() Nodes { return c.Nodes.or(c.Broker) }

func (c *Cut) form() form {
	return form{verb: "cut", args: []part{nodesArg(&c.Broker, &c.Nodes, kafka.Quorum, kafka.Clients)}, options: []part{option("from", list(&c.From, peers))}}
}

func (c *Cut) check(sc *scope) { sc.needLinks(c.Who(), c.From) }

func (sc *scope) needLinks(nodes Nodes, others []kafka.BrokerID) {
	sc.needNodes(nodes)
	sc.needBrokers(others...)
	if both := brokers.Within(nodes.IDs, others); len(both) > 0 {
		sc.failf("there is no link from %v to itself", both[0])
	}
}

func (c *Cut) run(_ context.Context, s *Session) error { return s.find(c.Who()).Cut(c.From...) }

// Link damages some nodes' links: by default those to all others.
type Link struct {
	Broker kafka.BrokerID // it does not count if Nodes is set
	Nodes  Nodes
	To     []kafka.BrokerID
	Loss   float64 // from 0 to 1
	Delay  time.Duration
	Rate   int64 // bytes a second
	OneWay bool
}

// Who returns whom the fault strikes.
func (c *Link) Who() Nodes { return c.Nodes.or(c.Broker) }

func (c *Link) form() form {
	return form{verb: "link", args: []part{nodesArg(&c.Broker, &c.Nodes, kafka.Quorum, kafka.Clients)}, flags: []flag{{"oneway", &c.OneWay}}, options: []part{
		option("to", list(&c.To, peers)),
		option("loss", value(&c.Loss, percentage)),
		option("delay", value(&c.Delay, duration(0, limit.Timeout))),
		option("rate", value(&c.Rate, byteRate)),
	}}
}

func (c *Link) check(sc *scope) { sc.needLinks(c.Who(), c.To) }

func (c *Link) run(_ context.Context, s *Session) error {
	return s.find(c.Who()).Link(isrsim.Link{To: c.To, Loss: c.Loss, Delay: c.Delay, Rate: c.Rate, OneWay: c.OneWay})
}

// Heal ends every cut, link fault, stall and injection.
type Heal struct{}

func (*Heal) form() form   { return form{verb: "heal"} }
func (*Heal) check(*scope) {}

func (*Heal) run(_ context.Context, s *Session) error { return s.cluster.Heal() }
