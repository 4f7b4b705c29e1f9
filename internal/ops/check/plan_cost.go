package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// assumedBandwidth is a link of 10 Gbit/s. Without any limit the engine would copy as fast as its round trips go.
const assumedBandwidth = 1_250_000_000

// load is what a broker holds, counting each replica at its leader's size.
type load struct {
	replicas, replicasAfter int
	bytes, in, out          int64
}

func (l load) emptied() bool { return l.replicas > 0 && l.replicasAfter == 0 }

// loads returns what each broker holds now, and what the plan and the running moves bring and take.
func (v *vetting) loads() map[kafka.BrokerID]load {
	planned := map[*partition]brokerList{}
	for _, s := range v.steps {
		planned[s.partition] = s.to
	}
	loads := map[kafka.BrokerID]load{}
	for _, p := range v.partitions {
		bytes, _ := p.Bytes()
		to := v.design(p)
		if planned[p] != nil {
			bytes, _ = v.bytes(p)
			to = planned[p]
		}
		for _, id := range p.Replicas {
			l := loads[id]
			if l.replicas, l.bytes = l.replicas+1, forecast.Plus(l.bytes, bytes); !slices.Contains(to, id) {
				l.out = forecast.Plus(l.out, bytes)
			}
			loads[id] = l
		}
		for _, id := range to {
			l := loads[id]
			if l.replicasAfter++; !slices.Contains(p.Replicas, id) {
				l.in = forecast.Plus(l.in, bytes)
			}
			loads[id] = l
		}
	}
	return loads
}

// room returns the free bytes of a broker that holds so many, in the directories that are online.
func (f Figures) room(b *snapshot.Broker, held int64) (free int64, known bool) {
	if f.DiskSize != nil {
		return *f.DiskSize - held, true
	}
	if b == nil {
		return 0, false
	}
	for _, dir := range b.Dirs {
		if !dir.Offline && dir.Size > 0 {
			free, known = forecast.Plus(free, dir.Size-dir.Used), true
		}
	}
	return free, known
}

// checkRoom counts what a broker gains before what it loses, since Kafka deletes a replica only when its move has ended.
func (v *vetting) checkRoom(loads map[kafka.BrokerID]load) {
	var unknown brokerList
	for _, id := range v.ids {
		l := loads[id]
		switch free, known := v.room(v.known.Brokers[id], l.bytes); {
		case l.in == 0:
		case !known:
			unknown = append(unknown, id)
		case l.in > free:
			r := verdict.Row{
				Level: verdict.Unsafe, Cause: "disk-too-small", Fix: "Grow its disk, or give it less.",
				Text: fmt.Sprintf("Broker %v gets %s, and has room for %s. Kafka does not check that: it copies until the directory goes offline.",
					id, phrase.Size(l.in), phrase.Size(max(free, 0))),
			}
			if l.in-l.out <= free {
				r.Fix = fmt.Sprintf("Split the plan, and first move the %s that leave the broker. Then the rest fits.", phrase.Size(l.out))
			}
			v.Rows, v.Struck = append(v.Rows, r), append(v.Struck, id)
		}
	}
	if unknown != nil {
		miss(v.Verdict, "the size of the disks", fmt.Sprintf("The plan could fill those of %s. Give --disk-size.", phrase.Brokers(unknown)))
	}
}

// begun returns the cluster just after the plan has been accepted, without the moves that cannot run.
func (v *vetting) begun() *snapshot.Snapshot {
	s := *v.known
	s.Partitions, s.Topics, s.Bandwidth = slices.Clone(s.Partitions), maps.Clone(s.Topics), cmp.Or(v.Bandwidth, s.Bandwidth)
	s.Releases = snapshot.Releases{v.profile}
	steps := v.steps
	for i, p := range s.Partitions {
		if len(steps) == 0 || steps[0].partition != p {
			if v.WriteRate != nil && v.targets[p.ID] == nil {
				s.Partitions[i] = new(*p)
				s.Partitions[i].WriteRate = nil // it is stated only of those that move
			}
			continue
		}
		to, q := steps[0].to, *p
		if steps = steps[1:]; v.explained[p.ID] {
			continue
		}
		if !q.HasState {
			if q.HasState, q.ISR = true, brokers.Without(p.Replicas, v.down...); q.ISR == nil {
				continue
			}
			q.Leader = q.ISR[0]
		}
		from := brokers.Without(p.Replicas, p.Adding...)
		q.Adding, q.Removing, q.MoveShown = brokers.Without(to, from...), brokers.Without(from, to...), true
		q.Replicas, q.Size, q.WriteRate = slices.Concat(to, q.Removing), cmp.Or(v.Size, p.Size), cmp.Or(v.WriteRate, p.WriteRate)
		if s.Partitions[i] = &q; s.Throttle != nil && s.Topics[p.ID.Topic] != nil {
			s.Topics[p.ID.Topic] = &snapshot.Topic{} // the tool writes the lists of throttled replicas anew
		}
	}
	return &s
}

