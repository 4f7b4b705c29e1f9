package txn

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The pause before a retry doubles up to maxPause. After a refusal it goes on to that share of the
// time since the transaction was decided, so that a partition below its min ISR for a month costs little.
const (
	maxPause   = time.Second
	pauseShare = 64
)

// markerJob is some of a prepared transaction's markers. With no partition it is the write that completes it.
type markerJob struct {
	*transaction
	to []kafka.TopicPartition
}

// retries is the jobs that wait for the end of a pause, or for new metadata.
type retries struct {
	jobs  []markerJob
	timer node.Timer
	at    time.Duration // when the timer rings, or 0
}

// beginMarkers begins the second phase, from which there is no way back.
func (t *transaction) beginMarkers() {
	t.busy, t.unmarked, t.pause = true, slices.Clone(t.partitions), 0
	markerJob{t, t.partitions}.run()
}

// stale reports whether the job is for a transaction that the broker no longer looks after.
func (j markerJob) stale() bool { return j.unloaded || j.gaveUp }

// run sends each marker to the partition's leader, as this broker believes.
func (j markerJob) run() {
	if j.stale() {
		return
	}
	image := j.host.Image()
	var leaders []kafka.BrokerID
	var leaderless []kafka.TopicPartition
	led := map[kafka.BrokerID][]kafka.TopicPartition{}
	for _, tp := range j.to {
		state := image.Partition(tp)
		if state == nil {
			j.marked(tp) // its topic was deleted
		} else if state.Leader == kafka.NoBroker && j.host.Profile.Has(rule.LeaderlessMarkerSkipped) && !j.host.Profile.Has(rule.CureSkippedMarker) {
			j.marked(tp)
		} else if leader, ok := image.Broker(state.Leader); !ok || leader.Fenced {
			leaderless = append(leaderless, tp)
		} else if led[leader.ID] = append(led[leader.ID], tp); len(led[leader.ID]) == 1 {
			leaders = append(leaders, leader.ID)
		}
	}
	for _, leader := range leaders {
		j.markers.send(leader, markerJob{j.transaction, led[leader]})
	}
	if leaderless != nil {
		j.retries.jobs = append(j.retries.jobs, markerJob{j.transaction, leaderless})
	}
	j.completeIfMarked()
}

func (t *transaction) marked(tp kafka.TopicPartition) {
	t.unmarked = slices.DeleteFunc(t.unmarked, func(other kafka.TopicPartition) bool { return other == tp })
}

func (t *transaction) completeIfMarked() {
	if len(t.unmarked) > 0 {
		return
	}
	t.write(t.completed(), event.TxnMarkersWritten, func(err kafka.Error) {
		if err == kafka.ErrCoordinatorNotAvailable {
			markerJob{transaction: t}.retry(true)
		}
	})
}

func markerRequest(jobs []markerJob) ([]markerJob, node.Message) {
	jobs = slices.DeleteFunc(jobs, markerJob.stale)
	request := &protocol.WriteTxnMarkers{Markers: make([]protocol.TxnMarker, len(jobs))}
	for i, j := range jobs {
		request.Markers[i] = protocol.TxnMarker{
			Identity: j.Identity, Marker: log.Marker{Commit: j.commits(), CoordinatorEpoch: j.log.Epoch}, V2: j.v2, Partitions: asked(j.to),
		}
	}
	return jobs, request
}

func asked(partitions []kafka.TopicPartition) []protocol.TxnPartition {
	all := make([]protocol.TxnPartition, len(partitions))
	for i, tp := range partitions {
		all[i].Partition = tp
	}
	return all
}

func markersAnswered(jobs []markerJob, answer node.Message) {
	for i, j := range jobs {
		switch {
		case j.stale():
		case answer == nil:
			j.retry(false)
		default:
			j.answered(answer.(*protocol.WriteTxnMarkers).Markers[i].Partitions)
		}
	}
}

func (t *transaction) answered(partitions []protocol.TxnPartition) {
	var again []kafka.TopicPartition
	for _, p := range partitions {
		switch {
		case p.Err == kafka.NoError:
			t.marked(p.Partition)
		case t.sendsAgain(p.Err):
			again = append(again, p.Partition)
		default: // mostly because a newer coordinator or producer has been there
			t.gaveUp = true
			t.host.Emit(&event.MarkersAbandoned{Broker: t.host.ID(), ID: t.id, Partition: p.Partition, Err: p.Err})
			return
		}
	}
	if again != nil {
		markerJob{t, again}.retry(true)
	}
	t.completeIfMarked()
}

func (c *Coordinator) sendsAgain(err kafka.Error) bool {
	switch err {
	case kafka.ErrUnknownTopicOrPartition, kafka.ErrNotLeaderOrFollower, kafka.ErrRequestTimedOut,
		kafka.ErrNotEnoughReplicas, kafka.ErrNotEnoughReplicasAfterAppend:
		return true
	}
	return err == kafka.ErrKafkaStorageError && c.has(rule.MarkerStorageErrorRetried)
}

func (j markerJob) retry(refused bool) {
	longest := maxPause
	if refused {
		longest = max(longest, (j.host.Now()-j.updated)/pauseShare)
	}
	j.pause = min(max(2*j.pause, node.MinRetry), longest)
	j.retries.jobs = append(j.retries.jobs, j)
	j.retryWithin(j.pause)
}

// ImageChanged follows each change of the broker's metadata, which may have given a partition a leader or its min ISR.
func (c *Coordinator) ImageChanged() {
	if len(c.retries.jobs) > 0 {
		c.retryWithin(node.MinRetry)
	}
}

func (c *Coordinator) retryWithin(d time.Duration) {
	r := &c.retries
	if r.timer == nil {
		r.timer = c.host.NewTimer(func() {
			jobs := r.jobs
			r.jobs, r.at = nil, 0
			for _, j := range jobs {
				j.run()
			}
		})
	}
	if at := c.host.Now() + d; r.at == 0 || at < r.at {
		r.at = at
		r.timer.Reset(d)
	}
}
