package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// askEach puts one question to all the brokers that answer, at once, and hands over the answers in order of id.
// It returns how many there were, and accounts for the rest.
func askEach[T any](r *reading, what, permission string, question func(context.Context, int32) (T, error), take func(kafka.BrokerID, T)) (answers int) {
	asked := slices.Sorted(maps.Keys(r.versions))
	values, errs := make([]T, len(asked)), make([]error, len(asked))
	var all sync.WaitGroup
	for i, id := range asked {
		all.Go(func() { values[i], errs[i] = ask(r, func(ctx context.Context) (T, error) { return question(ctx, id) }) })
	}
	all.Wait()
	for i, id := range ids(asked) {
		switch {
		case denied(errs[i]):
			r.miss(what, permission, errs[i])
		case errs[i] != nil:
			r.miss(fmt.Sprintf("%s of broker %v", what, id), permission, errs[i])
		case r.Brokers[id] != nil:
			take(id, values[i])
			answers++
		}
	}
	return answers
}

func (r *reading) readLogDirs() {
	const what = "the log directories and sizes"
	if r.at = time.Now(); !r.offers(kmsg.DescribeLogDirs, 0) {
		r.pass("%s, which brokers tell only from Kafka 1.0", what)
		return
	}
	hidden := map[string]bool{}
	answers := askEach(r, what, "Describe on the cluster", func(ctx context.Context, id int32) (kadm.DescribedLogDirs, error) {
		dirs, err := r.admin.DescribeBrokerLogDirs(ctx, id, nil)
		if err == nil && len(dirs) == 0 { // how a broker refused before the answer had a code
			err = kerr.ClusterAuthorizationFailed
		}
		return dirs, err
	}, func(id kafka.BrokerID, dirs kadm.DescribedLogDirs) {
		for _, shown := range dirs.Sorted() {
			dir := snapshot.Dir{Path: shown.Dir, Offline: errors.Is(shown.Err, kerr.KafkaStorageError)}
			if shown.Err != nil && !dir.Offline {
				r.miss(fmt.Sprintf("%.200q of broker %v", shown.Dir, id), "Describe on the cluster", shown.Err)
			}
			if shown.TotalBytes > 0 && shown.UsableBytes >= 0 {
				dir.Size, dir.Used = shown.TotalBytes, shown.TotalBytes-shown.UsableBytes
			}
			for _, log := range shown.Topics.Sorted() {
				if p := r.Find(kafka.TopicPartition{Topic: log.Topic, Partition: log.Partition}); r.Topics[log.Topic] == nil {
					hidden[log.Topic] = true
				} else if p != nil && !log.IsFuture {
					if p.Logs == nil {
						p.Logs = map[kafka.BrokerID]snapshot.Log{}
					}
					p.Logs[id], dir.Partitions = snapshot.Log{Bytes: log.Size}, append(dir.Partitions, p.ID)
				}
			}
			r.Brokers[id].Dirs = append(r.Brokers[id].Dirs, dir)
		}
	})
	if answers > 0 {
		r.took("%s of %s", what, phrase.Count(answers, "broker"))
	}
	switch delete(hidden, "__cluster_metadata"); {
	case len(hidden) > 0:
		r.warn("Nothing is said of %s that the brokers hold but do not describe, for want of the permission Describe on each, or because it is being deleted: %s.",
			phrase.Count(len(hidden), "topic"), phrase.Few(slices.Sorted(maps.Keys(hidden))))
	case answers == 0:
		r.warn("Brokers leave out, without a sign, the topics that a user may not describe, so there may be more than were read.")
	}
}

// link is a follower's connection to a leader.
type link struct{ follower, leader kafka.BrokerID }

// behind returns the replicas of a partition that are up, have been measured, and are out of sync with a leader that has been too.
func behind(p *snapshot.Partition) []kafka.BrokerID {
	if _, ok := p.Logs[p.Leader]; !ok {
		return nil
	}
	return brokers.Where(p.Replicas, func(id kafka.BrokerID) bool {
		_, measured := p.Logs[id]
		return measured && !slices.Contains(p.ISR, id)
	})
}

// measure looks again if a replica is behind, and once more if it has not grown, since a throttle can hold a fetch for 11 seconds.
func (c *Cluster) measure(first *reading) (r *reading, err error) {
	if !slices.ContainsFunc(first.Partitions, func(p *snapshot.Partition) bool { return behind(p) != nil }) {
		return first, nil
	}
	var passed time.Duration
	for _, wait := range []time.Duration{3 * time.Second, 9 * time.Second} {
		if c.Pause != nil {
			passed += c.Pause(wait)
		} else if err := sleep(first.ctx, wait); err != nil {
			return nil, err
		}
		if r, err = c.look(first.ctx); err != nil {
			return nil, err
		}
		if c.Pause == nil {
			passed = r.at.Sub(first.at)
		}
		if r.compare(first, passed) {
			break
		}
	}
	r.took("how the logs that are out of sync grew in %.0f seconds, which gives their write rates", passed.Seconds())
	return r, nil
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// compare finds the write rates, and reports whether all that is behind gets something. Partitions take turns on a link, so one that grows speaks for all.
func (r *reading) compare(first *reading, passed time.Duration) (allFetch bool) {
	works := map[link]bool{}
	for _, p := range r.Partitions {
		was := first.Find(p.ID)
		if was == nil || was.Leader != p.Leader || behind(p) == nil {
			continue
		}
		if before, ok := was.Logs[p.Leader]; ok && p.Logs[p.Leader].Bytes >= before.Bytes { // retention may have cut it
			p.WriteRate = new(int64(float64(p.Logs[p.Leader].Bytes-before.Bytes) / passed.Seconds()))
		}
		for _, id := range behind(p) {
			if before, ok := was.Logs[id]; ok {
				works[link{id, p.Leader}] = works[link{id, p.Leader}] || p.Logs[id].Bytes != before.Bytes
			}
		}
	}
	for _, p := range r.Partitions {
		for _, id := range behind(p) {
			if grew, seen := works[link{id, p.Leader}]; seen {
				p.Logs[id] = snapshot.Log{Bytes: p.Logs[id].Bytes, Fetching: snapshot.Known(grew)}
			}
		}
	}
	return !slices.Contains(slices.Collect(maps.Values(works)), false)
}

// doubtThrottledLinks takes back the suspicion of a replica that may only be waiting its turn at a throttle which others use up.
func (r *reading) doubtThrottledLinks() {
	takes, gives := map[kafka.BrokerID]bool{}, map[kafka.BrokerID]bool{}
	for _, p := range r.Partitions {
		for _, id := range behind(p) {
			if p.Logs[id].Fetching == snapshot.Yes {
				takes[id], gives[p.Leader] = true, true
			}
		}
	}
	limited := func(id kafka.BrokerID, rate string) bool {
		return r.Brokers[id].Settings == nil || r.Brokers[id].Settings[rate]+r.BrokerDefaults[rate] != ""
	}
	for _, p := range r.Partitions {
		for _, id := range behind(p) {
			if p.Logs[id].Fetching == snapshot.No && (takes[id] && limited(id, snapshot.FollowerRate) || gives[p.Leader] && limited(p.Leader, snapshot.LeaderRate)) {
				p.Logs[id] = snapshot.Log{Bytes: p.Logs[id].Bytes}
			}
		}
	}
}
