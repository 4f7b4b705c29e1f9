package isrsim

import (
	"context"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/client"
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
	// Keys is as in [Produce], for each partition.
	Keys int
}

// Producer runs in the background, and behaves as the Java producer of the cluster's
// release: it caches metadata, batches, retries and times out. The fate of its
// records is in the events and in [Cluster.Report].
type Producer engine.Producer

func (p *Producer) engine() *engine.Producer { return (*engine.Producer)(p) }

// StartProducer starts a background producer on a topic that exists.
func (c *Cluster) StartProducer(load Load) (*Producer, error) {
	p, err := c.engine().StartProducer(engine.Load(load))
	return (*Producer)(p), err
}

// Producers returns every background producer, in the order started. That is how to reach those of a [Cluster.Fork].
func (c *Cluster) Producers() (all []*Producer) {
	for _, p := range c.engine().Producers() {
		all = append(all, (*Producer)(p))
	}
	return all
}

// SetRate changes the load, in records a second. Zero pauses it.
func (p *Producer) SetRate(rate float64) error { return p.engine().SetRate(rate) }

// Send hands the producer a copy of some records, which stay in one batch, and returns at once.
func (p *Producer) Send(partition int, records ...log.Record) error {
	return p.engine().Send(partition, records)
}

// Flush returns once every record that the producer holds now has been acknowledged or
// has failed. A producer with no limit of its own, as in old releases, can take
// for ever: after 10 minutes the error is [ErrTimeout].
func (p *Producer) Flush(ctx context.Context) error { return p.engine().Flush(ctx) }

// Stop takes no more records, and returns at once. The producer goes on trying
// to deliver those that it holds, for which [Producer.Flush] waits.
func (p *Producer) Stop() error { return p.engine().Stop() }
