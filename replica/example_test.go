package replica_test

import (
	"fmt"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

// A record takes two fetches to commit, and a third for the follower to know.
func Example() {
	profile, _ := kafka.NewProfile("4.4", "", nil)
	config, _ := profile.BrokerConfig()
	open := func(id kafka.BrokerID) *replica.Partition {
		host := &replica.Host{Broker: id, Config: isr.Config{Profile: profile, MaxLag: config.ReplicaLagTimeMax}}
		return replica.New(host, kafka.TopicPartition{Topic: "orders"}, log.New(profile, &config.TopicDefaults), &config.TopicDefaults)
	}
	leader, follower := open(1), open(2)
	state := &kafka.PartitionState{Leader: 1, Replicas: []kafka.BrokerID{1, 2}, ISR: []kafka.BrokerID{1, 2}}
	leader.MakeLeader(0, state)
	follower.MakeFollower(0, state)
	follower.StartFetching()

	entry, _ := leader.Append(0, log.NewBatch(0, []log.Record{{Value: []byte("a")}}), ack.All)
	leader.Await(&ack.Delayed{Required: entry.End(), Deadline: kafka.Never, Done: func(err kafka.Error) { fmt.Println("answered:", err) }})
	for range 3 {
		request := follower.NextFetch(1 << 20)
		_ = follower.ApplyFetch(0, request, leader.ServeFetch(0, request))
		fmt.Println("leader HW", leader.Log().HighWatermark(), "follower LEO", follower.Log().End(), "HW", follower.Log().HighWatermark())
	}
	// Output:
	// leader HW 0 follower LEO 1 HW 0
	// answered: NONE
	// leader HW 1 follower LEO 1 HW 0
	// leader HW 1 follower LEO 1 HW 1
}
