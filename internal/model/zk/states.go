package zk

import (
	"errors"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// current is a partition as ZooKeeper has it just now, which is what decisions are made on.
type current struct {
	stateNode
	uncleanAllowed bool
}

// decision is a new leader and ISR.
type decision struct {
	leader kafka.BrokerID
	isr    []kafka.BrokerID
	why
}

// decider returns a partition's next state, or nil to leave it as it is.
type decider func(*partition, current) *decision

// readState returns a read of a partition's state. While leaders write their own
// ISRs, a watch is how the controller learns that a moving partition has caught up.
func (c *controller) readState(p *partition) server.Op {
	read := server.Get(statePath(p.id))
	if p.target != nil && !c.has(rule.AlterISR) {
		return read.Watched()
	}
	return read
}

// refresh reads partitions' states into the cache.
func (c *controller) refresh(partitions []*partition) {
	reads := make([]server.Op, len(partitions))
	for i, p := range partitions {
		reads[i] = c.readState(p)
	}
	c.call(reads, func(found []server.Result) {
		for i, r := range found {
			if r.Err == nil {
				c.setState(partitions[i], value[stateNode](r), r.Version)
			}
		}
	})
}

// update is how the controller changes leaders and ISRs: read, decide, and write in a
// new leader epoch on condition that nobody wrote in between, or else start again.
// The replicas that to names are told of each partition that changed.
func (c *controller) update(partitions []*partition, decide decider, to func(*partition) []kafka.BrokerID) {
	if len(partitions) == 0 {
		return
	}
	reads := make([]server.Op, 0, 2*len(partitions))
	for _, p := range partitions {
		reads = append(reads, c.readState(p), server.Get(topicConfigPath(p.id.Topic)))
	}
	c.call(reads, func(found []server.Result) {
		var writes []server.Op
		var written []*partition
		for i, p := range partitions {
			state, settings := found[2*i], value[kafka.Settings](found[2*i+1])
			old := value[stateNode](state)
			if state.Err != nil || old.controllerEpoch > c.epoch {
				continue // a later controller has decided; before writes were fenced, this was the only guard
			}
			c.setState(p, old, state.Version)
			if d := decide(p, current{old, c.uncleanAllowed(settings)}); d != nil {
				next := stateNode{p.id, d.leader, old.leaderEpoch + 1, d.isr, c.epoch}
				writes = append(writes, c.fenced(server.Set(statePath(p.id), next, state.Version).Noted(d.why)))
				written = append(written, p)
			}
		}
		c.call(writes, func(results []server.Result) {
			var raced []*partition
			for i, r := range results {
				if errors.Is(r.Err, server.ErrBadVersion) {
					raced = append(raced, written[i])
				}
			}
			// A write that lost its answer also meets a newer version: its own.
			c.sendRoles(c.absorb(written, results), to)
			c.update(raced, decide, to)
		})
	})
}

// absorb puts the states that writes met or made into the cache, and returns the partitions that this controller has changed.
func (c *controller) absorb(partitions []*partition, results []server.Result) (changed []*partition) {
	for i, r := range results {
		p := partitions[i]
		if s, ok := r.Data.(stateNode); ok && s.controllerEpoch == c.epoch && (p.state == nil || s.leaderEpoch > p.leaderEpoch) {
			c.setState(p, s, r.Version)
			p.offline = p.offline && !c.alive(p, s.leader)
			changed = append(changed, p)
		}
	}
	return changed
}

const uncleanSetting = "unclean.leader.election.enable"

func (c *controller) uncleanAllowed(settings kafka.Settings) bool {
	if text, ok := settings[uncleanSetting]; ok {
		return strings.EqualFold(strings.TrimSpace(text), "true")
	}
	return c.agent.broker.Config().TopicDefaults.UncleanLeaderElection
}

// initialize gives new partitions their first state: the replicas that are online are in sync, and the first leads.
func (c *controller) initialize(partitions []*partition) {
	partitions = filter(partitions, func(p *partition) bool { return len(c.onlineReplicas(p)) > 0 })
	writes := make([]server.Op, len(partitions))
	for i, p := range partitions {
		isr := c.onlineReplicas(p)
		p.newOn = isr
		first := stateNode{partition: p.id, leader: isr[0], isr: isr, controllerEpoch: c.epoch}
		writes[i] = c.fenced(server.Create(statePath(p.id), first).Noted(why{reason: "the partition is new"}))
	}
	c.call(writes, func(results []server.Result) { c.sendRoles(c.absorb(partitions, results), c.onlineReplicas) })
}

// takeOffline removes one broker from some ISRs, and stops its replicas. If it led, nobody does.
func (c *controller) takeOffline(id kafka.BrokerID, partitions []*partition, reason why) {
	c.then(func() {
		stopped := stoppable(partitions)
		c.update(partitions, func(_ *partition, now current) *decision {
			if !slices.Contains(now.isr, id) {
				return nil
			}
			d := &decision{now.leader, brokers.Without(now.isr, id), reason}
			if now.leader == id {
				d.leader = kafka.NoBroker
			}
			// The last member is kept because it alone is known to have every committed record.
			if len(d.isr) == 0 && (c.has(rule.LastISRMemberStays) || !now.uncleanAllowed) {
				d.isr = now.isr
			}
			return d
		}, func(p *partition) []kafka.BrokerID { return brokers.Without(p.replicas, id) })
		c.then(func() { c.sendStop(id, stopped, false, nil) })
	})
}
