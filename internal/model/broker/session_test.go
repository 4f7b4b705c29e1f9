package broker

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

// history is what happened to each partition. Within one instant the order of partitions is not part of the rule.
func (r *rig) history() []string {
	var lines []string
	for _, e := range r.events {
		lines = append(lines, fmt.Sprintf("%020d %v", e.Stamp().Time, e))
	}
	slices.Sort(lines)
	for _, id := range ids {
		for _, p := range r.brokers[id].live() {
			if p.IsLeader() {
				lines = append(lines, fmt.Sprint(id, p.Name(), r.brokers[id].Replica(p.Name()).Tracker().Followers()))
			}
		}
	}
	return lines
}

func TestQuietPartitionsChangeNoOutcome(t *testing.T) {
	settings := kafka.Settings{"replica.lag.time.max.ms": "2000", "replica.socket.timeout.ms": "3000", "unclean.leader.election.enable": "true"}
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]string{"0.8.2", "0.10.2", "0.11", "2.0", "2.5", "2.8", "4.4"}).Draw(t, "version")
		// No latency, because jitter would follow the order of partitions within a fetch.
		quiet, plain := newRig(t, version, settings, 0, false), newRig(t, version, settings, 0, true)
		defer quiet.d.Close()
		defer plain.d.Close()
		both := func(f func(r *rig)) {
			f(quiet)
			f(plain)
		}
		partitions := []kafka.TopicPartition{t0, t1}
		for _, tp := range partitions {
			both(func(r *rig) { r.elect(tp, 1, ids, ids...) })
		}
		broker, partition := rapid.SampledFrom(ids), rapid.SampledFrom(partitions)
		t.Repeat(map[string]func(*rapid.T){
			"produce": func(t *rapid.T) {
				tp := partition.Draw(t, "partition")
				both(func(r *rig) {
					r.produce(r.states[tp].Leader, ack.Leader, 100, tp)
					r.wait(time.Microsecond) // two produces in one instant would race
				})
			},
			"wait": func(t *rapid.T) {
				d := rapid.SampledFrom([]time.Duration{3, 100, 600, 2500}).Draw(t, "ms") * time.Millisecond
				both(func(r *rig) { r.wait(d) })
			},
			"cut": func(t *rapid.T) {
				a, b := broker.Draw(t, "a"), broker.Draw(t, "b")
				both(func(r *rig) { r.do(func(w *driver.World) { w.Cut(a, b) }) })
			},
			"delete": func(t *rapid.T) {
				tp, id := partition.Draw(t, "partition"), broker.Draw(t, "broker")
				both(func(r *rig) { r.do(func(*driver.World) { r.brokers[id].Delete(tp) }) })
			},
			"heal": func(*rapid.T) { both(func(r *rig) { r.do((*driver.World).Heal) }) },
			"elect": func(t *rapid.T) {
				tp, leader := partition.Draw(t, "partition"), broker.Draw(t, "leader")
				both(func(r *rig) { r.elect(tp, leader, ids, ids...) })
			},
		})
		both(func(r *rig) { r.wait(3 * time.Second) })
		require.Equal(t, plain.history(), quiet.history())
	})
}

func TestFollowersFetchFromAReplicaThatIsMadeAnewDuringTheirPoll(t *testing.T) {
	r := newRig(t, "0.8.2", nil, time.Millisecond, false)
	r.elect(t0, 1, ids, ids...)
	r.wait(1200 * time.Millisecond)
	r.do(func(*driver.World) { r.brokers[1].Delete(t0) })
	r.elect(t0, 1, ids, ids...)
	r.wait(time.Second)
	r.produce(1, ack.Leader, 100, t0)
	r.wait(time.Second)
	require.EqualValues(t, 1, r.log(t0, 1).HighWatermark())
}

func TestIdlePartitionsAreNotVisited(t *testing.T) {
	r := newRig(t, "4.4", nil, time.Millisecond, false)
	for n := range int32(50) {
		r.elect(kafka.TopicPartition{Topic: "t", Partition: n}, 1, ids, ids...)
	}
	r.produce(1, ack.All, 100, t0)
	r.wait(2 * time.Second)
	sessions := 0
	for _, c := range r.brokers[1].connections {
		if c.session.c != nil {
			sessions++
			require.Equal(t, 50, c.session.partitions.Len())
			require.Empty(t, c.session.active)
		}
	}
	require.Equal(t, 2, sessions)
}

func TestFetcherStartsANewSessionAfterItsLeaderRestartsUnnoticed(t *testing.T) {
	r := newRig(t, "4.4", nil, time.Millisecond, false)
	r.elect(t0, 1, ids, ids...)
	r.elect(t1, 1, ids, ids...)
	r.do(func(*driver.World) { r.disks[2].SetRate(1000) })
	r.produce(1, ack.Leader, 5000, t0)
	r.wait(time.Second)
	r.do(func(w *driver.World) { w.Kill(1) })
	r.start(1)
	r.tell(t0, 1)
	r.tell(t1, 1)
	r.produce(1, ack.Leader, 10, t1)
	r.wait(10 * time.Second)
	require.EqualValues(t, 1, r.log(t1, 2).End())
	for _, e := range eventsOf[*event.FetcherFailed](r) {
		require.NotEqualValues(t, 2, e.Broker, "broker 2 was at its disk, and saw no failure")
	}
}
