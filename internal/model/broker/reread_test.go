package broker

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// follow has a consumer fetch two partitions from broker 1 again and again, in either order, and returns where it tells of each answer.
func (r *rig) follow(minBytes int, quoteEpoch bool) *[]string {
	var answers []string
	var fetch func()
	offsets, order := map[kafka.TopicPartition]int64{}, []kafka.TopicPartition{t0, t1}
	var caller *node.Caller
	fetch = func() {
		request := &protocol.Fetch{MaxWait: 700 * time.Millisecond, MinBytes: minBytes, MaxBytes: 1 << 20}
		for _, tp := range order {
			part := protocol.FetchPartition{Partition: tp, Offset: offsets[tp], MaxBytes: 1 << 20, LeaderEpoch: kafka.NoEpoch, LastFetchedEpoch: kafka.NoEpoch}
			if quoteEpoch {
				part.LeaderEpoch = r.states[tp].LeaderEpoch
			}
			request.Partitions = append(request.Partitions, part)
		}
		caller.Call(request, time.Hour, func(node.Message, kafka.Error) {
			for _, part := range request.Partitions {
				answers = append(answers, fmt.Sprint(r.client.Now(), part.Partition, part.Err, len(part.Entries), part.HW, part.LSO))
				offsets[part.Partition] = max(part.HW, 0)
			}
			if len(answers)%6 == 0 {
				order[0], order[1] = order[1], order[0]
			}
			node.After(r.client, 11*time.Millisecond, fetch)
		})
	}
	r.do(func(*driver.World) {
		caller = node.NewCaller(r.client, 1)
		fetch()
	})
	return &answers
}

func TestSparingAParkedFetchItsEmptyPartitionsChangesNoAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]string{"0.8.2", "2.0", "2.8", "4.4"}).Draw(t, "version")
		minBytes, quoteEpoch := rapid.SampledFrom([]int{1, 300}).Draw(t, "min bytes"), rapid.Bool().Draw(t, "quote the epoch")
		rigs, answers := []*rig{newRig(t, version, nil, 0, false), newRig(t, version, nil, 0, true)}, []*[]string{}
		for _, r := range rigs {
			defer r.d.Close()
			r.elect(t0, 1, ids, ids...)
			r.elect(t1, 1, ids, ids...)
			answers = append(answers, r.follow(minBytes, quoteEpoch))
		}
		for range 20 {
			action, tp := rapid.IntRange(0, 6).Draw(t, "action"), rapid.SampledFrom([]kafka.TopicPartition{t0, t1}).Draw(t, "partition")
			pause := rapid.SampledFrom([]time.Duration{30, 3, 900}).Draw(t, "ms") * time.Millisecond
			for _, r := range rigs {
				switch action {
				case 0, 1:
					r.produce(r.states[tp].Leader, ack.Leader, 100, tp)
				case 2:
					r.produce(1, ack.Leader, 100, t0, t1)
				case 3, 4:
					r.elect(tp, 1, ids, ids...)
				case 5:
					r.elect(tp, 2, ids, ids...)
				default:
					r.do(func(*driver.World) { r.brokers[1].Delete(tp) })
				}
				r.wait(pause)
			}
		}
		require.Equal(t, *answers[1], *answers[0])
	})
}
