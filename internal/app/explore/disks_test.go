package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/outcome"
)

func TestPowerIsLostWithAndWithoutWriteback(t *testing.T) {
	for fault, want := range map[Fault]int{PowerOff: 2, Crash: 1} {
		space, drawn := newSpace(t, Config{Faults: []Fault{fault}}), map[bool]bool{}
		for run := range 20 {
			drawn[space.DrawSetup(NewSource(1, run))[0].(*script.Cluster).Writeback > 0] = true
		}
		assert.Len(t, drawn, want, fault)
	}
}

func TestAFindingSaysWhetherItNeedsNoWriteback(t *testing.T) {
	const lastStanding = "\ntopic t replicas=1,2\nproduce t-0\ncrash 2\nwait until t-0 isr=1\npoweroff 1\nstart 1\nwait 1m"
	for text, want := range map[string]Writeback{
		"cluster kafka=2.8 brokers=3 controller=3" + lastStanding:                                    DespiteWriteback,
		"cluster kafka=2.8 brokers=3 controller=3 zookeeper.session.timeout.ms=40000" + lastStanding: NeedsNoWriteback,
		"cluster brokers=3\ntopic t replicas=1\nproduce t-0\ndisk 1 fail":                            "",
	} {
		f := play(t, newSpace(t, Config{Faults: []Fault{}}), commands(t, text)).Finding()
		require.NotNil(t, f, text)
		f = Minimise(t.Context(), f, nil)
		assert.Equal(t, want, f.Writeback, "%v", f)
		assert.Equal(t, want == DespiteWriteback, f.cluster().Writeback > 0)
	}
}

func TestFullAndFailedDirectoriesAreSurvivedAndMended(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		space, offline := newSpace(t, Config{Kafka: version, Faults: []Fault{Fill, FailDir}}), int64(0)
		for run := range 15 {
			r := generated(t, space, run)
			require.NoError(t, r.Err())
			require.NoError(t, r.stall, "%v", script.New(r.Script()...))
			offline += r.Counts[OfflineDirs]
		}
		assert.Greater(t, offline, int64(15))
	}
}

func TestAReleaseWithOneDirectoryHasNoneToFail(t *testing.T) {
	_, err := NewSpace(Config{Kafka: "0.11", Faults: []Fault{FailDir}})
	require.ErrorContains(t, err, "faildir needs several log directories")
	assert.NotContains(t, newSpace(t, Config{Kafka: "0.11", Faults: allFaults}).Faults, FailDir)
}

func TestALossShowsWhileItsLeaderHasAnotherDirectoryOffline(t *testing.T) {
	f := playText(t, `cluster brokers=3 dirs=2 metadata.log.dir=/m
topic t replicas=1,3
topic u replicas=1,3 unclean.leader.election.enable=true
produce t-0
produce u-0
disk 3 dir=1 fail
cut 3 from=1
wait 1m
produce u-0 values=x
crash 1
wait 1m
expect u-0 leader=3
expect lost=1`).Finding()
	require.NotNil(t, f)
	assert.Equal(t, outcome.AckedRecordLost, f.Name)
}

// Broker 2 is elected while its replica is offline. On a blank disk it takes that role again, but is deposed as it registers.
func TestALeaderThatHasYetToRegisterWithABlankDiskLosesNothing(t *testing.T) {
	r := playText(t, `cluster kafka=4.4 brokers=3 dirs=2 metadata.log.dir=/metadata rule.cures=on
topic t replicas=1,2,3 min.insync.replicas=2 unclean.leader.election.enable=false
produce t-0 acks=all
crash quorum
stop 2
start 2
start quorum
disk 2 dir=1 fail
stop 1
crash 3
wait until t-0 leader!=3
crash 2
disk 2 dir=1 wipe
start 2
wait 500ms`)
	r.Recover(true)
	assert.Empty(t, r.Violations())
	assert.Zero(t, r.Cluster().Totals().Lost)
	assert.Equal(t, int64(2), r.Cluster().Totals().Acked)
}
