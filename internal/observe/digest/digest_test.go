package digest

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func of(events ...event.Event) string {
	d := New()
	for _, e := range events {
		d.Observe(e)
	}
	return d.String()
}

// future is an event that the digest has never heard of.
type future struct {
	event.At
	State  *kafka.PartitionState
	Lags   map[string]float64
	Err    error
	hidden []uint8
}

func (*future) String() string { return "" }

func newFuture() *future {
	return &future{
		State: &kafka.PartitionState{ISR: []kafka.BrokerID{1, 2}}, Err: kafka.ErrRequestTimedOut, hidden: []uint8{1},
		Lags: map[string]float64{"a": 1, "b": 2, "c": 3, "d": 4, "a long name": 5},
	}
}

// A field that is added to a frequent event, and not to Observe, fails here.
func TestEveryFieldCounts(t *testing.T) {
	seen := map[string]string{of(): "no events"}
	for _, e := range []event.Event{
		&event.Appended{}, &event.HighWatermarkMoved{}, &event.Sent{}, &event.Acked{}, &event.Read{}, &event.Processed{},
		&event.RoleChanged{}, &event.PartitionChanged{}, &event.Failed{}, &event.Truncated{}, &event.Flushed{}, &event.LogStartMoved{},
	} {
		record := func(name string) {
			require.NotContains(t, seen, of(e), "%s is the same as %s", name, seen[of(e)])
			seen[of(e)] = name
		}
		v := reflect.ValueOf(e).Elem()
		record(v.Type().Name())
		var vary func(name string, v reflect.Value)
		vary = func(name string, v reflect.Value) {
			switch {
			case v.Kind() == reflect.Struct:
				for field, value := range v.Fields() {
					vary(name+"."+field.Name, value)
				}
				return
			case v.Type() == reflect.TypeFor[event.Values]():
				return
			case v.Kind() == reflect.Pointer:
				v.Set(reflect.New(v.Type().Elem()))
				vary(name, v.Elem())
			case v.Kind() == reflect.Slice:
				v.Set(reflect.MakeSlice(v.Type(), 1, 1))
				vary(name+"[0]", v.Index(0))
			case v.CanUint():
				v.SetUint(1)
			case v.CanInt():
				v.SetInt(1)
			case v.Kind() == reflect.Bool:
				v.SetBool(true)
			default:
				v.SetString("x")
			}
			record(name)
			v.SetZero()
		}
		vary(v.Type().Name(), v)
	}
}

func TestUnknownEventsCountByContent(t *testing.T) {
	want := of(newFuture())
	for range 20 {
		require.Equal(t, want, of(newFuture()), "neither addresses nor map order count")
	}
	for name, change := range map[string]func(*future){
		"behind a pointer": func(f *future) { f.State.ISR = []kafka.BrokerID{2, 1} },
		"another list":     func(f *future) { f.State.ISR, f.State.ELR = nil, f.State.ISR },
		"nil":              func(f *future) { f.State = nil },
		"in a map":         func(f *future) { f.Lags["a"], f.Lags["b"] = 2, 1 },
		"in an interface":  func(f *future) { f.Err = kafka.ErrNetworkException },
		"unexported":       func(f *future) { f.hidden[0]++ },
	} {
		f := newFuture()
		change(f)
		assert.NotEqual(t, want, of(f), name)
	}
}

func TestOrderCounts(t *testing.T) {
	a, b := &event.Appended{}, &event.Acked{}
	assert.NotEqual(t, of(a, b), of(b, a))
}

func TestTheSameOnEveryMachine(t *testing.T) {
	assert.Equal(t, "1726414021833064", of(
		&event.HighWatermarkMoved{Replica: event.Replica{Partition: kafka.TopicPartition{Topic: "orders"}, Broker: 1}, To: 5},
		&event.TopicDeleted{At: event.At{Time: 1 << 40}, Topic: "orders"},
	))
}

func BenchmarkAppended(b *testing.B) {
	d, e := New(), &event.Appended{Replica: event.Replica{Partition: kafka.TopicPartition{Topic: "orders"}}}
	b.ReportAllocs()
	for b.Loop() {
		d.Observe(e)
	}
}
