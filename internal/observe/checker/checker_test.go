package checker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func TestNoFalseAlarm(t *testing.T) {
	for name, play := range map[string]func(*stream){
		"a failover drops an unacknowledged tail": func(s *stream) {
			s.append(1, s.send(2).First, 2)
			s.elect(2, 2, 3)
			s.produce(3)
			s.hear(1)
			s.truncate(1, 5, event.ToEpochEnd)
			s.commit(2, 1)
			s.store(2, 1, 2, 3)
		},
		"a deposed leader commits what its successor has": func(s *stream) {
			b := s.send(2)
			s.append(1, b.First, 2)
			s.fetch(1, 2, 3)
			s.elect(2, 2, 3)
			s.commit(1)
			s.ack(1, b)
		},
		"the leader loses power, and a follower takes over": func(s *stream) {
			s.truncate(1, 0, event.PowerLoss)
			s.elect(2, 2, 3)
		},
		"a dead broker with no disk is elected before it is missed": func(s *stream) {
			s.discard(2, 0, event.DiskLost)
			s.store(2, 2, 3)
			s.elect(3, 3)
		},
		"a broker acts on an old election that it won": func(s *stream) {
			s.elect(2, 1, 2, 3)
			s.truncate(1, 0, event.PowerLoss)
			s.store(1, 1, 2, 3)
			s.register(1)
			s.emit(&event.RoleChanged{Replica: on(1), Leader: 1, Epoch: 0})
			s.elect(3, 3)
		},
		"brokers with short logs take up their old roles before they register": func(s *stream) {
			s.truncate(1, 0, event.PowerLoss)
			s.truncate(2, 0, event.PowerLoss)
			s.hear(1, 2)
			s.elect(3, 3)
		},
		"an offline partition has its data on one disk": func(s *stream) {
			s.store(kafka.NoBroker, 1)
			s.discard(2, 0, event.DiskLost)
			s.discard(3, 0, event.DiskLost)
		},
		"an ISR member is down with a lost disk": func(s *stream) {
			s.discard(3, 0, event.DiskLost)
			s.store(1, 1, 3)
			s.store(1, 1)
			s.hear(3)
		},
		"a follower that has applied retention is elected": func(s *stream) {
			s.retain(4, 2)
			s.elect(2, 2, 3)
		},
		"retention runs on a follower while the leader is dead": func(s *stream) {
			s.discard(1, 0, event.DiskLost)
			s.retain(4, 2)
			s.elect(2, 2, 3)
		},
		"an answer arrives after retention": func(s *stream) {
			b := s.send(1)
			s.append(1, b.First, 1)
			s.commit(1, 2, 3)
			s.retain(6, 1, 2, 3)
			s.ack(1, b)
		},
		"a topic is deleted, and made again while a broker still has the old log": func(s *stream) {
			late := s.send(1)
			s.emit(&event.TopicDeleted{Topic: "orders"})
			s.discard(1, 0, event.ReplicaDeleted)
			s.discard(2, 0, event.ReplicaDeleted)
			s.create()
			s.ack(1, late)
			s.append(3, late.First, 1)
			s.discard(3, 0, event.ReplicaDeleted)
			s.produce(2)
		},
		"a deposed leader lists an old latest offset": func(s *stream) {
			s.elect(2, 2, 3)
			s.produce(1)
			s.emit(&event.LatestOffsetListed{Partition: orders, Broker: 2, Offset: 6})
			s.emit(&event.LatestOffsetListed{Partition: orders, Broker: 1, Offset: 5})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStream()
			s.produce(5)
			play(s)
			assert.Empty(t, s.Violations())
			assert.False(t, s.Violated())
			assert.Zero(t, s.Totals().Lost)
			assert.Zero(t, s.Totals().Diverged)
		})
	}
}

