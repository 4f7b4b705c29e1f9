package group_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// rig is a cluster with topic t of four partitions, to which a test sends the requests of group g by hand.
type rig struct {
	*isrsim.Cluster
	t      testing.TB
	engine *engine.Cluster
	events []event.Event
}

func tp(n int32) kafka.TopicPartition { return kafka.TopicPartition{Topic: "t", Partition: n} }

var nobody = protocol.Member{Group: "g", Generation: protocol.NoGeneration}

// bareRig has not yet used the offsets topic. settings are names and values in turn.
func bareRig(t testing.TB, version string, brokers int, settings ...string) *rig {
	t.Helper()
	config := isrsim.Config{Kafka: version, Brokers: brokers, Seed: 1, Settings: kafka.Settings{"offsets.topic.num.partitions": "1"}}
	for i := 0; i < len(settings); i += 2 {
		config.Settings[settings[i]] = settings[i+1]
	}
	c, err := isrsim.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	r := &rig{Cluster: c, t: t, engine: (*engine.Cluster)(c)}
	c.Listen(func(e event.Event) { r.events = append(r.events, e) })
	r.createTopic("t", 4)
	return r
}

func newRig(t testing.TB, version string, settings ...string) *rig {
	t.Helper()
	r := bareRig(t, version, 3, append([]string{"group.initial.rebalance.delay.ms", "0"}, settings...)...)
	r.find()
	return r
}

func (r *rig) createTopic(name string, partitions int) {
	r.t.Helper()
	_, err := r.CreateTopic(r.t.Context(), name, isrsim.Topic{Partitions: partitions})
	require.NoError(r.t, err)
}

func (r *rig) wait(d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.Wait(r.t.Context(), d))
}

func (r *rig) until(holds func() bool) {
	r.t.Helper()
	for start := r.Now(); !holds(); r.wait(max((r.Now()-start)/8, time.Millisecond)) {
		require.Less(r.t, r.Now()-start, 10*time.Minute, "the condition never held")
	}
}

func (r *rig) state() isrsim.GroupState { return r.Group("g").State() }

// find has the offsets topic created, and waits until the group has a coordinator whose followers are fetching.
func (r *rig) find() {
	r.t.Helper()
	r.until(func() bool {
		request := &protocol.FindCoordinator{Group: "g"}
		r.await(r.sendTo(1, request))
		return request.Err == kafka.NoError && r.state().Loaded
	})
	r.wait(2 * time.Second)
}

// sendTo returns whether the request has been answered.
func (r *rig) sendTo(broker kafka.BrokerID, request node.Message) *bool {
	answered := new(false)
	require.NoError(r.t, r.engine.Look(func() error {
		r.engine.Clients().Request(broker, request, time.Hour, func(err kafka.Error) { *answered = err == kafka.NoError })
		return nil
	}))
	return answered
}

func (r *rig) send(request node.Message) *bool { return r.sendTo(r.state().Coordinator, request) }

func (r *rig) await(answers ...*bool) {
	r.t.Helper()
	for _, answered := range answers {
		r.until(func() bool { return *answered })
	}
}

// ask sends a request to the coordinator, and returns it with its answer.
func ask[R node.Message](r *rig, request R) R {
	r.t.Helper()
	r.await(r.send(request))
	return request
}

func commitOf(from protocol.Member, partition kafka.TopicPartition, offset int64) *protocol.OffsetCommit {
	return &protocol.OffsetCommit{Member: from, Offsets: []protocol.Offset{{Partition: partition, Offset: offset, LeaderEpoch: kafka.NoEpoch}}}
}

func (r *rig) commit(from protocol.Member, offset int64) kafka.Error {
	r.t.Helper()
	return ask(r, commitOf(from, tp(0), offset)).Err
}

// committed returns the offset of t-0 as a tool is told it.
func (r *rig) committed() int64 {
	r.t.Helper()
	answer := ask(r, &protocol.OffsetFetch{Member: nobody, Offsets: []protocol.Offset{{Partition: tp(0)}}, Unstable: true})
	require.Equal(r.t, kafka.NoError, answer.Err)
	return answer.Offsets[0].Offset
}

// followers returns the brokers that do not coordinate the group.
func (r *rig) followers() (others []kafka.BrokerID) {
	for _, b := range r.Brokers() {
		if b.ID != r.state().Coordinator {
			others = append(others, b.ID)
		}
	}
	return others
}

// failOver stops the coordinator, and starts it again once another has loaded the group.
func (r *rig) failOver() {
	r.t.Helper()
	old := r.state().Coordinator
	require.NoError(r.t, r.Stop(r.t.Context(), old))
	r.until(func() bool { return r.state().Loaded })
	require.NotEqual(r.t, old, r.state().Coordinator)
	require.NoError(r.t, r.Start(old))
}

func eventsOf[E event.Event](r *rig) (found []E) {
	for _, e := range r.events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func last[E event.Event](r *rig) E {
	r.t.Helper()
	found := eventsOf[E](r)
	require.NotEmpty(r.t, found)
	return found[len(found)-1]
}
