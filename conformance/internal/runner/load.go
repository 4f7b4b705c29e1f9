package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/conformance/internal/producer"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// fastestLoad is in records a second. The runner hears of each one, and a check reads them all.
const fastestLoad = 1000

// load starts the release's own Java producer, and hands it records at a steady rate. One that is stopped still sends what it holds.
func (s *session) load(ctx context.Context, c *script.Load) error {
	if stop := s.loads[c.Target]; stop != nil {
		stop()
	}
	switch {
	case c.Rate == 0:
		return nil
	case c.Rate > fastestLoad:
		return release.Skip("the runner keeps account of at most 1000 records a second")
	case cmp.Or(c.Size, 100) < serialBytes:
		return tooSmall
	}
	partitions, err := s.partitionsOf(ctx, c.Target)
	if err != nil {
		return err
	}
	p, err := s.openProducer(ctx, c.Settings)
	if err != nil {
		return err
	}
	if _, err := p.Call(ctx, "meet", partitions[0].Topic); err != nil {
		return err
	}
	running, stop := context.WithCancel(s.background)
	s.loads[c.Target] = stop
	s.producers.Go(func() {
		batch := cmp.Or(c.Batch, 1)
		ticker := time.NewTicker(time.Duration(float64(batch) * float64(time.Second) / c.Rate))
		defer ticker.Stop()
		for turn := 0; running.Err() == nil; turn++ {
			s.offer(p, c, partitions[turn%len(partitions)], batch)
			select {
			case <-ticker.C:
			case <-running.Done():
			}
		}
	})
	return nil
}

// offer hands over one burst, and does not wait for its answers.
func (s *session) offer(p *producer.Instance, c *script.Load, tp kafka.TopicPartition, count int) {
	s.mu.Lock()
	records := s.ledger.issue(p, &script.Produce{Partition: tp, Size: c.Size, DistinctKeys: c.DistinctKeys}, 0, count, s.compacts(tp.Topic))
	s.mu.Unlock()
	for i := range records {
		await := p.Offer(tp, records[i])
		s.producers.Go(func() {
			answer, err := await(s.background)
			s.mu.Lock()
			defer s.mu.Unlock()
			if err == nil && c.Settings["acks"] != "0" {
				s.ledger.recordAnswer(tp, records[i:i+1], answer.Offset, answer.Error)
			}
		})
	}
}

// partitionsOf reads a name as a whole topic if there is one of that name, and otherwise as a partition.
func (s *session) partitionsOf(ctx context.Context, name string) ([]kafka.TopicPartition, error) {
	store, err := s.stored(ctx)
	all := slices.SortedFunc(maps.Keys(store.Partitions), kafka.TopicPartition.Compare)
	if all = slices.DeleteFunc(all, func(tp kafka.TopicPartition) bool { return tp.Topic != name }); len(all) > 0 || err != nil {
		return all, err
	}
	tp, err := kafka.ParseTopicPartition(name)
	return []kafka.TopicPartition{tp}, err
}

// fill writes the data, one record to a batch. No producer of the scenario's sent it, so it is not counted as acknowledged.
func (s *session) fill(ctx context.Context, c *script.Fill) error {
	const batchOverhead, most = 70, 64 << 20
	batch := int64(cmp.Or(c.BatchSize, 16<<10))
	partitions, err := s.partitionsOf(ctx, c.Target)
	if err != nil {
		return err
	}
	if c.Size*int64(len(partitions)) > most || s.everCompacted[partitions[0].Topic] {
		return release.Skip("the runner really writes the data, so it fills at most 64 MiB, and no compacted topic")
	}
	for _, tp := range partitions {
		for left := c.Size; left > 0; left -= batch {
			p := &script.Produce{Partition: tp, Size: max(int(min(left, batch))-batchOverhead, serialBytes), Acks: ack.All}
			s.mu.Lock()
			records := s.ledger.issue(c, p, 0, 1, false)
			s.mu.Unlock()
			offset, code := int64(-1), kafka.ErrLeaderNotAvailable
			if leader := s.lastStored.Partitions[tp].Leader; leader != kafka.NoBroker {
				offset, code = s.request(ctx, p, leader, records)
			}
			if code != kafka.NoError {
				return code
			}
			s.mu.Lock()
			s.ledger.keep(tp, records, offset)
			s.mu.Unlock()
		}
	}
	return nil
}
