// Live runs a cluster on goroutines and real time, and writes to it from many at once.
// Try it with the race detector: go run -race ./examples/live
package main

import (
	"context"
	"fmt"
	"log"

	"golang.org/x/sync/errgroup"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

const (
	writers = 12
	each    = 25
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	c, err := isrsim.Start(ctx, isrsim.Config{Brokers: 3})
	if err != nil {
		return err
	}
	defer c.Close()

	orders, err := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}})
	if err != nil {
		return err
	}
	for _, b := range c.Brokers() {
		fmt.Printf("broker %v runs %d fetcher goroutines\n", b.ID, b.Fetchers)
	}

	group, writing := errgroup.WithContext(ctx)
	for w := range writers {
		group.Go(func() error {
			_, err := orders.Partition(w%3).Produce(writing, isrsim.Produce{Count: each, Batch: 1})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	state, err := orders.State()
	if err != nil {
		return err
	}
	for _, p := range state.Partitions {
		fmt.Printf("%v has %d committed records on broker %v\n", p.Partition, p.HW, p.Leader)
	}
	report := c.Report()
	fmt.Printf("%d acknowledged, %d lost\n", report.Acked, report.Lost)
	return nil
}
