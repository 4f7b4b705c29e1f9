package isrsim_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

func rollback(dirs string) string {
	return "Current partition replica assignment\n\n" + `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,2,3]` + dirs + "}]}\n\n" +
		"Save this to use as the --reassignment-json-file option during rollback\n"
}

const (
	anyDirs    = `,"log_dirs":["any","any","any"]`
	oldWarning = "Warning: You must run Verify periodically, until the reassignment completes, to ensure the throttle is removed. " +
		"You can also alter the throttle by rerunning the Execute command passing a new value.\n"
)

// Each transcript is execute, execute again, verify, and verify once the move is over.
func TestWhatTheToolPrints(t *testing.T) {
	byAPI := func(dirs, ending string) string {
		return rollback(dirs) + `Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.
The inter-broker throttle limit was set to 1000000 B/s
Successfully started partition reassignment for t-0
Cannot execute because there is an existing partition assignment.  Use --additional to override this and create a new partition assignment in addition to the existing one. The --additional flag can also be used to change the throttle by resubmitting the current reassignment.
Status of partition reassignment:
Reassignment of partition t-0 is still in progress.

Status of partition reassignment:
Reassignment of partition t-0 is ` + ending + `.

Clearing broker-level throttles on brokers 1,2,3,4,5
Clearing topic-level throttles on topic t
`
	}
	byZNode := func(dirs, throttle, name string) string {
		return rollback(dirs) + oldWarning + "The " + throttle + " limit was set to 1000000 B/s\nSuccessfully started reassignment of partitions.\n" +
			"There is an existing assignment running.\n" +
			"Status of partition reassignment: \nReassignment of partition " + name + " is still in progress\n" +
			"Status of partition reassignment: \nReassignment of partition " + name + " completed successfully\nThrottle was removed.\n"
	}
	for version, want := range map[string]string{
		"0.8.2": rollback("") + `Successfully started reassignment of partitions {"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,4]}]}` + "\n" +
			strings.Replace(rollback(""), "1,2,3", "1,4,2,3", 1) +
			`Partitions reassignment failed due to Partition reassignment currently in progress for Map([t,0] -> ReassignedPartitionsContext(List(1, 4),null)). Aborting operation
Status of partition reassignment:
Reassignment of partition [t,0] is still in progress
Status of partition reassignment:
Reassignment of partition [t,0] completed successfully
`,
		"0.11": byZNode("", "throttle", "[t,0]"),
		"1.0":  byZNode(anyDirs, "throttle", "t-0"),
		"2.5":  byZNode(anyDirs, "inter-broker throttle", "t-0"),
		"2.8":  byAPI(anyDirs, "complete"),
		"4.1":  byAPI(anyDirs, "completed"),
		"4.4":  byAPI(strings.ReplaceAll(anyDirs, "any", "/tmp/kafka-logs"), "completed"),
	} {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 5})
		r.fill(0, 10)
		r.must(r.LimitDisk(4, 1e6))
		plan := planOf(0, moveTo(0, 1, 4))
		if r.Profile().Has(rule.ReplicationThrottles) {
			plan.Throttle = 1e6
		}
		output := r.reassign(plan).Output
		again, _ := r.Reassign(t.Context(), plan)
		output += again.Output + r.ran(r.VerifyReassignment(t.Context(), plan)).Output
		r.untilArrived(plan.Moves[0])
		assert.Equal(t, want, output+r.ran(r.VerifyReassignment(t.Context(), plan)).Output, version)
	}
}

