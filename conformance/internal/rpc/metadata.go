package rpc

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// Told returns what a broker, of Kafka 1.0 or later, tells a client of a partition.
func Told(ctx context.Context, address string, tp kafka.TopicPartition) (p kmsg.MetadataResponseTopicPartition, err error) {
	response, err := Ask[*kmsg.MetadataResponse](ctx, address, &kmsg.MetadataRequest{Version: 5, Topics: []kmsg.MetadataRequestTopic{{Topic: &tp.Topic}}})
	if err != nil {
		return p, err
	}
	for _, p := range response.Topics[0].Partitions {
		if p.Partition == tp.Partition {
			return p, nil
		}
	}
	return p, fmt.Errorf("the broker has not heard of %v", tp)
}

// OfflineDirs returns how many of its log directories a broker has given up.
func OfflineDirs(ctx context.Context, address string) (n int, err error) {
	response, err := askUpTo[*kmsg.DescribeLogDirsResponse](ctx, address, &kmsg.DescribeLogDirsRequest{Version: 1})
	if err != nil {
		return 0, err
	}
	for _, dir := range response.Dirs {
		if kafka.Error(dir.ErrorCode) == kafka.ErrKafkaStorageError {
			n++
		}
	}
	return n, nil
}

// PreferDir tells a broker where to create a log that it does not have yet. It notes that, and answers that there is no such replica.
func PreferDir(ctx context.Context, address, dir string, tp kafka.TopicPartition) error {
	response, err := askUpTo[*kmsg.AlterReplicaLogDirsResponse](ctx, address, &kmsg.AlterReplicaLogDirsRequest{
		Version: 1, Dirs: []kmsg.AlterReplicaLogDirsRequestDir{{
			Dir: dir, Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: tp.Topic, Partitions: []int32{tp.Partition}}},
		}},
	})
	if err != nil {
		return err
	}
	if code := kafka.Error(response.Topics[0].Partitions[0].ErrorCode); code != kafka.ErrReplicaNotAvailable && code != kafka.ErrUnknownTopicOrPartition {
		return fmt.Errorf("asked to create %v in %s, the broker answers %w", tp, dir, code)
	}
	return nil
}
