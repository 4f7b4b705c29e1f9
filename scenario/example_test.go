package scenario_test

import (
	"context"
	"errors"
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
	for _, version := range []string{"0.8.2", "4.4"} {
		report, err := s.Run(context.Background(), scenario.Options{Kafka: version})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("Kafka %s loses %d records\n", version, report.Lost)
	}
	// Output:
	// Kafka 0.8.2 loses 3 records
	// Kafka 4.4 loses 3 records
}

func ExampleSession() {
	session := scenario.NewSession(scenario.Options{})
	defer session.Close() //nolint:errcheck // the example is over
	for _, line := range []string{"topic orders replicas=1,2,3", "produce orders-0 count=5", "expect acked=4"} {
		if err := session.Exec(context.Background(), line); errors.Is(err, scenario.ErrFailed) {
			fmt.Println("does not hold:", line)
		} else if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(session.Cluster().Report().Acked, "acknowledged")
	// Output:
	// does not hold: expect acked=4
	// 5 acknowledged
}

func ExampleErrors() {
	_, err := scenario.Parse("typo.isr", strings.NewReader("topic orders replicas=1,2,3\ncrsh 1"))
	mistakes, _ := errors.AsType[scenario.Errors](err)
	for _, mistake := range mistakes {
		fmt.Printf("line %d: %v\n", mistake.Line, mistake.Err)
	}
	// Output:
	// line 2: unknown command "crsh": did you mean crash?
}
