package isrsim

import (
	"cmp"
	"context"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// ErrBufferFull is a [Producer.Send] that would take the producer over buffer.memory. The records were not accepted.
var ErrBufferFull = client.ErrBufferFull

// Load describes a background producer.
type Load struct {
	Topic string
	// Partitions get the load in turn. Empty is all of them, and those that the topic gains.
	Partitions []int
	// Rate is in records a second. With zero the producer has only what [Producer.Send] gives it.
	Rate float64
	// Size is the bytes in a record, which has no content. Zero is 100.
	Size int
	// Batch is how many records the producer is handed at a time. Zero is 1. As in
	// Kafka, records that have to wait for their turn gather in batches of up to 16 KiB.
	Batch int
	// Settings are the producer's, such as "acks", "retries" and "enable.idempotence".
	// The rest have that release's defaults, so acks is 1 before Kafka 3.0.
	Settings kafka.Settings
}

// Producer runs in the background, and behaves as the Java producer of the cluster's
// release: it caches metadata, batches, retries and times out. The fate of its
// records is in the events and in [Cluster.Report].
type Producer struct {
	cluster *Cluster
	topic   *TopicHandle
	batch   int
	client  *client.Producer
}

// StartProducer starts a background producer on a topic that exists.
func (c *Cluster) StartProducer(load Load) (*Producer, error) {
	p := &Producer{cluster: c, topic: c.Topic(load.Topic), batch: cmp.Or(load.Batch, 1)}
	burst := client.Payload{Count: p.batch, Size: cmp.Or(load.Size, defaultSize)}
	err := c.do(func(*driver.World) error {
		chosen, count, err := p.topic.choose(load.Partitions)
		if err = cmp.Or(err, checkBatch(burst, p.batch), p.checkRate(load.Rate)); err != nil {
			return err
		}
		settings, err := c.settings(c.config.Profile.CheckSetting, kafka.ProducerScope, load.Settings)
		if err != nil {
			return err
		}
		config, err := c.config.Profile.ProducerConfig(settings)
		if err != nil {
			return asInvalid(err)
		}
		p.client = c.clients.StartProducer(client.ProducerConfig{
			ProducerConfig: *config, Topic: load.Topic, Partitions: chosen, TopicPartitions: count, Burst: burst,
		})
		p.client.SetRate(load.Rate)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// choose checks a client's choice of partitions, and also returns how many the topic has.
func (t *TopicHandle) choose(partitions []int) (chosen []int32, count int, err error) {
	topic, err := t.stored()
	if err != nil {
		return nil, 0, err
	}
	for _, n := range partitions {
		if _, err := t.Partition(n).stored(); err != nil {
			return nil, 0, err
		}
		if slices.Contains(chosen, int32(n)) {
			return nil, 0, invalid("partition %d is named twice", n)
		}
		chosen = append(chosen, int32(n))
	}
	return chosen, topic.Partitions, nil
}

func (p *Producer) checkRate(rate float64) error { return asInvalid(limit.CheckRate(rate, p.batch)) }

// SetRate changes the load, in records a second. Zero pauses it.
func (p *Producer) SetRate(rate float64) error {
	return p.do(func() error {
		err := p.checkRate(rate)
		if err == nil {
			p.client.SetRate(rate)
		}
		return err
	})
}

// Send hands the producer a copy of some records, which stay in one batch, and returns at once.
func (p *Producer) Send(partition int, records ...log.Record) error {
	payload := client.Payload{Records: records}.Clone()
	return p.do(func() error {
		if _, err := p.topic.Partition(partition).stored(); err != nil || len(records) == 0 {
			return err
		}
		if err := checkBatch(payload, len(records)); err != nil {
			return err
		}
		return p.client.Send(int32(partition), payload)
	})
}

// Flush returns once every record that the producer holds now has been acknowledged or
// has failed. A producer with no limit of its own, as in old releases, can take
// for ever: after 10 minutes the error is [ErrTimeout].
func (p *Producer) Flush(ctx context.Context) error {
	c := p.cluster
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	var flushed driver.Signal
	if err := c.driver.Do(func(*driver.World) { p.client.Flush(flushed.Fire) }); err != nil {
		return err
	}
	return c.driver.Await(ctx, &flushed, defaultWithin)
}

// Stop takes no more records, and returns at once. The producer goes on trying
// to deliver those that it holds, for which [Producer.Flush] waits.
func (p *Producer) Stop() error {
	return p.cluster.driver.Do(func(*driver.World) { p.client.Stop() })
}

func (p *Producer) do(f func() error) error {
	return p.cluster.do(func(*driver.World) error {
		if p.client.Stopped() {
			return invalid("the producer has been stopped: start another")
		}
		return f()
	})
}
