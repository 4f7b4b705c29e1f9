package kraft

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// assignmentDelay is how long a broker gathers assignments before it sends them. It is fixed in Kafka.
const assignmentDelay = 100 * time.Millisecond

// dirReports tells the controller where the broker has put its replicas: Kafka's AssignmentsManager.
// A broker with one log directory has none.
type dirReports struct {
	broker  control.Broker
	dirs    control.Dirs
	epoch   func() int64
	channel *channel
	timer   node.Timer
	// atStart is what the controller had when the broker started, for the replicas that it has kept since.
	atStart map[kafka.TopicPartition]control.Dir
	waiting []dirAssignment
}

func newDirReports(env node.Env, broker control.Broker, epoch func() int64) *dirReports {
	r := &dirReports{broker: broker, dirs: broker.Dirs(), epoch: epoch, channel: newChannel(env)}
	r.timer = env.NewTimer(r.send)
	return r
}

// admit comes before a replica takes a role. To a broker that has no record of it, a replica
// is new unless the controller has it in a directory which is not among those online.
// A wary broker also allows that an earlier run made the log, and never said where.
func (r *dirReports) admit(tp kafka.TopicPartition, topicID int64, wary bool) bool {
	assigned, known := r.atStart[tp]
	return r.dirs.Admit(tp, topicID, !known && !wary || slices.Contains(r.dirs.Online(), assigned))
}

// report follows a replica's first role.
func (r *dirReports) report(tp kafka.TopicPartition, topicID int64) {
	if dir := r.dirs.Of(tp); dir != r.atStart[tp] && dir != (control.Dir{}) {
		if r.waiting = append(r.waiting, dirAssignment{tp, topicID, dir}); len(r.waiting) == 1 {
			r.timer.Reset(assignmentDelay)
		}
	}
}

func (r *dirReports) send() {
	sent, timeout := slices.Clip(r.waiting), r.broker.Config().ControllerSocketTimeout
	r.channel.call(&assignReplicasToDirs{r.epoch(), sent}, timeout, timeout, func(answer node.Message) {
		if err, ok := answer.(*kafka.Error); ok && *err == kafka.NoError {
			r.waiting = r.waiting[len(sent):]
		}
		if len(r.waiting) > 0 {
			r.timer.Reset(assignmentDelay)
		}
	})
}

func (r *dirReports) stop() {
	r.timer.Stop()
	r.channel.close()
}

// dirFailed puts a directory into the heartbeats. Until the controller has heard, the broker still
// counts as the leader of partitions that it cannot serve, so it does not wait for ever.
func (l *lifecycle) dirFailed(dir control.Dir) {
	l.channel.caller.Wake()
	l.failedDirs |= setOf(dir)
	l.sendNow()
	node.After(l.env, l.broker.Config().LogDirFailureTimeout, func() {
		if l.reportedDirs&setOf(dir) == 0 {
			l.shutDown("it could not tell the controller of its offline log directory (log.dir.failure.timeout.ms)")
		}
	})
}
