package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const (
	recordSize = 100
	topicName  = "bench"
)

// rig is a simulated cluster that has one topic, of three replicas.
type rig struct {
	*isrsim.Cluster
	topic *isrsim.TopicHandle
}

// onCluster does some work on a new cluster. It is an error if that loses a record or breaks an invariant.
func onCluster(ctx context.Context, config isrsim.Config, partitions int, work func(rig) (Sample, error)) (Sample, error) {
	c, err := isrsim.New(config)
	if err != nil {
		return Sample{}, err
	}
	defer c.Close()
	topic, err := c.CreateTopic(ctx, topicName, isrsim.Topic{Partitions: partitions, ReplicationFactor: 3})
	if err != nil {
		return Sample{}, err
	}
	sample, err := work(rig{c, topic})
	if report := c.Report(); err == nil && (report.Lost+report.Failed > 0 || len(report.Violations) > 0) {
		err = fmt.Errorf("%d records were lost and %d failed, with the violations %v", report.Lost, report.Failed, report.Violations)
	}
	return sample, err
}

// acked returns an error if fewer records have been acknowledged.
func (r rig) acked(want int) error {
	if got := r.Totals().Acked; got < int64(want) {
		return fmt.Errorf("%d of %d records were acknowledged", got, want)
	}
	return nil
}

// roundTrips times acks=all produces of real payloads, one after another.
func (r rig) roundTrips(ctx context.Context, requests, batch int) (Sample, error) {
	p, produce := r.topic.Partition(0), isrsim.Produce{Records: make([]log.Record, batch)}
	for i := range produce.Records {
		produce.Records[i].Value = make([]byte, recordSize)
	}
	sample, err := timed(requests*batch, func() error {
		return repeat(requests, func() error {
			_, err := p.Produce(ctx, produce)
			return err
		})
	})
	if err == nil {
		err = r.acked(requests * batch)
	}
	return sample, err
}

// startTraffic starts a producer and a consumer of all partitions.
func (r rig) startTraffic(recordsPerSecond float64) error {
	if _, err := r.StartProducer(isrsim.Load{Topic: topicName, Rate: recordsPerSecond}); err != nil {
		return err
	}
	_, err := r.StartConsumer(isrsim.Consume{Topic: topicName})
	return err
}

// crashAndRecover takes five simulated minutes, of which a broker is down for the first.
func (r rig) crashAndRecover(ctx context.Context) error {
	const victim kafka.BrokerID = 2
	if err := r.Crash(victim); err != nil {
		return err
	}
	if err := r.waitAndCheck(ctx, time.Minute, func(p isrsim.PartitionState) bool { return p.Leader != victim && p.Leader != kafka.NoBroker }); err != nil {
		return err
	}
	if err := r.Start(victim); err != nil {
		return err
	}
	return r.waitAndCheck(ctx, 4*time.Minute, func(p isrsim.PartitionState) bool { return len(p.ISR) == len(p.Replicas) })
}

// waitAndCheck lets time pass, after which every partition must be as wanted.
func (r rig) waitAndCheck(ctx context.Context, d time.Duration, wanted func(isrsim.PartitionState) bool) error {
	if err := r.Wait(ctx, d); err != nil {
		return err
	}
	topic, err := r.topic.State()
	for _, p := range topic.Partitions {
		if !wanted(p) {
			return fmt.Errorf("at %v, %v has leader %v and ISR %v", r.Now(), p.Partition, p.Leader, p.ISR)
		}
	}
	return err
}
