package film

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// arrival brings the recorder in after a step that may emit no event, such as
// a fetch that tells a leader how far a follower is.
type arrival struct {
	event.At
	message *Message // nil if it is only time for a sample
}

func (*arrival) String() string { return "a message arrives" }

// trace sees every message, in the middle of a step.
func (r *recorder) trace(d network.Delivery) event.Event {
	r.spend()
	if r.detailed(d.Arrives) {
		if m := r.describe(d); m != nil {
			return &arrival{message: m}
		}
	}
	if r.stale && r.due(d.Arrives, r.Latency) {
		return &arrival{}
	}
	return nil
}

// describe returns nil for a message that is routine, or about what is not drawn.
func (r *recorder) describe(d network.Delivery) *Message {
	labelled, ok := d.Message.(node.Labelled)
	if !ok || d.From == d.To || !r.drawn(d.From) || !r.drawn(d.To) {
		return nil
	}
	label := labelled.Label(d.Answer)
	m := &Message{From: d.From, To: d.To, Sent: d.Sent, Arrives: d.Arrives, Text: label.Text, Kind: "request"}
	if label.Partition != (kafka.TopicPartition{}) {
		if r.find(label.Partition) == nil {
			return nil
		}
		m.Partition = label.Partition.String()
	}
	switch {
	case label.Text == "":
		return nil
	case label.Err != kafka.NoError:
		m.Kind, m.Text = "error", label.Err.Error()
	case label.Records > 0:
		m.Kind = "records"
	case d.Answer:
		m.Kind = "answer"
	}
	// A fetcher that is refused asks the same again and again, and once is enough to see.
	if d.From >= 0 && d.To >= 0 && m.Partition != "" {
		link, text := [2]kafka.BrokerID{d.From, d.To}, m.Partition+m.Text
		if r.lastLabel[link] == text {
			return nil
		}
		r.lastLabel[link] = text
	}
	return m
}

func (r *recorder) arrive(a *arrival) {
	weight := Sample
	if a.message != nil {
		weight = Step
		r.Messages = append(r.Messages, *a.message)
		r.bytes += 120
	}
	if weight, ok := r.admit(a.Time, weight, r.Latency); ok {
		r.shoot(a.Time, weight, false)
	}
}

// markDepartures adds a frame wherever a message sets out between two, so that playing slows down for its flight.
func (r *recorder) markDepartures() {
	var departures []Frame
	for _, m := range r.Messages {
		// Of a message that was held up, only the end of the way is worth slowing down for.
		at := max(m.Sent, m.Arrives-r.Latency*11/10)
		next, found := slices.BinarySearchFunc(r.Frames, Frame{Time: at}, byTime)
		if !found && next > 0 {
			departures = append(departures, Frame{Time: at, Line: r.Frames[next-1].Line, Bare: true, Weight: Step})
		}
	}
	slices.SortFunc(departures, byTime)
	departures = slices.CompactFunc(departures, func(a, b Frame) bool { return a.Time == b.Time })
	r.Frames = append(r.Frames, departures...)
	slices.SortStableFunc(r.Frames, byTime)
}

func byTime(a, b Frame) int { return cmp.Compare(a.Time, b.Time) }
