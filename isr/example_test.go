package isr_test

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
)

// A follower that stops fetching holds the HW back until it is out of the ISR.
func Example() {
	profile, err := kafka.NewProfile("2.8", "", nil)
	if err != nil {
		panic(err)
	}
	const leo, minISR = 10, 2
	all := []kafka.BrokerID{1, 2, 3}
	config := &isr.Config{Profile: profile, MaxLag: 30 * time.Second}
	tracker := isr.New(config, 0, &kafka.PartitionState{Leader: 1, Replicas: all, ISR: all}, 0)

	tracker.RecordFetch(time.Second, 3, 4, leo, kafka.NoEpoch)
	now := 45 * time.Second
	tracker.RecordFetch(now, 2, leo, leo, kafka.NoEpoch)
	hw := tracker.HighWatermark(now, 0, leo, minISR)
	fmt.Println("ISR", tracker.Committed(), "HW", hw)

	evictions := tracker.OutOfSync(now, leo)
	fmt.Println(evictions[0])
	tracker.Confirm(tracker.ProposeShrink(evictions)) // the metadata store agrees
	fmt.Println("ISR", tracker.Committed(), "HW", tracker.HighWatermark(now, hw, leo, minISR))
	// Output:
	// ISR [1 2 3] HW 4
	// broker 3 is stuck, silent and out of sync for 45s, 6 behind (replica.lag.time.max.ms is 30s)
	// ISR [1 2] HW 10
}
