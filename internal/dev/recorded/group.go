package recorded

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// groupKey stands for the key of any record of the offsets topic that is no commit.
const groupKey = "group"

// decodeCommit spells a commit as group/partition and its offset.
// The offsets topic's other records have times and random ids, so only their place counts.
func (r *Record) decodeCommit() error {
	const lastCommitKind = 1 // a key begins with its kind
	var key kmsg.OffsetCommitKey
	var value kmsg.OffsetCommitValue
	err := key.ReadFrom([]byte(r.Key))
	if key.Version > lastCommitKind {
		r.Key, r.Value = groupKey, Counted
		return nil
	}
	if r.Key = fmt.Sprintf("%s/%s-%d", key.Group, key.Topic, key.Partition); err == nil && !r.Tombstone {
		err = value.ReadFrom([]byte(r.Value))
		r.Value = strconv.FormatInt(value.Offset, 10)
	}
	return err
}

// GroupName returns the group of a command that may have named none.
func GroupName(named string) string { return cmp.Or(named, "app") }

// Group is a group as its coordinator has it.
type Group struct {
	Name        string
	Coordinator kafka.BrokerID
	// Loaded says that the coordinator answers. The rest counts only then.
	Loaded bool
	State  kafka.GroupState
	// ServerSide means that it uses KIP-848's protocol.
	ServerSide bool
	Generation int32
	Committed  map[kafka.TopicPartition]int64
	Members    []Member
}

// Member is a member of a group. It goes by its client's id, since its own is random.
type Member struct {
	Client     string
	Partitions []kafka.TopicPartition
}

// observeGroup returns the model's group. A coordinator that is paused could not be asked.
func observeGroup(c *isrsim.Cluster, name string) Group {
	state := c.Group(name).State()
	id := named(c, state.Coordinator)
	g := Group{
		Name: name, Coordinator: id, Loaded: state.Loaded && running(c, id),
		State: state.State, ServerSide: state.Protocol == "consumer", Generation: int32(state.Generation), Committed: state.Committed,
	}
	for _, m := range state.Members {
		g.Members = append(g.Members, Member{Client: m.ClientID, Partitions: m.Partitions})
	}
	return g
}

// named returns a coordinator as brokers name it. Before 2.3 a dead controller can stay the leader of its partitions.
func named(c *isrsim.Cluster, leader kafka.BrokerID) kafka.BrokerID {
	if b, err := c.Broker(leader); err != nil || !b.Registered {
		return kafka.NoBroker
	}
	return leader
}

func (g Group) facts(drawn bool) string {
	text := coordinatorText(g.Coordinator, drawn)
	if !g.Loaded {
		return text
	}
	var committed, members []string
	for _, tp := range slices.SortedFunc(maps.Keys(g.Committed), kafka.TopicPartition.Compare) {
		committed = append(committed, fmt.Sprintf("%v:%d", tp, g.Committed[tp]))
	}
	for _, m := range g.Members {
		partitions := fmt.Sprint(slices.SortedFunc(slices.Values(m.Partitions), kafka.TopicPartition.Compare))
		if g.ServerSide {
			partitions = ":" + strconv.Itoa(len(m.Partitions)) // which ones goes by ids that are random
		}
		members = append(members, m.Client+partitions)
	}
	slices.Sort(members)
	if text += " state=" + string(g.State); !g.ServerSide {
		text += fmt.Sprintf(" generation=%d", g.Generation)
	}
	return text + " committed=" + list(committed) + " members=" + list(members)
}

// logFacts spells all of a log or, for the offsets topic once a consumer has run, the last commit of each key.
func (h *History) logFacts(topic string, l Log) string {
	if topic != kafka.OffsetsTopic || !h.Consumed {
		return l.facts()
	}
	last := map[string]string{}
	for _, r := range l.Records {
		if r.Key != groupKey && !r.Marker {
			last[r.Key] = r.text()
		}
	}
	return "last=" + list(slices.Sorted(maps.Values(last)))
}
