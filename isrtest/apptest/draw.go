package apptest

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// drawer makes up a case as it runs. It knows the moments at which any Kafka application is delicate, and knows no application.
type drawer struct {
	r      *run
	source explore.Source
	broken bool // the network has a fault
}

// moves are a few steps each. Each needs one of its faults, if it names any.
var moves = []struct {
	play   func(*drawer)
	weight int
	faults []string
}{
	{(*drawer).work, 2, nil},
	{(*drawer).mend, 2, nil},
	{(*drawer).failOver, 3, []string{"crash", "stop", "pause", "cut"}},
	{(*drawer).strandClients, 2, []string{"cut", "link"}},
	{(*drawer).inject, 3, []string{"inject"}},
	{(*drawer).restart, 3, []string{"restart"}},
	{(*drawer).elect, 1, []string{"elect"}},
}

func draw(r *run, source explore.Source) {
	d := &drawer{r: r, source: source}
	// Each case has its own mix. An even one would rarely repeat a fault, or leave one out.
	var mix []func(*drawer)
	for _, move := range moves {
		weight := move.weight * pick(d, 1, 1, 3, 0)
		if move.faults == nil {
			weight = move.weight
		} else if d.fault(move.faults...) == "" {
			weight = 0
		}
		for range weight {
			mix = append(mix, move.play)
		}
	}
	// Clients connect, and get their producer ids, while all is well. Some hold a mutex until they have.
	for _, a := range r.actions {
		d.call(a)
	}
	d.wait(time.Second, time.Second, 10*time.Second)
	for end := len(r.taken) + r.Steps; len(r.taken) < end && !r.over(); {
		pick(d, mix...)(d)
	}
}

func pick[T any](d *drawer, choices ...T) T { return choices[d.source.Choose(len(choices))] }

func (d *drawer) chance(percent int) bool { return d.source.Choose(100) < percent }

// fault picks one of those that the config allows, or returns "".
func (d *drawer) fault(among ...string) string {
	among = slices.DeleteFunc(slices.Clone(among), func(fault string) bool { return !slices.Contains(d.r.Faults, fault) })
	if len(among) == 0 {
		return ""
	}
	return pick(d, among...)
}

func (d *drawer) do(command script.Command) {
	switch command.(type) {
	case *script.Cut, *script.Link:
		d.broken = true
	case *script.Heal:
		d.broken = false
	}
	d.r.do(step{command: command}, nil)
}

func (d *drawer) wait(choices ...time.Duration) { d.do(&script.Wait{Duration: pick(d, choices...)}) }

// beat is time for a few messages, for a batch to be sent, or for some work to be done.
func (d *drawer) beat() {
	d.wait(2*time.Millisecond, 20*time.Millisecond, 100*time.Millisecond, 400*time.Millisecond, 1500*time.Millisecond)
}

// endure is time for a heartbeat, a failover, a request's timeout or a member's session.
func (d *drawer) endure() {
	d.wait(time.Second, 4*time.Second, 12*time.Second, 12*time.Second, 20*time.Second, 50*time.Second)
}

// act calls a few actions.
func (d *drawer) act() {
	for n := pick(d, 1, 1, 2, 3); n > 0 && len(d.r.actions) > 0; n-- {
		d.call(pick(d, d.r.actions...))
	}
}

// call gives the action a source of its own, because its goroutine draws when it likes.
func (d *drawer) call(a *action) {
	d.r.do(step{verb: doVerb, name: a.name}, explore.NewSource(uint64(d.source.Choose(1<<30)), 0))
}

func (d *drawer) work() {
	d.act()
	d.beat()
}

// partition picks one of the application's, or one that a coordinator serves.
func (d *drawer) partition() isrsim.PartitionState {
	var all []isrsim.PartitionState
	for _, topic := range d.r.server.Topics() {
		if topic.Name != kafka.OffsetsTopic {
			all = append(all, topic.Partitions...)
		}
	}
	for _, group := range d.r.server.Groups() {
		if state, err := d.r.server.Partition(group.Log).State(); err == nil {
			all = append(all, state)
		}
	}
	if all = slices.DeleteFunc(all, func(p isrsim.PartitionState) bool { return p.Leader == kafka.NoBroker }); len(all) > 0 {
		return pick(d, all...)
	}
	id := pick(d, d.r.server.Brokers()...).ID
	return isrsim.PartitionState{PartitionState: kafka.PartitionState{Leader: id}}
}

// failOver takes a leader away, with the application at work on either side of that and perhaps with followers that lag.
func (d *drawer) failOver() {
	p := d.partition()
	if followers := brokers.Without(p.Replicas, p.Leader); len(followers) > 0 && d.chance(50) {
		d.hinder(p.Leader, followers...)
	}
	if d.chance(75) {
		d.work()
	}
	victim := p.Leader
	if len(p.Replicas) > 0 && d.chance(15) {
		victim = pick(d, p.Replicas...)
	}
	fault := d.fault("crash", "crash", "pause", "cut", "stop")
	switch {
	case fault == "cut":
		d.do(&script.Cut{Broker: victim, From: pick(d, nil, []kafka.BrokerID{kafka.Quorum})})
	case fault != "stop" || !d.broken: // nothing can heal while a stop waits for the controller
		d.do(&script.Fault{Kind: event.FaultKind(fault), Broker: victim})
	}
	d.outage()
}

