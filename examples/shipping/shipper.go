package shipping

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// warehouse has one label printer for each partition. A shipper takes a printer when it is given the
// partition, and hands it back before it gives the partition up. Printing a label twice does no harm.
type warehouse interface {
	Take(partitions []int32)
	HandBack(partitions []int32)
	Print(ctx context.Context, partition int32, order string) error
}

// ship prints the orders' labels until ctx ends or one cannot be printed. Any number of shippers can share the work.
func ship(ctx context.Context, house warehouse, planted bug, options ...kgo.Opt) error {
	take := func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
		house.Take(partitions[topic])
	}
	handBack := func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
		house.HandBack(partitions[topic])
	}
	client, err := kgo.NewClient(append(options,
		kgo.ConsumerGroup("shippers"), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		// All work stops for a rebalance, which begins only between two polls.
		kgo.Balancers(kgo.RangeBalancer()), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(take), kgo.OnPartitionsRevoked(handBack), kgo.OnPartitionsLost(handBack),
	)...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()

	s := &shipper{client: client, house: house}
	handle := s.printThenCommit
	switch planted {
	case commitFirst:
		handle = s.commitThenPrint
	case workAfterRevoke:
		handle = s.printInBackground
		defer s.background.Wait()
	}
	for ctx.Err() == nil {
		// The client retries what went wrong with a fetch or the group.
		if err := handle(ctx, client.PollFetches(ctx).Records()); err != nil {
			return err
		}
		client.AllowRebalance()
	}
	return nil
}

type shipper struct {
	client     *kgo.Client
	house      warehouse
	background sync.WaitGroup
}

func (s *shipper) print(ctx context.Context, records []*kgo.Record) error {
	for _, record := range records {
		if err := s.house.Print(ctx, record.Partition, string(record.Value)); err != nil {
			return err
		}
	}
	return nil
}

// commit may fail: the next owner of the partition then prints some labels again.
func (s *shipper) commit(ctx context.Context, records []*kgo.Record) {
	_ = s.client.CommitRecords(ctx, records...)
}

func (s *shipper) printThenCommit(ctx context.Context, records []*kgo.Record) error {
	if err := s.print(ctx, records); err != nil {
		return err
	}
	s.commit(ctx, records)
	return nil
}

// commitThenPrint loses the orders that it has in hand when it is stopped.
func (s *shipper) commitThenPrint(ctx context.Context, records []*kgo.Record) error {
	s.commit(ctx, records)
	return s.print(ctx, records)
}

// printInBackground polls again at once, and so lets a rebalance take the printer from under its work.
// It never commits, so that this is its only way to do harm.
func (s *shipper) printInBackground(ctx context.Context, records []*kgo.Record) error {
	s.background.Go(func() { _ = s.print(ctx, records) })
	return nil
}
