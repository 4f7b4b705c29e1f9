package film

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/app/web/clustermap"
	"github.com/isrsim/isrsim/internal/observe/implicit"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// mapRows is how many changes of partitions get their exact time, at about 40 bytes each.
	mapRows = 40_000
	// fewMoves is how many moves at once show each percent of their progress. More show each tenth.
	fewMoves = 50
)

// MapChange is what differs in the map of the whole cluster from the change before.
// It has a time of its own, since a partition that is not followed changes between frames.
type MapChange struct {
	Time time.Duration `json:"time"`
	// Gathered means that it holds all that has happened since the change before, and only the last of it at Time.
	Gathered   bool                `json:"gathered,omitempty"`
	Brokers    []clustermap.Broker `json:"brokers,omitempty"`
	Groups     []clustermap.Group  `json:"groups,omitempty"`
	Partitions []MapRow            `json:"partitions,omitempty"`
}

// MapRow is the fields of a [clustermap.Partition], or only the name of one that is deleted.
// It has no keys, which would be most of a large film. static/atlas.js puts them back.
type MapRow []any

func mapRow(p clustermap.Partition) MapRow {
	row := MapRow{p.Name, p.Health, p.Leader, p.Replicas, p.ISR, p.Lost, p.Adding, p.Removing, p.Copied}
	switch {
	case p.Replicas == nil:
		row = row[:1]
	case len(p.Adding)+len(p.Removing) > 0:
	case p.Lost > 0:
		row = row[:6]
	default:
		row = row[:5]
	}
	return row
}

func (row MapRow) name() string {
	name, _ := row[0].(string)
	return name
}

func (row MapRow) lost() (lost int64) {
	if len(row) > 5 {
		lost, _ = row[5].(int64)
	}
	return lost
}

// atlas is the map as the film has it so far.
type atlas struct {
	brokers    map[kafka.BrokerID]clustermap.Broker
	groups     map[string]clustermap.Group
	partitions map[string]clustermap.Partition
	// busy are looked at with each frame: those that are moving, and those that have had traffic.
	busy []kafka.TopicPartition
	seen map[kafka.TopicPartition]bool // in busy

	moves, rows int
	surveyed    [2]uint64 // how things stood at the last look at everything

	last  *MapChange
	frame int            // the one that has last
	began time.Duration  // when last was opened
	index map[string]int // of last's partitions
}

// chart brings the map up to date after an event, and after any frame that the event got.
func (r *recorder) chart(e event.Event) {
	tp, named := implicit.PartitionOf(e)
	switch e.(type) {
	case *event.Fault, *event.BrokerExited, *event.MembershipChanged, *event.TopicDeleted:
		r.chartAll()
	case *event.PartitionChanged, *event.RoleChanged, *event.Truncated, *event.LogDiscarded:
		r.chartOne(tp)
		if tp.Topic == kafka.OffsetsTopic {
			r.chartGroups(clustermap.Groups(r.engine))
		}
	case *event.RebalanceStarted, *event.RebalanceEnded, *event.CoordinatorLoaded, *event.CoordinatorUnloaded, *event.MemberLeft, *event.CoordinatorFound:
		r.chartGroups(clustermap.Groups(r.engine))
	case *event.Acked, *event.Appended: // a deposed leader's answer is a loss, and a copy may undo one
		if named {
			r.atlas.watch(tp)
		}
	}
}

// chartFrame looks at what changes without an event of its own: progress, and settings.
func (r *recorder) chartFrame(opens bool) {
	a := &r.atlas
	if opens || a.partitions == nil {
		r.chartAll()
	}
	for _, f := range r.followed {
		a.watch(f.id)
	}
	busy := a.busy
	a.busy, a.seen = nil, nil
	for _, tp := range busy {
		r.chartOne(tp)
	}
}

func (a *atlas) watch(tp kafka.TopicPartition) {
	if a.seen == nil {
		a.seen = map[kafka.TopicPartition]bool{}
	}
	if !a.seen[tp] {
		a.seen[tp], a.busy = true, append(a.busy, tp)
	}
}

