package wire_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// With acks=all and idempotence, one faulty broker at a time costs nothing. The
// client and the report must both see it so, however many retries it takes.
func TestAStreamSurvivesFaultsExactlyOnce(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		version := []string{"4.4", "2.8"}[seed%2]
		config := isrsim.Config{Kafka: version, Seed: seed, Settings: kafka.Settings{"min.insync.replicas": "2"}}
		t.Run(fmt.Sprint(version, " seed ", seed), func(t *testing.T) {
			inBubble(t, config, func(t *testing.T, r *rig) {
				random := rand.New(rand.NewPCG(seed, 0))
				producer, consumer := r.client(), r.consumer()
				var sent []string
				stream := func() {
					for range 20 {
						sent = append(sent, strconv.Itoa(len(sent)))
						producer.Produce(r.ctx, kgo.StringRecord(sent[len(sent)-1]), func(_ *kgo.Record, err error) { assert.NoError(t, err) })
						time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
					}
				}
				heal := func(kafka.BrokerID) error { return r.Heal() }
				faults := [][2]func(kafka.BrokerID) error{{r.Crash, r.Start}, {r.Pause, r.Resume}, {func(id kafka.BrokerID) error { return r.Cut(id) }, heal}}
				for range 6 {
					id, fault := r.state().Leader, faults[random.IntN(len(faults))]
					stream()
					r.must(fault[0](id))
					stream()
					r.must(r.Wait(r.ctx, time.Minute))
					stream()
					r.must(fault[1](id), r.Wait(r.ctx, time.Minute), producer.Flush(r.ctx))
				}

				assert.Equal(t, sent, values(r.poll(consumer, len(sent))))
				assert.Equal(t, outcome.Totals{Sent: int64(len(sent)), Acked: int64(len(sent))}, r.Totals())
				assert.Empty(t, r.Report().Violations)
			})
		})
	}
}
