package zk

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
)

// onPlanChange handles the watch on the plan's znode. From 1.1 only a creation is
// handled, so any other change uses the watch up and leaves the controller blind.
func (c *controller) onPlanChange(change server.Change) {
	if change == server.Created || !c.has(rule.PlanReadOnCreation) {
		c.readPlan(func(planNode) {})
	}
}

// readPlan starts the moves in the plan's znode, watches it, and then passes it on.
func (c *controller) readPlan(use func(planNode)) {
	c.ask(server.Get(PlanPath).Watched().Noted(planTaken{}), func(r server.Result) {
		plan := value[planNode](r)
		var started, dropped []control.Move
		for _, move := range plan {
			if c.moving[move.Partition] != nil && !c.has(rule.PlanReadOnCreation) {
				continue // the controller's memory of the old move blocks the new one
			}
			if reason := c.objection(move); reason != "" {
				c.agent.env.Emit(&event.PlanEntryDropped{Partition: move.Partition, Reason: reason})
				dropped = append(dropped, move)
				continue
			}
			p := c.partition(move.Partition)
			p.target, c.moving[p.id] = move.Replicas, p
			started = append(started, move)
		}
		for _, move := range started {
			c.then(func() { c.reassign(c.partition(move.Partition), move.Replicas) })
		}
		if dropped != nil {
			c.then(func() { c.removeFromPlan(func(m control.Move) bool { return names(dropped, m.Partition) }) })
		}
		c.then(func() { use(started) })
	})
}

// objection says why a move of the plan will not be made, or is empty.
func (c *controller) objection(move control.Move) string {
	switch p := c.partition(move.Partition); {
	case p == nil:
		return "there is no such partition"
	case p.topic.doomed:
		return "its topic is being deleted"
	case slices.Equal(p.replicas, move.Replicas) && !c.has(rule.ReassignmentAPI):
		return "it already has those replicas"
	case len(filter(move.Replicas, c.online)) < len(move.Replicas) && !c.has(rule.PlanWaitsForDeadBrokers):
		return "not all of its new replicas are alive"
	}
	return ""
}

// removeFromPlan takes finished or refused moves out of the plan's znode. Each era
// does it differently, which decides the fate of a plan that the controller never read.
func (c *controller) removeFromPlan(remove func(control.Move) bool) {
	if c.has(rule.PlanReadOnCreation) && !c.has(rule.ReassignmentAPI) {
		var remembered planNode
		for _, p := range c.movingPartitions() {
			remembered = append(remembered, control.Move{Partition: p.id, Replicas: p.target})
		}
		c.writePlan(remembered, planTaken{})
		return
	}
	c.ask(server.Get(PlanPath).Watched(), func(r server.Result) {
		if r.Err == nil {
			c.writePlan(filter(value[planNode](r), func(m control.Move) bool { return !remove(m) }), nil)
		}
	})
}

// writePlan replaces the plan. Having deleted an empty one, the controller watches for the next.
func (c *controller) writePlan(plan planNode, note any) {
	if len(plan) == 0 {
		c.do(c.fenced(server.Delete(PlanPath)))
		c.agent.candidate.whileActive(func(active *controller) { active.readPlan(func(planNode) {}) })
		return
	}
	c.ask(c.fenced(server.Set(PlanPath, plan, server.AnyVersion).Noted(note)), func(r server.Result) {
		if r.Err != nil {
			c.do(c.fenced(server.Create(PlanPath, plan).Noted(note)))
		}
	})
}
