package ack_test

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
)

// Four acks=all produces wait, and each ends in its own way.
func Example() {
	var purgatory ack.Purgatory
	for n := range 4 {
		purgatory.Watch(&ack.Delayed{
			Level: ack.All, Required: int64(n + 1), Deadline: time.Duration(30+n) * time.Second,
			Done: func(err kafka.Error) { fmt.Printf("offset %d: %v\n", n, err) },
		})
	}
	const minISR = 2
	purgatory.Commit(1, 3, minISR) // the HW reaches 1, with three in the ISR
	purgatory.Commit(2, 1, minISR) // and 2, with the leader alone
	purgatory.Expire(32 * time.Second)
	purgatory.Resign()
	// Output:
	// offset 0: NONE
	// offset 1: NOT_ENOUGH_REPLICAS_AFTER_APPEND
	// offset 2: REQUEST_TIMED_OUT
	// offset 3: NOT_LEADER_OR_FOLLOWER
}
