// Package event is everything that can be observed in a cluster, as typed values.
//
// Narration, metrics, the digest and the checker all read this one stream.
// Events are pointers to the structs of this package: tell them apart with a
// type switch, and ignore the types that you do not know, because more will come.
package event

import (
	"reflect"
	"time"
)

// Event is one thing that happened. Its String is a sentence for someone who is
// learning Kafka, without the time.
type Event interface {
	String() string
	// Stamp returns the event's time, which whoever delivers the event sets.
	Stamp() *At
}

// At is the part that every event has.
type At struct {
	// Time counts from the start of the cluster.
	Time time.Duration
}

// Stamp returns a itself.
func (a *At) Stamp() *At { return a }

// Clone returns a copy of e. A node reuses the frequent events that it emits, so
// code that is handed one directly clones it to keep it. A cluster's listeners
// get clones. The lists in an event never change, and are shared.
func Clone(e Event) Event {
	switch e := e.(type) { // the most frequent, without reflection
	case *Appended:
		return new(*e)
	case *HighWatermarkMoved:
		return new(*e)
	case *Sent:
		return new(*e)
	case *Acked:
		return new(*e)
	}
	original := reflect.ValueOf(e).Elem()
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	return clone.Interface().(Event)
}
