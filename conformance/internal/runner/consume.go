package runner

import (
	"context"
	"fmt"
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

func (s *session) target(ctx context.Context, c *script.Consume) (consumer.Target, error) {
	target := consumer.Target{Servers: s.servers(), Topic: c.Target}
	for name := range c.Settings {
		if strings.Contains(name, "bootstrap") {
			return target, release.Skip(name + " is the runner's to set, so that the consumer stays on loopback")
		}
	}
	partitions, err := s.partitionsOf(ctx, c.Target)
	for _, tp := range partitions {
		if target.Topic = tp.Topic; c.Member == "" {
			target.Partitions = append(target.Partitions, tp.Partition)
		}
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
		return c.Group != recorded.GroupName(command.Group) || command.Member != "" && c.Member != command.Member || !applies(command.Action, c)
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
		case script.PauseConsumer, script.ResumeConsumer:
			err = chosen[i].Freeze(command.Action == script.PauseConsumer)
		}
	}
	return err
}

func applies(action script.ConsumerAction, c *consumer.Consumer) bool {
	if !c.Running() || action == script.RestartConsumer {
		return !c.Running() && action == script.RestartConsumer
	}
	return action == script.CrashConsumer || c.Paused == (action == script.ResumeConsumer)
}
