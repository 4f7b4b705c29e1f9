package broker

import (
	"slices"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Injections is what the user has arranged to go wrong. Like the network, it is shared by all brokers and is part of none.
type Injections interface {
	// Pending reports, cheaply, whether there are any.
	Pending() bool
	// Take returns the oldest that applies to a request, and uses it up once.
	Take(at kafka.BrokerID, request string, namesTopic func(string) bool) *kafka.Injection
}

// strike is an injection at work on a connection's current request.
type strike struct {
	kafka.Injection
	c       *connection
	message node.Message
	shape   protocol.Shape
	// hidden has the parts that go to work under no topic's name. The broker refuses those, and serves the others.
	hidden []protocol.Part
	then   func() // follows the delay
}

// serve starts on a request, unless an injection has other plans for it.
func (c *connection) serve(m node.Message) {
	c.busy = true
	if c.relayed, _ = m.(*protocol.Relayed); c.relayed != nil {
		m = c.relayed.Message
	}
	var s *strike
	if c.client {
		s = c.injected(m)
	}
	if c.strike = s; s == nil || s.After {
		c.dispatch(m)
	} else {
		s.wait(s.instead)
	}
}

// injected returns nil for nearly every request. While a connection sleeps its requests are replays of some that no injection met.
func (c *connection) injected(m node.Message) *strike {
	injections, relayed := c.b.static.Injections, c.relayed
	if relayed != nil && relayed.Struck != nil {
		return &strike{Injection: *relayed.Struck, c: c, message: m}
	}
	if injections == nil || !injections.Pending() || c.conn.Asleep() || relayed != nil && relayed.Real == nil {
		return nil
	}
	s := &strike{c: c, message: m}
	if relayed == nil || !relayed.Visit {
		s.shape = protocol.ShapeOf(m)
	}
	request, namesTopic := s.shape.Request, func(topic string) bool { return len(s.partsOf(topic)) > 0 }
	if relayed != nil {
		request, namesTopic = relayed.Real.Name(), func(topic string) bool { return relayed.Real.NamesTopic(topic, c.b.image) }
	}
	taken := injections.Take(c.b.id, request, namesTopic)
	if taken == nil {
		return nil
	}
	s.Injection = *taken
	c.b.env.Emit(&event.RequestStruck{Broker: c.b.id, Injection: *taken, Batches: s.batches()})
	if relayed != nil {
		if relayed.Struck = taken; relayed.Unfinished && s.After {
			return nil
		}
	}
	return s
}

// partsOf returns all the parts if topic is empty.
func (s *strike) partsOf(topic string) []protocol.Part {
	return slices.DeleteFunc(slices.Clone(s.shape.Parts), func(p protocol.Part) bool { return topic != "" && *p.Topic != topic })
}

func (s *strike) batches() (batches []event.Batch) {
	if produce, ok := s.message.(*protocol.Produce); ok {
		for _, p := range produce.Partitions {
			if s.Err == kafka.NoError || s.Topic == "" || s.Topic == p.Partition.Topic {
				batches = append(batches, event.Batch{Partition: p.Partition, First: p.Batch.First(), Count: p.Batch.Count(), Acks: produce.Acks})
			}
		}
	}
	return batches
}

// wait lets the delay pass. An injection without end always takes some time, or a client that retries at once would stop the clock.
func (s *strike) wait(then func()) {
	delay := s.Delay
	if s.Count == kafka.UntilHealed {
		delay = max(delay, node.MinRetry)
	}
	if delay == 0 {
		then()
		return
	}
	s.then, s.c.parked = then, s
	s.c.timer.Reset(delay)
}

func (s *strike) expire() {
	s.c.parked = nil
	s.then()
}

// instead does whatever part of the work the injection spares. It does so even if the client has gone meanwhile.
func (s *strike) instead() {
	switch visit := s.c.relayed != nil && s.c.relayed.Visit; {
	case s.Drop:
		s.end()
	case s.Err == kafka.NoError || visit:
		s.c.dispatch(s.message)
	case s.Topic == "", len(s.shape.Parts) > 0 && len(s.partsOf(s.Topic)) == len(s.shape.Parts):
		s.end()
	default:
		s.hidden = s.partsOf(s.Topic)
		for _, p := range s.hidden {
			*p.Topic = ""
		}
		s.c.dispatch(s.message)
	}
}

// worked follows the work, in place of the answer.
func (s *strike) worked() {
	for _, p := range s.hidden {
		*p.Topic = s.Topic
	}
	if s.After {
		s.wait(s.end)
	} else {
		s.end()
	}
}

func (s *strike) end() {
	c := s.c
	c.strike = nil
	produce, _ := s.message.(*protocol.Produce)
	oneWay := produce != nil && produce.Acks == ack.None
	if s.Drop || s.Err != kafka.NoError && (!s.fail() || oneWay) {
		c.close()
	}
	if oneWay {
		c.next()
	} else {
		c.returnAsAnswer(s.message)
	}
}

// fail puts the error into the answer, and reports whether that has a place for it. A real client's always has.
func (s *strike) fail() bool {
	for _, p := range s.partsOf(s.Topic) {
		p.Fail(s.Err)
	}
	// A simulated client looks at the first error of an answer, and a real one at each.
	if s.shape.Fail != nil && (s.Topic == "" || s.c.relayed == nil) {
		s.shape.Fail(s.Err)
	}
	return s.c.relayed != nil || s.shape.Fail != nil || len(s.shape.Parts) > 0
}
