package film

import (
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/kafka"
)

// firstBrokers is how many are drawn even if they have no replica that is followed.
const firstBrokers = 6

// world is what events have told of the whole cluster.
type world struct {
	brokers []kafka.BrokerID
	links   []LinkFault
	topics  map[string]*health
	health  // of all topics
	shown   *Cluster
}

type health struct{ partitions, offline, underReplicated int }

func (h *health) count(state *kafka.PartitionState, sign int) {
	if state == nil {
		return
	}
	h.partitions += sign
	if state.Leader == kafka.NoBroker {
		h.offline += sign
	} else if len(state.ISR) < len(state.Replicas)-len(state.Adding) {
		h.underReplicated += sign
	}
}

func newWorld(c *isrsim.Cluster) world {
	w := world{topics: map[string]*health{}}
	for _, broker := range c.Brokers() {
		w.brokers = append(w.brokers, broker.ID)
	}
	return w
}

func (w *world) observeCluster(e event.Event) {
	switch e := e.(type) {
	case *event.PartitionChanged:
		if w.topics[e.Partition.Topic] == nil {
			w.topics[e.Partition.Topic] = &health{}
		}
		for _, h := range []*health{&w.health, w.topics[e.Partition.Topic]} {
			h.count(e.Old, -1)
			h.count(e.New, 1)
		}
	case *event.TopicDeleted:
		if gone := w.topics[e.Topic]; gone != nil {
			w.health = health{w.partitions - gone.partitions, w.offline - gone.offline, w.underReplicated - gone.underReplicated}
			delete(w.topics, e.Topic)
		}
	case *event.Fault:
		w.fault(e)
	}
}

func (w *world) fault(e *event.Fault) {
	switch e.Kind {
	case event.Heal:
		w.links = nil
	case event.Cut, event.Link:
		fault := LinkFault{Node: e.Broker, Peers: e.Peers, Cut: e.Kind == event.Cut, Text: clip(e.Text, maxNote)}
		// Frames share the list, so it is never changed in place.
		w.links = append(slices.DeleteFunc(slices.Clone(w.links), func(old LinkFault) bool {
			return old.Node == fault.Node && old.Cut == fault.Cut && slices.Equal(old.Peers, fault.Peers)
		}), fault)
		w.links = w.links[max(0, len(w.links)-maxLinks):]
	case event.Start:
		if at, known := slices.BinarySearch(w.brokers, e.Broker); !known && e.Broker != kafka.Quorum {
			w.brokers = slices.Insert(w.brokers, at, e.Broker)
		}
	}
}

// diskLabel says what is wrong with a broker's disk, if anything.
func (r *recorder) diskLabel(id kafka.BrokerID) string {
	m := r.engine.FindMachine(id)
	if m == nil {
		return ""
	}
	if !m.Disk.Plain() {
		switch dirs := m.Disk.States(); {
		case !slices.ContainsFunc(dirs, func(dir broker.DirState) bool { return !dir.Failed }):
			return "disk failed"
		case slices.ContainsFunc(dirs, func(dir broker.DirState) bool { return dir.Full }):
			return "disk full"
		case slices.ContainsFunc(dirs, func(dir broker.DirState) bool { return dir.Failed }):
			return "a disk failed"
		}
	}
	if m.Disk.Rate() > 0 {
		return "slow disk"
	}
	return ""
}

// drawn reports whether the page has a place for a node.
func (r *recorder) drawn(id kafka.BrokerID) bool {
	return id < 0 || slices.Contains(r.brokers[:min(len(r.brokers), firstBrokers)], id) ||
		slices.ContainsFunc(r.followed, func(f *followed) bool { return f.mirrors[id] != nil })
}
