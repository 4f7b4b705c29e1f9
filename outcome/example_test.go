package outcome_test

import (
	"context"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// A leader that is cut from its followers acknowledges two records by itself, and then dies.
func Example() {
	ctx := context.Background()
	c, _ := isrsim.New(isrsim.Config{})
	defer c.Close()
	orders, _ := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})

	_ = c.Cut(1, 2, 3)
	_, _ = orders.Partition(0).Produce(ctx, isrsim.Produce{Acks: ack.Leader, Records: isrsim.Values("a", "b")})
	_ = c.Crash(1)
	_ = c.Wait(ctx, time.Minute)

	report := c.Report()
	loss := report.Losses[0]
	fmt.Printf("lost %v, written with acks=%v; broker %v still has them\n", loss.Records, loss.Ack.Acks, loss.Survivors[0])
	fmt.Println(report.Violations[0].Name == outcome.AckedRecordLost)
	story, _ := orders.Partition(0).Story(loss.Records[0].First)
	fmt.Printf("%s is %s\n", story.Value, story.Fate)
	// Output:
	// lost offsets 0 to 1, written with acks=1; broker 1 still has them
	// true
	// a is lost
}

// A loss prints as its story.
func ExampleLoss() {
	ctx := context.Background()
	c, _ := isrsim.New(isrsim.Config{})
	defer c.Close()
	orders, _ := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})

	_ = c.Cut(1, 2, 3)
	_, _ = orders.Partition(0).Produce(ctx, isrsim.Produce{Acks: ack.Leader, Records: isrsim.Values("a", "b")})
	_ = c.Crash(1)
	_ = c.Wait(ctx, time.Minute)

	fmt.Println(c.Report().Losses[0])
	// Output:
	// orders-0 lost 2 acknowledged records: offsets 0 to 1 ("a", "b").
	//   Broker 1 acknowledged them at 0.022s, with acks=1 and ISR 1,2,3.
	//   They reached broker 1, and no leader committed them.
	//   At 10.125s broker 2 became the leader without them (clean election: broker 1 is fenced).
	//   A copy survives on broker 1, but not on the leader.
}
