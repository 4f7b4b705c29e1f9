package wire_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

// A real client is told that its record is written, and the cluster loses it. In a test, start with [wire.ForTest].
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	s, err := wire.New(isrsim.Config{Brokers: 3}, wire.Options{})
	check(err)
	defer s.Close()
	_, err = s.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	check(err)

	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addrs()...), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	check(err)
	defer client.Close()

	check(s.Cut(1, 2, 3))
	check(client.ProduceSync(ctx, &kgo.Record{Topic: "orders", Value: []byte("paid")}).FirstErr())
	check(s.Crash(1))
	check(s.Wait(ctx, 30*time.Second))

	for _, loss := range s.Report().Losses {
		fmt.Printf("%v lost %q\n", loss.Partition, loss.Values)
	}
	// Output: orders-0 lost ["paid"]
}
