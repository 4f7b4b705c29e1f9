package isrsim

import (
	"context"
	"path"

	"github.com/isrsim/isrsim/internal/model/zk"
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
func (z *ZooKeeper) Path(p string) string {
	return path.Join("/", z.cluster.engine().Setup().Chroot, p)
}

// Get returns a znode's value in the JSON of that release, or "" if it has none.
func (z *ZooKeeper) Get(ctx context.Context, path string) (string, error) {
	return z.cluster.engine().GetZNode(ctx, path)
}

// List returns the names of a znode's children, sorted.
func (z *ZooKeeper) List(ctx context.Context, path string) ([]string, error) {
	return z.cluster.engine().ListZNodes(ctx, path)
}

// Delete removes /admin/reassign_partitions, /controller or a broker's registration, with the effects that this has in Kafka.
func (z *ZooKeeper) Delete(ctx context.Context, path string) error {
	return z.cluster.engine().DeleteZNode(ctx, path)
}

// Create makes /admin/reassign_partitions from a plan in JSON, or /admin/delete_topics/TOPIC.
func (z *ZooKeeper) Create(ctx context.Context, path, json string) error {
	return z.cluster.engine().CreateZNode(ctx, path, json)
}

// Set replaces the JSON of /admin/reassign_partitions, /brokers/topics/TOPIC, a partition's state or /config/topics/TOPIC.
// As in Kafka, most such edits go unnoticed until the controller changes, or a broker restarts.
func (z *ZooKeeper) Set(ctx context.Context, path, json string) error {
	return z.cluster.engine().SetZNode(ctx, path, json)
}

// Plan returns the moves in /admin/reassign_partitions, and whether a controller
// has read them, which no real shell could tell. It takes no time.
func (z *ZooKeeper) Plan() (moves []kafka.Move, read bool) { return z.cluster.engine().PlanZNode() }
