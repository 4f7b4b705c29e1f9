package paste

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

type znodeKind uint8

const (
	brokerList znodeKind = iota
	deletionList
	adminList
	stateZNode
	topicZNode
	configZNode
	brokerZNode
	planZNode
	controllerZNode
)

// znodePaths has the paths that matter, by kind. Each captures the chroot, and then its names.
var znodePaths = []*regexp.Regexp{
	brokerList:      regexp.MustCompile(`^(.*)/brokers/ids$`),
	deletionList:    regexp.MustCompile(`^(.*)/admin/delete_topics$`),
	adminList:       regexp.MustCompile(`^(.*)/admin$`),
	stateZNode:      regexp.MustCompile(`^(.*)/brokers/topics/([^/]+)/partitions/(\d+)/state$`),
	topicZNode:      regexp.MustCompile(`^(.*)/brokers/topics/([^/]+)$`),
	configZNode:     regexp.MustCompile(`^(.*)/config/(topic|broker|user|client)s/([^/]+)$`),
	brokerZNode:     regexp.MustCompile(`^(.*)/brokers/ids/(\d+)$`),
	planZNode:       regexp.MustCompile(`^(.*)/admin/reassign_partitions$`),
	controllerZNode: regexp.MustCompile(`^(.*)/controller$`),
}

type znode struct {
	kind  znodeKind
	names []string
}

// findZNode also learns the chroot. A listing is asked for only by ls, and a value only by get.
func (r *reader) findZNode(path string, listing bool) (znode, bool) {
	for kind, pattern := range znodePaths {
		if m := pattern.FindStringSubmatch(strings.TrimSuffix(path, "/")); m != nil && listing == (znodeKind(kind) <= adminList) {
			r.note(&zooKeeper)
			r.snapshot.Address.Chroot = cmp.Or(r.connectedAt+m[1], r.snapshot.Address.Chroot)
			return znode{znodeKind(kind), m[2:]}, true
		}
	}
	return znode{}, false
}

var (
	shellCommand = regexp.MustCompile(`(?:^|[ "'])(get|ls2?|delete|deleteall|rmr) +(?:-\w +)*(/[^ "']*)`)
	noNode       = regexp.MustCompile(`(?:Node does not exist:|NoNode for) (/\S*)`)
	children     = regexp.MustCompile(`^\[([\w, .-]*)\]$`)
	shellWrite   = regexp.MustCompile(`(?:^|[ "'])(set|create) +(?:-\w +)*(/[^ "']*) `)
)

// readWrite reports whether a line writes a znode by hand. Nothing shows that it succeeded, so the value is not the cluster's state.
// A plan is left to be read as a plan's file is.
func (r *reader) readWrite(line string) bool {
	if !mentions(line, "set ", "create ") {
		return false
	}
	m := shellWrite.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	z, ok := r.findZNode(m[2], false)
	if !ok || z.kind == planZNode {
		return false
	}
	r.pass("command", "that writes a znode by hand")
	r.warn("%s:%d writes %.100s by hand. A controller does not act on that until another is elected, so what was shown before it stands.", r.name, r.line, m[2])
	return true
}

// readShell reads the commands of the ZooKeeper shell, and the answers that are not JSON.
func (r *reader) readShell(line string) (known bool, err error) {
	if m := shellCommand.FindStringSubmatch(line); m != nil {
		// A script's commands may all come before their answers, but at a prompt each gets its own.
		if strings.Contains(line, "[zk:") || strings.Contains(line, "zookeeper-shell") {
			r.asked = nil
		}
		switch z, ok := r.findZNode(m[2], m[1][0] == 'l'); {
		case ok && (m[1] == "get" || m[1][0] == 'l'):
			r.asked = append(r.asked, z)
		case ok && z.kind == planZNode:
			r.setPlanZNode(nil, false)
			r.snapshot.PlanZNode = snapshot.Unknown // a new one may have been written since
		default:
			return false, nil
		}
		return true, nil
	}
	if m := noNode.FindStringSubmatch(line); m != nil {
		z, ok := r.findZNode(m[1], false)
		if ok {
			r.missing(z)
		} else if z, ok = r.findZNode(m[1], true); ok {
			r.answers(z.kind)
		}
		return ok, nil
	}
	if m := children.FindStringSubmatch(line); m != nil {
		return r.readChildren(m[1])
	}
	return false, nil
}

// answers takes the oldest command that awaits that kind of answer.
func (r *reader) answers(kinds ...znodeKind) (z znode, ok bool) {
	at := slices.IndexFunc(r.asked, func(z znode) bool { return slices.Contains(kinds, z.kind) })
	if at < 0 {
		return z, false
	}
	z, r.asked = r.asked[at], r.asked[at+1:]
	r.took(1, "answer", "of the ZooKeeper shell")
	return z, true
}

func (r *reader) missing(z znode) {
	if _, asked := r.answers(z.kind); !asked {
		r.took(1, "answer", "of the ZooKeeper shell")
	}
	switch z.kind {
	case planZNode:
		r.setPlanZNode(nil, false)
	case brokerZNode:
		if id, err := parseID(z.names[0]); err == nil {
			r.broker(id).Up, r.broker(id).Why = snapshot.No, "is not in /brokers/ids"
		}
	case configZNode:
		_ = r.configure(z.names[0], z.names[1], kafka.Settings{}) // a misspelt name has no settings either
	default:
	}
}

