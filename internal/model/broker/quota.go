package broker

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// quota is the meter of a replication throttle: a broker has one as leader and one
// as follower. It counts the bytes of listed replicas, in sync or not, and is
// asked before a fetch, so one whole fetch can overshoot it.
type quota struct {
	rate    int64
	windows int
	window  time.Duration
	samples []quotaSample // oldest first
}

type quotaSample struct {
	start time.Duration
	bytes int64
}

func (q *quota) configure(rate int64, config *kafka.BrokerConfig) {
	q.rate, q.windows, q.window = rate, config.QuotaWindows, config.QuotaWindow
}

func (q *quota) limited() bool { return q.rate != kafka.Unlimited }

func (q *quota) record(now time.Duration, bytes int) {
	if n := len(q.samples); n == 0 || now-q.samples[n-1].start >= q.window {
		q.forget(now)
		q.samples = append(q.samples, quotaSample{start: now})
	}
	q.samples[len(q.samples)-1].bytes += int64(bytes)
}

func (q *quota) exceeded(now time.Duration) bool {
	if !q.limited() {
		return false
	}
	if q.forget(now); len(q.samples) == 0 {
		return false
	}
	var bytes int64
	for _, s := range q.samples {
		bytes += s.bytes
	}
	return bytes > scale(q.rate, int64(max(now-q.samples[0].start, q.window)), int64(time.Second))
}

func (q *quota) forget(now time.Duration) {
	old := 0
	for old < len(q.samples) && (now-q.samples[old].start)/q.window >= time.Duration(q.windows) {
		old++
	}
	if old > 0 {
		q.samples = append(q.samples[:0], q.samples[old:]...)
	}
}
