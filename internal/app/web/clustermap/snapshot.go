package clustermap

import (
	"cmp"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// mostDrawn keeps the page of a huge cluster to a few megabytes.
const mostDrawn = 20_000

// drawing is the map of a cluster as its input shows it, with what the page says of each partition.
type drawing struct {
	known *snapshot.Snapshot
	notes map[kafka.TopicPartition]string
	// struck has a word for each broker that the question is about.
	struck map[kafka.BrokerID]string
}

func newDrawing(s *snapshot.Snapshot) *drawing {
	return &drawing{known: s, notes: map[kafka.TopicPartition]string{}, struck: map[kafka.BrokerID]string{}}
}

// OfVerdict returns the map of the cluster that a verdict is about, and how many partitions it leaves out.
func OfVerdict(s *snapshot.Snapshot, v *verdict.Verdict) (m *Map, undrawn int) {
	d := newDrawing(s)
	for _, r := range v.Sorted() {
		if r.Level == verdict.Unsafe || r.Level == verdict.Allowed {
			d.note(string(r.Level)+": "+r.Cause, r.Partitions...)
		}
	}
	for _, id := range v.Struck {
		d.struck[id] = cmp.Or(v.StruckAs, "in question")
	}
	return d.finish()
}

// OfDiagnosis is [OfVerdict] for the doctor's findings.
func OfDiagnosis(s *snapshot.Snapshot, diagnosis doctor.Diagnosis) (m *Map, undrawn int) {
	d := newDrawing(s)
	for _, f := range diagnosis.Findings {
		d.note(f.Cause, f.Partition)
	}
	return d.finish()
}

// note keeps a partition's first, which is its gravest.
func (d *drawing) note(text string, ids ...kafka.TopicPartition) {
	for _, id := range ids {
		d.notes[id] = cmp.Or(d.notes[id], text)
	}
}

// finish leaves out the healthiest partitions, if there are too many.
func (d *drawing) finish() (m *Map, undrawn int) {
	m = &Map{Brokers: []Broker{}, Partitions: []Partition{}}
	for _, id := range slices.Sorted(maps.Keys(d.known.Brokers)) {
		up, _ := d.known.Up(id)
		state := map[snapshot.Answer]string{snapshot.No: "down", snapshot.Unknown: "may be down"}[up]
		m.Brokers = append(m.Brokers, Broker{ID: id, Rack: d.known.Brokers[id].Rack, Trouble: cmp.Or(d.struck[id], state)})
	}
	for _, p := range d.known.Partitions {
		m.Partitions = append(m.Partitions, d.partition(p))
	}
	if undrawn = max(len(m.Partitions)-mostDrawn, 0); undrawn > 0 {
		slices.SortStableFunc(m.Partitions, func(a, b Partition) int {
			return cmp.Or(cmp.Compare(b.Health, a.Health), cmp.Compare(len(b.Note), len(a.Note)))
		})
		m.Partitions = m.Partitions[:mostDrawn]
	}
	return m, undrawn
}

func (d *drawing) partition(p *snapshot.Partition) Partition {
	drawn := Partition{
		Name: p.ID.String(), Leader: p.Leader, Replicas: append([]kafka.BrokerID{}, p.Replicas...), ISR: append([]kafka.BrokerID{}, p.ISR...),
		Adding: p.Adding, Removing: p.Removing, Note: d.notes[p.ID],
	}
	switch {
	case !p.HasState:
		drawn.Leader, drawn.Note = kafka.NoBroker, cmp.Or(drawn.Note, "its ISR is not shown")
	case p.Leader == kafka.NoBroker:
		drawn.Health = Offline
	case len(p.ISR) < min(p.MinISR, len(p.Replicas)):
		drawn.Health = UnderMinISR
	case len(p.ISR) < len(p.Replicas)-len(p.Adding):
		drawn.Health = UnderReplicated
	}
	return drawn
}
