package isrsim

import (
	"cmp"
	"context"
	"path"
	"slices"

	planjson "github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// The ZooKeeper shell's errors, for [errors.Is]. They come with [kafka.ErrInvalidRequest].
var (
	// ErrNoNode is a path that names no znode.
	ErrNoNode = zk.ErrNoNode
	// ErrNodeExists is a znode that cannot be created because it is there.
	ErrNodeExists = zk.ErrNodeExists
)

// ZooKeeper is a shell on a cluster's ZooKeeper. Its paths include the chroot.
// Under KRaft its calls fail with [ErrInvalid].
type ZooKeeper struct{ cluster *Cluster }

// ZooKeeper returns a handle, whether or not the cluster has one.
func (c *Cluster) ZooKeeper() *ZooKeeper { return &ZooKeeper{c} }

// Path puts the chroot before one of Kafka's paths, such as "/controller".
func (z *ZooKeeper) Path(p string) string { return path.Join("/", z.cluster.config.Chroot, p) }

// Get returns a znode's value in the JSON of that release, or "" if it has none.
func (z *ZooKeeper) Get(ctx context.Context, path string) (string, error) {
	return inShell(ctx, z, func(shell *zk.Admin, done func(string, error)) { shell.Get(path, done) })
}

// List returns the names of a znode's children, sorted.
func (z *ZooKeeper) List(ctx context.Context, path string) ([]string, error) {
	return inShell(ctx, z, func(shell *zk.Admin, done func([]string, error)) { shell.List(path, done) })
}

// Delete removes /admin/reassign_partitions, /controller or a broker's registration, with the effects that this has in Kafka.
func (z *ZooKeeper) Delete(ctx context.Context, path string) error {
	return z.write(ctx, func(shell *zk.Admin, done func(error)) { shell.Delete(path, done) })
}

// Create makes /admin/reassign_partitions from a plan in JSON, or /admin/delete_topics/TOPIC.
func (z *ZooKeeper) Create(ctx context.Context, path, json string) error {
	written, _ := planjson.Parse(json) // ZooKeeper takes any text, and what is no plan adds no replicas
	if err := z.cluster.reserveMoves(written.Moves); err != nil {
		return err
	}
	return z.write(ctx, func(shell *zk.Admin, done func(error)) { shell.Create(path, json, done) })
}

// Plan returns the moves in /admin/reassign_partitions, and whether a controller
// has read them, which no real shell could tell. It takes no time.
func (z *ZooKeeper) Plan() (moves []kafka.Move, read bool) {
	z.cluster.inspect(func(*driver.World) {
		if store, ok := z.cluster.store.(*zk.Store); ok {
			written, taken := store.Plan()
			moves, read = cloneMoves(written), taken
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

func (z *ZooKeeper) write(ctx context.Context, command func(*zk.Admin, func(error))) error {
	_, err := inShell(ctx, z, func(shell *zk.Admin, done func(struct{}, error)) {
		command(shell, func(err error) { done(struct{}{}, err) })
	})
	return err
}

func inShell[T any](ctx context.Context, z *ZooKeeper, command func(*zk.Admin, func(T, error))) (T, error) {
	type answer struct {
		value T
		err   error
	}
	a, err := ask(ctx, z.cluster, func(_ *driver.World, done func(answer)) error {
		shell, ok := z.cluster.admin.(*zk.Admin)
		if !ok {
			return invalid("this cluster keeps its metadata in KRaft, and has no ZooKeeper")
		}
		command(shell, func(value T, err error) { done(answer{value, err}) })
		return nil
	})
	return a.value, cmp.Or(err, a.err)
}
