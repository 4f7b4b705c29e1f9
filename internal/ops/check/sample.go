package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/importer"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// mostWhole is the largest cluster of which every partition is run, so that its scenario has them all by their own names.
const mostWhole = 3000

// sample is the partitions that are run in place of many.
type sample struct {
	members []*partition
	// of has, for each of the many, the index of the member that stands for it.
	of []int
}

// sampleOf takes the first partition of each kind, or all if kind is nil.
func sampleOf(partitions []*partition, kind func(*partition) string) sample {
	s, seen := sample{of: make([]int, len(partitions))}, map[string]int{}
	for i, p := range partitions {
		s.of[i] = len(s.members)
		if kind != nil {
			key := kind(p)
			if at, ok := seen[key]; ok {
				s.of[i] = at
				continue
			}
			seen[key] = s.of[i]
		}
		s.members = append(s.members, p)
	}
	return s
}

// bench is a rebuilt sample, and the scenario of what has been done to it. After an error it does nothing more.
type bench struct {
	session *script.Session
	// names are what the members are called here, since a topic's partitions are numbered without gaps.
	names []kafka.TopicPartition
	// unlike has the members that did not come out as the input has them.
	unlike   map[kafka.TopicPartition]bool
	scenario *script.Scenario
	err      error
}

// rebuild leads a cluster of some brokers to the state of a sample. The caller closes it.
func (c *cluster) rebuild(ctx context.Context, s sample, ids brokerList) (*bench, error) {
	reduced := c.reduce(s.members, ids)
	rebuilt, err := importer.Rebuild(ctx, reduced)
	if err != nil {
		return nil, err
	}
	b := &bench{scenario: rebuilt.Scenario(), unlike: map[kafka.TopicPartition]bool{}}
	for _, d := range rebuilt.Differences {
		b.unlike[d.Partition] = true
	}
	counts := make([]int, len(s.members))
	for _, member := range s.of {
		counts[member]++
	}
	b.scenario.Lines = append(b.scenario.Lines, script.Line{})
	for i, p := range reduced.Partitions {
		b.names = append(b.names, p.ID)
		if original := s.members[i].ID; counts[i] > 1 {
			b.comment("%v stands for %v, and %d more of its kind.", p.ID, original, counts[i]-1)
		} else if original != p.ID {
			b.comment("%v stands for %v.", p.ID, original)
		}
	}
	b.session, err = rebuilt.Copy(ctx)
	return b, err
}

// reduce leaves out sizes, rates and throttles. They decide how long a state lasts, and the question is what a failure does to it now.
func (c *cluster) reduce(members []*partition, ids brokerList) *snapshot.Snapshot {
	s := &snapshot.Snapshot{
		Releases: snapshot.Releases{c.profile}, ServerSettings: c.known.ServerSettings, AllLiveListed: true, AllMovesListed: true,
		Brokers: map[kafka.BrokerID]*snapshot.Broker{}, Topics: map[string]*snapshot.Topic{},
	}
	if snapshot.OnZooKeeper(c.profile) {
		s.Controller = c.known.Controller
	}
	for _, id := range ids {
		s.Brokers[id] = &snapshot.Broker{Up: snapshot.Known(!slices.Contains(c.down, id)), Rack: c.rack(id)}
	}
	for _, p := range members {
		t := c.byName[p.ID.Topic]
		if s.Topics[t.name] == nil {
			s.Topics[t.name] = &snapshot.Topic{Settings: t.settings()}
		}
		q := &partition{
			ID:             kafka.TopicPartition{Topic: t.name, Partition: int32(s.Topics[t.name].Partitions)},
			PartitionState: p.PartitionState, HasState: p.HasState, MoveShown: true, Offline: p.Offline, MinISR: max(t.minISR, 1),
		}
		s.Topics[t.name].Partitions++
		s.Partitions = append(s.Partitions, q)
	}
	return s
}

func (b *bench) close() { _ = b.session.Close() } // it has nothing to save

func (b *bench) engine() *engine.Cluster { return (*engine.Cluster)(b.session.Cluster()) }

func (b *bench) comment(format string, args ...any) {
	for _, line := range phrase.Wrap("# ", fmt.Sprintf(format, args...), 100) {
		b.scenario.Lines = append(b.scenario.Lines, script.Line{Comment: line})
	}
}

func (b *bench) section(format string, args ...any) {
	b.scenario.Lines = append(b.scenario.Lines, script.Line{})
	b.comment(format, args...)
}

func (b *bench) do(ctx context.Context, commands ...script.Command) {
	if b.err == nil && len(commands) > 0 {
		more := script.New(commands...)
		b.err = b.session.Run(ctx, more)
		b.scenario.Lines = append(b.scenario.Lines, more.Lines...)
	}
}

// note writes down what some keys have now, as a line that expects it.
func (b *bench) note(subject script.Subject, keys ...string) {
	check := script.Check{Subject: subject}
	for _, key := range keys {
		if value, err := b.session.Actual(subject, key); err == nil {
			check.Conditions = append(check.Conditions, script.Condition{Key: key, Want: value})
		}
	}
	if check.Conditions != nil {
		b.scenario.Lines = append(b.scenario.Lines, script.Line{Command: &script.Expect{Check: check}})
	}
}

// failure returns the error that stopped the bench. It is not that of a failed check, which would pass for an answer.
func (b *bench) failure(ctx context.Context) error {
	if b.err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("this cannot be tried on the rebuilt cluster: %s", b.err.Error())
}
