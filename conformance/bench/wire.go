package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func wireRows() []Row {
	row := func(name, work string, figure Figure, target Target, do func(server) side) Row {
		return Row{Name: name, Work: work, Peer: "kfake", Figure: figure, Target: target, subject: do(serveIsrsim), peer: do(serveKfake)}
	}
	single := row("memory-single", "The same with one record in each batch", memory, atMost(1), stored(100_000, (*client).oneByOne))
	single.Slow = true
	return []Row{
		row("wire", "franz-go over loopback, batched, acks=all, no latency; kfake does not replicate", rate(" records/s"), atLeast(1), stream),
		row("start", "Start 3 brokers, create a topic, produce once with franz-go, close", cost, atMost(1), shortLives),
		row("memory-batched", "Memory for a 100-byte record from franz-go, on 3 replicas against kfake's one copy", memory, atMost(1), stored(500_000, (*client).stream)),
		single,
		{
			Name: "memory-producers", Work: "What stays live after forty idempotent producers of 50 MB each, with a second's retention",
			Figure: memory, Target: atMost(5e6), Slow: true, subject: shortLivedProducers, // the last five batches of one
		},
	}
}

// server starts three brokers on loopback. stop fails if they do not hold so many records.
type server func() (addrs []string, stop func(records int) error, err error)

func serveKfake() ([]string, func(int) error, error) {
	c, err := kfake.NewCluster(kfake.NumBrokers(3))
	if err != nil {
		return nil, nil, err
	}
	return c.ListenAddrs(), func(records int) error {
		defer c.Close()
		if p := c.PartitionInfo(topicName, 0); p == nil || p.HighWatermark != int64(records) {
			return fmt.Errorf("the partition is %+v, not at %d records", p, records)
		}
		return nil
	}, nil
}

func serveIsrsim() ([]string, func(int) error, error) {
	s, err := wire.New(isrsim.Config{Latency: isrsim.NoLatency}, wire.Options{})
	if err != nil {
		return nil, nil, err
	}
	return s.Addrs(), func(records int) error {
		defer s.Close()
		for _, b := range s.Brokers() {
			if r, err := s.Topic(topicName).Partition(0).Replica(b.ID); err != nil || r.LEO != int64(records) {
				return cmp.Or(err, fmt.Errorf("broker %v has %d of %d records", b.ID, r.LEO, records))
			}
		}
		return nil
	}, nil
}

// client is franz-go with its defaults, among them acks=all and idempotence, but for
// compression, which would shrink the records to nothing, lingering, and telemetry, which only kfake would be sent.
type client struct {
	*kgo.Client
	value    []byte
	produced int
}

func newClient(addrs []string, size int) (c *client, err error) {
	c = &client{value: make([]byte, size)}
	c.Client, err = kgo.NewClient(kgo.SeedBrokers(addrs...), kgo.DefaultProduceTopic(topicName),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0), kgo.DisableClientMetrics())
	return c, err
}

// session starts a server, creates a topic of one partition, does some work and closes everything.
func (serve server) session(ctx context.Context, work func(*client) error) error {
	addrs, stop, err := serve()
	if err != nil {
		return err
	}
	c, err := newClient(addrs, recordSize)
	if err == nil {
		if err = c.createTopic(ctx); err == nil {
			err = work(c)
		}
		c.Close()
	}
	return cmp.Or(err, stop(c.produced))
}

func (c *client) createTopic(ctx context.Context) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topicName, NumPartitions: 1, ReplicationFactor: 3}}
	response, err := request.RequestWith(ctx, c)
	if err == nil && response.Topics[0].ErrorCode != 0 {
		err = fmt.Errorf("creating the topic failed with code %d", response.Topics[0].ErrorCode)
	}
	return err
}

// stream produces records as fast as the client takes them, and waits for the last answer.
func (c *client) stream(ctx context.Context, records int) error {
	var failure atomic.Pointer[error]
	answered := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(new(err))
		}
	}
	for range records {
		c.Produce(ctx, &kgo.Record{Value: c.value}, answered)
	}
	c.produced += records
	if err := c.Flush(ctx); err != nil || failure.Load() == nil {
		return err
	}
	return *failure.Load()
}

func (c *client) oneByOne(ctx context.Context, records int) error {
	c.produced += records
	return repeat(records, func() error { return c.ProduceSync(ctx, &kgo.Record{Value: c.value}).FirstErr() })
}

func stream(serve server) side {
	return func(ctx context.Context, scale Scale) (sample Sample, err error) {
		records := scale.of(500_000)
		err = serve.session(ctx, func(c *client) (err error) {
			if err = c.oneByOne(ctx, 1); err == nil { // it connects
				sample, err = timed(records, func() error { return c.stream(ctx, records) })
			}
			return err
		})
		return sample, err
	}
}

func shortLives(serve server) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		lives := scale.of(30)
		return timed(lives, func() error {
			return repeat(lives, func() error {
				return serve.session(ctx, func(c *client) error { return c.oneByOne(ctx, 1) })
			})
		})
	}
}

// stored measures how much the live heap grows from an idle server to one that holds the records. The client is in both.
func stored(records int, produce func(*client, context.Context, int) error) func(server) side {
	return func(serve server) side {
		return func(ctx context.Context, scale Scale) (Sample, error) {
			sample := Sample{Units: float64(scale.of(records))}
			err := serve.session(ctx, func(c *client) error {
				if err := c.oneByOne(ctx, 1); err != nil {
					return err
				}
				before := liveHeap()
				err := produce(c, ctx, scale.of(records))
				if sample.Bytes = liveHeap() - before; err == nil && sample.Bytes < int64(sample.Units)*recordSize {
					err = fmt.Errorf("the heap grew by %d bytes, which is less than the records: something else was freed", sample.Bytes)
				}
				return err
			})
			return sample, err
		}
	}
}

// shortLivedProducers measures how much the live heap of a server has grown, once retention has deleted all that they wrote.
func shortLivedProducers(ctx context.Context, scale Scale) (Sample, error) {
	const producers, size = 40, 100_000
	s, err := wire.New(isrsim.Config{Latency: isrsim.NoLatency}, wire.Options{})
	if err != nil {
		return Sample{}, err
	}
	defer s.Close()
	topic, err := s.CreateTopic(ctx, topicName, isrsim.Topic{ReplicationFactor: 3, Settings: kafka.Settings{"retention.ms": "1000", "segment.ms": "1000"}})
	if err != nil {
		return Sample{}, err
	}
	before, records := liveHeap(), scale.of(500)
	err = repeat(producers, func() error {
		c, err := newClient(s.Addrs(), size)
		if err != nil {
			return err
		}
		defer c.Close()
		return cmp.Or(c.stream(ctx, records), s.Wait(ctx, 6*time.Minute)) // past a check of retention
	})
	if p, _ := topic.Partition(0).State(); err == nil && p.LogStart != int64(producers*records) {
		err = fmt.Errorf("retention has deleted %d of %d records", p.LogStart, producers*records)
	}
	return Sample{Units: 1, Bytes: max(liveHeap()-before, 0)}, err
}
