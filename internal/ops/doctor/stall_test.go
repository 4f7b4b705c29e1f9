package doctor_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/kafka"
)

var (
	everywhere = []string{"0.10.2", "1.1", "2.3", "2.5", "2.8", "3.9 metadata=zookeeper", "3.3", "3.7", "3.9", "4.2", "4.4"}
	// stalls has the releases on which each cause can stall a move.
	stalls = []struct {
		cause    string
		releases []string
	}{
		{doctor.NoLeader, everywhere[1:]}, // before, an unclean election ends it
		{doctor.TargetDown, everywhere},
		{doctor.CannotFetch, everywhere},
		{doctor.ThrottleTooLow, everywhere},
		{doctor.ReplicaDown, slices.Concat(everywhere[:6], []string{"3.9", "4.2"})},
		{doctor.PlanUnnoticed, everywhere[1:4]},
	}
)

func TestTheDoctorNamesWhatStallsAMoveAndItsFixEndsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stall := rapid.SampledFrom(stalls).Draw(t, "stall")
		stallAndCure(t, stall.cause, rapid.SampledFrom(stall.releases).Draw(t, "release"))
	})
}

func stallAndCure(t *rapid.T, cause, release string) {
	r := newRig(t)
	defer r.Close() //nolint:errcheck // it has nothing to save

	// Under ZooKeeper broker 6 is the controller. It has no replica.
	if release < "3" || strings.HasSuffix(release, "zookeeper") {
		release += " controller=6 chroot=/k"
	}
	ids := rapid.Permutation([]int{1, 2, 3, 4, 5}).Draw(t, "brokers")
	least := map[bool]int{true: 2, false: 1}[cause == doctor.ReplicaDown]
	factor := rapid.IntRange(least, 3).Draw(t, "replication factor")
	origin, added, spare := ids[:factor], ids[3], ids[4]
	target := append(slices.Clone(origin[rapid.IntRange(0, factor-least+1).Draw(t, "dropped"):]), added)
	r.do("cluster kafka=%s brokers=6 bandwidth=100MB auto.leader.rebalance.enable=false seed=%d", release, rapid.IntRange(1, 1000).Draw(t, "seed"))
	r.do("topic t replicas=%s", list(origin...))
	r.do("produce t-0 count=%d size=10KB batch=50", 1000*rapid.IntRange(8, 12).Draw(t, "tens of MB"))

	throttle, writes, culprit := rapid.IntRange(400_000, 1_000_000).Draw(t, "throttle"), 0, added
	switch cause {
	case doctor.ThrottleTooLow:
		writes = rapid.IntRange(throttle/10_000+1, 200).Draw(t, "writes") * 10_000
		r.do("load t-0 rate=%d size=10KB batch=50", writes/10_000)
	case doctor.PlanUnnoticed:
		throttle = 1
	}
	r.do("reassign t-0 replicas=%s throttle=%d", list(target...), throttle)
	r.do("wait %ds", rapid.IntRange(1, 10).Draw(t, "seconds in"))
	switch cause {
	case doctor.NoLeader:
		for _, id := range slices.Backward(origin) {
			r.do("crash %d", id)
			r.do("wait %ds", map[bool]int{true: 20, false: 0}[id != origin[0]])
		}
		culprit = origin[0]
	case doctor.TargetDown:
		r.do("%s %d", rapid.SampledFrom([]string{"crash", "stop", "poweroff"}).Draw(t, "how"), added)
	case doctor.ReplicaDown:
		culprit = origin[factor-1]
		r.do("crash %d", culprit)
	case doctor.CannotFetch:
		r.do("cut %d from=%d", added, origin[0])
	case doctor.PlanUnnoticed:
		target[len(target)-1] = spare
		r.do("crash %d", added)
		r.do("zk delete /k/admin/reassign_partitions")
		r.do("reassign t-0 replicas=%s throttle=50MB", list(target...))
	}
	r.do("wait 4m")

	// From what could be pasted the doctor names the same cause.
	fromPaste := r.pasted(int64(writes)).Findings
	assert.True(t, slices.ContainsFunc(fromPaste, func(f doctor.Finding) bool { return f.Cause == cause }), "%+v", fromPaste)

	found := r.findings(cause)
	require.Len(t, found, 1)
	if cause != doctor.PlanUnnoticed {
		assert.Equal(t, []kafka.BrokerID{kafka.BrokerID(culprit)}, found[0].Brokers)
		for _, other := range stalls {
			assert.True(t, other.cause == cause || len(r.causes(other.cause)) == 0, "also %s", other.cause)
		}
	}
	r.obey(found[0].Fix)
	if cause == doctor.NoLeader {
		// With a leader again, the doctor names the other replicas that were stopped.
		r.do("wait 30s")
		for _, id := range origin[1:] {
			r.do("start %d", id)
		}
	}
	r.do("wait until t-0 replicas=%s isr=%[1]s adding=none within=20m", list(target...))

	r.do("wait 30s")
	left := r.findings(doctor.LeftoverThrottle)
	require.Len(t, left, 1)
	r.obey(left[0].Fix)
	assert.Empty(t, r.Cluster().Diagnose())
}

