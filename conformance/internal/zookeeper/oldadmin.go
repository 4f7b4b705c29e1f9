package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// administerByTools does what an operator did before there were admin requests.
func (d *deployment) administerByTools(ctx context.Context, command script.Command) (answer release.Answer, err error) {
	switch c := command.(type) {
	case *script.Topic:
		if len(c.Replicas) == 0 {
			return answer, release.Skip("placement is random: give replicas=")
		}
		var lists []string
		for _, replicas := range c.Replicas {
			lists = append(lists, strings.ReplaceAll(kafka.FormatBrokers(replicas), ",", ":"))
		}
		return answer, d.topics(ctx, "Created topic", c.Settings, "--create", "--topic", c.Name, "--replica-assignment", strings.Join(lists, ","))
	case *script.ConfigTopic:
		return answer, d.topics(ctx, "Updated config", c.Settings, "--alter", "--topic", c.Topic)
	case *script.Elect:
		if c.Unclean || c.All() {
			return answer, cannot
		}
		answer.Error, err = d.electPreferred(ctx, c.Partition)
		return answer, err
	}
	return d.runTool(ctx, command)
}

// topics runs kafka-topics, which on 0.8.2 prints a refusal and exits with 0 all the same.
func (d *deployment) topics(ctx context.Context, success string, settings kafka.Settings, args ...string) error {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] == "" {
			args = append(args, "--delete-config", name)
		} else {
			args = append(args, "--config", name+"="+settings[name])
		}
	}
	stdout, stderr, err := d.site.Tool(ctx, d.tools.Command("kafka.admin.TopicCommand", append(args, "--zookeeper", d.connectString())...))
	if err != nil || !strings.Contains(stdout, success) {
		return fmt.Errorf("kafka-topics failed: %s%s (%w)", stdout, stderr, cmp.Or(err, errors.New("exit status 0")))
	}
	return nil
}

// electPreferred writes the znode that kafka-preferred-replica-election writes, and waits until the controller
// has deleted it. Nobody is told how such an election went, so the answer is read from who leads before and after.
func (d *deployment) electPreferred(ctx context.Context, tp kafka.TopicPartition) (kafka.Error, error) {
	before, err := d.Store(ctx)
	if err != nil {
		return 0, err
	}
	old, known := before.Partitions[tp]
	if !known {
		return kafka.ErrUnknownTopicOrPartition, nil
	}
	err = d.open(ctx, func(t *tree) {
		path := t.chroot + "/admin/preferred_replica_election"
		wish := fmt.Appendf(nil, `{"version":1,"partitions":[{"topic":%q,"partition":%d}]}`, tp.Topic, tp.Partition)
		if _, t.err = t.conn.Create(path, wish, zk.FlagPersistent, zk.WorldACL(zk.PermAll)); t.err == nil {
			t.err = release.Await(ctx, time.Minute, "the controller to hold an election", func() (bool, error) {
				exists, _, err := t.conn.Exists(path)
				return !exists, err
			})
		}
	})
	if err != nil {
		return 0, err
	}
	after, err := d.Store(ctx)
	switch old.Replicas[0] {
	case old.Leader:
		return kafka.ErrElectionNotNeeded, err
	case after.Partitions[tp].Leader:
		return kafka.NoError, err
	}
	return kafka.ErrPreferredLeaderNotAvailable, err
}
