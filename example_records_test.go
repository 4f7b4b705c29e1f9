package isrsim_test

import (
	"context"
	"fmt"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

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
