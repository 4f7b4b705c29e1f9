package zookeeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"strconv"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/kafka"
)

// tree is a session of the runner's own, which no cut affects. It keeps its first error.
type tree struct {
	conn   *zk.Conn
	chroot string
	err    error
}

func (d *deployment) open(ctx context.Context, use func(*tree)) error {
	conn, _, err := zk.Connect([]string{d.site.Quorum.Direct()}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	t := &tree{conn: conn, chroot: d.site.Cluster.Chroot}
	use(t)
	return t.err
}

// found keeps an error, unless it says only that the node is not there.
func (t *tree) found(path string, err error) bool {
	if err != nil && !errors.Is(err, zk.ErrNoNode) && t.err == nil {
		t.err = fmt.Errorf("znode %s: %w", path, err)
	}
	return err == nil
}

func (t *tree) children(path string) []string {
	names, _, err := t.conn.Children(t.chroot + path)
	t.found(path, err)
	return names
}

func (t *tree) read(path string, value any) bool {
	data, _, err := t.conn.Get(t.chroot + path)
	return t.found(path, err) && t.found(path, json.Unmarshal(data, value))
}

// Store reads the znodes. A partition that has no state yet is left out.
func (d *deployment) Store(ctx context.Context) (release.Store, error) {
	store := release.Store{Partitions: map[kafka.TopicPartition]kafka.PartitionState{}, Live: map[kafka.BrokerID]bool{}}
	err := d.open(ctx, func(t *tree) {
		controller := struct{ BrokerID kafka.BrokerID }{kafka.NoBroker}
		t.read("/controller", &controller)
		store.Controller = controller.BrokerID
		for _, name := range t.children("/brokers/ids") {
			if id, err := strconv.ParseInt(name, 10, 32); t.found("/brokers/ids", err) {
				store.Live[kafka.BrokerID(id)] = true
			}
		}
		for _, topic := range t.children("/brokers/topics") {
			t.readTopic(topic, store.Partitions)
		}
	})
	return store, err
}

func (t *tree) readTopic(topic string, into map[kafka.TopicPartition]kafka.PartitionState) {
	var assignment struct {
		Partitions map[int32][]kafka.BrokerID
		Adding     map[int32][]kafka.BrokerID `json:"adding_replicas"`
		Removing   map[int32][]kafka.BrokerID `json:"removing_replicas"`
	}
	t.read("/brokers/topics/"+topic, &assignment)
	for n, replicas := range assignment.Partitions {
		var state struct {
			Leader kafka.BrokerID
			Epoch  int32 `json:"leader_epoch"`
			ISR    []kafka.BrokerID
		}
		if t.read(fmt.Sprintf("/brokers/topics/%s/partitions/%d/state", topic, n), &state) {
			into[kafka.TopicPartition{Topic: topic, Partition: n}] = kafka.PartitionState{
				Leader: state.Leader, LeaderEpoch: state.Epoch, ISR: state.ISR,
				Replicas: replicas, Adding: assignment.Adding[n], Removing: assignment.Removing[n],
			}
		}
	}
}
