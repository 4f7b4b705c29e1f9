package checker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

var orders = kafka.TopicPartition{Topic: "orders"}

const all = ack.All

type brokers = []kafka.BrokerID

type values [][]byte

func (v values) Values() [][]byte { return v }

// stream plays one partition by hand, a millisecond to an event. It keeps every
// log record by record, and enforces no rule of Kafka's.
type stream struct {
	*Checker
	also  func(event.Event)
	now   time.Duration
	state *kafka.PartitionState
	logs  [4]plainLog // by broker
	next  [3]int64    // by source
}

type plainLog struct {
	start, hw int64
	ids       []kafka.RecordID
}

func (l *plainLog) end() int64 { return l.start + int64(len(l.ids)) }

// newStream starts orders-0 on brokers 1, 2 and 3, led by 1.
func newStream() *stream {
	s := &stream{Checker: New()}
	s.create()
	return s
}

func (s *stream) create() {
	s.state = &kafka.PartitionState{Leader: 1, Replicas: brokers{1, 2, 3}, ISR: brokers{1, 2, 3}}
	s.emit(&event.PartitionChanged{Partition: orders, New: s.state})
	s.hear(1, 2, 3)
}

func on(b kafka.BrokerID) event.Replica { return event.Replica{Partition: orders, Broker: b} }

func (s *stream) emit(e event.Event) {
	s.now += time.Millisecond
	e.Stamp().Time = s.now
	s.Observe(e)
	if s.also != nil {
		s.also(e)
	}
}

// store changes the state in the metadata store, and tells no broker.
func (s *stream) store(leader kafka.BrokerID, isr ...kafka.BrokerID) {
	old, state := s.state, *s.state
	state.Leader, state.ISR = leader, isr
	e := &event.PartitionChanged{Partition: orders, Old: old, New: &state}
	if leader != old.Leader {
		state.LeaderEpoch++
		e.Election, e.Reason = event.CleanElection, "broker "+old.Leader.String()+" is fenced"
		if !slices.Contains(old.ISR, leader) {
			e.Election = event.UncleanElection
		}
	}
	s.state = &state
	s.emit(e)
}

func (s *stream) hear(who ...kafka.BrokerID) {
	for _, b := range who {
		s.emit(&event.RoleChanged{
			Replica: on(b), Leader: s.state.Leader, Epoch: s.state.LeaderEpoch, ISR: s.state.ISR,
			LEO: s.logs[b].end(), HW: s.logs[b].hw,
		})
	}
}

func (s *stream) register(b kafka.BrokerID) {
	s.emit(&event.MembershipChanged{Broker: b, Membership: event.Registered})
}

func (s *stream) elect(leader kafka.BrokerID, isr ...kafka.BrokerID) {
	s.store(leader, isr...)
	s.hear(isr...)
}

func (s *stream) batch(source int32, count int, acks ack.Level) event.Batch {
	b := event.Batch{Partition: orders, First: kafka.NewRecordID(source, s.next[source]), Count: count, Acks: acks}
	s.next[source] += int64(count)
	return b
}

func (s *stream) send(count int) event.Batch {
	b := s.batch(0, count, all)
	s.emit(&event.Sent{Batch: b})
	return b
}

func (s *stream) append(b kafka.BrokerID, first kafka.RecordID, count int) {
	log := &s.logs[b]
	e := &event.Appended{Replica: on(b), Offset: log.end(), Count: count, First: first}
	for i := range count {
		log.ids = append(log.ids, first+kafka.RecordID(i))
	}
	s.emit(e)
}

// fetch copies what from has beyond the end of each follower's log.
func (s *stream) fetch(from kafka.BrokerID, followers ...kafka.BrokerID) {
	source := &s.logs[from]
	for _, b := range followers {
		for log := &s.logs[b]; source.start <= log.end() && log.end() < source.end(); {
			s.append(b, source.ids[log.end()-source.start], 1)
		}
	}
}

func (s *stream) moveHW(b kafka.BrokerID, to int64, leads bool) {
	from := s.logs[b].hw
	s.logs[b].hw = to
	s.emit(&event.HighWatermarkMoved{Replica: on(b), Leader: leads, From: from, To: to})
}

func (s *stream) commit(leader kafka.BrokerID, followers ...kafka.BrokerID) {
	s.fetch(leader, followers...)
	s.moveHW(leader, s.logs[leader].end(), true)
	for _, b := range followers {
		s.moveHW(b, s.logs[leader].hw, false)
	}
}

func (s *stream) ack(b kafka.BrokerID, batch event.Batch) {
	s.emit(&event.Acked{Batch: batch, Broker: b})
}

// produce writes with acks=all, through the ISR.
func (s *stream) produce(count int) {
	b, leader := s.send(count), s.state.Leader
	s.append(leader, b.First, count)
	s.commit(leader, slices.DeleteFunc(slices.Clone(s.state.ISR), func(id kafka.BrokerID) bool { return id == leader })...)
	s.ack(leader, b)
}

// produceTo writes with acks=1, and no follower fetches.
func (s *stream) produceTo(b kafka.BrokerID, texts ...string) event.Batch {
	var payload values
	for _, text := range texts {
		payload = append(payload, []byte(text))
	}
	batch := s.batch(0, len(texts), 1)
	s.emit(&event.Sent{Batch: batch, Payload: payload})
	s.append(b, batch.First, batch.Count)
	s.ack(b, batch)
	return batch
}

func (s *stream) truncate(b kafka.BrokerID, to int64, cause event.TruncationCause) {
	log := &s.logs[b]
	e := &event.Truncated{Replica: on(b), From: log.end(), To: to, Cause: cause}
	if log.hw > to && cause != event.PowerLoss {
		s.moveHW(b, to, false)
	}
	log.ids, log.hw = log.ids[:to-log.start], min(log.hw, to)
	s.emit(e)
}

func (s *stream) discard(b kafka.BrokerID, restart int64, cause event.DiscardCause) {
	e := &event.LogDiscarded{Replica: on(b), Start: s.logs[b].start, End: s.logs[b].end(), Restart: restart, Cause: cause}
	s.logs[b] = plainLog{start: restart, hw: restart}
	s.emit(e)
}

func (s *stream) retain(from int64, who ...kafka.BrokerID) {
	for _, b := range who {
		log := &s.logs[b]
		e := &event.LogStartMoved{Replica: on(b), From: log.start, To: from}
		log.ids, log.start, log.hw = log.ids[from-log.start:], from, max(log.hw, from)
		s.emit(e)
	}
}

func (s *stream) position(offset int64, restarted bool) {
	s.emit(&event.ConsumerPositioned{Consumer: "app", Partition: orders, Offset: offset, Restarted: restarted})
}

func (s *stream) read(from, to int64) {
	log := &s.logs[s.state.Leader]
	for offset := from; offset < to; offset++ {
		s.emit(&event.Read{
			Consumer: "app", Partition: orders, Broker: s.state.Leader,
			Offset: offset, Count: 1, First: log.ids[offset-log.start], HW: log.hw,
		})
	}
}

func (s *stream) process(from, to int64) {
	log := &s.logs[s.state.Leader]
	for offset := from; offset < to; offset++ {
		s.emit(&event.Processed{Consumer: "app", Partition: orders, Offset: offset, Count: 1, First: log.ids[offset-log.start]})
	}
}

func (s *stream) consume(from, to int64) {
	s.read(from, to)
	s.process(from, to)
}

func (s *stream) names() (names []outcome.Invariant) {
	for _, v := range s.Violations() {
		names = append(names, v.Name)
	}
	return names
}
