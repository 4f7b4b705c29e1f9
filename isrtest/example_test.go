package isrtest_test

import (
	"context"
	"fmt"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/isrtest"
	"github.com/isrsim/isrsim/scenario"
)

// In a test, draw a schedule with Draw(t, "schedule") inside rapid.Check.
func ExampleSchedules() {
	for _, acks := range []ack.Level{ack.All, ack.Leader} {
		schedules, lost := isrtest.Schedules(isrtest.Config{Acks: acks, Faults: []string{"crash", "cut"}}), false
		for seed := range 20 {
			report, err := schedules.Example(seed).Run(context.Background(), scenario.Options{})
			if err != nil {
				fmt.Println(err)
			}
			lost = lost || report.Lost > 0
		}
		fmt.Printf("acks=%v loses records: %v\n", acks, lost)
	}
	// Output:
	// acks=all loses records: false
	// acks=1 loses records: true
}
