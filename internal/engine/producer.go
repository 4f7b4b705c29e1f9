package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Load has the fields of isrsim.Load.
type Load struct {
	Topic      string
	Partitions []int
	Rate       float64
	Size       int
	Batch      int
	Settings   kafka.Settings
	Keys       int
}

// Producer runs in the background. It has no exported field, because isrsim.Producer is defined as this type.
type Producer struct {
	cluster *Cluster
	number  int // in cluster.producers, by which a fork knows it
	topic   string
	batch   int
	client  *client.Producer
}

// StartProducer starts a background producer on a topic that exists.
func (c *Cluster) StartProducer(load Load) (*Producer, error) {
	load.Partitions, load.Settings = slices.Clone(load.Partitions), maps.Clone(load.Settings)
	return actFor(c, func(c *Cluster) (*Producer, error) {
		p := &Producer{cluster: c, number: len(c.producers), topic: load.Topic, batch: cmp.Or(load.Batch, 1)}
		burst := client.Payload{Count: p.batch, Size: cmp.Or(load.Size, defaultSize)}
		chosen, count, err := c.choose(load.Topic, load.Partitions)
		if err = cmp.Or(err, checkBatches(p.batch, p.batch, burst.Size), p.checkRate(load.Rate), c.describe(&burst, load.Topic, load.Keys, 0)); err != nil {
			return nil, err
		}
		settings, err := c.settings(c.setup.Profile.CheckSetting, kafka.ProducerScope, load.Settings)
		if err != nil {
			return nil, err
		}
		config, err := c.setup.Profile.ProducerConfig(settings)
		if err != nil {
			return nil, asInvalid(err)
		}
		p.client = c.clients.StartProducer(client.ProducerConfig{
			ProducerConfig: *config, Topic: load.Topic, Partitions: chosen, TopicPartitions: count, Burst: burst,
		})
		p.client.SetRate(load.Rate)
		c.producers = append(c.producers, p)
		return p, nil
	})
}

// Producers returns every background producer, in the order started.
func (c *Cluster) Producers() (all []*Producer) {
	c.Inspect(func() { all = slices.Clip(c.producers) })
	return all
}

// choose checks a client's choice of partitions, and also returns how many the topic has.
func (c *Cluster) choose(name string, partitions []int) (chosen []int32, count int, err error) {
	topic, err := c.Topic(name)
	if err != nil {
		return nil, 0, err
	}
	for _, n := range partitions {
		if _, err := c.Partition(PartitionOf(name, n)); err != nil {
			return nil, 0, err
		}
		if slices.Contains(chosen, int32(n)) {
			return nil, 0, Invalid("partition %d is named twice", n)
		}
		chosen = append(chosen, int32(n))
	}
	return chosen, topic.Partitions, nil
}

// Number returns the producer's place in [Cluster.Producers].
func (p *Producer) Number() int { return p.number }

func (p *Producer) checkRate(rate float64) error { return asInvalid(limit.CheckRate(rate, p.batch)) }

// SetRate changes the load. Zero pauses it.
func (p *Producer) SetRate(rate float64) error {
	return p.act(func(p *Producer) error {
		err := p.checkRate(rate)
		if err == nil {
			p.client.SetRate(rate)
		}
		return err
	})
}

// Send hands the producer a copy of some records.
func (p *Producer) Send(partition int, records []log.Record) error {
	payload := client.Payload{Records: records}
	if err := needMemory(2 * payload.Bytes()); err != nil { // the copy, and then its batches
		return err
	}
	payload = payload.Clone()
	date(&payload, 0)
	return p.act(func(p *Producer) error {
		if _, err := p.cluster.Partition(PartitionOf(p.topic, partition)); err != nil || len(payload.Records) == 0 {
			return err
		}
		count, bytes := payload.Len(), payload.Bytes()
		if err := checkBatches(count, count, int(bytes/int64(count))); err != nil {
			return err
		}
		p.cluster.journal.bytes += bytes
		return p.client.Send(int32(partition), payload)
	})
}

// Flush returns once every record that the producer holds now has been acknowledged or has failed.
func (p *Producer) Flush(ctx context.Context) error {
	number := p.number
	_, err := askWithin(ctx, p.cluster, defaultWithin, func(c *Cluster, flushed func(struct{})) error {
		c.producers[number].client.Flush(func() { flushed(struct{}{}) })
		return nil
	})
	if errors.Is(err, driver.ErrDeadline) {
		return p.cluster.overdue("the producer still holds records that have neither been acknowledged nor failed", defaultWithin, p.cluster.Health().summary())
	}
	return err
}

// Stop takes no more records.
func (p *Producer) Stop() error {
	number := p.number
	return p.cluster.act(func(c *Cluster) error {
		c.producers[number].client.Stop()
		return nil
	})
}

// act is [Cluster.act] for a producer that has not been stopped.
func (p *Producer) act(change func(*Producer) error) error {
	number := p.number
	return p.cluster.act(func(c *Cluster) error {
		if c.producers[number].client.Stopped() {
			return Invalid("the producer has been stopped: start another")
		}
		return change(c.producers[number])
	})
}
