package kraft

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// A broker with several log directories tells the controller where it has put each replica (KIP-858).
// When one fails, a heartbeat need only name the directory. The broker's side is dirreports.go.

// brokerDirs is what the metadata log has of one broker's directories.
type brokerDirs struct {
	online   []control.Dir
	assigned map[kafka.TopicPartition]control.Dir // a replica that is not in it counts as online
}

// dirSet has a bit for the number of each of some directories.
type dirSet uint64

func setOf(dir control.Dir) dirSet { return 1 << (dir.Number - 1) }

// assignReplicasToDirs is answered with a kafka.Error.
type assignReplicasToDirs struct {
	epoch    int64
	replicas []dirAssignment
}

type dirAssignment struct {
	partition kafka.TopicPartition
	topicID   int64
	dir       control.Dir
}

// offline returns the replicas that are assigned to a directory which the broker does not have online.
func (d *brokerDirs) offline() partmap.Set {
	offline := partmap.Set{}
	for tp, dir := range d.assigned {
		offline.Put(tp, !slices.Contains(d.online, dir))
	}
	return offline
}

// registerDirs takes the directories that a new run of a broker has, and returns its replicas that are in none of them.
func (c *controller) registerDirs(id kafka.BrokerID, online []control.Dir) partmap.Set {
	if online == nil {
		return nil
	}
	if c.log.dirs[id] == nil {
		c.log.dirs[id] = &brokerDirs{assigned: map[kafka.TopicPartition]control.Dir{}}
	}
	c.log.dirs[id].online = online
	return c.log.dirs[id].offline()
}

// failDirs takes the replicas of the directories that a heartbeat names out of their ISRs.
func (c *controller) failDirs(id kafka.BrokerID, failed dirSet) {
	if failed == 0 {
		return
	}
	d := c.log.dirs[id]
	online := slices.DeleteFunc(slices.Clone(d.online), func(dir control.Dir) bool { return failed&setOf(dir) != 0 })
	if len(online) == len(d.online) {
		return
	}
	d.online = online
	before, _ := c.log.image.Broker(id)
	b := before
	b.Offline = d.offline()
	c.log.setBroker(b)
	for _, tp := range b.Offline.Sorted() {
		if !before.Offline.Has(tp) {
			c.dropOffline(tp, id)
		}
	}
}

func (c *controller) dropOffline(tp kafka.TopicPartition, id kafka.BrokerID) {
	c.apply(tp, c.changeWithout(tp, id), fmt.Sprintf("the log directory of its replica on broker %v is offline", id))
}

// assignReplicasToDirs notes where replicas are. One that was thought lost with its directory may lead again.
func (c *controller) assignReplicasToDirs(id kafka.BrokerID, request *assignReplicasToDirs) *kafka.Error {
	b, ok := c.log.image.Broker(id)
	if !ok || b.Epoch != request.epoch {
		return new(kafka.ErrStaleBrokerEpoch)
	}
	d := c.log.dirs[id]
	var lost, found []kafka.TopicPartition
	for _, r := range request.replicas {
		state := c.log.image.Partition(r.partition)
		if state == nil || c.log.image.Topic(r.partition.Topic).ID != r.topicID || !slices.Contains(state.Replicas, id) {
			continue
		}
		if d.assigned[r.partition] = r.dir; !slices.Contains(d.online, r.dir) {
			lost = append(lost, r.partition)
		} else if b.Offline.Has(r.partition) {
			found = append(found, r.partition)
		}
	}
	if len(lost)+len(found) > 0 {
		c.log.setBroker(b.WithOffline(false, found...).WithOffline(true, lost...))
	}
	for _, tp := range found {
		c.apply(tp, c.newChange(tp), fmt.Sprintf("broker %v has its replica in a log directory that is online", id))
	}
	for _, tp := range lost {
		c.dropOffline(tp, id)
	}
	return new(kafka.NoError)
}

// withOnlineDir narrows who may lead a partition to those whose replica is not in an offline directory.
// Nothing keeps such a replica out of the ISR, except that it does not fetch.
func (c *controller) withOnlineDir(tp kafka.TopicPartition, canLead func(kafka.BrokerID) bool) func(kafka.BrokerID) bool {
	if len(c.log.dirs) == 0 {
		return canLead
	}
	return func(id kafka.BrokerID) bool {
		b, _ := c.log.image.Broker(id)
		return canLead(id) && !b.Offline.Has(tp)
	}
}

// unassign forgets the directories of a partition's replicas, but for those that it keeps.
func (l *metadataLog) unassign(tp kafka.TopicPartition, had, keeps []kafka.BrokerID) {
	for _, id := range had {
		if d := l.dirs[id]; d != nil && !slices.Contains(keeps, id) {
			delete(d.assigned, tp)
			if b, _ := l.image.Broker(id); b.Offline.Has(tp) {
				l.image.SetBroker(b.WithOffline(false, tp))
			}
		}
	}
}

// assignedOn returns a copy of where a broker has said that its replicas are.
func (l *metadataLog) assignedOn(id kafka.BrokerID) map[kafka.TopicPartition]control.Dir {
	if d := l.dirs[id]; d != nil {
		return maps.Clone(d.assigned)
	}
	return nil
}
