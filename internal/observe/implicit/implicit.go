// Package implicit knows which topics Kafka created for itself, on first use. Nobody asked for
// them, so counts over the whole cluster, tables and narration leave them out.
package implicit

import (
	"reflect"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// Topics is learnt from events. The zero Topics has none.
type Topics struct {
	names []string
	// own has the internal topics that the user created. A broker that has not yet heard of one may still ask for it.
	own []string
}

// Has reports whether a topic was created on first use.
func (t *Topics) Has(topic string) bool { return len(t.names) > 0 && slices.Contains(t.names, topic) }

// Names returns the topics. The list must not be changed.
func (t *Topics) Names() []string { return t.names }

// Observe takes the next event.
func (t *Topics) Observe(e event.Event) {
	switch e := e.(type) {
	case *event.InternalTopicRequested:
		if !t.Has(e.Topic) && !slices.Contains(t.own, e.Topic) {
			t.names = append(t.names, e.Topic)
		}
	case *event.PartitionChanged:
		if name := e.Partition.Topic; e.Old == nil && e.Partition.Partition == 0 && strings.HasPrefix(name, "__") && !t.Has(name) {
			t.own = append(t.own, name)
		}
	case *event.TopicDeleted:
		deleted := func(name string) bool { return name == e.Topic }
		t.names, t.own = slices.DeleteFunc(slices.Clone(t.names), deleted), slices.DeleteFunc(t.own, deleted)
	}
}

// Hides takes the next event, and reports whether it is about a partition of one of the topics.
func (t *Topics) Hides(e event.Event) bool {
	if t.Observe(e); len(t.names) == 0 {
		return false
	}
	tp, ok := PartitionOf(e)
	return ok && t.Has(tp.Topic)
}

// PartitionOf returns the partition that an event is about, if there is one.
func PartitionOf(e event.Event) (kafka.TopicPartition, bool) {
	switch e := e.(type) {
	case *event.Appended:
		return e.Partition, true
	case *event.HighWatermarkMoved:
		return e.Partition, true
	case *event.Sent:
		return e.Partition, true
	case *event.Acked:
		return e.Partition, true
	case *event.Read:
		return e.Partition, true
	case *event.Processed:
		return e.Partition, true
	case *event.OffsetCommitted:
		return e.Partition, true
	case *event.CommitAppended, *event.CommitAnswered:
		return kafka.TopicPartition{}, false
	}
	// Any other event about a partition names it in the same field.
	if field := reflect.ValueOf(e).Elem().FieldByName("Partition"); field.IsValid() {
		return reflect.TypeAssert[kafka.TopicPartition](field)
	}
	return kafka.TopicPartition{}, false
}
