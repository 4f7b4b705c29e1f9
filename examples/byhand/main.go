// Byhand replicates a partition with no cluster, network or clock: only the packages
// log, isr, ack and replica. It plays the controller, the fetchers and time itself.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

func main() {
	profile, err := kafka.NewProfile("4.4", kafka.KRaft, nil)
	check(err)
	config, err := profile.BrokerConfig()
	check(err)

	var now time.Duration
	open := func(id kafka.BrokerID) *replica.Partition {
		host := &replica.Host{
			Broker: id,
			Config: isr.Config{Profile: profile, MaxLag: config.ReplicaLagTimeMax},
			Emit:   func(e event.Event) { fmt.Println(" ", e) },
		}
		topic := &config.TopicDefaults
		return replica.New(host, kafka.TopicPartition{Topic: "orders"}, log.New(profile, topic), topic)
	}
	leader, quick, stuck := open(1), open(2), open(3)

	// This is all that a fetcher does, over and over.
	fetch := func(follower *replica.Partition) {
		request := follower.NextFetch(config.ReplicaFetchMaxBytes)
		check(follower.ApplyFetch(now, request, leader.ServeFetch(now, request)).Err())
	}

	fmt.Println("The controller gives out the roles.")
	all := []kafka.BrokerID{1, 2, 3}
	state := kafka.PartitionState{Leader: 1, Replicas: all, ISR: all}
	leader.MakeLeader(now, &state)
	for _, follower := range []*replica.Partition{quick, stuck} {
		follower.MakeFollower(now, &state)
		follower.StartFetching()
		fetch(follower)
	}

	fmt.Println("A producer sends a record with acks=all.")
	entry, refusal := leader.Append(now, log.NewBatch(0, []log.Record{{Value: []byte("a")}}), ack.All)
	check(refusal.Err())
	leader.Await(&ack.Delayed{Level: ack.All, Required: entry.End(), Deadline: kafka.Never, Done: func(err kafka.Error) {
		fmt.Println("  the producer is answered, with error", err)
	}})

	fmt.Println("Broker 2 fetches it, and its next fetch says so. Broker 3 is stuck.")
	fetch(quick)
	fetch(quick)
	fmt.Printf("  the HW is %d, and %d produce waits\n", leader.Log().HighWatermark(), leader.Purgatory().Len())

	now += config.ReplicaLagTimeMax + time.Second
	fmt.Printf("After %v the leader looks for followers that lag.\n", now)
	fetch(quick)
	leader.ShrinkISR(now)

	fmt.Println("The controller agrees.")
	proposal, shrunk := leader.Proposal(), state
	shrunk.ISR, shrunk.PartitionEpoch = proposal.ISR, state.PartitionEpoch+1
	leader.CompleteProposal(now, proposal, &shrunk, kafka.NoError)

	fmt.Println("Broker 2 learns of the commit from its next fetch.")
	fetch(quick)
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
