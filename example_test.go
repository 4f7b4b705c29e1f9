package isrsim_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// check stands for the error handling that the examples leave out.
func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// ordersOn returns a new cluster and the partition orders-0, which broker 1 leads and brokers 2 and 3 follow.
func ordersOn(config isrsim.Config) (*isrsim.Cluster, *isrsim.Partition) {
	c, err := isrsim.New(config)
	check(err)
	orders, err := c.CreateTopic(context.Background(), "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	check(err)
	return c, orders.Partition(0)
}

// With acks=1 a leader acknowledges records that no follower has, and they die with it.
func Example() {
	ctx := context.Background()
	c, err := isrsim.New(isrsim.Config{Brokers: 3, Kafka: "2.8", Seed: 1})
	check(err)
	defer c.Close()
	orders, err := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	check(err)

	check(c.Cut(1, 2, 3))
	_, err = orders.Partition(0).Produce(ctx, isrsim.Produce{Acks: ack.Leader, Records: isrsim.Values("a", "b")})
	check(err, c.Crash(1), c.Wait(ctx, time.Minute))

	for _, loss := range c.Report().Losses {
		fmt.Printf("broker %v acknowledged %q, and broker %v leads without them\n", loss.Ack.Broker, loss.Values, loss.Election.New.Leader)
	}
	// Output:
	// broker 1 acknowledged ["a" "b"], and broker 2 leads without them
}

// Kafka's refusals are errors to test for.
func ExamplePartition_Produce() {
	ctx := context.Background()
	c, p := ordersOn(isrsim.Config{Settings: kafka.Settings{"min.insync.replicas": "2"}})
	defer c.Close()

	check(c.Stop(ctx, 3))
	result, err := p.Produce(ctx, isrsim.Produce{Count: 5})
	fmt.Println(result.Acked, err)

	check(c.Stop(ctx, 2))
	_, err = p.Produce(ctx, isrsim.Produce{})
	fmt.Println(errors.Is(err, kafka.ErrNotEnoughReplicas), err)
	// Output:
	// 5 <nil>
	// true produce to orders-0 on broker 1: NOT_ENOUGH_REPLICAS
}

// A consumer sees a record only once every in-sync replica has it.
func ExamplePartition_Fetch() {
	ctx := context.Background()
	c, p := ordersOn(isrsim.Config{})
	defer c.Close()

	check(c.Pause(3))
	_, err := p.Produce(ctx, isrsim.Produce{Acks: ack.Leader, Records: isrsim.Values("a")})
	check(err)
	read, err := p.Fetch(ctx, isrsim.Fetch{MaxWait: time.Second})
	check(err)
	fmt.Println("HW", read.HW, "records", len(read.Records))

	check(c.Resume(3))
	read, err = p.Fetch(ctx, isrsim.Fetch{MaxWait: time.Second})
	check(err)
	fmt.Println("HW", read.HW, "records", len(read.Records))
	// Output:
	// HW 0 records 0
	// HW 1 records 1
}

// A leader that is cut off does not know that it has been replaced.
func ExamplePartition_Replica() {
	c, p := ordersOn(isrsim.Config{})
	defer c.Close()

	check(c.Cut(1), c.Wait(context.Background(), time.Minute))
	stored, err := p.State()
	check(err)
	deposed, err := p.Replica(1)
	check(err)
	fmt.Println("the store says", stored.Leader, "and broker 1 says", deposed.Believes.Leader)
	// Output:
	// the store says 2 and broker 1 says 1
}

// Nobody notices a crash until the broker's session has expired.
func ExampleCluster_WaitUntil() {
	c, p := ordersOn(isrsim.Config{})
	defer c.Close()

	crashed := c.Now()
	check(c.Crash(1), c.WaitUntil(context.Background(), time.Minute, func() bool {
		state, err := p.State()
		return err == nil && state.Leader == 2
	}))
	fmt.Println("the session of 9s ran out first:", c.Now()-crashed > 8*time.Second)
	// Output:
	// the session of 9s ran out first: true
}

// A follower's HW trails the leader's by one fetch.
func ExampleCluster_Listen() {
	ctx := context.Background()
	c, p := ordersOn(isrsim.Config{})
	defer c.Close()

	stop := c.Listen(func(e event.Event) {
		if e, ok := e.(*event.HighWatermarkMoved); ok && e.Broker != 3 {
			fmt.Println(e.Time.Round(100*time.Millisecond), e)
		}
	})
	defer stop()
	_, err := p.Produce(ctx, isrsim.Produce{})
	check(err, c.Wait(ctx, time.Second))
	// Output:
	// 0s leader 1 raises the HW of orders-0 to 1
	// 500ms the HW of orders-0 on broker 2 moves from 0 to 1
}

// A producer whose answers go missing sends its batch again. Idempotence keeps the second copy out.
func ExampleCluster_StartProducer() {
	ctx := context.Background()
	for _, idempotent := range []string{"false", "true"} {
		c, _ := ordersOn(isrsim.Config{})
		producer, err := c.StartProducer(isrsim.Load{Topic: "orders", Settings: kafka.Settings{"enable.idempotence": idempotent}})
		check(err, producer.Send(0, isrsim.Values("a")...), producer.Flush(ctx))

		check(c.Link(1, isrsim.Link{To: []kafka.BrokerID{kafka.Clients}, Loss: 1, OneWay: true}))
		check(producer.Send(0, isrsim.Values("b")...), c.Wait(ctx, 40*time.Second), c.Heal(), producer.Flush(ctx))

		totals := c.Totals()
		fmt.Printf("enable.idempotence=%s: %d acknowledged, %d duplicated\n", idempotent, totals.Acked, totals.Duplicated)
		check(c.Close())
	}
	// Output:
	// enable.idempotence=false: 2 acknowledged, 1 duplicated
	// enable.idempotence=true: 2 acknowledged, 0 duplicated
}

// What a crash costs a consumer depends on when it commits.
func ExampleCluster_StartConsumer() {
	ctx := context.Background()
	for _, commit := range []isrsim.CommitPolicy{isrsim.AutoCommit, isrsim.AutoCommitHandoff} {
		c, p := ordersOn(isrsim.Config{})
		_, err := p.Produce(ctx, isrsim.Produce{Count: 10})
		check(err)
		consumer, err := c.StartConsumer(isrsim.Consume{Topic: "orders", Processing: time.Second, Commit: commit})
		check(err, c.Wait(ctx, 6500*time.Millisecond), consumer.Crash(), consumer.Restart(), c.Wait(ctx, time.Minute))

		report := c.Report().Consumers[0]
		fmt.Printf("%s: %d repeated, %d skipped\n", commit, report.Repeated, report.Skipped)
		check(c.Close())
	}
	// Output:
	// auto: 6 repeated, 0 skipped
	// handoff: 0 repeated, 4 skipped
}

// A live cluster has the same methods, on goroutines and real time.
func ExampleStart() {
	ctx := context.Background()
	c, err := isrsim.Start(ctx, isrsim.Config{})
	check(err)
	defer c.Close()
	orders, err := c.CreateTopic(ctx, "orders", isrsim.Topic{ReplicationFactor: 3})
	check(err)
	result, err := orders.Partition(0).Produce(ctx, isrsim.Produce{Count: 3})
	fmt.Println(result.Acked, err)
	// Output:
	// 3 <nil>
}

// A fork answers "what if?", and leaves the cluster as it is.
func ExampleCluster_Fork() {
	ctx := context.Background()
	c, p := ordersOn(isrsim.Config{})
	defer c.Close()
	check(c.Cut(1, 2, 3))
	_, err := p.Produce(ctx, isrsim.Produce{Acks: ack.Leader, Count: 3})
	check(err)

	for _, id := range []kafka.BrokerID{1, 2, 3} {
		fork, err := c.Fork(ctx)
		check(err)
		check(fork.Crash(id), fork.Wait(ctx, time.Second), fork.Heal(), fork.Wait(ctx, time.Minute))
		fmt.Printf("if broker %v crashes now, %d records are lost\n", id, fork.Report().Lost)
		check(fork.Close())
	}
	// Output:
	// if broker 1 crashes now, 3 records are lost
	// if broker 2 crashes now, 0 records are lost
	// if broker 3 crashes now, 0 records are lost
}

func ExampleRecord() {
	ctx := context.Background()
	cluster, err := isrsim.New(isrsim.Config{})
	if err != nil {
		panic(err)
	}
	defer cluster.Close()
	users, err := cluster.CreateTopic(ctx, "users", isrsim.Topic{Settings: kafka.Settings{"cleanup.policy": "compact"}})
	if err != nil {
		panic(err)
	}
	partition := users.Partition(0)

	_, err = partition.Produce(ctx, isrsim.Produce{Records: []log.Record{
		{Key: []byte("alice"), Value: []byte("a1"), Headers: []log.Header{{Key: "source", Value: []byte("import")}}},
		{Key: []byte("bob")}, // a tombstone
	}})
	if err != nil {
		panic(err)
	}
	fetched, err := partition.Fetch(ctx, isrsim.Fetch{})
	if err != nil {
		panic(err)
	}
	for _, r := range fetched.Records {
		fmt.Printf("%d %s %q %s %v\n", r.Offset, r.Key, r.Value, r.Headers, r.Tombstone)
	}
	// Output:
	// 0 alice "a1" [{source import}] false
	// 1 bob "" [] true
}

// Two members share a topic, and then the coordinator throws one out.
func ExampleGroup() {
	ctx := context.Background()
	c, err := isrsim.New(isrsim.Config{})
	check(err)
	defer c.Close()
	_, err = c.CreateTopic(ctx, "orders", isrsim.Topic{Partitions: 4})
	check(err)
	for _, member := range []string{"a", "b"} {
		_, err = c.StartConsumer(isrsim.Consume{Topic: "orders", Group: "billing", Member: member})
		check(err, c.Group("billing").WaitStable(ctx, 0))
	}

	group := c.Group("billing")
	check(group.WaitStable(ctx, 2))
	for _, member := range group.State().Members {
		fmt.Println(member.ClientID, member.Partitions)
	}
	check(group.Expire("a"))
	fmt.Println(group.State().State)
	// Output:
	// a [orders-0 orders-1]
	// b [orders-2 orders-3]
	// PreparingRebalance
}
