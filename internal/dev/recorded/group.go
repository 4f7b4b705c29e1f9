package recorded

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// groupKey stands for the key of any record of the offsets topic that is no commit.
const groupKey = "group"

// Decode spells out a record of the offsets topic, which is in Kafka's format on both sides. A commit becomes
// group/partition and its offset. The other records have times and random ids, so only their place counts.
func (r *Record) Decode() error {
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

// History is what the commands so far have done with groups. It decides what of them can be compared.
type History struct {
	// Groups has every group that was used.
	Groups []string
	// OwnOffsetsTopic says that the scenario created the offsets topic. Otherwise its replicas are drawn at random.
	OwnOffsetsTopic bool
	// Consumed says that a consumer has run. How often that commits depends on how its fetches fall.
	Consumed bool
}

// Note takes in a command that was carried out.
func (h *History) Note(command script.Command) {
	switch c := command.(type) {
	case *script.Topic:
		h.OwnOffsetsTopic = h.OwnOffsetsTopic || c.Name == kafka.OffsetsTopic && len(h.Groups) == 0
	case *script.Commit:
		h.use(c.Group)
	case *script.Consume:
		h.use(c.Group)
		h.Consumed = true
	}
}

func (h *History) use(group string) {
	if name := GroupName(group); !slices.Contains(h.Groups, name) {
		h.Groups = append(h.Groups, name)
	}
}

// drawn reports whether there may be an offsets topic that the cluster placed by itself.
func (h *History) drawn() bool { return len(h.Groups) > 0 && !h.OwnOffsetsTopic }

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
	broker, err := c.Broker(state.Coordinator)
	g := Group{
		Name: name, Coordinator: state.Coordinator, Loaded: state.Loaded && err == nil && broker.Status == isrsim.Running,
		State: state.State, ServerSide: state.Protocol == "consumer", Generation: int32(state.Generation), Committed: state.Committed,
	}
	for _, m := range state.Members {
		g.Members = append(g.Members, Member{Client: m.ClientID, Partitions: m.Partitions})
	}
	return g
}

func (g Group) facts(drawn bool) string {
	text := "coordinator=" + g.Coordinator.String()
	if drawn && g.Coordinator != kafka.NoBroker {
		text = "coordinator=any"
	}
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

// drawnFacts has what does not depend on where the offsets topic was placed: its sizes, and what its leaders hold.
func (h *History) drawnFacts(partitions []Partition, facts map[string]string) {
	var replicas, inSync, offline int
	for _, p := range partitions {
		if replicas, inSync = replicas+len(p.Replicas), inSync+len(p.ISR); p.Leader == kafka.NoBroker {
			offline++
		}
		for _, l := range p.Logs {
			if l.Broker != p.Leader || l.LEO == 0 {
				continue
			}
			l.Epochs, l.Records = nil, slices.Clone(l.Records)
			for i := range l.Records {
				l.Records[i].Epoch = kafka.NoEpoch
			}
			facts[p.ID.String()+"@leader"] = h.offsetsFacts(l)
		}
	}
	if len(partitions) > 0 {
		facts[kafka.OffsetsTopic] = fmt.Sprintf("partitions=%d replicas=%d in-sync=%d offline=%d", len(partitions), replicas, inSync, offline)
	}
}

// offsetsFacts spells a log of the offsets topic: all of it or, once a consumer has run, the last commit of each key.
func (h *History) offsetsFacts(l Log) string {
	if !h.Consumed {
		return l.facts()
	}
	last := map[string]string{}
	for _, r := range l.Records {
		if r.Key != groupKey {
			last[r.Key] = r.text()
		}
	}
	return "last=" + list(slices.Sorted(maps.Values(last)))
}
