package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web/clustermap"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// mostDrawn keeps the page of a huge cluster to a few megabytes.
const mostDrawn = 20_000

// drawing is the map of a cluster as its input shows it, with what the page says of each partition.
type drawing struct {
	known *snapshot.Snapshot
	notes map[kafka.TopicPartition][]string
	// struck has a word for each broker that the question is about.
	struck map[kafka.BrokerID]string
}

func newDrawing(s *snapshot.Snapshot) *drawing {
	return &drawing{known: s, notes: map[kafka.TopicPartition][]string{}, struck: map[kafka.BrokerID]string{}}
}

// note marks some partitions, and returns the names of those that should lead to this place on the page.
func (d *drawing) note(text string, ids ...kafka.TopicPartition) (anchors []string) {
	for _, id := range ids {
		if d.notes[id] == nil && len(d.notes) < mostDrawn {
			anchors = append(anchors, id.String())
		}
		if !slices.Contains(d.notes[id], text) {
			d.notes[id] = append(d.notes[id], text)
		}
	}
	return anchors
}

// finish returns the map, and how many partitions it leaves out. Those that are well go first.
func (d *drawing) finish() (m *clustermap.Map, undrawn int) {
	m = &clustermap.Map{Brokers: []clustermap.Broker{}, Partitions: []clustermap.Partition{}}
	for _, id := range slices.Sorted(maps.Keys(d.known.Brokers)) {
		up, _ := d.known.Up(id)
		state := map[snapshot.Answer]string{snapshot.No: "down", snapshot.Unknown: "may be down"}[up]
		m.Brokers = append(m.Brokers, clustermap.Broker{ID: id, Rack: d.known.Brokers[id].Rack, Trouble: cmp.Or(d.struck[id], state)})
	}
	for _, p := range d.known.Partitions {
		m.Partitions = append(m.Partitions, d.partition(p))
	}
	if undrawn = max(len(m.Partitions)-mostDrawn, 0); undrawn > 0 {
		slices.SortStableFunc(m.Partitions, func(a, b clustermap.Partition) int {
			return cmp.Or(cmp.Compare(b.Health, a.Health), cmp.Compare(len(b.Note), len(a.Note)))
		})
		m.Partitions = m.Partitions[:mostDrawn]
	}
	return m, undrawn
}

func (d *drawing) partition(p *snapshot.Partition) clustermap.Partition {
	drawn := clustermap.Partition{
		Name: p.ID.String(), Leader: p.Leader, Replicas: append([]kafka.BrokerID{}, p.Replicas...), ISR: append([]kafka.BrokerID{}, p.ISR...),
		Adding: p.Adding, Removing: p.Removing,
	}
	notes := d.notes[p.ID]
	switch {
	case !p.HasState:
		drawn.Leader, notes = kafka.NoBroker, append(slices.Clip(notes), "its ISR is not shown")
	case p.Leader == kafka.NoBroker:
		drawn.Health = clustermap.Offline
	case len(p.ISR) < min(p.MinISR, len(p.Replicas)):
		drawn.Health = clustermap.UnderMinISR
	case len(p.ISR) < len(p.Replicas)-len(p.Adding):
		drawn.Health = clustermap.UnderReplicated
	}
	drawn.Note = strings.Join(notes, "; ")
	return drawn
}