func TestTheToolsRefusals(t *testing.T) {
	const old, unknown = "Partitions reassignment failed due to ", "Error: org.apache.kafka.common.errors.UnknownTopicOrPartitionException: "
	noTopic := kafka.Move{Partition: kafka.TopicPartition{Topic: "u"}, Replicas: []kafka.BrokerID{1}}
	for _, test := range []struct {
		version string
		plan    isrsim.Reassignment
		code    kafka.Error
		ending  string
	}{
		{"2.5", planOf(0), kafka.ErrInvalidReplicaAssignment, old + "Partition reassignment data file is empty\n"},
		{"2.6", planOf(0), kafka.ErrInvalidReplicaAssignment, "Error: Partition reassignment list cannot be empty\n"},
		{"0.11", planOf(0, moveTo(0, 1, 1)), kafka.ErrInvalidReplicaAssignment, ": [t,0] contains multiple entries for 1\n"},
		{"0.11", planOf(0, moveTo(0, 9, 8)), kafka.ErrInvalidReplicaAssignment, old + "The proposed assignment contains non-existent brokerIDs: 8,9\n"},
		{"4.4", planOf(0, moveTo(0, 9)), kafka.ErrInvalidReplicaAssignment, "Error: Unknown broker id 9\n"},
		{"0.10.2", planOf(1, moveTo(0, 9)), kafka.NoError, "Successfully started reassignment of partitions.\n"},
		{"0.8.2", planOf(0, moveTo(9, 1)), kafka.ErrUnknownTopicOrPartition, "Skipping reassignment of partition [t,9] since it doesn't exist\nFailed to reassign partitions Map([t,9] -> List(1))\n"},
		{"2.5", planOf(0, moveTo(9, 1)), kafka.ErrUnknownTopicOrPartition, old + "The proposed assignment contains non-existent partitions: ListBuffer(t-9)\n"},
		{"2.8", planOf(1, moveTo(9, 1)), kafka.ErrUnknownTopicOrPartition, "Error: Trying to reassign a topic partition t-9 with 0 replicas\n"},
		{"3.9", planOf(0, moveTo(9, 1)), kafka.ErrUnknownTopicOrPartition, unknown + "Unable to find partition: t-9\n"},
		{"3.9", planOf(0, noTopic), kafka.ErrUnknownTopicOrPartition, unknown + "Topic u not found.\n"},
		{"0.10.0", planOf(1, moveTo(0, 1)), kafka.ErrUnsupportedVersion, ""},
		{"2.5", isrsim.Reassignment{Moves: []kafka.Move{moveTo(0, 1)}, Additional: true}, kafka.ErrUnsupportedVersion, ""},
	} {
		r := newRig(t, isrsim.Config{Kafka: test.version})
		result, err := r.Reassign(t.Context(), test.plan)
		assert.Equal(t, test.code, kafka.CodeOf(err), "%+v", test)
		assert.True(t, strings.HasSuffix(result.Output, test.ending), "%s printed %q", test.version, result.Output)
		r.wait(time.Minute)
		assert.Equal(t, err != nil, r.arrived(moveTo(0, 1, 2, 3)), "%+v", test)
	}
}

func TestBefore38TheControllerStartsTheRestOfAPlan(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "3.7"})
	result, err := r.Reassign(t.Context(), planOf(0, moveTo(0, 2), moveTo(9, 1)))
	assert.Equal(t, kafka.ErrUnknownTopicOrPartition, kafka.CodeOf(err))
	assert.Contains(t, result.Output, "\nError reassigning partition(s):\nt-9: ")
	assert.True(t, r.arrived(moveTo(0, 2)))
}

func TestWhatCancelPrints(t *testing.T) {
	for version, newline := range map[string]string{"3.6": "\n", "4.4": ""} {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 4})
		r.fill(0, 10)
		plan := planOf(1000, moveTo(0, 4))
		r.reassign(plan)
		assert.Equal(t, "Successfully cancelled partition reassignment for: t-0\nNone of the specified partition moves are active."+newline+
			"Clearing broker-level throttles on brokers 1,2,3,4\nClearing topic-level throttles on topic t\n",
			r.ran(r.CancelReassignment(t.Context(), plan)).Output)
	}
}

func TestVerifyOfAPlanThatNeverRan(t *testing.T) {
	for version, want := range map[string]string{
		"2.0": "ERROR: Assigned replicas (1,2,3) don't match the list of replicas for reassignment (2) for partition t-0\nReassignment of partition t-0 failed\n",
		"2.5": "reassignment: \nReassignment of partition t-0 failed\n",
		"2.6": "There is no active reassignment of partition t-0, but replica set is 1,2,3 rather than 2.\n",
	} {
		r := newRig(t, isrsim.Config{Kafka: version})
		assert.Contains(t, r.ran(r.VerifyReassignment(t.Context(), planOf(0, moveTo(0, 2)))).Output, want)
	}
}

func ExampleCluster_Reassign() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	c, err := isrsim.New(isrsim.Config{})
	check(err)
	defer c.Close()
	orders, err := c.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2}}})
	check(err)
	_, err = orders.Partition(0).Produce(ctx, isrsim.Produce{Count: 100_000, Size: 1000, Batch: 100})
	check(err)

	moves, _, err := isrsim.ParsePlan(strings.NewReader(`{"partitions":[{"topic":"orders","partition":0,"replicas":[3,2]}]}`))
	check(err)
	plan := isrsim.Reassignment{Moves: moves, Throttle: 1_000_000}
	_, err = c.Reassign(ctx, plan)
	check(err)
	for range 2 {
		check(c.Wait(ctx, time.Minute))
		result, err := c.ListReassignments(ctx)
		check(err)
		fmt.Print(result.Output)
	}
	_, err = c.VerifyReassignment(ctx, plan) // clears the throttle
	check(err)
	// Output:
	// Current partition reassignments:
	// orders-0: replicas: 3,2,1. adding: 3. removing: 1.
	// No partition reassignments found.
}
