package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

// GetZNode returns a znode's value.
func (c *Cluster) GetZNode(ctx context.Context, path string) (string, error) {
	return inShell(ctx, c, func(shell *zk.Admin, done func(string, error)) { shell.Get(path, done) })
}

// ListZNodes returns the names of a znode's children.
func (c *Cluster) ListZNodes(ctx context.Context, path string) ([]string, error) {
	return inShell(ctx, c, func(shell *zk.Admin, done func([]string, error)) { shell.List(path, done) })
}

// DeleteZNode removes a znode.
func (c *Cluster) DeleteZNode(ctx context.Context, path string) error {
	return c.writeZNode(ctx, func(shell *zk.Admin, done func(error)) { shell.Delete(path, done) })
}

// CreateZNode makes a znode.
func (c *Cluster) CreateZNode(ctx context.Context, path, json string) error {
	written, _ := plan.Parse(json) // ZooKeeper takes any text, and what is no plan adds no replicas
	if err := c.Look(func() error { return c.reserveMoves(written.Moves) }); err != nil {
		return err
	}
	return c.writeZNode(ctx, func(shell *zk.Admin, done func(error)) { shell.Create(path, json, done) })
}

// SetZNode replaces a znode's value.
func (c *Cluster) SetZNode(ctx context.Context, path, json string) error {
	refusal, err := ask(ctx, c, func(c *Cluster, done func(error)) error {
		shell := c.operator.shell()
		if shell == nil {
			return errNoZooKeeper
		}
		edit, err := shell.ReadEdit(path, json)
		if err == nil && edit.Settings != nil {
			edit.Settings, err = c.settings(c.setup.Profile.CheckSetting, kafka.TopicScope, edit.Settings)
		}
		if err = cmp.Or(err, c.reserveMoves(edit.Moves)); err == nil {
			shell.Set(edit, done)
		}
		return err
	})
	return cmp.Or(err, refusal)
}

var errNoZooKeeper = Invalid("this cluster keeps its metadata in KRaft, and has no ZooKeeper")

// PlanZNode returns the moves in /admin/reassign_partitions, and whether a controller has read them.
func (c *Cluster) PlanZNode() (moves []kafka.Move, read bool) {
	c.Inspect(func() {
		if store, ok := c.store.(*zk.Store); ok {
			written, taken := store.Plan()
			moves, read = cloneMoves[kafka.Move](written), taken
		}
	})
	return moves, read
}

// planBegun reports whether every move in the plan's znode shows in its partition's replicas, or is over.
func (c *Cluster) planBegun() bool {
	store, ok := c.store.(*zk.Store)
	if !ok {
		return true
	}
	moves, _ := store.Plan()
	for _, move := range slices.Backward(moves) { // the controller begins them in order
		state := store.Image().Partition(move.Partition)
		if state == nil {
			continue
		}
		waits := false
		for _, id := range move.Replicas {
			if !slices.Contains(state.Replicas, id) {
				return false
			}
			waits = waits || !slices.Contains(state.ISR, id)
		}
		if !waits {
			return false // it is about to end
		}
	}
	return true
}

func (c *Cluster) writeZNode(ctx context.Context, command func(*zk.Admin, func(error))) error {
	_, err := inShell(ctx, c, func(shell *zk.Admin, done func(struct{}, error)) {
		command(shell, func(err error) { done(struct{}{}, err) })
	})
	return err
}

func inShell[T any](ctx context.Context, c *Cluster, command func(*zk.Admin, func(T, error))) (T, error) {
	type answer struct {
		value T
		err   error
	}
	a, err := ask(ctx, c, func(c *Cluster, done func(answer)) error {
		shell := c.operator.shell()
		if shell == nil {
			return errNoZooKeeper
		}
		command(shell, func(value T, err error) { done(answer{value, err}) })
		return nil
	})
	return a.value, cmp.Or(err, a.err)
}
