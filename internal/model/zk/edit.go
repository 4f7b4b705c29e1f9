package zk

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// Edit is a value that an operator writes over a znode's. Nobody is told but those who watch that znode.
type Edit struct {
	// Moves has the replicas that a plan or a topic's znode names.
	Moves []kafka.Move
	// Settings is not nil for a topic's settings. The caller checks them.
	Settings kafka.Settings

	path string
	data any
}

// ReadEdit reads the JSON for a znode. ZooKeeper would store anything, and Kafka choke on it later.
func (a *Admin) ReadEdit(p, text string) (e Edit, err error) {
	e.path = p
	inner, err := a.inside(p)
	isState, _ := path.Match(topicsPath+"/*/partitions/*/state", inner)
	switch {
	case err != nil:
	case inner == PlanPath:
		e.data, err = parsePlan(text)
		written, _ := plan.Parse(text)
		e.Moves = written.Moves
	case path.Dir(inner) == topicsPath:
		err = e.readTopic(path.Base(inner), text)
	case isState:
		err = e.readState(text)
	case path.Dir(inner) == topicConfigsPath:
		var v struct{ Config kafka.Settings }
		if err = json.Unmarshal([]byte(text), &v); err == nil && v.Config == nil {
			err = errors.New(`the JSON needs a "config", as zk get shows`)
		}
		e.Settings = v.Config
	default:
		err = fmt.Errorf("only %s, %s/TOPIC, a partition's state and %s/TOPIC can be set by hand", a.Path(PlanPath), a.Path(topicsPath), a.Path(topicConfigsPath))
	}
	if err != nil {
		return Edit{}, fmt.Errorf("%w: %.260q: %w", kafka.ErrInvalidRequest, p, err)
	}
	return e, nil
}

func (e *Edit) readTopic(name, text string) error {
	var v struct {
		Partitions map[string][]kafka.BrokerID
		Adding     map[string][]kafka.BrokerID `json:"adding_replicas"`
		Removing   map[string][]kafka.BrokerID `json:"removing_replicas"`
	}
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return err
	}
	assignments := make(topicNode, len(v.Partitions))
	for n := range assignments {
		key := strconv.Itoa(n)
		a := assignment{v.Partitions[key], v.Adding[key], v.Removing[key]}
		if err := control.CheckReplicas(a.replicas); err != nil {
			return fmt.Errorf("partition %d: %s", n, err.Error())
		}
		if !brokers.Subset(slices.Concat(a.adding, a.removing), a.replicas) || len(a.origin()) == 0 || len(a.target()) == 0 {
			return fmt.Errorf("partition %d: adding_replicas and removing_replicas must each be some of its replicas, and not all", n)
		}
		assignments[n] = a
		e.Moves = append(e.Moves, kafka.Move{Partition: kafka.TopicPartition{Topic: name, Partition: int32(n)}, Replicas: a.replicas})
	}
	e.data = assignments
	return nil
}

func (e *Edit) readState(text string) error {
	var v struct {
		Leader          *kafka.BrokerID
		LeaderEpoch     *int32 `json:"leader_epoch"`
		ControllerEpoch *int32 `json:"controller_epoch"`
		ISR             []kafka.BrokerID
	}
	switch err := json.Unmarshal([]byte(text), &v); {
	case err != nil:
		return err
	case v.Leader == nil || v.LeaderEpoch == nil || v.ControllerEpoch == nil || v.ISR == nil:
		return errors.New(`the JSON needs "controller_epoch", "leader", "leader_epoch" and "isr", as zk get shows`)
	case *v.Leader < kafka.NoBroker || min(*v.LeaderEpoch, *v.ControllerEpoch) < 0 || *v.LeaderEpoch > maxEditedEpoch:
		return fmt.Errorf("the leader must be -1 or more, and the epochs from 0 to %d", maxEditedEpoch)
	case len(v.ISR) > 0 && control.CheckReplicas(v.ISR) != nil:
		return errors.New("the ISR must name each broker once, by an id from 0")
	}
	e.data = stateNode{leader: *v.Leader, leaderEpoch: *v.LeaderEpoch, isr: v.ISR, controllerEpoch: *v.ControllerEpoch}
	return nil
}

// maxEditedEpoch leaves room for the elections to come.
const maxEditedEpoch = 1 << 30

// Set makes an edit, whatever the znode's version. A leader that writes its own ISRs is left with a stale version.
func (a *Admin) Set(e Edit, done func(error)) {
	a.run(done, func(t *tool) {
		t.look(e.path, server.Get, func(old server.Result) {
			data, err := e.over(old)
			if inner, _ := a.inside(e.path); err == nil {
				t.ask(server.Set(inner, data, server.AnyVersion).Noted(because("an operator has edited its znode")), func(r server.Result) { err = r.Err })
			}
			t.then(func() {
				if err != nil {
					t.refuse(e.path, err)
				}
			})
		})
	})
}

// over returns what is to replace a znode's value.
func (e Edit) over(old server.Result) (any, error) {
	switch data := e.data.(type) {
	case nil:
		return e.Settings, nil
	case stateNode:
		data.partition = value[stateNode](old).partition
		return data, nil
	case topicNode:
		if had := len(value[topicNode](old)); len(data) != had {
			return nil, fmt.Errorf(`"partitions" must list the topic's partitions 0 to %d, and no others`, had-1)
		}
	}
	return e.data, nil
}
