package isrsim

import (
	"cmp"
	"context"
	"io"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/tool/reassign"
	"github.com/isrsim/isrsim/kafka"
)

// Reassignment is a plan with the options of kafka-reassign-partitions. One value serves to start, verify and
// cancel it. An option that the release's tool lacks gets [kafka.ErrUnsupportedVersion].
type Reassignment struct {
	Moves []kafka.Move
	// Throttle limits the copying, in bytes a second for each broker. It stays in force
	// until the plan is verified or cancelled. Zero leaves any throttle as it is.
	Throttle int64
	// Additional starts the plan although others are running. It can also redirect a move, or change the throttle.
	Additional bool
	// PreserveThrottles keeps verifying and cancelling from clearing throttles.
	PreserveThrottles bool
}

// Generate asks for a plan that spreads topics over brokers.
type Generate struct {
	Topics  []string
	Brokers []kafka.BrokerID
	// IgnoreRacks is --disable-rack-aware.
	IgnoreRacks bool
}

// ToolResult is what a run of kafka-reassign-partitions gives, even one that ends in an error.
type ToolResult struct {
	// Output is what that release's tool prints.
	Output string
	// Moves is explained by each call.
	Moves []kafka.Move
}

// Reassign starts a plan, as --execute does, and returns without waiting for the data to move.
// The result's moves are the plan that undoes it.
//
// While another plan runs it fails with [kafka.ErrReassignmentInProgress], though through
// Kafka 2.5 it still changes the throttle's rate. A broker that is down or unknown gets
// [kafka.ErrInvalidReplicaAssignment].
func (c *Cluster) Reassign(ctx context.Context, r Reassignment) (ToolResult, error) {
	return toolResult(c.engine().Reassign(ctx, reassign.Options(r)))
}

// VerifyReassignment is --verify. The result's moves are those still running. If the plan is
// over it clears the throttles; from Kafka 2.6, only if no other is running either.
func (c *Cluster) VerifyReassignment(ctx context.Context, r Reassignment) (ToolResult, error) {
	return toolResult(c.engine().RunPlan(ctx, reassign.Options(r), reassign.Tool.Verify))
}

// CancelReassignment is --cancel, from Kafka 2.6. The result's moves are those that it cancelled. It then
// clears the throttles, and times out at that if a broker of the plan is down.
func (c *Cluster) CancelReassignment(ctx context.Context, r Reassignment) (ToolResult, error) {
	return toolResult(c.engine().RunPlan(ctx, reassign.Options(r), reassign.Tool.Cancel))
}

// ListReassignments is --list, from Kafka 2.6. The result's moves are all that are running.
func (c *Cluster) ListReassignments(ctx context.Context) (ToolResult, error) {
	return toolResult(c.engine().RunTool(ctx, reassign.Tool.List))
}

// GenerateReassignment is --generate. The result's moves are a plan for [Cluster.Reassign].
// Like Kafka's, it keeps each replication factor and takes no account of where the data is.
func (c *Cluster) GenerateReassignment(ctx context.Context, g Generate) (ToolResult, error) {
	return toolResult(c.engine().GeneratePlan(ctx, g.Topics, g.Brokers, g.IgnoreRacks))
}

func toolResult(result reassign.Result) (ToolResult, error) {
	return ToolResult{result.Output, result.Moves}, result.Err
}

// AlterReassignments is the AlterPartitionReassignments request of Kafka 2.4 and later, without the tool's checks
// or throttles. A move with nil Replicas cancels. It returns the controller's answer to each move, nil if accepted.
func (c *Cluster) AlterReassignments(ctx context.Context, moves []kafka.Move) ([]error, error) {
	return c.engine().AlterReassignments(ctx, moves)
}

// ParsePlan reads a plan in Kafka's JSON, and makes the tool's checks that need no cluster.
// A real path in log_dirs gets a warning, since a plan's directories are not modelled.
func ParsePlan(r io.Reader) (moves []kafka.Move, warnings []string, err error) {
	text, err := textfile.Read(r, limit.FileBytes)
	if err != nil {
		return nil, nil, err
	}
	p, err := plan.Parse(text)
	if err = cmp.Or(err, plan.Check(p.Moves)); err != nil {
		return nil, nil, engine.Invalid("%w", err)
	}
	return p.Moves, p.Warnings(), nil
}

// FormatPlan returns a plan in Kafka's JSON, which the real tool of any release reads.
func FormatPlan(moves []kafka.Move) string { return plan.Format(moves, false) }
