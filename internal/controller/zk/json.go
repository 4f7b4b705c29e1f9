package zk

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/control"
	"github.com/isrsim/isrsim/internal/topics"
	"github.com/isrsim/isrsim/internal/zookeeper"
	"github.com/isrsim/isrsim/kafka"
)

// object is a JSON object that keeps its keys in order: a key, its value, a key, its value.
type object []any

func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, 0, len(o)/2)
	for i := 0; i < len(o); i += 2 {
		key, keyErr := json.Marshal(o[i])
		val, err := json.Marshal(o[i+1])
		if err = errors.Join(keyErr, err); err != nil {
			return nil, err
		}
		members = append(members, string(key)+":"+string(val))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// render returns a znode's value as that version of Kafka writes it. A znode without one is empty.
func render(profile *kafka.Profile, n zookeeper.Node) (string, error) {
	var v any
	switch data := n.Data.(type) {
	case brokerNode:
		v = renderBroker(profile, data)
	case controllerNode:
		v = object{"version", 1, "brokerid", data.id, "timestamp", timestamp(data.since)}
		if profile.Has(kafka.MigrationZNode) {
			v = object{"version", 2, "brokerid", data.id, "timestamp", timestamp(data.since), "kraftControllerEpoch", -1}
		}
	case epochNode:
		v = data
	case topicNode:
		v = renderTopic(profile, data, n.Created)
	case stateNode:
		isr := append([]kafka.BrokerID{}, data.isr...)
		v = object{"controller_epoch", data.controllerEpoch, "leader", data.leader, "version", 1, "leader_epoch", data.leaderEpoch, "isr", isr}
	case planNode:
		moves := []object{}
		for _, m := range data {
			moves = append(moves, object{"topic", m.Partition.Topic, "partition", m.Partition.Partition, "replicas", m.Replicas})
		}
		v = object{"version", 1, "partitions", moves}
	case kafka.Settings:
		v = object{"version", 1, "config", data}
		if len(data) == 0 {
			v = object{"version", 1, "config", object{}}
		}
	case configChangeNode:
		v = object{"version", 2, "entity_path", strings.TrimPrefix(string(data), "/config/")}
	case isrChangeNode:
		partitions := []object{}
		for _, tp := range data {
			partitions = append(partitions, object{"topic", tp.Topic, "partition", tp.Partition})
		}
		v = object{"version", 1, "partitions", partitions}
	default:
		return "", nil
	}
	text, err := json.Marshal(v)
	return string(text), err
}

// timestamp counts milliseconds from the start of the cluster, where Kafka counts from 1970.
func timestamp(t time.Duration) string { return strconv.FormatInt(t.Milliseconds(), 10) }

func renderBroker(profile *kafka.Profile, b brokerNode) object {
	const port = 9092
	host, version := fmt.Sprintf("broker-%v", b.id), 1
	var o object
	if profile.Has(kafka.BrokerEndpoints) {
		version, o = 2, append(o, "endpoints", []string{fmt.Sprintf("PLAINTEXT://%s:%d", host, port)})
	}
	if profile.Has(kafka.RackAwarePlacement) {
		version = 3
	}
	if b.rack != "" {
		o = append(o, "rack", b.rack)
	}
	if profile.Has(kafka.NamedListeners) {
		version, o = 4, append(o, "listener_security_protocol_map", object{"PLAINTEXT", "PLAINTEXT"})
	}
	if profile.Has(kafka.FeatureVersioning) {
		version, o = 5, append(o, "features", object{})
	}
	return append(object{"version", version, "host", host, "port", port, "jmx_port", -1, "timestamp", timestamp(b.since)}, o...)
}

func renderTopic(profile *kafka.Profile, t topicNode, id int64) object {
	var replicas, adding, removing object
	for n, a := range t {
		replicas = append(replicas, strconv.Itoa(n), a.replicas)
		if len(a.adding) > 0 {
			adding = append(adding, strconv.Itoa(n), a.adding)
		}
		if len(a.removing) > 0 {
			removing = append(removing, strconv.Itoa(n), a.removing)
		}
	}
	version, o := 1, object{"partitions", replicas}
	if profile.Has(kafka.ReassignmentAPI) {
		version, o = 2, append(o, "adding_replicas", adding, "removing_replicas", removing)
	}
	if profile.Has(kafka.TopicIDZNode) {
		uuid := binary.BigEndian.AppendUint64(make([]byte, 8), uint64(id))
		version, o = 3, append(o, "topic_id", base64.RawURLEncoding.EncodeToString(uuid))
	}
	return append(object{"version", version}, o...)
}

// parsePlan reads the JSON of [PlanPath]. Kafka would store anything, and its controller choke on it later.
func parsePlan(text string) (planNode, error) {
	var file struct {
		Version    *int
		Partitions []struct {
			Topic     string
			Partition *int32
			Replicas  []kafka.BrokerID
		}
	}
	const shape = `write {"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,2]}]}`
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		var mismatch *json.UnmarshalTypeError
		if errors.As(err, &mismatch) {
			return nil, fmt.Errorf("the plan has an unexpected %s at byte %d; %s", mismatch.Value, mismatch.Offset, shape)
		}
		return nil, fmt.Errorf("the plan is not JSON (%w); %s", err, shape)
	}
	if file.Version != nil && *file.Version != 1 {
		return nil, fmt.Errorf("the plan's version must be 1, not %d", *file.Version)
	}
	if len(file.Partitions) == 0 {
		return nil, errors.New("the plan lists no partitions; " + shape)
	}
	var plan planNode
	seen := map[kafka.TopicPartition]bool{}
	for i, entry := range file.Partitions {
		if entry.Topic == "" || entry.Partition == nil {
			return nil, fmt.Errorf("entry %d of the plan lacks its topic or its partition; %s", i+1, shape)
		}
		tp := kafka.TopicPartition{Topic: entry.Topic, Partition: *entry.Partition}
		if err := errors.Join(kafka.CheckTopicName(tp.Topic), topics.CheckReplicas(entry.Replicas)); err != nil {
			return nil, fmt.Errorf("entry %d of the plan: %w", i+1, err)
		}
		if seen[tp] {
			return nil, fmt.Errorf("the plan lists %v twice", tp)
		}
		seen[tp] = true
		plan = append(plan, control.Move{Partition: tp, Replicas: entry.Replicas})
	}
	return plan, nil
}