func (r *recorder) chartAll() {
	a := &r.atlas
	if a.partitions == nil {
		a.brokers, a.groups, a.partitions = map[kafka.BrokerID]clustermap.Broker{}, map[string]clustermap.Group{}, map[string]clustermap.Partition{}
	}
	// A change of min.insync.replicas is no event, and shows only in the health.
	mark := [2]uint64{r.engine.Changes() + 1, uint64(len(r.engine.Health().UnderMinISR))}
	if a.surveyed == mark {
		return
	}
	a.surveyed = mark
	m := clustermap.Look(r.engine)
	for _, broker := range m.Brokers {
		if old, known := a.brokers[broker.ID]; !known || old != broker {
			change := r.mapChange()
			a.brokers[broker.ID], change.Brokers = broker, append(change.Brokers, broker)
		}
	}
	r.chartGroups(m.Groups)
	for _, p := range m.Partitions {
		r.chartRow(p)
	}
	if len(a.partitions) > len(m.Partitions) {
		left := map[string]bool{}
		for _, p := range m.Partitions {
			left[p.Name] = true
		}
		for _, name := range slices.Sorted(maps.Keys(a.partitions)) {
			if !left[name] {
				r.chartRow(clustermap.Partition{Name: name})
			}
		}
	}
}

func (r *recorder) chartGroups(groups []clustermap.Group) {
	for _, group := range groups {
		if r.atlas.groups[group.Name] != group {
			change := r.mapChange()
			r.atlas.groups[group.Name], change.Groups = group, append(change.Groups, group)
		}
	}
}

func (r *recorder) chartOne(tp kafka.TopicPartition) {
	if r.implicit.Has(tp.Topic) {
		return
	}
	if p, exists := clustermap.LookAt(r.engine, tp); exists {
		r.chartRow(p)
		if len(p.Adding) > 0 {
			r.atlas.watch(tp)
		}
	}
}

func (r *recorder) chartRow(p clustermap.Partition) {
	a := &r.atlas
	old := a.partitions[p.Name]
	if a.moves += min(len(p.Adding), 1) - min(len(old.Adding), 1); a.moves > fewMoves && p.Copied != nil {
		p.Copied = new(*p.Copied / 10 * 10)
	}
	if sameRow(old, p) {
		return
	}
	if a.partitions[p.Name] = p; p.Replicas == nil {
		delete(a.partitions, p.Name)
	}
	change := r.mapChange()
	if at, has := a.index[p.Name]; has {
		change.Partitions[at] = mapRow(p)
		return
	}
	a.index[p.Name], change.Partitions = len(change.Partitions), append(change.Partitions, mapRow(p))
	a.rows++
}

// sameRow spares a look at thousands of partitions the cost of reflection.
func sameRow(a, b clustermap.Partition) bool {
	return a.Name == b.Name && a.Health == b.Health && a.Leader == b.Leader && a.Lost == b.Lost &&
		slices.Equal(a.Replicas, b.Replicas) && slices.Equal(a.ISR, b.ISR) && slices.Equal(a.Adding, b.Adding) &&
		slices.Equal(a.Removing, b.Removing) && (a.Copied == b.Copied || reflect.DeepEqual(a.Copied, b.Copied))
}

// mapChange returns the change that is of now. Once the rows are spent, one change gathers ever more time.
func (r *recorder) mapChange() *MapChange {
	a, now, frame := &r.atlas, r.cluster.Now(), len(r.Frames)-1
	switch {
	case a.last != nil && a.last.Time == now && a.frame == frame:
		return a.last
	case a.last != nil && a.rows > cmp.Or(r.options.mapRows, mapRows) && now-a.began <= a.began/3:
		r.Frames[a.frame].Map = r.Frames[a.frame].Map[:len(r.Frames[a.frame].Map)-1]
		a.last.Gathered = true
	default:
		a.last, a.began, a.index = &MapChange{}, now, map[string]int{}
	}
	a.last.Time, a.frame = now, frame
	r.Frames[frame].Map = append(r.Frames[frame].Map, a.last)
	return a.last
}

// UnseenLoss returns the partition that ends with the most records lost, unless one that is followed has lost any.
func (r *Recording) UnseenLoss() (worst string) {
	lost := map[string]int64{}
	for _, frame := range r.Frames {
		for _, change := range frame.Map {
			for _, row := range change.Partitions {
				lost[row.name()] = row.lost()
			}
		}
	}
	if slices.ContainsFunc(r.Partitions, func(name string) bool { return lost[name] > 0 }) {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(lost)) {
		if lost[name] > lost[worst] {
			worst = name
		}
	}
	return worst
}
