package kraft

import (
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
)

// Crashed implements [control.Store].
func (c *controller) Crashed() { c.active = false }

// Restart implements [control.Store]. A voter that starts stands for election after one to two
// election timeouts. The winner has the log and no heartbeat, as after any failover.
func (c *controller) Restart(env node.Env) {
	c.env, c.log.env, c.log.polls, c.tasks = env, env, nil, nil
	c.addTasks()
	timeout := c.config.QuorumElectionTimeout
	node.After(env, timeout+time.Duration(env.Rand().Int64N(int64(timeout)+1)), c.activate)
}
