package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func (r rig) statuses() (statuses []isrsim.Status) {
	for _, b := range r.Brokers() {
		statuses = append(statuses, b.Status)
	}
	return statuses
}

func TestARoleIsFixedWhenItsHandleIsMade(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		leader := r.p.Leader()
		r.must(leader.Crash())
		r.untilLeader(2)
		r.must(leader.Start())
		r.until(func() bool { return len(r.state().ISR) == 3 })
		ids, err := r.p.Leader().IDs()
		require.NoError(t, err)
		assert.Equal(t, []kafka.BrokerID{2}, ids)
		r.must(r.ElectPreferred(t.Context()), r.ElectPreferred(t.Context()))
		r.produce(isrsim.Produce{})
		assert.EqualValues(t, 1, r.state().Leader)
	})
}

func TestAListIsStrictAndARackIsNot(t *testing.T) {
	r := newRig(t, isrsim.Config{Racks: []string{"a", "a", "b"}})
	r.must(r.Crash(2))
	require.ErrorIs(t, r.Nodes(1, 2).Crash(), isrsim.ErrInvalid)
	assert.Equal(t, []isrsim.Status{isrsim.Running, isrsim.Down, isrsim.Running}, r.statuses())
	r.must(r.Rack("a").Crash())
	assert.Equal(t, []isrsim.Status{isrsim.Down, isrsim.Down, isrsim.Running}, r.statuses())
	for words, err := range map[string]error{
		"none of its brokers is running": r.Rack("a").Crash(),
		"the racks are a, b":             r.Rack("c").Crash(),
		"names a node twice":             r.Nodes(3, 3).Crash(),
		"at least one node":              r.Nodes().Cut(),
		"has no coordinator yet":         r.Group("g").Coordinator().Pause(),
		"there is no topic":              r.Topic("u").Partition(0).Leader().Crash(),
		"no node for the other side":     r.Nodes(1, 2, 3, kafka.Quorum).Cut(),
		"there is no broker clients":     r.Crash(kafka.Clients),
		"no page cache":                  r.Nodes(3, kafka.Quorum).Flush(),
	} {
		require.ErrorIs(t, err, isrsim.ErrInvalid, words)
		require.ErrorContains(t, err, words)
	}
}

func TestBrokersThatAreCutTogetherStillReachEachOther(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.must(r.Nodes(1, 2).Cut())
		r.must(errOf(r.p.ProduceAsync(isrsim.Produce{})))
		r.wait(time.Second)
		assert.Equal(t, []int64{1, 1, 0}, []int64{r.replica(1).LEO, r.replica(2).LEO, r.replica(3).LEO})
	})
}

func TestRestartReturnsOnceTheBrokerServes(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		before, _ := r.Broker(1)
		r.must(r.Restart(t.Context(), 1))
		after, _ := r.Broker(1)
		assert.Greater(t, after.Epoch, before.Epoch)
		assert.False(t, after.Fenced)
		told, err := r.p.Advertised(1)
		require.NoError(t, err)
		assert.EqualValues(t, 2, told.Leader)
	})
}

func TestTheStoreReturnsWithWholeSessions(t *testing.T) {
	for version, session := range map[string]time.Duration{"0.8.2": 6 * time.Second, "2.8": 18 * time.Second, "3.9": 9 * time.Second, "4.4": 9 * time.Second} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, isrsim.Config{Kafka: version})
			changes := collect[*event.MembershipChanged](r)
			r.must(r.Crash(kafka.Quorum), r.Crash(1))
			r.wait(20 * session)
			assert.Equal(t, isrsim.Health{}, r.Health())
			r.must(r.Start(kafka.Quorum))
			back := r.Now()
			r.wait(time.Minute)
			require.Len(t, *changes, 1, "the living keep their sessions")
			assert.EqualValues(t, 1, (*changes)[0].Broker)
			assert.Greater(t, (*changes)[0].Time, back+session)
			assert.Less(t, (*changes)[0].Time, back+session+4*time.Second)
			assert.Equal(t, isrsim.Health{UnderReplicated: []kafka.TopicPartition{r.p.ID()}}, r.Health())
		})
	}
}

func TestAWaitEndsAsSoonAsABrokerHasNewMetadata(t *testing.T) {
	eachDriver(t, func(t *testing.T, r rig) {
		r.must(r.AddBroker(t.Context(), 4, ""), r.Link(4, isrsim.Link{Delay: 200 * time.Millisecond}), r.p.Leader().Crash())
		r.until(func() bool { return r.state().Leader == 2 })
		elected := r.Now()
		r.until(func() bool { told, _ := r.p.Advertised(4); return told.Leader == 2 })
		assert.Less(t, r.Now()-elected, time.Second)
	})
}

func TestATimeLimitSaysWhatHeldTheWaitUp(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "2.4"})
	producer := r.load(1, kafka.Settings{"delivery.timeout.ms": "2147483647"})
	r.must(r.Link(3, isrsim.Link{Delay: 2 * time.Second}))
	err := r.Stop(t.Context(), 3)
	require.ErrorIs(t, err, isrsim.ErrTimeout)
	assert.Regexp(t, "^broker 3 has not stopped after 1h.*waiting for ZooKeeper.*3 to quorum. take 2s longer$", err.Error())
	r.must(r.Heal(), r.Crash(kafka.Quorum), r.Nodes(1, 2).Crash())
	r.wait(2 * time.Second)
	for words, err := range map[string]error{
		"the producer still holds records.* after 10m":                     producer.Flush(t.Context()),
		"broker 4 has not registered after 10m.*waiting for ZooKeeper":     r.AddBroker(t.Context(), 4, ""),
		"the condition does not hold after 1m.*brokers 1, 2 are down":      r.WaitUntil(t.Context(), time.Minute, func() bool { return false }),
		`group "g" is not stable with members=2 after 10m.*no coordinator`: r.Group("g").WaitStable(t.Context(), 2),
	} {
		require.ErrorIs(t, err, isrsim.ErrTimeout, words)
		assert.Regexp(t, words, err.Error())
		assert.ErrorContains(t, err, "ZooKeeper is down")
	}
}
