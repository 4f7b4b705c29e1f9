package zk

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// readNewTopics adds the topics that the cache lacks, watches them for growth, and passes on their partitions.
func (c *controller) readNewTopics(use func([]*partition)) {
	c.ask(server.NewChildren(topicsPath, c.listed).Watched(), func(list server.Result) {
		names := filter(list.Children(), func(name string) bool { return c.topics[name] == nil })
		var reads []server.Op
		for _, name := range names {
			reads = append(reads, server.Get(topicPath(name)).Watched(), server.Get(topicConfigPath(name)))
		}
		c.call(reads, func(found []server.Result) {
			var added []*partition
			for i, name := range names {
				if assignments := value[topicNode](found[2*i]); assignments != nil {
					c.topics[name] = &topic{name: name, id: found[2*i].Created}
					added = append(added, c.grow(c.topics[name], assignments, value[kafka.Settings](found[2*i+1]))...)
				}
			}
			if !slices.ContainsFunc(names, func(name string) bool { return c.topics[name] == nil }) {
				c.listed = value[server.Listing](list)
			}
			use(added)
		})
	})
}

// onTopicChange looks for new partitions. It ignores any other change to a topic's znode.
func (c *controller) onTopicChange(name string) {
	t := c.topics[name]
	if t == nil || t.doomed {
		return
	}
	c.ask(server.Get(topicPath(name)).Watched(), func(r server.Result) {
		c.electWhereLeaderless(c.grow(t, value[topicNode](r), c.image.Topic(name).Settings))
	})
}

// onTopicSettings hears from the controller's own broker that a topic's settings changed.
func (c *controller) onTopicSettings(name string, settings kafka.Settings) {
	c.image.SetTopicSettings(name, settings)
	_, explicit := settings[uncleanSetting]
	if t := c.topics[name]; t != nil && explicit && c.uncleanAllowed(settings) && c.has(rule.UncleanSettingElects) {
		c.electWhereLeaderless(t.partitions)
	}
}

// readDeletions marks the topics that are listed for deletion, and clears the requests that cannot be met.
func (c *controller) readDeletions() {
	c.ask(server.Children(deletionsPath).Watched(), func(list server.Result) {
		for _, name := range list.Children() {
			if t := c.topics[name]; t != nil && c.agent.broker.Config().DeleteTopics {
				t.doomed, c.toDelete[name] = true, t
			} else {
				c.do(c.fenced(server.Delete(deletionPath(name))))
			}
		}
	})
}

// resumeDeletions deletes what it can of the doomed topics. A reassignment puts off
// a deletion, and a dead broker keeps the topic in ZooKeeper until it returns.
func (c *controller) resumeDeletions() {
	for _, t := range sorted(c.toDelete) {
		if slices.ContainsFunc(t.partitions, func(p *partition) bool { return p.target != nil }) {
			continue
		}
		if t.deleting == nil {
			t.deleting = map[kafka.BrokerID]bool{}
			for _, id := range hosts(t.partitions) {
				t.deleting[id] = true
			}
			c.image.RemoveTopic(t.name)
			c.sendMetadata()
			c.do(server.Get(topicPath(t.name)).Noted(deletionBegun{}))
		}
		c.then(func() { c.deleteReplicas(t) })
	}
}

// deleteReplicas asks each live broker that has not yet done so to delete its replicas of a topic.
func (c *controller) deleteReplicas(t *topic) {
	for _, id := range filter(hosts(t.partitions), func(id kafka.BrokerID) bool { return t.deleting[id] }) {
		held := filter(t.partitions, func(p *partition) bool { return slices.Contains(p.replicas, id) })
		c.sendStop(id, stoppable(held), true, func(err kafka.Error) {
			if err == kafka.NoError {
				c.agent.candidate.whileActive(func(active *controller) { active.onReplicasDeleted(t, id) })
			}
		})
	}
}

// onReplicasDeleted removes a topic from ZooKeeper once the last broker has deleted its replicas.
func (c *controller) onReplicasDeleted(t *topic, id kafka.BrokerID) {
	if delete(t.deleting, id); c.topics[t.name] != t || len(t.deleting) > 0 {
		return
	}
	delete(c.topics, t.name)
	delete(c.toDelete, t.name)
	c.do(
		c.fenced(server.Delete(topicPath(t.name))),
		c.fenced(server.Delete(topicConfigPath(t.name))),
		c.fenced(server.Delete(deletionPath(t.name))),
	)
}
