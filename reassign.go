package isrsim

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/internal/model/control"
	planjson "github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/tool/reassign"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/sim/driver"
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
	if err := c.reserveMoves(r.Moves); err != nil {
		return ToolResult{}, err
	}
	result, err := c.runPlan(ctx, r, reassign.Tool.Execute)
	if err != nil {
		return result, err
	}
	// The older tool only leaves a znode. A controller that is going to notice it does so at once.
	err = c.settle(ctx, time.Second, func(*driver.World) bool { return c.planBegun() })
	if errors.Is(err, ErrTimeout) {
		err = nil
	}
	return result, err
}

// VerifyReassignment is --verify. The result's moves are those still running. If the plan is
// over it clears the throttles; from Kafka 2.6, only if no other is running either.
func (c *Cluster) VerifyReassignment(ctx context.Context, r Reassignment) (ToolResult, error) {
	return c.runPlan(ctx, r, reassign.Tool.Verify)
}

// CancelReassignment is --cancel, from Kafka 2.6. The result's moves are those that it cancelled. It then
// clears the throttles, and times out at that if a broker of the plan is down.
func (c *Cluster) CancelReassignment(ctx context.Context, r Reassignment) (ToolResult, error) {
	return c.runPlan(ctx, r, reassign.Tool.Cancel)
}

// ListReassignments is --list, from Kafka 2.6. The result's moves are all that are running.
func (c *Cluster) ListReassignments(ctx context.Context) (ToolResult, error) {
	return c.runTool(ctx, reassign.Tool.List)
}

// GenerateReassignment is --generate. The result's moves are a plan for [Cluster.Reassign].
// Like Kafka's, it keeps each replication factor and takes no account of where the data is.
func (c *Cluster) GenerateReassignment(ctx context.Context, g Generate) (ToolResult, error) {
	if len(g.Topics) == 0 || len(g.Brokers) == 0 || slices.Min(g.Brokers) < 0 {
		return ToolResult{}, invalid("to generate a plan, name at least one topic, and at least one broker by an id from 0")
	}
	return c.runTool(ctx, func(tool reassign.Tool, done func(reassign.Result)) error {
		tool.Generate(slices.Clone(g.Topics), slices.Clone(g.Brokers), g.IgnoreRacks, done)
		return nil
	})
}

// AlterReassignments is the AlterPartitionReassignments request of Kafka 2.4 and later, without the tool's checks
// or throttles. A move with nil Replicas cancels. It returns the controller's answer to each move, nil if accepted.
func (c *Cluster) AlterReassignments(ctx context.Context, moves []kafka.Move) ([]error, error) {
	if err := c.reserveMoves(moves); err != nil {
		return nil, err
	}
	return ask(ctx, c, func(_ *driver.World, done func([]error)) error {
		request := make([]control.Move, len(moves))
		for i, move := range moves {
			request[i] = control.Move(move)
		}
		c.operator.Reassign(request, done)
		return nil
	})
}

func (c *Cluster) runPlan(ctx context.Context, r Reassignment, action func(reassign.Tool, reassign.Options, func(reassign.Result)) error) (ToolResult, error) {
	if r.Throttle < 0 {
		return ToolResult{}, invalid("a throttle is bytes a second, or 0 for none, not %d", r.Throttle)
	}
	for _, move := range r.Moves {
		if err := kafka.CheckTopicName(move.Partition.Topic); err != nil {
			return ToolResult{}, asInvalid(err)
		}
		if move.Partition.Partition < 0 || slices.ContainsFunc(move.Replicas, func(id kafka.BrokerID) bool { return id < 0 }) {
			return ToolResult{}, invalid("partitions and brokers are numbered from 0, but the plan moves %v to %d", move.Partition, move.Replicas)
		}
	}
	r.Moves = cloneMoves(r.Moves)
	return c.runTool(ctx, func(tool reassign.Tool, done func(reassign.Result)) error {
		return action(tool, reassign.Options(r), done)
	})
}

func (c *Cluster) runTool(ctx context.Context, action func(reassign.Tool, func(reassign.Result)) error) (ToolResult, error) {
	result, err := ask(ctx, c, func(_ *driver.World, done func(reassign.Result)) error {
		shell, _ := c.admin.(*zk.Admin)
		return action(reassign.Tool{Profile: c.config.Profile, Admin: c.operator, Shell: shell}, done)
	})
	return ToolResult{result.Output, result.Moves}, cmp.Or(err, result.Err)
}

func cloneMoves[M kafka.Move | control.Move](moves []M) (own []kafka.Move) {
	for _, m := range moves {
		move := kafka.Move(m)
		own = append(own, kafka.Move{Partition: move.Partition, Replicas: slices.Clone(move.Replicas)})
	}
	return own
}

// ParsePlan reads a plan in Kafka's JSON, and makes the tool's checks that need no cluster.
// A real path in log_dirs gets a warning, since directories are not modelled.
func ParsePlan(r io.Reader) (moves []kafka.Move, warnings []string, err error) {
	text, err := textfile.Read(r, limit.FileBytes)
	if err != nil {
		return nil, nil, err
	}
	p, err := planjson.Parse(text)
	if err = cmp.Or(err, planjson.Check(p.Moves)); err != nil {
		return nil, nil, asInvalid(err)
	}
	return p.Moves, p.Warnings(), nil
}

// FormatPlan returns a plan in Kafka's JSON, which the real tool of any release reads.
func FormatPlan(moves []kafka.Move) string { return planjson.Format(moves, false) }
