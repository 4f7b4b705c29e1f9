package event_test

import (
	"context"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// A listener picks out the events that it cares for, by their type.
func Example() {
	ctx := context.Background()
	c, _ := isrsim.New(isrsim.Config{})
	defer c.Close()
	_, _ = c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})

	c.Listen(func(e event.Event) {
		switch e := e.(type) {
		case *event.Fault:
			fmt.Println(e)
		case *event.PartitionChanged:
			fmt.Printf("a %s election: leader %v, ISR %v\n", e.Election, e.New.Leader, e.New.ISR)
		}
	})
	_ = c.Crash(1)
	_ = c.Wait(ctx, time.Minute)
	// Output:
	// broker 1 crashes
	// a clean election: leader 2, ISR [2 3]
}
