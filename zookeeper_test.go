package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

const planPath = "/admin/reassign_partitions"

func TestTheZooKeeperViewOfAMove(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "2.5", Brokers: 4, Chroot: "/kafka"})
	zk := r.ZooKeeper()
	r.fill(0, 10)
	r.reassign(planOf(1000, moveTo(0, 1, 4)))
	r.wait(time.Second)
	for path, want := range map[string]string{
		planPath:                               `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,4]}]}`,
		"/brokers/topics/t":                    `{"version":2,"partitions":{"0":[1,4,2,3]},"adding_replicas":{"0":[4]},"removing_replicas":{"0":[2,3]}}`,
		"/brokers/topics/t/partitions/0/state": `{"controller_epoch":1,"leader":1,"version":1,"leader_epoch":1,"isr":[1,2,3]}`,
		"/config/brokers/4":                    `{"version":1,"config":{"leader.replication.throttled.rate":"1000","follower.replication.throttled.rate":"1000"}}`,
		"/config/topics/t":                     `{"version":1,"config":{"leader.replication.throttled.replicas":"0:1,0:2,0:3","follower.replication.throttled.replicas":"0:4"}}`,
	} {
		got, err := zk.Get(t.Context(), zk.Path(path))
		require.NoError(t, err)
		assert.JSONEq(t, want, got, path)
	}
	ids, err := zk.List(t.Context(), "/kafka/brokers/ids")
	require.NoError(t, err)
	assert.Equal(t, []string{"1", "2", "3", "4"}, ids)
	_, err = zk.Get(t.Context(), planPath)
	require.ErrorIs(t, err, isrsim.ErrNoNode, "without the chroot")
	require.ErrorIs(t, zk.Create(t.Context(), zk.Path(planPath), isrsim.FormatPlan([]kafka.Move{moveTo(0, 2)})), isrsim.ErrNodeExists)
}

// hideAMove starts a slow move to broker 4 and deletes its znode. Then it submits one to broker 5.
func hideAMove(r rig) {
	r.fill(0, 50)
	r.reassign(planOf(1e6, moveTo(0, 1, 4)))
	r.must(r.ZooKeeper().Delete(r.t.Context(), planPath))
	r.reassign(planOf(0, moveTo(0, 1, 5)))
	r.wait(5 * time.Second)
}

func TestDeletingThePlanCancelsNothing(t *testing.T) {
	onFiveBrokers(t, []string{"0.10.2", "1.0", "1.1", "2.3", "2.4", "2.5"}, func(t *testing.T, r rig) {
		hideAMove(r)
		_, read := r.ZooKeeper().Plan()
		assert.Equal(t, !r.Profile().Has(rule.PlanReadOnCreation), read)
		r.untilArrived(moveTo(0, 1, 4))
		left, _ := r.ZooKeeper().Plan()
		if r.Profile().Has(rule.ReassignmentAPI) {
			assert.Equal(t, []kafka.Move{moveTo(0, 1, 5)}, left, "the second plan stays, and blocks the tool")
		} else {
			assert.Empty(t, left, "the second plan is erased unexecuted")
		}
	})
}

func TestDeletingTheControllerStartsAHiddenPlan(t *testing.T) {
	onFiveBrokers(t, []string{"0.10.2", "1.1", "2.3", "2.5"}, func(t *testing.T, r rig) {
		hideAMove(r)
		r.must(r.ZooKeeper().Delete(t.Context(), "/controller"))
		r.untilArrived(moveTo(0, 1, 5))
		_, epoch := r.Controller()
		assert.Equal(t, int32(2), epoch)
		assert.Zero(t, r.Totals().Lost)
	})
}

func TestDeletingThePlanAndTheControllerStrandsAMoveBefore24(t *testing.T) {
	for version, want := range map[string]kafka.Move{"2.3": moveTo(0, 1, 4, 2, 3), "2.4": moveTo(0, 1, 4)} {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 4})
		r.fill(0, 20)
		r.reassign(planOf(1e6, moveTo(0, 1, 4)))
		r.must(r.ZooKeeper().Delete(t.Context(), planPath), r.ZooKeeper().Delete(t.Context(), "/controller"))
		r.wait(5 * time.Minute)
		assert.True(t, r.arrived(want), "%s has %+v", version, r.state())
	}
}
