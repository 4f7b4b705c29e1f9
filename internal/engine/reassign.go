package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/tool/reassign"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Reassign starts a plan, as --execute does.
func (c *Cluster) Reassign(ctx context.Context, o reassign.Options) reassign.Result {
	if err := c.Look(func() error { return c.reserveMoves(o.Moves) }); err != nil {
		return reassign.Result{Err: err}
	}
	result := c.RunPlan(ctx, o, reassign.Tool.Execute)
	if result.Err != nil {
		return result
	}
	// The older tool only leaves a znode. A controller that is going to notice it does so at once.
	if err := c.poll(ctx, time.Second, c.planBegun); !errors.Is(err, driver.ErrDeadline) {
		result.Err = err
	}
	return result
}

// GeneratePlan is --generate.
func (c *Cluster) GeneratePlan(ctx context.Context, topics []string, ids []kafka.BrokerID, ignoreRacks bool) reassign.Result {
	if len(topics) == 0 || len(ids) == 0 || slices.Min(ids) < 0 {
		return reassign.Result{Err: Invalid("to generate a plan, name at least one topic, and at least one broker by an id from 0")}
	}
	topics, ids = slices.Clone(topics), slices.Clone(ids)
	return c.RunTool(ctx, func(tool reassign.Tool, done func(reassign.Result)) error {
		tool.Generate(slices.Clone(topics), slices.Clone(ids), ignoreRacks, done)
		return nil
	})
}

// AlterReassignments is the AlterPartitionReassignments request.
func (c *Cluster) AlterReassignments(ctx context.Context, moves []kafka.Move) ([]error, error) {
	moves = cloneMoves[kafka.Move](moves)
	return ask(ctx, c, func(c *Cluster, done func([]error)) error {
		err := c.reserveMoves(moves)
		if err == nil {
			c.operator.Reassign(cloneMoves[control.Move](moves), done)
		}
		return err
	})
}

// RunPlan runs one of the actions of kafka-reassign-partitions that take a plan.
func (c *Cluster) RunPlan(ctx context.Context, o reassign.Options, action func(reassign.Tool, reassign.Options, func(reassign.Result)) error) reassign.Result {
	if err := checkPlan(o); err != nil {
		return reassign.Result{Err: err}
	}
	o.Moves = cloneMoves[kafka.Move](o.Moves)
	return c.RunTool(ctx, func(tool reassign.Tool, done func(reassign.Result)) error {
		own := o
		own.Moves = cloneMoves[kafka.Move](o.Moves)
		return action(tool, own, done)
	})
}

func checkPlan(o reassign.Options) error {
	if o.Throttle < 0 {
		return Invalid("a throttle is bytes a second, or 0 for none, not %d", o.Throttle)
	}
	for _, move := range o.Moves {
		if err := kafka.CheckTopicName(move.Partition.Topic); err != nil {
			return asInvalid(err)
		}
		if move.Partition.Partition < 0 || slices.ContainsFunc(move.Replicas, func(id kafka.BrokerID) bool { return id < 0 }) {
			return Invalid("partitions and brokers are numbered from 0, but the plan moves %v to %d", move.Partition, move.Replicas)
		}
	}
	return nil
}

// RunTool runs kafka-reassign-partitions to its end.
func (c *Cluster) RunTool(ctx context.Context, action func(reassign.Tool, func(reassign.Result)) error) reassign.Result {
	result, err := ask(ctx, c, func(c *Cluster, done func(reassign.Result)) error {
		return action(reassign.Tool{Profile: c.setup.Profile, Admin: &c.operator, Shell: c.operator.shell()}, done)
	})
	result.Err = cmp.Or(err, result.Err)
	return result
}

func cloneMoves[To, From kafka.Move | control.Move](moves []From) (own []To) {
	for _, m := range moves {
		move := kafka.Move(m)
		own = append(own, To(kafka.Move{Partition: move.Partition, Replicas: slices.Clone(move.Replicas)}))
	}
	return own
}
