package runner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/conformance/internal/consumer"
	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// journal has what a group's consumers say that they did, and of that what the runs that still go on say.
func (s *session) journal(group string) (all, current consumer.Journal, err error) {
	var logs, running []string
	for _, c := range s.consumers {
		if c.Group != group {
			continue
		}
		runs, err := c.Runs()
		if err != nil {
			return all, current, err
		}
		if logs = append(logs, runs...); c.Running() {
			running = append(running, runs[len(runs)-1])
		}
	}
	return consumer.Read(logs), consumer.Read(running), nil
}

// consumerValues has the keys that need no coordinator.
func (s *session) consumerValues(group string) (map[string]script.Value, error) {
	all, current, err := s.journal(group)
	return map[string]script.Value{
		"read": number(all.Read), "processed": number(all.Processed), "repeated": number(all.Repeated), "resets": number(all.Resets),
		"source": {Brokers: slices.Compact(slices.Sorted(maps.Values(current.Sources)))},
	}, err
}

// delivered returns what a partition's leader would give a read_committed consumer.
func (v *view) delivered(tp kafka.TopicPartition) (records []logdir.Record, err error) {
	leader := v.store.Partitions[tp].Leader
	stable, err := v.stable(tp, leader)
	if stable == nil {
		return nil, cmp.Or(err, error(release.Skip("the runner cannot read "+tp.String()+" without its leader")))
	}
	visible := map[int64]bool{}
	for _, r := range stable.Visible {
		visible[r.Offset] = true
	}
	for _, batch := range v.logs[replicaID{tp, leader}].files.Batches {
		records = append(records, slices.DeleteFunc(slices.Clone(batch.Records), func(r logdir.Record) bool { return !visible[r.Offset] })...)
	}
	return records, nil
}

// readValues holds what a group has read against the leaders' logs.
func (v *view) readValues(g recorded.Group) (map[string]script.Value, error) {
	all, current, err := v.journal(g.Name)
	if err != nil {
		return nil, err
	}
	var skipped, lost int
	for tp, read := range all.Seen {
		records, err := v.delivered(tp)
		if err != nil {
			return nil, err
		}
		first, position, gone := all.First[tp], max(g.Committed[tp], current.Next[tp]), maps.Clone(read)
		for _, r := range records {
			seen := consumer.Sight(r.Offset, r.Value)
			_, waiting := current.Seen[tp][seen]
			if first <= r.Offset && r.Offset < position && !read[seen] && !waiting {
				skipped++
			}
		}
		l := v.logs[replicaID{tp, v.store.Partitions[tp].Leader}]
		for _, batch := range l.files.Batches {
			for _, r := range batch.Records {
				delete(gone, consumer.Sight(r.Offset, r.Value))
			}
		}
		maps.DeleteFunc(gone, func(seen consumer.Sighting, _ bool) bool { return seen.Offset < l.Start })
		lost += len(gone)
	}
	return map[string]script.Value{"skipped": number(skipped), "read-lost": number(lost)}, nil
}

// jobValues matches a job's output with its input, by the records' contents.
func (v *view) jobValues(g recorded.Group) (map[string]script.Value, error) {
	at := slices.IndexFunc(v.consumers, func(c *consumer.Consumer) bool { return c.Group == g.Name && c.Output != "" })
	if at < 0 {
		return nil, nil
	}
	job, input, passed, output := v.consumers[at], map[identity]int{}, map[identity]int{}, map[identity]int{}
	for tp := range v.store.Partitions {
		if tp.Topic != job.Input && tp.Topic != job.Output {
			continue
		}
		records, err := v.delivered(tp)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if id := identify(r.Key, r.Value); tp.Topic == job.Output {
				output[id]++
			} else if input[id]++; r.Offset < g.Committed[tp] {
				passed[id]++
			}
		}
	}
	var written, duplicated, missing int
	for id, n := range input {
		written, duplicated, missing = written+min(n, output[id]), duplicated+max(output[id]-n, 0), missing+max(passed[id]-output[id], 0)
	}
	return map[string]script.Value{"written": number(written), "duplicated": number(duplicated), "missing": number(missing)}, nil
}

// assigned spells who has which partition, in the order of the partitions.
func assigned(g recorded.Group) (v script.Value) {
	owners := map[kafka.TopicPartition]string{}
	for _, m := range g.Members {
		for _, tp := range m.Partitions {
			owners[tp] = m.Client
		}
	}
	for _, tp := range slices.SortedFunc(maps.Keys(owners), kafka.TopicPartition.Compare) {
		v.Texts = append(v.Texts, owners[tp]+":"+tp.String())
	}
	return v
}
