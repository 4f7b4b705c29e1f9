package broker

import (
	"math/bits"
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// diskQueue makes work take turns at a slow disk. An append shows in the log as its
// turn begins, and keeps the disk busy for as long as its bytes take. Reads wait
// behind writes, which is how a slow leader comes to drop healthy followers.
type diskQueue struct {
	env   node.Env
	disk  *Disk
	timer node.Timer
	turns []diskTurn // while busy, turns[0] has begun

	// The write in progress: its bytes left as of since, at rate.
	left, rate int64
	since      time.Duration
}

type diskTurn struct {
	begin func() (bytesWritten int)
	end   func()
}

func (q *diskQueue) start(env node.Env, disk *Disk) {
	q.env, q.disk = env, disk
	q.timer = env.NewTimer(q.finish)
}

func (q *diskQueue) stop() {
	q.timer.Stop()
	q.turns = nil
}

// slow reports whether work must go through [diskQueue.add]. Otherwise it takes no time.
func (q *diskQueue) slow() bool { return q.disk.rate > 0 || q.busy() }

func (q *diskQueue) busy() bool { return len(q.turns) > 0 }

func (q *diskQueue) add(begin func() int, end func()) {
	if q.turns = append(q.turns, diskTurn{begin, end}); len(q.turns) == 1 {
		q.begin()
	}
}

func (q *diskQueue) begin() {
	q.left, q.rate = int64(q.turns[0].begin()), 0
	q.reschedule()
}

func (q *diskQueue) finish() {
	end := q.turns[0].end
	if q.turns = q.turns[1:]; q.busy() {
		q.begin()
	}
	end()
}

// reschedule sets the end of the write in progress by the disk's rate as it is now.
func (q *diskQueue) reschedule() {
	if !q.busy() {
		return
	}
	now := q.env.Now()
	q.left -= min(q.left, scale(int64(now-q.since), q.rate, int64(time.Second)))
	q.rate, q.since = q.disk.rate, now
	if q.rate == 0 {
		q.timer.Reset(0)
	} else {
		q.timer.Reset(time.Duration(scale(q.left, int64(time.Second), q.rate)))
	}
}

// DiskRateChanged applies [Disk.SetRate] to the write in progress.
func (b *Broker) DiskRateChanged() { b.io.reschedule() }

// scale returns a*b/c without overflow, and at most [kafka.Never].
func scale(a, b, c int64) int64 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	if hi >= uint64(c) {
		return int64(kafka.Never)
	}
	quotient, _ := bits.Div64(hi, lo, uint64(c))
	return int64(min(quotient, uint64(kafka.Never)))
}
