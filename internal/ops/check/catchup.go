package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// downtime is how long a broker is taken to be away when it restarts.
const downtime = 5 * time.Minute

// timed returns the snapshot with a rate for every replica that is behind, and says what that is.
func (c *cluster) timed() (s snapshot.Snapshot, rate string) {
	s = *c.known
	s.Bandwidth = cmp.Or(s.Bandwidth, new(int64(assumedBandwidth)))
	if s.Throttle == nil {
		return s, fmt.Sprintf("each broker's link carries %s/s (--throttle gives a rate of copying)", phrase.Size(*s.Bandwidth))
	}
	s.Topics = map[string]*snapshot.Topic{}
	for _, t := range c.topics {
		s.Topics[t.name] = &snapshot.Topic{Settings: kafka.Settings{snapshot.FollowerReplicas: "*"}}
	}
	return s, fmt.Sprintf("each broker copies at %s/s", phrase.Size(*s.Throttle))
}

// tellCatchUp says how long to wait, if waiting for a live broker would help.
func (c *cluster) tellCatchUp(ctx context.Context, v *verdict.Verdict, harmed []injury) error {
	if !slices.ContainsFunc(harmed, func(in injury) bool {
		return in.now > in.inSync && !brokers.Subset(c.awaited(in.partition), c.down)
	}) {
		return nil
	}
	s, rate := c.timed()
	estimate, err := forecast.Of(ctx, &s)
	note := fmt.Sprintf("The replicas that are behind now take %v to catch up, if %s.", estimate, rate)
	switch {
	case estimate.Likely == 0 && !estimate.Never:
		note = "To see how long the replicas that are behind need, add the output of kafka-log-dirs --describe."
	case estimate.Unmeasured > 0:
		note += fmt.Sprintf(" That leaves out %s whose size is not shown.", phrase.Count(estimate.Unmeasured, "partition"))
	}
	v.Notes = append(v.Notes, note+` If they do not catch up, ask "isrsim doctor" why.`)
	return err
}

// timeToCatchUp returns, for each batch, the time from its start until it has copied what it missed.
func (r *roll) timeToCatchUp(ctx context.Context, v *verdict.Verdict) ([]forecast.Estimate, error) {
	written := make([][]*partition, len(r.batches))
	for _, p := range r.partitions {
		if replicas := r.design(p); p.WriteRate != nil && *p.WriteRate > 0 && len(replicas) > 1 {
			for _, id := range replicas {
				written[r.batchOf[id]] = append(written[r.batchOf[id]], p)
			}
		}
	}
	s, rate := r.timed()
	s.AllMovesListed, s.AllLiveListed = true, false
	times, assumed := make([]forecast.Estimate, len(r.batches)), "Nothing is written while a broker is down. For the real time to catch up, give --write-rate."
	for n, batch := range r.batches {
		if written[n] != nil {
			assumed = fmt.Sprintf("A restart takes %s, and %s.", phrase.Duration(downtime), rate)
			s.Partitions = nil
			for _, p := range written[n] {
				s.Partitions = append(s.Partitions, r.afterRestart(p, batch))
			}
			var err error
			if times[n], err = forecast.Of(ctx, &s); err != nil {
				return nil, err
			}
		}
		if !times[n].Never && (written[n] == nil || times[n].Likely > 0) {
			times[n].Likely = max(times[n].Likely, r.rejoin[n].Round(time.Second), time.Second)
		}
	}
	v.Assumed = append(v.Assumed, assumed)
	return times, nil
}

// afterRestart returns a partition whose log is just what its replica in a batch has missed.
func (c *cluster) afterRestart(p *partition, batch brokerList) *partition {
	replicas := c.design(p)
	isr := brokers.Without(replicas, batch...)
	return &partition{
		ID: p.ID, HasState: true, MoveShown: true, PartitionState: kafka.PartitionState{Leader: isr[0], Replicas: replicas, ISR: isr},
		Size: new(*p.WriteRate * int64(downtime/time.Second)), WriteRate: p.WriteRate, WriteBatch: p.WriteBatch, WriteUnit: p.WriteUnit,
	}
}