func TestAReplicaThatStaysBlocksAMoveOnlyOnSomeReleases(t *testing.T) {
	for _, c := range []struct {
		release, target string
		blocks          bool
	}{
		{"2.8", "1,2,4", true}, {"3.7", "1,2,4", false}, {"3.8", "1,2,4", true}, {"4.2", "1,2,4", true}, {"4.4", "1,2,4", false}, {"4.4", "2,4", true},
	} {
		r := newRig(t)
		r.do("cluster kafka=%s brokers=4", c.release)
		r.do("topic t replicas=1,2,3")
		r.do("produce t-0 count=6000 size=10KB batch=50")
		r.do("reassign t-0 replicas=%s throttle=1MB", c.target)
		r.do("crash 2")
		r.do("wait 30s")
		assert.Equal(t, c.blocks, len(r.causes(doctor.ReplicaDown)) == 1, c)
		assert.Equal(t, !c.blocks, len(r.causes(doctor.UnderReplicated)) == 1, c)
		r.do("wait 5m")
		r.do("expect t-0 adding=%s", map[bool]string{true: "4", false: "none"}[c.blocks])
	}
}

func TestTheLastResortsWork(t *testing.T) {
	for _, release := range everywhere[1:] {
		r := newRig(t)
		r.do("cluster kafka=%s brokers=4", release)
		r.do("topic t replicas=1,2")
		r.do("produce t-0 count=6000 size=10KB batch=50")
		r.do("reassign t-0 replicas=1,3 throttle=1MB")
		r.do("crash 3")
		r.do("wait 1m")
		r.obey(r.findings(doctor.TargetDown)[0].LastResort)
		r.do("wait until t-0 isr=1,2 adding=none removing=none")
		r.do("wait 5s")
		require.Empty(t, r.causes(doctor.TargetDown), release)

		r.do("start 3")
		r.do("wait 1m")
		r.do("topic u replicas=1,4")
		r.do("produce u-0 count=6000 size=10KB batch=50")
		r.do("reassign u-0 replicas=1,4,3 throttle=1MB")
		r.do("crash 4")
		r.do("wait 5m")
		if blocked := r.findings(doctor.ReplicaDown); len(blocked) > 0 {
			r.obey(blocked[0].LastResort)
			r.do("wait until u-0 replicas=1,3 adding=none")
		}

		r.do("crash 2")
		r.do("wait 1m")
		r.do("crash 1")
		r.do("wait 1m")
		r.do("start 2")
		r.do("wait 1m")
		r.obey(strings.ReplaceAll(r.findings(doctor.NoLeader)[0].LastResort, "#   ", "")) // it is a comment if it loses records
		r.do("wait until t-0 leader=2")
	}
}
