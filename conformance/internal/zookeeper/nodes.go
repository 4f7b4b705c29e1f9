package zookeeper

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/conformance/internal/tools"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const loopback = "127.0.0.1"

// frugal has nothing to do with replication: few threads and small buffers.
var frugal = kafka.Settings{
	"num.network.threads": "1", "num.io.threads": "4", "background.threads": "4",
	"log.cleaner.dedupe.buffer.size": "2097152", "zookeeper.connection.timeout.ms": "60000",
}

type deployment struct {
	*Release
	site  *release.Site
	tools tools.Tools
}

func (d *deployment) Launch(_ context.Context, node release.Node) ([]string, error) {
	file := node.Dir + ".properties"
	if node.ID == kafka.Quorum {
		return d.command("INFO", "org.apache.zookeeper.server.ZooKeeperServerMain", file), os.WriteFile(file, release.Properties(kafka.Settings{
			"dataDir": node.Dir, "clientPortAddress": loopback, "clientPort": strconv.Itoa(node.Port), "admin.enableServer": "false",
			"tickTime": "2000", "maxClientCnxns": "0", "forceSync": "no", "preAllocSize": "1024",
		}), 0o644)
	}
	own := kafka.Settings{"broker.id": node.ID.String(), "log.dirs": strings.Join(node.Dirs, ","), "zookeeper.connect": d.connectString()}
	if d.before("0.9") {
		own["host.name"], own["port"] = loopback, strconv.Itoa(node.Port)
		own["advertised.host.name"], own["advertised.port"] = loopback, strconv.Itoa(node.Advertised)
	} else {
		own["listeners"], own["advertised.listeners"] = "PLAINTEXT://"+node.Direct(), "PLAINTEXT://"+node.Address()
	}
	if node.Rack != "" {
		own["broker.rack"] = node.Rack
	}
	return d.command("INFO", "kafka.Kafka", file), os.WriteFile(file, release.Properties(frugal, d.site.Cluster.Settings, own), 0o644)
}

func (d *deployment) connectString() string { return d.site.Quorum.Address() + d.site.Cluster.Chroot }

func (d *deployment) Serving(ctx context.Context, node release.Node) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if node.ID == kafka.Quorum {
		return d.open(ctx, func(t *tree) { t.children("/brokers") }) == nil // its port opens before it serves
	}
	// The oldest request that every release answers. With no topic named, it creates none.
	_, err := rpc.Ask[*kmsg.MetadataResponse](ctx, node.Direct(), &kmsg.MetadataRequest{})
	return err == nil
}

func (d *deployment) Encode(records []log.Record) (int16, []byte) {
	switch {
	case d.before("0.10"):
		return 0, messageSet(records, func(r log.Record) []byte { return (&kmsg.MessageV0{Key: r.Key, Value: r.Value}).AppendTo(nil) })
	case d.before("0.11"):
		return 2, messageSet(records, func(r log.Record) []byte {
			return (&kmsg.MessageV1{Magic: 1, Timestamp: r.Timestamp.UnixMilli(), Key: r.Key, Value: r.Value}).AppendTo(nil)
		})
	case d.before("1.0"):
		return 3, rpc.RecordBatch(records)
	case d.before("2.4"):
		return 5, rpc.RecordBatch(records) // from 4, a client can be told of a storage error
	}
	return 8, rpc.RecordBatch(records)
}

func messageSet(records []log.Record, encode func(log.Record) []byte) (set []byte) {
	const sizeAt, crcAt = 8, 12
	for _, r := range records {
		message := encode(r)
		binary.BigEndian.PutUint32(message[sizeAt:], uint32(len(message)-crcAt))
		binary.BigEndian.PutUint32(message[crcAt:], crc32.ChecksumIEEE(message[crcAt+4:]))
		set = append(set, message...)
	}
	return set
}

func (d *deployment) Offsets(ctx context.Context, broker release.Node, tp kafka.TopicPartition, leo int64) (hw, start int64, err error) {
	if !d.before("2.4") {
		return rpc.Offsets(ctx, broker.Direct(), tp, leo)
	}
	const debuggingConsumer = -2 // the only client that a follower answers
	request := &kmsg.FetchRequest{
		Version: 5, ReplicaID: debuggingConsumer, MaxBytes: 1,
		Topics: []kmsg.FetchRequestTopic{{
			Topic: tp.Topic, Partitions: []kmsg.FetchRequestTopicPartition{{Partition: tp.Partition, FetchOffset: leo, PartitionMaxBytes: 1}},
		}},
	}
	if d.before("0.11") {
		request.Version = 0
	}
	response, err := rpc.Ask[*kmsg.FetchResponse](ctx, broker.Direct(), request)
	if err != nil || len(response.Topics) == 0 || response.Topics[0].Partitions[0].ErrorCode != 0 {
		return -1, -1, err
	}
	answer := response.Topics[0].Partitions[0]
	return answer.HighWatermark, answer.LogStartOffset, nil // without one, the log starts where its files do
}
