package engine

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

// Commit stores one offset for a group, as a client that is not a member does.
func (c *Cluster) Commit(ctx context.Context, group string, tp kafka.TopicPartition, offset int64) error {
	code, err := ask(ctx, c, func(c *Cluster, done func(kafka.Error)) error {
		err := c.checkCommit(group, tp, offset)
		if err == nil {
			c.clients.Commit(group, []protocol.Offset{{Partition: tp, Offset: offset, LeaderEpoch: kafka.NoEpoch}}, done)
		}
		return err
	})
	if err == nil && code != kafka.NoError {
		err = fmt.Errorf("commit offset %d of %v for group %.80q: %w", offset, tp, group, code)
	}
	return err
}

func (c *Cluster) checkCommit(group string, tp kafka.TopicPartition, offset int64) error {
	if offset < 0 {
		return Invalid("a committed offset must be 0 or more, not %d", offset)
	}
	_, err := c.Partition(tp)
	return cmp.Or(checkName("group", group), err)
}

// addZooKeeperGroup fills in what Kafka 0.8's consumers keep in ZooKeeper, where no coordinator knows of it. Call it inside Inspect.
func (c *Cluster) addZooKeeperGroup(g *Group) {
	store, ok := c.store.(*zk.Store)
	root := client.GroupPath(g.Name)
	if !ok || store.Lookup(root).Err != nil {
		return
	}
	each := func(kind string, visit func(tp kafka.TopicPartition, path string)) {
		for _, topic := range store.List(root + kind) {
			for _, name := range store.List(root + kind + "/" + topic) {
				n, _ := strconv.Atoi(name) // only consumers write there
				visit(PartitionOf(topic, n), root+kind+"/"+topic+"/"+name)
			}
		}
	}
	each("/offsets", func(tp kafka.TopicPartition, path string) {
		if !slices.ContainsFunc(g.Offsets, func(o protocol.Offset) bool { return o.Partition == tp }) {
			g.Offsets = append(g.Offsets, protocol.Offset{Partition: tp, Offset: client.StoredOffset(store.Lookup(path)), LeaderEpoch: kafka.NoEpoch})
		}
	})
	owned := map[any][]kafka.TopicPartition{}
	each("/owners", func(tp kafka.TopicPartition, path string) {
		owner := store.Lookup(path).Data
		owned[owner] = append(owned[owner], tp)
	})
	for _, id := range store.List(root + "/ids") {
		slices.SortFunc(owned[id], kafka.TopicPartition.Compare)
		g.Members = append(g.Members, protocol.MemberDescription{MemberID: id, Client: protocol.Client{ID: client.MemberName(id)}, Partitions: owned[id]})
	}
	g.Loaded, g.State, g.Size = true, kafka.GroupEmpty, len(g.Members)
	if len(g.Members) > 0 {
		g.State = kafka.GroupStable
	}
	for _, consumer := range c.groupConsumers[g.Name] {
		if consumer.client.Rebalancing() {
			g.State = kafka.GroupPreparingRebalance
		}
	}
}

// zooKeeperGroups names the groups that are in ZooKeeper. Call it inside Inspect.
func (c *Cluster) zooKeeperGroups() (names []string) {
	if store, ok := c.store.(*zk.Store); ok {
		for _, escaped := range store.List(client.ConsumersPath) {
			name, _ := url.PathUnescape(escaped) // only consumers write there
			names = append(names, name)
		}
	}
	return names
}
