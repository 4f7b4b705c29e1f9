package script

import (
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

// processFaults has what a [Fault] can do. Stop alone takes time, and so has no apply.
var processFaults = map[event.FaultKind]struct {
	summary string
	apply   func(*isrsim.Cluster, kafka.BrokerID) error
}{
	event.Crash:    {"Kills a broker, as kill -9 does. Its page cache survives.", (*isrsim.Cluster).Crash},
	event.Start:    {"Starts a broker that is down, and returns at once.", (*isrsim.Cluster).Start},
	event.Stop:     {"Shuts a broker down in the controlled way, and returns when it has ended.", nil},
	event.Pause:    {"Freezes a broker, as a long garbage collection does.", (*isrsim.Cluster).Pause},
	event.Resume:   {"Lets a paused broker go on.", (*isrsim.Cluster).Resume},
	event.PowerOff: {"Kills a broker and loses all that it had not flushed.", (*isrsim.Cluster).PowerOff},
	event.Flush:    {"Writes a broker's page cache to its disk.", (*isrsim.Cluster).Flush},
}

func init() {
	for kind, fault := range processFaults {
		addVerb(func() Command { return &Fault{Kind: kind} }, "ID", fault.summary)
	}
	addVerb(func() Command { return &Disk{} }, "ID rate=SIZE|ok|fail|wipe",
		"Limits a disk to SIZE a second, lifts the limit, destroys the disk, or gives a broker that is down a blank one.")
	addVerb(func() Command { return &Cut{} }, "ID [from=LIST]", "Cuts a broker from other brokers, quorum or clients: by default from all but the clients.")
	addVerb(func() Command { return &Link{} }, "ID [to=LIST] [loss=80%] [delay=D] [rate=SIZE] [oneway]", "Makes a broker's links lossy, late or narrow.")
	addVerb(func() Command { return &Heal{} }, "", "Ends every cut and link fault.")
}

// Fault is done to a broker's process. Its Kind is crash, start, stop, pause, resume, poweroff or flush.
type Fault struct {
	Kind   event.FaultKind
	Broker kafka.BrokerID
}

func (c *Fault) form() form { return form{verb: string(c.Kind), args: []part{brokerArg(&c.Broker)}} }

func (c *Fault) check(sc *scope) {
	if _, ok := processFaults[c.Kind]; !ok {
		sc.failf("%s is not done to a process", shown(string(c.Kind)))
	}
	sc.needBrokers(c.Broker)
}

func (c *Fault) run(ctx context.Context, s *Session) error {
	if c.Kind == event.Stop {
		return s.adminOutcome(s.cluster.Stop(ctx, c.Broker))
	}
	return processFaults[c.Kind].apply(s.cluster, c.Broker)
}

// Disk does one thing to a broker's disk, so exactly one of Rate, OK, Fail and Wipe is set.
type Disk struct {
	Broker         kafka.BrokerID
	Rate           int64 // bytes a second
	OK, Fail, Wipe bool
}

func (c *Disk) form() form {
	return form{
		verb:    "disk",
		args:    []part{brokerArg(&c.Broker)},
		options: []part{option("rate", value(&c.Rate, byteRate))},
		flags:   []flag{{"ok", &c.OK}, {"fail", &c.Fail}, {"wipe", &c.Wipe}},
	}
}

func (c *Disk) check(sc *scope) {
	sc.needBrokers(c.Broker)
	if given := slices.DeleteFunc([]bool{c.Rate != 0, c.OK, c.Fail, c.Wipe}, func(set bool) bool { return !set }); len(given) != 1 {
		sc.failf("disk needs exactly one of rate=SIZE, ok, fail and wipe")
	}
}

func (c *Disk) run(_ context.Context, s *Session) error {
	switch {
	case c.Fail:
		return s.cluster.FailDisk(c.Broker)
	case c.Wipe:
		return s.cluster.WipeDisk(c.Broker)
	}
	return s.cluster.LimitDisk(c.Broker, c.Rate)
}

// Cut cuts a broker from other nodes, in both directions: by default from the other brokers and the quorum.
type Cut struct {
	Broker kafka.BrokerID
	From   []kafka.BrokerID
}

func (c *Cut) form() form {
	return form{verb: "cut", args: []part{nodeArg(&c.Broker)}, options: []part{option("from", list(&c.From, peers))}}
}

func nodeArg(p *kafka.BrokerID) part {
	return arg(aBroker, value(p, node(kafka.Quorum, kafka.Clients)))
}

func (c *Cut) check(sc *scope) { sc.needLinks(c.Broker, c.From) }

func (sc *scope) needLinks(id kafka.BrokerID, others []kafka.BrokerID) {
	sc.needBrokers(id)
	sc.needBrokers(others...)
	if slices.Contains(others, id) {
		sc.failf("there is no link from %v to itself", id)
	}
}

func (c *Cut) run(_ context.Context, s *Session) error { return s.cluster.Cut(c.Broker, c.From...) }

// Link damages a broker's links: by default all of them.
type Link struct {
	Broker kafka.BrokerID
	To     []kafka.BrokerID
	Loss   float64 // from 0 to 1
	Delay  time.Duration
	Rate   int64 // bytes a second
	OneWay bool
}

func (c *Link) form() form {
	return form{verb: "link", args: []part{nodeArg(&c.Broker)}, flags: []flag{{"oneway", &c.OneWay}}, options: []part{
		option("to", list(&c.To, peers)),
		option("loss", value(&c.Loss, percentage)),
		option("delay", value(&c.Delay, duration(0, limit.Timeout))),
		option("rate", value(&c.Rate, byteRate)),
	}}
}

func (c *Link) check(sc *scope) { sc.needLinks(c.Broker, c.To) }

func (c *Link) run(_ context.Context, s *Session) error {
	return s.cluster.Link(c.Broker, isrsim.Link{To: c.To, Loss: c.Loss, Delay: c.Delay, Rate: c.Rate, OneWay: c.OneWay})
}

// Heal ends every cut and link fault.
type Heal struct{}

func (*Heal) form() form   { return form{verb: "heal"} }
func (*Heal) check(*scope) {}

func (*Heal) run(_ context.Context, s *Session) error { return s.cluster.Heal() }