func TestViolations(t *testing.T) {
	idempotent := func(s *stream) event.Batch {
		b := s.batch(1, 2, all)
		b.Idempotent = true
		s.emit(&event.Sent{Batch: b})
		return b
	}
	for name, c := range map[string]struct {
		play func(*stream)
		want []string
	}{
		"a follower truncates to its HW and is elected": {func(s *stream) {
			s.consume(0, 5)
			s.truncate(2, 4, event.ToHighWatermark)
			s.elect(2, 2)
		}, []string{
			"isr-lacks-committed: broker 2 is in the ISR of orders-0 without committed offset 4",
			"acked-record-lost: orders-0 loses offset 4, acknowledged to a producer: broker 2 leads without a copy",
			"committed-record-lost: orders-0 loses offset 4, committed by a leader: broker 2 leads without a copy",
			"read-record-lost: orders-0 loses offset 4, already read by a consumer: broker 2 leads without a copy",
		}},
		"a deposed leader goes on acknowledging": {func(s *stream) {
			s.elect(2, 2, 3)
			for range 100 {
				s.produceTo(1, "x")
			}
		}, []string{"acked-record-lost: orders-0 loses offsets 5 to 104, acknowledged to a producer: broker 2 leads without a copy"}},
		"the only copy is destroyed": {func(s *stream) {
			s.produceTo(1, "x")
			s.truncate(1, 5, event.PowerLoss)
		}, []string{"acked-record-lost: orders-0 loses offset 5, acknowledged to a producer: no replica has a copy"}},
		"a blank broker comes back inside the ISR": {func(s *stream) {
			s.discard(3, 0, event.DiskLost)
			s.register(3)
			s.hear(3)
		}, []string{"isr-lacks-committed: broker 3 is in the ISR of orders-0 without committed offsets 0 to 4"}},
		"a leader commits alone": {func(s *stream) {
			s.append(1, s.send(1).First, 1)
			s.commit(1, 2)
		}, []string{"isr-lacks-committed: broker 3 is in the ISR of orders-0 without committed offset 5"}},
		"a follower rejoins with another tail": {func(s *stream) {
			s.append(1, s.send(2).First, 2)
			s.elect(2, 2, 3)
			s.produce(3)
			s.commit(2, 1)
			s.store(2, 1, 2)
		}, []string{
			"isr-lacks-committed: broker 1 is in the ISR of orders-0 without committed offsets 5 to 6",
			"logs-diverge: brokers 1 and 2, both in the ISR of orders-0, hold different records at offsets 5 to 6, below both their HWs",
		}},
		"an idempotent retry is written twice": {func(s *stream) {
			b := idempotent(s)
			s.append(1, b.First, 2)
			s.append(1, b.First, 2)
			s.commit(1, 2, 3)
		}, []string{"idempotence-broken: orders-0 commits a second copy of what an idempotent producer sent, at offsets 7 to 8"}},
		"an idempotent retry is overtaken": {func(s *stream) {
			first, second := idempotent(s), idempotent(s)
			s.append(1, second.First, 2)
			s.append(1, first.First, 2)
			s.commit(1, 2, 3)
		}, []string{"idempotence-broken: orders-0 commits an idempotent producer's records out of order, at offsets 7 to 8"}},
		"an append leaves a gap": {func(s *stream) {
			s.emit(&event.Appended{Replica: on(2), Offset: 7, Count: 1, First: 99})
		}, []string{"offsets-out-of-order: broker 2 appends offset 7 of orders-0, but not at the end of its log"}},
		"a leader's HW falls": {func(s *stream) { s.moveHW(1, 3, true) },
			[]string{"offsets-out-of-order: leader 1 lowers the HW of orders-0 from 5 to 3"}},
		"a new leader lists its stale HW": {func(s *stream) {
			s.emit(&event.LatestOffsetListed{Partition: orders, Broker: 1, Offset: 5})
			s.moveHW(2, 3, false)
			s.elect(2, 2, 3)
			s.emit(&event.LatestOffsetListed{Partition: orders, Broker: 2, Offset: 3})
		}, []string{"offsets-out-of-order: the latest offset of orders-0 goes backwards: broker 1 said 5, and now broker 2 says 3"}},
		"a consumer goes back unasked": {func(s *stream) {
			s.read(0, 3)
			s.read(1, 2)
		}, []string{"offsets-out-of-order: consumer app is given offset 1 of orders-0, behind its position"}},
		"a consumer reads past the HW": {func(s *stream) {
			s.produceTo(1, "x")
			s.read(0, 6)
		}, []string{"uncommitted-read: broker 1 gives a consumer offset 5 of orders-0, at or above the HW"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStream()
			s.produce(5)
			c.play(s)
			var got []string
			harm := false
			for _, v := range s.Violations() {
				got = append(got, string(v.Name)+": "+v.Text)
				harm = harm || !v.Warning
				assert.Equal(t, v.Name == outcome.ISRLacksCommitted, v.Warning)
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, harm, s.Violated())
		})
	}
}

