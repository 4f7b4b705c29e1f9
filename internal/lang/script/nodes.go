package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Nodes is whom a fault strikes, of which one field is set. A role is looked up when its command runs.
type Nodes struct {
	IDs         []kafka.BrokerID
	Rack        string
	Leader      kafka.TopicPartition
	Coordinator string // of this group or, if there is none of that name, of this transactional id
	Controller  bool
}

const nodesUsage = "LIST|rack=NAME|leader=P|coordinator=GROUP|controller"

// String returns the nodes as a command spells them.
func (n Nodes) String() string {
	switch {
	case n.Rack != "":
		return "rack=" + quote(n.Rack)
	case n.Leader.Topic != "":
		return "leader=" + n.Leader.String()
	case n.Coordinator != "":
		return "coordinator=" + quote(n.Coordinator)
	case n.Controller:
		return "controller"
	}
	return kafka.FormatBrokers(n.IDs)
}

// or returns the nodes or, if none is set, one node.
func (n Nodes) or(id kafka.BrokerID) Nodes {
	if n.IDs == nil && n.Rack == "" && n.Leader.Topic == "" && n.Coordinator == "" && !n.Controller {
		n.IDs = []kafka.BrokerID{id}
	}
	return n
}

// nodesArg binds a single node to one, and anything else to many.
func nodesArg(one *kafka.BrokerID, many *Nodes, named ...kafka.BrokerID) part {
	read := func(word string) (err error) {
		*one = kafka.NoBroker
		if *many, err = parseNodes(word, named); len(many.IDs) == 1 {
			*one, *many = many.IDs[0], Nodes{}
		}
		return err
	}
	return part{name: aBroker, keyed: true, field: field{
		read: read, print: func() string { return many.or(*one).String() },
		choices: []string{"quorum", "controller", "rack=", "leader=", "coordinator="},
	}}
}

func parseNodes(word string, named []kafka.BrokerID) (n Nodes, err error) {
	key, op, text := cutOperator(word)
	switch key = strings.ToLower(key); {
	case op == "" && key == "controller":
		n.Controller = true
	case op == "":
		if n.IDs, err = nodes(named...).parse(word); err != nil && !strings.Contains(word, ",") {
			err = fmt.Errorf("%w, or else a list, rack=NAME, leader=P, coordinator=GROUP or controller", err)
		}
	case op != "=" || !slices.Contains([]string{"rack", "leader", "coordinator"}, key):
		err = fmt.Errorf("%s names no broker: begin with %s", shown(word), nodesUsage)
	case unquote(text) == "":
		err = errors.New(key + "= needs a name")
	case key == "rack":
		n.Rack = unquote(text)
	case key == "leader":
		n.Leader, err = partitionName.parse(text)
	default:
		n.Coordinator = unquote(text)
	}
	return n, err
}

func (sc *scope) needNodes(n Nodes) {
	switch {
	case n.Rack != "":
		sc.needRack(n.Rack)
	case n.Leader.Topic != "":
		sc.needPartition(n.Leader)
	case n.Coordinator != "":
		if _, isTxn := sc.clients().txns[n.Coordinator]; !isTxn {
			sc.needGroup(n.Coordinator)
		}
	case n.Controller && sc.profile != nil && sc.profile.Metadata() == kafka.KRaft:
		sc.warn("under KRaft the controller is no broker, so this strikes the whole quorum: to lose only its leader, write failover")
	}
	sc.needBrokers(n.IDs...)
}

func (sc *scope) addRack(name string) {
	if name != "" {
		sc.racks[name] = true
	}
}

func (sc *scope) needRack(name string) {
	switch {
	case sc.brokers == nil || sc.racks[name]:
	case len(sc.racks) == 0:
		sc.failf("there is no rack %s: give each broker one, as in cluster racks=a,b,c", shown(name))
	default:
		sc.failf("there is no rack %s: %s", shown(name), hint(name, slices.Sorted(maps.Keys(sc.racks))))
	}
}

// find looks the nodes up.
func (s *Session) find(n Nodes) *isrsim.Nodes {
	switch {
	case n.Rack != "":
		return s.cluster.Rack(n.Rack)
	case n.Leader.Topic != "":
		return s.cluster.Partition(n.Leader).Leader()
	case n.Coordinator != "" && s.scope().onlyTxn(n.Coordinator):
		return s.cluster.Transaction(n.Coordinator).Coordinator()
	case n.Coordinator != "":
		return s.cluster.Group(n.Coordinator).Coordinator()
	case n.Controller:
		return s.cluster.ControllerNode()
	}
	return s.cluster.Nodes(n.IDs...)
}

// checkRack warns of a consumer's rack that the brokers will not heed.
func (sc *scope) checkRack(consumer kafka.Settings) {
	if config, err := sc.profile.ConsumerConfig(consumer); err == nil && sc.defaults != nil {
		if warning := engine.RackWarning(config, sc.defaults); warning != "" {
			sc.warn(warning)
		}
	}
}
