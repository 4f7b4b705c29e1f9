package kraft

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/conformance/internal/tools"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const (
	clusterID    = "aXNyc2ltLXJlYWxrYWZrYQ"
	controllerID = "1000000"
	elrFeature   = "eligible.leader.replicas.version"
)

// MetadataDir is the setting that takes a broker's metadata log out of its first log directory.
const MetadataDir = "metadata.log.dir"

// frugal has nothing to do with replication: few threads, small buffers, and one metadata segment for [deployment.Store] to read.
var frugal = kafka.Settings{
	"num.network.threads": "1", "num.io.threads": "2", "background.threads": "2", "num.recovery.threads.per.data.dir": "1",
	"log.cleaner.dedupe.buffer.size": "2097152", "group.coordinator.threads": "1", "metadata.max.idle.interval.ms": "0",
	"controller.listener.names": "CONTROLLER", "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
}

type deployment struct {
	*Release
	site *release.Site
	// dynamic has, with empty values, the settings that any broker was given while it ran.
	dynamic kafka.Settings
	tools   tools.Tools
}

func (d *deployment) Launch(ctx context.Context, node release.Node) ([]string, error) {
	if node.ID == kafka.Quorum {
		// Brokers fetch the metadata log from the address that the controller advertises, not the one among the voters.
		return d.launch(ctx, node, kafka.Settings{
			"process.roles": "controller", "listeners": "CONTROLLER://" + node.Direct(), "advertised.listeners": "CONTROLLER://" + node.Address(),
		})
	}
	own := kafka.Settings{
		"process.roles": "broker", "node.id": node.ID.String(),
		"listeners": "PLAINTEXT://" + node.Direct(), "advertised.listeners": "PLAINTEXT://" + node.Address(),
	}
	if node.Rack != "" {
		own["broker.rack"] = node.Rack
	}
	if d.site.Cluster.Settings["sasl.enabled.mechanisms"] != "" { // the listener keeps its name and its address
		own["listener.security.protocol.map"], own["inter.broker.listener.name"] = "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT", "PLAINTEXT"
		for _, mechanism := range strings.Split(d.site.Cluster.Settings["sasl.enabled.mechanisms"], ",") {
			own["listener.name.plaintext."+strings.ToLower(mechanism)+".sasl.jaas.config"] = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
		}
		own["listener.name.plaintext.plain.sasl.jaas.config"] = d.site.Cluster.Settings["sasl.jaas.config"]
	}
	dirs := slices.Clone(node.Dirs)
	if own["log.dirs"] = strings.Join(dirs, ","); d.site.Cluster.Settings[MetadataDir] != "" {
		own[MetadataDir] = node.Dir + "-metadata"
		dirs = append(dirs, own[MetadataDir])
	}
	for _, dir := range dirs {
		if err := formatBroker(node.ID, dir); err != nil {
			return nil, err
		}
	}
	return d.launch(ctx, node, own)
}

// formatBroker gives a blank directory its broker's identity. The broker draws the directory's id itself.
func formatBroker(id kafka.BrokerID, dir string) error {
	file := filepath.Join(dir, "meta.properties")
	if exists(file) { // or the directory has failed
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, release.Properties(kafka.Settings{"version": "1", "cluster.id": clusterID, "node.id": id.String()}), 0o644)
}

func (d *deployment) launch(ctx context.Context, node release.Node, own kafka.Settings) ([]string, error) {
	settings := maps.Clone(d.site.Cluster.Settings)
	delete(settings, elrFeature)
	delete(settings, MetadataDir)
	file := node.Dir + ".properties"
	err := os.WriteFile(file, release.Properties(frugal, settings, kafka.Settings{
		"node.id": controllerID, "log.dirs": node.Dir, "controller.quorum.voters": controllerID + "@" + d.site.Quorum.Address(),
	}, own), 0o644)
	if err == nil && !exists(filepath.Join(node.Dir, "meta.properties")) {
		err = d.format(ctx, node)
	}
	return d.command("info", "kafka.Kafka", file), err
}

// format gives the controller a copy of what kafka-storage wrote, the first time that it was needed.
func (d *deployment) format(ctx context.Context, node release.Node) error {
	formatted, args := filepath.Join(d.dir, "formatted"), []string{"format", "--cluster-id", clusterID, "--config", node.Dir + ".properties"}
	if level, err := strconv.Atoi(d.site.Cluster.Settings[elrFeature]); err == nil {
		formatted, args = fmt.Sprintf("%s-elr-%d", formatted, level), append(args, "--feature", fmt.Sprintf("%s=%d", elrFeature, level))
	}
	if exists(formatted) {
		return os.CopyFS(node.Dir, os.DirFS(formatted))
	}
	if _, err := jvm.Output(ctx, d.command("warn", "kafka.tools.StorageTool", args...)...); err != nil {
		return err
	}
	if err := os.RemoveAll(formatted + ".new"); err != nil {
		return err
	}
	if err := os.CopyFS(formatted+".new", os.DirFS(node.Dir)); err != nil {
		return err
	}
	return os.Rename(formatted+".new", formatted)
}

func (d *deployment) Serving(ctx context.Context, node release.Node) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := rpc.Ask[*kmsg.ApiVersionsResponse](ctx, node.Direct(), kmsg.NewPtrApiVersionsRequest())
	return err == nil
}

func (d *deployment) Encode(records []log.Record) (int16, []byte) { return 9, rpc.RecordBatch(records) }

func (d *deployment) Offsets(ctx context.Context, broker release.Node, tp kafka.TopicPartition, leo int64) (hw, start int64, err error) {
	return rpc.Offsets(ctx, broker.Direct(), tp, leo)
}