func TestAnEmptyLeaderThatLostItsDiskIsNotServing(t *testing.T) {
	s := newStream()
	s.discard(1, 0, event.DiskLost)
	s.produceTo(2, "a")
	assert.Empty(t, s.Violations())
}

func TestAnAppendBelowAStaleHWIsCommitted(t *testing.T) {
	s := newStream()
	s.elect(2, 2)
	s.produce(5)
	s.emit(&event.Truncated{Replica: on(2), From: 5, To: 3, Cause: event.ToLeaderEnd})
	b := s.send(1)
	s.emit(&event.Appended{Replica: on(2), Leader: true, Offset: 3, Count: 1, First: b.First})
	story, _ := s.Story(orders, b.First)
	assert.Equal(t, outcome.Committed, story.Fate)
}

func TestRetriesWithoutIdempotenceAreCountedAndBreakNothing(t *testing.T) {
	s := newStream()
	first, second := s.send(2), s.send(3)
	s.append(1, second.First, 3)
	s.append(1, first.First, 2)
	s.append(1, second.First, 3)
	s.commit(1, 2, 3)
	s.ack(1, second)
	s.emit(&event.Failed{Batch: first})
	assert.Equal(t, outcome.Totals{Sent: 5, Acked: 3, Failed: 2, Duplicated: 3, Reordered: 2}, s.Totals())
	assert.Equal(t, s.Totals(), s.PartitionTotals(orders))
	assert.Zero(t, s.PartitionTotals(kafka.TopicPartition{Topic: "orders", Partition: 1}))
	assert.Empty(t, s.Violations())
}

func TestStoryOfALoss(t *testing.T) {
	s := newStream()
	s.produce(5)
	b := s.produceTo(1, "a", "b")
	s.produceTo(1, "c")
	s.elect(2, 2, 3)
	const story = `orders-0 lost 3 acknowledged records: offsets 5 to 7 ("a", "b", "c").
  Broker 1 acknowledged them between 0.023s and 0.026s, with acks=1 and ISR 1,2,3.
  They reached broker 1, and no leader committed them.
  At 0.027s broker 2 became the leader without them (clean election: broker 1 is fenced).
  `
	require.Len(t, s.Losses(), 1)
	assert.Equal(t, story+"A copy survives on broker 1, but not on the leader.", s.Losses()[0].String())
	assert.False(t, s.Losses()[0].Certain())

	s.truncate(1, 5, event.ToEpochEnd)
	assert.Equal(t, story+"At 0.030s the last copy went: broker 1 truncates offsets 5 to 7 of orders-0: "+event.ToEpochEnd.Reason()+".",
		s.Losses()[0].String())
	assert.True(t, s.Losses()[0].Certain())

	one, ok := s.Story(orders, b.First+1)
	require.True(t, ok)
	assert.Equal(t, `Record 6 of producer 0 to orders-0 ("b") is lost.
  Broker 1 acknowledged it at 0.023s, with acks=1 and ISR 1,2,3.
  At 0.027s broker 2 became the leader without it (clean election: broker 1 is fenced).
  Broker 1 had it at offset 6 until 0.030s: broker 1 truncates offsets 5 to 7 of orders-0: `+event.ToEpochEnd.Reason()+".", one.String())
}

func TestALeaderThatLosesItsOwnRecordsBlamesNoElection(t *testing.T) {
	s := newStream()
	s.elect(2, 2)
	s.produce(2)
	s.discard(2, 0, event.DiskLost)
	require.Len(t, s.Losses(), 1)
	assert.Nil(t, s.Losses()[0].Election)
	assert.IsType(t, &event.LogDiscarded{}, s.Losses()[0].Destroyed)
	assert.Equal(t, brokers{2}, s.Losses()[0].Ack.ISR)
}

