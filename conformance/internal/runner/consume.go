package runner

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/consumer"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func (s *session) consume(ctx context.Context, c *script.Consume) error {
	if c.To != "" {
		return release.Skip("the runner's consumer copies no records")
	}
	client, err := s.groupClient()
	if err != nil {
		return err
	}
	program, err := consumer.Compile(ctx, client)
	if err != nil {
		return err
	}
	target, err := s.target(ctx, c)
	if err != nil {
		return err
	}
	started, err := program.New(filepath.Join(s.site.Dir, fmt.Sprint("consumer-", len(s.consumers))), recorded.GroupName(c.Group), c, target)
	if err != nil {
		return err
	}
	s.consumers = append(s.consumers, started)
	s.answer = new(kafka.NoError)
	return s.startConsumer(ctx, started)
}

// target reads a name as a whole topic if there is one of that name, and otherwise as a partition.
func (s *session) target(ctx context.Context, c *script.Consume) (consumer.Target, error) {
	target := consumer.Target{Servers: s.servers(), Topic: c.Target}
	for name := range c.Settings {
		if strings.Contains(name, "bootstrap") {
			return target, release.Skip(name + " is the runner's to set, so that the consumer stays on loopback")
		}
	}
	store, err := s.stored(ctx)
	for _, tp := range slices.SortedFunc(maps.Keys(store.Partitions), kafka.TopicPartition.Compare) {
		if tp.Topic == c.Target {
			target.Partitions = append(target.Partitions, tp.Partition)
		}
	}
	if tp, notOne := kafka.ParseTopicPartition(c.Target); target.Partitions == nil && notOne == nil {
		target.Topic, target.Partitions = tp.Topic, []int32{tp.Partition}
	} else if c.Member != "" {
		target.Partitions = nil
	}
	return target, err
}

// startConsumer returns at the first poll. The model has nothing like the time that a JVM takes to get there.
func (s *session) startConsumer(ctx context.Context, c *consumer.Consumer) error {
	pid, err := c.Start()
	if err != nil {
		return err
	}
	s.network.Own(pid, kafka.Clients)
	return release.Await(ctx, patience, "the consumer to start", c.Polling)
}

// consumer acts on the member that is named. If none is, it acts on all the group's consumers that it can.
func (s *session) consumer(ctx context.Context, command *script.Consumer) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(s.consumers), func(c *consumer.Consumer) bool {
		return c.Group != recorded.GroupName(command.Group) || command.Member != "" && c.Member != command.Member ||
			c.Running() == (command.Action == script.RestartConsumer)
	})
	if len(chosen) == 0 {
		return fmt.Errorf("there is no consumer to %s", command.Action)
	}
	for i := 0; i < len(chosen) && err == nil; i++ {
		switch command.Action {
		case script.CrashConsumer:
			chosen[i].Crash()
		case script.StopConsumer:
			err = chosen[i].Stop(ctx)
		case script.RestartConsumer:
			err = s.startConsumer(ctx, chosen[i])
		default:
			err = release.Skip("the runner cannot " + string(command.Action) + " a consumer")
		}
	}
	return err
}

// consumerValues has what a group's consumers say that they did.
func (s *session) consumerValues(group string) (map[string]script.Value, error) {
	var logs []string
	for _, c := range s.consumers {
		if c.Group == group {
			runs, err := c.Runs()
			if err != nil {
				return nil, err
			}
			logs = append(logs, runs...)
		}
	}
	counts := consumer.Count(logs)
	return map[string]script.Value{
		"read": number(counts.Read), "processed": number(counts.Processed), "repeated": number(counts.Repeated), "resets": number(counts.Resets),
	}, nil
}