// time says what the plan copies, and how long the engine takes over that.
func (v *vetting) time(ctx context.Context, loads map[kafka.BrokerID]load) error {
	var bytes int64
	var unsized []kafka.TopicPartition
	changed, copies := 0, 0
	for _, s := range v.steps {
		if !slices.Equal(s.from, s.to) {
			changed++
		}
		size, known := v.bytes(s.partition)
		for range s.added {
			bytes, copies = forecast.Plus(bytes, size), copies+1
		}
		if !known && s.added != nil {
			unsized = append(unsized, s.ID)
		}
	}
	if unsized != nil {
		miss(v.Verdict, "the size of "+phrase.Few(unsized), "The bytes, the time and the room on the disks leave them out. Add the output of kafka-log-dirs --describe, or give --size.")
	}
	var left forecast.Estimate
	summary := fmt.Sprintf("The plan changes %s, and copies %s", phrase.Count(changed, "partition"), phrase.Count(copies, "replica"))
	if bytes > 0 {
		var err error
		if left, err = v.forecast(ctx); err != nil {
			return err
		}
		summary += ": " + phrase.Size(bytes)
	}
	bottleneck := ""
	if summary += "."; left.Bottleneck != nil {
		bottleneck = left.Bottleneck.String()
		summary = fmt.Sprintf("%s It takes %v. %s\nThe bottleneck: %s", summary, left, left.Method(), bottleneck)
	}
	v.Notes = append(v.Notes, strings.Split(summary, "\n")...)
	v.Fields = append(v.Fields, []verdict.Field{
		{Key: "bytes", Value: bytes}, {Key: "partitions", Value: changed}, {Key: "time_ms", Value: left.Likely.Milliseconds()},
		{Key: "soonest_ms", Value: left.Soonest.Milliseconds()}, {Key: "latest_ms", Value: left.Latest.Milliseconds()}, {Key: "bottleneck", Value: bottleneck},
	}...)
	v.tabulate(loads, bytes > 0)
	return nil
}

func (v *vetting) forecast(ctx context.Context) (forecast.Estimate, error) {
	s := v.begun()
	traffic := forecast.Survey(s)
	unthrottled := slices.ContainsFunc(s.Partitions, func(p *partition) bool {
		return p.MoveShown && slices.ContainsFunc(brokers.Within(traffic.Copying(p), p.Adding), func(id kafka.BrokerID) bool { return traffic.Tightest(p, id) == nil })
	})
	if unthrottled {
		s.Bandwidth = new(int64(assumedBandwidth))
		v.Assumed = append(v.Assumed, "Nothing throttles the moves, so they fill links of 10 Gbit/s and crowd out clients. Give --throttle, or --bandwidth.")
	}
	left, err := forecast.Of(ctx, s)
	if left.Never {
		v.Rows = append(v.Rows, verdict.Row{
			Level: verdict.Unsafe, Cause: "never-catches-up", Fix: "Raise the rate well above the writes, or move fewer partitions at a time.",
			Text: left.Bottleneck.String() + " That leaves too little for the new replicas to catch up.",
		})
	}
	if left.Bottleneck.Doubtful() {
		v.Assumed = append(v.Assumed, "The time allows for no writes, which use the same rate. Give --write-rate.")
	}
	if left.Bottleneck != nil {
		v.Assumed = append(v.Assumed, "The disks keep up, and fetch settings are Kafka's defaults. Batches are small: those of hundreds of KB can double the time.")
	}
	return left, err
}

// tabulate shows each broker that the plan changes.
func (v *vetting) tabulate(loads map[kafka.BrokerID]load, sized bool) {
	t := verdict.Table{Title: "The brokers that change:", Head: []string{"BROKER", "RACK", "REPLICAS"}}
	if sized {
		t.Head = append(t.Head, "HOLDS", "GETS", "DROPS", "THEN HOLDS")
	}
	for _, id := range slices.Sorted(maps.Keys(loads)) {
		l := loads[id]
		if l.in+l.out == 0 && l.replicas == l.replicasAfter {
			continue
		}
		row := []string{id.String(), cmp.Or(v.rack(id), "-"), fmt.Sprintf("%d -> %d", l.replicas, l.replicasAfter),
			phrase.Size(l.bytes), phrase.Size(l.in), phrase.Size(l.out), phrase.Size(l.bytes + l.in - l.out)}
		t.Rows = append(t.Rows, row[:len(t.Head)])
	}
	if t.Rows != nil {
		v.Tables = append(v.Tables, t)
	}
}
