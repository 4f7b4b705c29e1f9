// Quickstart loses three acknowledged records with acks=1, and then fails to with acks=all.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
)

func main() {
	for _, acks := range []ack.Level{ack.Leader, ack.All} {
		fmt.Printf("With acks=%v:\n", acks)
		if err := crashLeader(context.Background(), acks); err != nil {
			log.Fatal(err)
		}
	}
}

// crashLeader writes to a leader that its followers cannot reach, and then kills it.
func crashLeader(ctx context.Context, acks ack.Level) error {
	c, err := isrsim.New(isrsim.Config{Brokers: 3, Seed: 1})
	if err != nil {
		return err
	}
	defer c.Close()

	orders, err := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	if err != nil {
		return err
	}
	p := orders.Partition(0)
	if _, err := p.Produce(ctx, isrsim.Produce{Records: isrsim.Values("a", "b")}); err != nil {
		return err
	}

	if err := c.Cut(1, 2, 3); err != nil {
		return err
	}
	result, err := p.Produce(ctx, isrsim.Produce{Records: isrsim.Values("c", "d", "e"), Acks: acks, Timeout: 5 * time.Second})
	switch {
	case errors.Is(err, kafka.ErrRequestTimedOut):
		fmt.Println("  the producer is told:", err)
	case err != nil:
		return err
	default:
		fmt.Printf("  broker %v acknowledges %d records\n", result.Broker, result.Acked)
	}

	// The minute is simulated, so this returns at once.
	if err := errors.Join(c.Crash(1), c.Wait(ctx, time.Minute)); err != nil {
		return err
	}
	read, err := p.Fetch(ctx, isrsim.Fetch{})
	if err != nil {
		return err
	}
	fmt.Printf("  broker 1 crashes, and broker %v leads with %d records\n", read.Broker, len(read.Records))

	report := c.Report()
	fmt.Printf("  %d of %d acknowledged records are lost\n", report.Lost, report.Acked)
	for _, loss := range report.Losses {
		fmt.Printf("  broker %v alone had %q\n", loss.Ack.Broker, loss.Values)
	}
	return nil
}
