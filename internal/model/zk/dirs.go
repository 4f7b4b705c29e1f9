package zk

import (
	"slices"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// ZooKeeper never learns which replicas a failed log directory had (KIP-112). The broker writes only its own
// id. The controller then sends it all its roles again, and remembers which of them it refuses.

// dirEventsPath has a dirEventNode for each failure. It exists only where brokers have several directories.
const dirEventsPath = "/log_dir_event_notification"

// dirEventNode is the broker that has lost a directory.
type dirEventNode kafka.BrokerID

// storageErrors answers a leaderAndISR of which some replicas are offline.
type storageErrors []kafka.TopicPartition

func (a *agent) dirFailed(control.Dir) {
	a.zk.Do([]server.Op{server.CreateSequential(dirEventsPath+"/log_dir_event_", dirEventNode(a.id))}, func([]server.Result, error) {})
}

// admit reports whether a replica is online, and so can take a role.
func (a *agent) admit(r role) bool {
	dirs := a.broker.Dirs()
	return dirs == nil || dirs.Admit(r.partition, r.topicID, r.isNew)
}

// mayBeOffline reports whether a log that the broker does not find may be in a directory that it cannot read.
func (a *agent) mayBeOffline(tp kafka.TopicPartition) bool {
	dirs := a.broker.Dirs()
	return dirs != nil && dirs.Degraded() && dirs.Of(tp) == control.Dir{}
}

// onDirEvents asks each broker that has lost a directory about all its replicas.
func (c *controller) onDirEvents() {
	if c.agent.config.Dirs <= 1 {
		return
	}
	c.ask(server.Children(dirEventsPath).Watched(), func(list server.Result) {
		c.call(gets(dirEventsPath, list.Children()), func(found []server.Result) {
			var ids []kafka.BrokerID
			var deletes []server.Op
			for i, r := range found {
				if r.Err == nil {
					ids = append(ids, kafka.BrokerID(value[dirEventNode](r)))
					deletes = append(deletes, c.fenced(server.Delete(dirEventsPath+"/"+list.Children()[i])))
				}
			}
			if len(ids) > 0 {
				c.sendRolesTo(ids)
			}
			c.do(deletes...)
		})
	})
}

// onStorageErrors treats the replicas that a broker has refused as it would those of a dead broker.
// It forgets them when that broker restarts, and a new controller has to be told again.
func (c *controller) onStorageErrors(from sender, id kafka.BrokerID, refused storageErrors) {
	b, ok := c.image.Broker(id)
	refused = filter(refused, func(tp kafka.TopicPartition) bool { return !b.Offline.Has(tp) && c.partition(tp) != nil })
	if !ok || b.Epoch != from.brokerEpoch || len(refused) == 0 {
		return
	}
	c.image.SetBroker(b.WithOffline(true, refused...))
	partitions := make([]*partition, len(refused))
	for i, tp := range refused {
		partitions[i] = c.partition(tp)
	}
	partitions = slices.DeleteFunc(partitions, func(p *partition) bool { return p.topic.doomed })
	c.electWhereLeaderless(partitions)
	c.takeOffline(id, partitions, because("the log directory of its replica on broker %v is offline", id))
	c.then(c.sendMetadata)
}
