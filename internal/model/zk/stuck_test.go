package zk_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

func TestAFetcherWithASilentLeaderHoldsUpItsBroker(t *testing.T) {
	each(t, []string{"0.10.2", "1.0", "1.1"}, setup{settings: kafka.Settings{"replica.lag.time.max.ms": "60000"}}, func(r *rig) {
		r.topic(nil, ids{1, 2}, ids{3, 2})
		r.cut(1, 2, 3, 4, 5, kafka.Quorum)
		r.until(func() bool { return r.state(t0).Leader == 2 })
		r.kill(3)
		r.expect(t1, 2, 1, 2)
		assert.True(r, r.leads(2, t0))
		assert.Equal(r, !r.has(rule.FetcherFinishesRequest), r.leads(2, t1))

		r.wait(r.config.Broker.ReplicaSocketTimeout)
		assert.True(r, r.leads(2, t1))
	})
}

func (r *rig) leads(id kafka.BrokerID, tp kafka.TopicPartition) (leads bool) {
	r.do(func(*driver.World) { leads = r.brokers[id].Replica(tp).IsLeader() })
	return leads
}

func TestHowABrokerThatIsAheadOfItsLeaderEnds(t *testing.T) {
	for version, want := range map[string]struct{ down, registered, hung bool }{
		"0.10.0.0": {down: true, registered: true},
		"0.10.2":   {registered: true, hung: true},
		"0.11":     {down: true},
		"2.0.1":    {registered: true},
	} {
		each(t, []string{version}, setup{}, func(r *rig) {
			r.topic(kafka.Settings{"unclean.leader.election.enable": "false"}, ids{1, 2})
			assert.NoError(r, r.produce())
			r.wait(2 * time.Second)
			r.stop(2)
			r.kill(1)
			r.disks[1] = broker.NewDisk(1, broker.DiskConfig{})
			r.start(1)
			r.wait(2 * time.Second)
			r.start(2)
			r.wait(3 * time.Second)
			assert.Equal(r, want.down, r.down(2))
			assert.Equal(r, want.registered, r.registered(2))
			assert.Equal(r, want.hung, len(seen[*event.ShutdownHung](r)) == 1)
			assert.Equal(r, !want.down && !want.hung, r.brokers[2].Listening())
		})
	}
}

func TestWhetherAFollowerWithAnOldEpochRejoins(t *testing.T) {
	for version, isr := range map[string]ids{"2.0": {1, 2}, "2.1": {1, 2}, "2.4": {1, 2}, "2.5": {1}} {
		each(t, []string{version}, setup{}, func(r *rig) {
			r.topic(nil, ids{1, 2})
			r.cut(2, kafka.Quorum)
			r.until(func() bool { return !r.registered(2) })
			r.wait(2 * time.Second)
			r.expect(t0, 1, 1, isr...)
		})
	}
}

func TestARequestToASilentBrokerHoldsUpItsFailover(t *testing.T) {
	for version, late := range map[string]bool{"0.10.2.0": false, "0.10.2": true, "2.1.0": true, "2.1.1": false} {
		each(t, []string{version}, setup{}, func(r *rig) {
			r.topic(nil, ids{1, 2}, ids{3, 4})
			r.cut(1, 2, 3, 4, 5, kafka.Quorum)
			r.stop(3) // of which every broker is told
			r.until(func() bool { return !r.registered(1) })
			r.wait(time.Second)
			assert.Equal(r, late, r.state(t0).Leader == 1)

			r.wait(r.config.Broker.ControllerSocketTimeout)
			r.expect(t0, 2, 1, 2)
		})
	}
}
