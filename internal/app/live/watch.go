package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// Progress is how far one move has come.
type Progress struct {
	Partition kafka.TopicPartition
	Target    []kafka.BrokerID
	// Copied of Total bytes are on the replicas that it adds or waits for.
	Copied, Total int64
	// Rate is the bytes a second that those have been taking, and Left the time that the slowest needs, less what is written meanwhile.
	// Both count only if Measured. Left is 0 if it is not gaining.
	Measured bool
	Rate     int64
	Left     time.Duration
	// Blocked says what it waits for, if that is not bytes.
	Blocked string
}

// Watch follows the moves of a cluster from one look to the next.
type Watch struct {
	cluster *Cluster
	// Now is the clock by which rates are taken.
	Now func() time.Time
	// looks has those of the last minute, which evens out a throttle's bursts.
	looks []watched
}

type watched struct {
	at   time.Time
	logs map[kafka.TopicPartition]map[kafka.BrokerID]snapshot.Log
}

// Watch returns a watch that has not looked yet.
func (c *Cluster) Watch() *Watch { return &Watch{cluster: c, Now: time.Now} }

// Look returns the moves that are running, in order.
func (w *Watch) Look(ctx context.Context) (moves []Progress, err error) {
	r, err := w.cluster.look(ctx)
	if err != nil {
		return nil, err
	}
	if !r.AllMovesListed || len(r.Moves()) > 0 && !slices.ContainsFunc(r.Partitions, func(p *snapshot.Partition) bool { return p.Logs != nil }) {
		return nil, fmt.Errorf("--watch needs the moves and the sizes, and could not read %s", strings.Join(r.account.PassedOver, "; "))
	}
	now := watched{w.Now(), map[kafka.TopicPartition]map[kafka.BrokerID]snapshot.Log{}}
	for len(w.looks) > 1 && now.at.Sub(w.looks[0].at) > time.Minute {
		w.looks = w.looks[1:]
	}
	for _, m := range r.Moves() {
		now.logs[m.ID] = m.Logs
		moves = append(moves, w.progress(r.Snapshot, m, now.at))
	}
	w.looks = append(w.looks, now)
	return moves, nil
}

func (w *Watch) progress(s *snapshot.Snapshot, m *snapshot.Move, now time.Time) Progress {
	p := Progress{Partition: m.ID, Target: m.Target}
	size, _ := m.Bytes()
	awaited := brokers.Without(m.Target, m.ISR...)
	down := brokers.Where(awaited, func(id kafka.BrokerID) bool { return s.Brokers[id] == nil })
	// A replica that stays is no reason to wait while a new one still copies.
	if adding := brokers.Within(awaited, m.New); adding != nil {
		awaited, down = adding, brokers.Within(down, adding)
	}
	switch offline := brokers.Within(awaited, m.Offline); {
	case m.Leader == kafka.NoBroker:
		p.Blocked = "it has no leader"
	case down != nil:
		p.Blocked = phrase.Brokers(down) + phrase.Pick(len(down), " is down", " are down")
	case offline != nil:
		p.Blocked = "a disk of " + phrase.Brokers(offline) + " is offline"
	case awaited == nil:
		p.Blocked = "all is copied, and the controller has yet to end it"
	}
	for _, id := range brokers.Sorted(m.New, awaited) {
		if p.Total += size; slices.Contains(m.ISR, id) {
			p.Copied += size
		} else {
			p.Copied += min(m.Logs[id].Bytes, size)
		}
	}
	first := slices.IndexFunc(w.looks, func(look watched) bool {
		before, seen := look.logs[m.ID]
		// Retention and truncation shorten a log, and a look from before that says nothing.
		return seen && now.After(look.at) && !slices.ContainsFunc(append(awaited, m.Leader), func(id kafka.BrokerID) bool {
			_, had := before[id]
			return before[id].Bytes > m.Logs[id].Bytes || id == m.Leader && !had
		})
	})
	if p.Measured = first >= 0 && p.Blocked == ""; !p.Measured {
		return p
	}
	before, seconds, gaining := w.looks[first].logs[m.ID], now.Sub(w.looks[first].at).Seconds(), true
	for _, id := range awaited {
		taken := m.Logs[id].Bytes - before[id].Bytes
		gain := float64(taken-(size-before[m.Leader].Bytes)) / seconds
		if p.Rate, gaining = p.Rate+int64(float64(taken)/seconds), gaining && gain > 0; gaining {
			const century = 100 * 365 * 24 * 3600
			p.Left = max(p.Left, time.Duration(min(float64(size-m.Logs[id].Bytes)/gain, century)*float64(time.Second)), time.Second)
		} else {
			p.Left = 0
		}
	}
	return p
}
