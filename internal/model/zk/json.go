package zk

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/zk/server"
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
func render(profile *kafka.Profile, n server.Node) (string, error) {
	var v any
	switch data := n.Data.(type) {
	case brokerNode:
		v = renderBroker(profile, data)
	case controllerNode:
		v = object{"version", 1, "brokerid", data.id, "timestamp", timestamp(data.since)}
		if profile.Has(rule.MigrationZNode) {
			v = object{"version", 2, "brokerid", data.id, "timestamp", timestamp(data.since), "kraftControllerEpoch", -1}
		}
	case string: // a consumer's
		return data, nil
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
	if profile.Has(rule.BrokerEndpoints) {
		version, o = 2, append(o, "endpoints", []string{fmt.Sprintf("PLAINTEXT://%s:%d", host, port)})
	}
	if profile.Has(rule.RackAwarePlacement) {
		version = 3
	}
	if b.rack != "" {
		o = append(o, "rack", b.rack)
	}
	if profile.Has(rule.NamedListeners) {
		version, o = 4, append(o, "listener_security_protocol_map", object{"PLAINTEXT", "PLAINTEXT"})
	}
	if profile.Has(rule.FeatureVersioning) {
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
	if profile.Has(rule.ReassignmentAPI) {
		version, o = 2, append(o, "adding_replicas", adding, "removing_replicas", removing)
	}
	if profile.Has(rule.TopicIDZNode) {
		uuid := binary.BigEndian.AppendUint64(make([]byte, 8), uint64(id))
		version, o = 3, append(o, "topic_id", base64.RawURLEncoding.EncodeToString(uuid))
	}
	return append(object{"version", version}, o...)
}

// parsePlan reads the JSON of [PlanPath]. Kafka would store anything, and its controller choke on it later.
func parsePlan(text string) (moves planNode, err error) {
	p, err := plan.Parse(text)
	if err = cmp.Or(err, plan.Check(p.Moves)); err != nil {
		return nil, err
	}
	for _, move := range p.Moves {
		moves = append(moves, control.Move(move))
	}
	return moves, nil
}
