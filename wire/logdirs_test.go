package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
)

func TestClientsSeeAnOfflineDirectoryAndWriteOn(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		inBubble(t, isrsim.Config{Kafka: version, Dirs: 2, Settings: map[string]string{"metadata.log.dir": "/metadata"}}, func(t *testing.T, r *rig) {
			client := r.client()
			r.produce(client, "a")
			r.must(r.ResizeDir(2, 1, 1e6), r.Wait(r.ctx, time.Second), r.FailDir(1, 1))
			r.produce(client, "b")

			topics, err := r.admin().ListTopics(r.ctx, topic)
			r.must(err)
			assert.Equal(t, []int32{1}, topics[topic].Partitions[0].OfflineReplicas)

			dirsOf := func(broker int) []kmsg.DescribeLogDirsResponseDir {
				answer, err := kmsg.NewPtrDescribeLogDirsRequest().RequestWith(r.ctx, client.Broker(broker))
				r.must(err)
				require.Len(t, answer.Dirs, 2)
				return answer.Dirs
			}
			failed, sized := dirsOf(1), dirsOf(2)[0]
			assert.Equal(t, []int16{kerr.KafkaStorageError.Code, 0}, []int16{failed[0].ErrorCode, failed[1].ErrorCode})
			assert.Equal(t, "/var/lib/kafka/data1", sized.Dir)
			if version == "4.4" {
				assert.EqualValues(t, 1e6, sized.TotalBytes)
				assert.Equal(t, 1e6-sized.Topics[0].Partitions[0].Size, sized.UsableBytes)
			}
		})
	}
}