// outage is what follows a fault.
func (d *drawer) outage() {
	if d.chance(60) {
		d.act()
	}
	d.endure()
	if d.chance(50) {
		d.mend()
	}
}

func (d *drawer) hinder(id kafka.BrokerID, others ...kafka.BrokerID) {
	switch d.fault("cut", "link") {
	case "cut":
		d.do(&script.Cut{Broker: id, From: brokers.Sorted(others)})
	case "link":
		link := &script.Link{Broker: id, To: brokers.Sorted(others), OneWay: d.chance(60)}
		if d.chance(15) {
			link.Loss = pick(d, 0.2, 0.5)
		} else {
			link.Delay = pick(d, 200*time.Millisecond, 2*time.Second, 8*time.Second, 40*time.Second)
		}
		d.do(link)
	}
}

// strandClients keeps a sound broker from the clients, or only its answers.
func (d *drawer) strandClients() {
	d.hinder(d.partition().Leader, kafka.Clients)
	d.outage()
}

// inject makes a request fail in a way that a real broker can.
func (d *drawer) inject() {
	requests := []string{"Produce", "Produce", "Produce", "Produce", "Fetch", "Metadata", "InitProducerId", "ListOffsets"}
	if len(d.r.server.Groups()) > 0 {
		requests = append(requests, "OffsetCommit", "OffsetCommit", "OffsetCommit", "OffsetFetch", "Heartbeat", "JoinGroup", "SyncGroup", "FindCoordinator")
	}
	if _, err := d.r.server.Topic(kafka.TransactionsTopic).State(); err == nil {
		requests = append(requests, "EndTxn", "EndTxn", "EndTxn", "TxnOffsetCommit", "AddPartitionsToTxn", "AddOffsetsToTxn")
	}
	injection := kafka.Injection{Request: pick(d, requests...), Count: pick(d, 0, 0, 0, 2, 5), After: d.chance(60)}
	// The harness cannot tell what acks the next produce will have.
	mishaps := slices.DeleteFunc(slices.Clone(protocol.Mishaps(injection.Request)), func(m protocol.Mishap) bool {
		return m.AcksAll && !d.onlyAcksAll() || !m.In(d.r.server.Profile())
	})
	switch kind := d.source.Choose(5); {
	case kind < 2 && len(mishaps) > 0 && injection.Request != "Metadata": // a broker can fail to know a topic only while that is new
		mishap := pick(d, mishaps...)
		injection.Err, injection.After = mishap.Err, mishap.After
	case kind == 2:
		injection.Delay = pick(d, time.Second, 12*time.Second, 40*time.Second)
	default:
		injection.Drop = true
	}
	d.do(&script.Inject{Injection: injection})
	d.act()
	d.wait(100*time.Millisecond, time.Second, 6*time.Second)
}

func (d *drawer) onlyAcksAll() bool {
	levels := d.r.server.Report().AckLatencies
	return len(levels) == 1 && levels[0].Acks.Wire() == -1
}

// restart ends a process while it has work, so that the others rebalance or it has to find its place again.
func (d *drawer) restart() {
	if len(d.r.processes) == 0 {
		return
	}
	name := pick(d, d.r.processes...).name
	// If it was down, it joins the others while they have work.
	if d.r.do(step{verb: startVerb, name: name}, nil) {
		d.keepBusy()
		return
	}
	d.work()
	d.r.do(step{verb: pick(d, crashVerb, stopVerb), name: name}, nil)
	if d.chance(50) {
		d.keepBusy()
	}
	if d.chance(70) {
		d.r.do(step{verb: startVerb, name: name}, nil)
		d.keepBusy()
	}
}

// keepBusy spreads work over the few heartbeats that a rebalance takes.
func (d *drawer) keepBusy() {
	for range pick(d, 1, 2, 3) {
		d.act()
		d.wait(700*time.Millisecond, 1500*time.Millisecond, 2800*time.Millisecond)
	}
}

func (d *drawer) elect() {
	if p := d.partition(); !d.broken && len(p.Replicas) > 0 && p.Leader != p.Replicas[0] && slices.Contains(p.ISR, p.Replicas[0]) {
		d.act()
		d.do(&script.Elect{Partition: p.Partition})
		d.work()
	}
}

// mend ends the network's faults, and brings most brokers back.
func (d *drawer) mend() {
	if d.broken {
		d.do(&script.Heal{})
	}
	for _, b := range d.r.server.Brokers() {
		if kind, halted := revival(b.Status); halted && d.chance(85) {
			d.do(&script.Fault{Kind: kind, Broker: b.ID})
		}
	}
	d.beat()
}
