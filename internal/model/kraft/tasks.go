package kraft

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// taskPause is how soon a task that left work undone runs again.
const taskPause = 10 * time.Millisecond

// task is something that the active controller does unasked.
type task struct {
	timer node.Timer
	env   node.Env
	due   time.Duration        // kafka.Never unless the timer is set
	delay func() time.Duration // until the next run, or kafka.Never if none is needed yet
}

func (t *task) schedule() {
	if t.due < kafka.Never {
		return
	}
	if d := t.delay(); d < kafka.Never {
		t.arm(d)
	}
}

func (t *task) arm(d time.Duration) {
	t.due = min(t.env.Now()+d, kafka.Never)
	t.timer.Reset(d)
}

func (t *task) cancel() {
	t.due = kafka.Never
	t.timer.Stop()
}

func (c *controller) addTasks() {
	c.sessionWoke = c.watchSessions
	c.addTask(c.fenceOneStaleBroker, c.untilSessionCheck)
	if c.config.AutoLeaderRebalance && c.profile.Has(rule.KRaftAutoRebalance) {
		c.addTask(c.rebalanceLeaders, c.whileAny(c.index.imbalanced, c.config.LeaderImbalanceCheckInterval))
	}
	if c.profile.Has(rule.KRaftUncleanSetting) {
		c.addTask(c.electUncleanLeaders, c.whileAny(c.index.leaderless, c.config.UncleanElectionInterval))
	}
}

func (c *controller) addTask(run func() (more bool), delay func() time.Duration) {
	t := &task{env: c.env, due: kafka.Never, delay: delay}
	t.timer = c.env.NewTimer(func() {
		t.due = kafka.Never
		end := c.log.end()
		if run() {
			t.arm(taskPause)
		}
		if c.commit(); c.log.end() == end {
			c.rest(t)
		}
	})
	c.tasks = append(c.tasks, t)
}

// whileAny times a task that works on some partitions. Without a fixed period,
// its interval counts from when there is first something to do.
func (c *controller) whileAny(work partmap.Set, interval time.Duration) func() time.Duration {
	return func() time.Duration {
		if len(work) == 0 && !c.profile.Has(rule.ControllerPolls) {
			return kafka.Never
		}
		return max(interval, node.MinRetry)
	}
}