func TestALossIsUndoneWhenAHolderLeadsAgain(t *testing.T) {
	s := newStream()
	s.produceTo(1, "a")
	s.elect(2, 2)
	assert.EqualValues(t, 1, s.Totals().Lost)
	s.elect(1, 1)
	assert.Zero(t, s.Totals().Lost)
	assert.Empty(t, s.Losses())
	require.Len(t, s.Violations(), 1)
	assert.Equal(t, "0.009s acked-record-lost: orders-0 loses offset 0, acknowledged to a producer: broker 2 leads without a copy (since undone)",
		s.Violations()[0].String())
}

func TestALossOutlivesRetentionAndItsTopic(t *testing.T) {
	s := newStream()
	s.produce(1)
	s.produceTo(1, "a")
	s.elect(2, 2, 3)
	s.truncate(1, 1, event.ToEpochEnd)
	for range 4 * window {
		s.produce(1)
	}
	before := s.Losses()
	require.Len(t, before, 1)
	assert.Equal(t, [][]byte{[]byte("a")}, before[0].Values)
	s.retain(100, 2, 3)
	assert.Equal(t, before, s.Losses())
	s.emit(&event.TopicDeleted{Topic: "orders"})
	assert.Equal(t, before, s.Losses())
	assert.EqualValues(t, 1, s.Totals().Lost)
}

func TestFatesOfARecord(t *testing.T) {
	s := newStream()
	fate := func(b event.Batch) outcome.Fate {
		story, _ := s.Story(orders, b.First)
		return story.Fate
	}
	b := s.send(1)
	assert.Equal(t, outcome.InFlight, fate(b))
	s.append(1, b.First, 1)
	assert.Equal(t, outcome.Uncommitted, fate(b))
	s.commit(1, 2, 3)
	assert.Equal(t, outcome.Committed, fate(b))
	s.retain(1, 1)
	assert.Equal(t, outcome.Expired, fate(b))
	b = s.send(1)
	s.emit(&event.Failed{Batch: b})
	assert.Equal(t, outcome.Dropped, fate(b))
	_, known := s.Story(orders, 1000)
	assert.False(t, known)
}

func TestConsumers(t *testing.T) {
	for name, c := range map[string]struct {
		play                    func(*stream)
		skipped, repeated, lost int64
	}{
		"work in hand is not skipped": {play: func(s *stream) { s.read(2, 8); s.process(2, 4) }},
		"a commit ahead of the work skips": {skipped: 4, play: func(s *stream) {
			s.read(2, 8)
			s.process(2, 4)
			s.position(8, true)
		}},
		"a commit behind the work repeats": {repeated: 3, play: func(s *stream) {
			s.consume(2, 8)
			s.position(5, true)
			s.consume(5, 10)
		}},
		"a rewind makes good a skip": {play: func(s *stream) {
			s.position(8, false)
			s.position(2, false)
			s.consume(2, 10)
		}},
		"a skip outlives retention": {skipped: 3, play: func(s *stream) {
			s.position(5, false)
			s.consume(5, 10)
			s.retain(9, 1, 2, 3)
		}},
		"retention overtakes the consumer": {skipped: 3, play: func(s *stream) {
			s.consume(2, 4)
			s.retain(7, 1, 2, 3)
			s.position(7, false)
		}},
		"retention on a follower takes nothing from it": {play: func(s *stream) {
			s.retain(7, 2)
			s.consume(2, 10)
		}},
		"the log is rewritten behind it": {skipped: 2, lost: 2, play: func(s *stream) {
			s.consume(2, 10)
			s.truncate(2, 8, event.PowerLoss)
			s.elect(2, 2)
			s.produce(5)
			s.consume(10, 13)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStream()
			s.produce(10)
			s.position(2, false)
			c.play(s)
			require.Len(t, s.Consumers(), 1)
			got := s.Consumers()[0]
			assert.Equal(t, []int64{c.skipped, c.repeated, c.lost}, []int64{got.Skipped, got.Repeated, got.Lost}, "%v", got)
		})
	}
}