func (r *reader) readChildren(names string) (known bool, err error) {
	z, ok := r.answers(brokerList, deletionList, adminList)
	switch {
	case !ok:
	case z.kind == brokerList:
		r.live, err = ParseIDs(names)
		r.absent = "is not in /brokers/ids"
	case z.kind == deletionList:
		for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
			r.topic(name).Deleting = true
		}
	case !strings.Contains(names, "reassign_partitions"):
		r.setPlanZNode(nil, false)
	default:
		r.snapshot.Busy = true
	}
	return ok, err
}

func (r *reader) setPlanZNode(moves []kafka.Move, exists bool) {
	r.planned, r.snapshot.PlanZNode, r.snapshot.Busy = moves, snapshot.Known(exists), exists
	if !exists {
		r.forgetUnfinished()
	}
}

func nameless(what, path string) error {
	return fmt.Errorf("this is %s from ZooKeeper, but nothing says whose: keep the line \"get %s\" above it", what, path)
}

type topicJSON struct {
	Version    int
	Partitions map[string][]kafka.BrokerID
	Adding     map[string][]kafka.BrokerID `json:"adding_replicas"`
	Removing   map[string][]kafka.BrokerID `json:"removing_replicas"`
	ID         string                      `json:"topic_id"`
}

func (r *reader) readTopicZNode(t topicJSON) error {
	z, ok := r.answers(topicZNode)
	if !ok {
		return nameless("a topic's assignment", "/brokers/topics/TOPIC")
	}
	for _, number := range slices.Sorted(maps.Keys(t.Partitions)) {
		p, err := r.numbered(z.names[0], number)
		if err = cmp.Or(err, checkIDs(t.Partitions[number], t.Adding[number], t.Removing[number])); err != nil {
			return err
		}
		if len(t.Partitions[number]) == 0 {
			return fmt.Errorf("%v has no replicas", p.ID)
		}
		p.Replicas = t.Partitions[number]
		if p.moveListed = t.Adding != nil; p.moveListed {
			p.Adding, p.Removing = t.Adding[number], t.Removing[number]
		}
	}
	r.topic(z.names[0]).Partitions = len(t.Partitions)
	if t.ID != "" {
		r.note(&znodeWithID)
	} else if t.Adding != nil {
		r.note(&znodeWithMoves)
	}
	return nil
}

func (r *reader) numbered(topic, number string) (*partition, error) {
	n, err := strconv.ParseUint(number, 10, 31)
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a partition's number", number)
	}
	if err := kafka.CheckTopicName(topic); err != nil {
		return nil, err
	}
	return r.partition(kafka.TopicPartition{Topic: topic, Partition: int32(n)}), nil
}

func checkIDs(lists ...[]kafka.BrokerID) error {
	for _, ids := range lists {
		if len(ids) > limit.Brokers {
			return errTooManyBrokers
		}
		if plan.Duplicates(ids) != nil || len(ids) > 0 && slices.Min(ids) < 0 {
			return fmt.Errorf("%.60s is not a list of different brokers' ids", fmt.Sprintf("%d", ids))
		}
	}
	return nil
}

type stateJSON struct {
	Leader *kafka.BrokerID
	ISR    []kafka.BrokerID
}

func (r *reader) readStateZNode(state stateJSON) error {
	z, ok := r.answers(stateZNode)
	if !ok {
		return nameless("a partition's state", "/brokers/topics/TOPIC/partitions/N/state")
	}
	p, err := r.numbered(z.names[0], z.names[1])
	if err = cmp.Or(err, checkIDs(state.ISR)); err != nil {
		return err
	}
	if state.Leader == nil {
		return fmt.Errorf("the state of %v has no %q", p.ID, "leader")
	}
	p.Leader, p.ISR, p.HasState = max(*state.Leader, kafka.NoBroker), state.ISR, true
	return nil
}

func (r *reader) readConfigZNode(node struct{ Config kafka.Settings }) error {
	z, ok := r.answers(configZNode)
	if !ok {
		return nameless("a list of settings", "/config/topics/TOPIC")
	}
	settings := kafka.Settings{}
	maps.Copy(settings, node.Config)
	return r.configure(z.names[0], z.names[1], settings)
}

// readBrokerZNode reads a broker's registration, or /controller.
func (r *reader) readBrokerZNode(node struct {
	BrokerID *kafka.BrokerID
	Rack     string
},
) error {
	if node.BrokerID != nil {
		if _, asked := r.answers(controllerZNode); !asked {
			r.took(1, "answer", "of the ZooKeeper shell")
		}
		r.note(&zooKeeper)
		r.snapshot.Controller = node.BrokerID
		return nil
	}
	z, ok := r.answers(brokerZNode)
	if !ok {
		return nameless("a broker's registration", "/brokers/ids/ID")
	}
	id, err := parseID(z.names[0])
	if err == nil {
		b := r.broker(id)
		b.Up, b.Why, b.Rack = snapshot.Yes, "is registered", node.Rack
	}
	return err
}
