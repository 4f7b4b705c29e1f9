package scenario_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/isrsim/isrsim/scenario"
)

func Example() {
	s, err := scenario.Parse("lose.isr", strings.NewReader(`
		topic orders replicas=1,2,3
		cut 1 from=2,3
		produce orders-0 count=3 acks=1
		crash 1
		wait until orders-0 leader=2`))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	report, err := s.Run(ctx, scenario.Options{})
	if err != nil {
		log.Fatal(err)
	}
	advice, err := s.Remedies(ctx, scenario.Options{}, report)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Lost, "lost")
	fmt.Println(advice[0].Remedies[0])
	// Output:
	// 3 lost
	// acks=all: the producer gets an error instead of an acknowledgement (0 acknowledged, 1 failed, 0 lost)
}
