package kraft

import (
	"testing"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

const uncleanSetting = "unclean.leader.election.enable"

var minISR2 = kafka.Settings{minISRSetting: "2"}

func TestElectionFollowsTheAssignmentNotTheISR(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 3, 2)
	r.setISR(1, 2, 3)
	r.lose(1)
	r.expect("leader=3 epoch=1 isr=2,3")
	r.Equal(event.CleanElection, r.last.Election)
}

func TestShrinkBumpsTheLeaderEpochBefore36(t *testing.T) {
	for version, want := range map[string]string{"3.5": "leader=1 epoch=1 isr=1,2", "3.6": "leader=1 epoch=0 isr=1,2"} {
		r := newRig(t, version, 2, nil)
		r.create(nil, 1, 2)
		r.setISR(1)
		r.setISR(1, 2)
		r.expect(want)
		r.EqualValues(2, r.state().PartitionEpoch)
	}
}

func TestWithoutELRTheLastISRMemberIsTrustedBlindly(t *testing.T) {
	r := newRig(t, "3.9", 3, nil)
	r.create(minISR2, 1, 2, 3)
	r.lose(3, 2, 1)
	r.expect("leader=none epoch=1 isr=1")
	r.revive(2)
	r.expect("leader=none epoch=1 isr=1")
	r.revive(1)
	r.expect("leader=1 epoch=2 isr=1")
	r.Equal(event.CleanElection, r.last.Election)
}

func TestELRPrefersAReplicaThatNeverCrashed(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(minISR2, 1, 2, 3)
	r.lose(3)
	r.expect("leader=1 epoch=0 isr=1,2")
	r.cut(2)
	r.untilFenced(2)
	r.expect("leader=1 epoch=0 isr=1 elr=2")
	r.lose(1)
	r.expect("leader=none epoch=1 elr=1,2 last=1")
	r.revive(1)
	r.expect("leader=none epoch=1 elr=2 last=1")
	r.heal()
	r.untilActive(2)
	r.expect("leader=2 epoch=2 isr=2")
	r.Equal(event.ELRElection, r.last.Election)
}

func TestCleanShutdownKeepsItsPlaceInTheELR(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(minISR2, 1, 2)
	r.stop(2)
	r.lose(1)
	r.revive(2)
	r.expect("leader=2 epoch=2 isr=2 elr=1")
	r.revive(1)
	r.expect("leader=2 epoch=2 isr=2")
}

func TestLastKnownLeaderIsAwaited(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(minISR2, 1, 2)
	r.lose(2, 1)
	r.revive(2)
	r.expect("leader=none epoch=1 elr=1 last=1")
	r.revive(1)
	r.expect("leader=1 epoch=2 isr=1")
	r.Equal(event.LastKnownElection, r.last.Election)
}

func TestLastKnownLeaderIsElectedWhileFencedIn40(t *testing.T) {
	for version, want := range map[string]string{"4.0": "leader=1 epoch=2 isr=1", "4.1": "leader=none epoch=1 last=1"} {
		r := newRig(t, version, 2, kafka.Settings{"rule.elr": "on"})
		r.create(minISR2, 1, 2)
		r.lose(2, 1)
		for id := kafka.BrokerID(1); id <= 2; id++ { // each registers, and dies before it is unfenced
			r.start(id)
			r.wait(2 * time.Millisecond)
			r.crash(id)
		}
		r.expect(want)
	}
}

func TestELRIsCleared(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(minISR2, 1, 2)
	r.setISR(1)
	r.setISR(1, 2)
	r.expect("leader=1 epoch=0 isr=1,2")
	r.setISR(1)
	r.set("retention.ms", "5")
	r.expect("leader=1 epoch=0 isr=1 elr=2")
	r.set(minISRSetting, "1")
	r.expect("leader=1 epoch=0 isr=1")
}

func TestUncleanSettingIsIgnoredBefore39(t *testing.T) {
	for version, want := range map[string]string{
		"3.8": "leader=none epoch=1 isr=1", "3.9": "leader=2 epoch=1 isr=2", "4.4": "leader=2 epoch=1 isr=2",
	} {
		r := newRig(t, version, 2, nil)
		r.create(kafka.Settings{uncleanSetting: "true"}, 1, 2)
		r.setISR(1)
		r.lose(1)
		r.expect(want)
	}
}

func TestEnablingUncleanElectionWaitsForThePeriodicCheck(t *testing.T) {
	for version, at := range map[string]time.Duration{"3.9": 309 * time.Second, "4.4": 300 * time.Second} {
		r := newRig(t, version, 2, nil)
		r.create(nil, 1, 2)
		r.setISR(1)
		r.lose(1)
		r.set(uncleanSetting, "true")
		r.wait(6 * time.Minute)
		r.expect("leader=2 epoch=2 isr=2")
		r.Equal(event.UncleanElection, r.last.Election)
		r.Equal(at, r.last.Time.Round(time.Second))
	}
}

func TestOperatorElections(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.ErrorIs(r.elect(false), kafka.ErrUnknownTopicOrPartition)
	r.create(nil, 1, 2)
	r.ErrorIs(r.elect(false), kafka.ErrElectionNotNeeded)
	r.ErrorIs(r.elect(true), kafka.ErrElectionNotNeeded)
	r.lose(1)
	r.revive(1)
	r.ErrorIs(r.elect(false), kafka.ErrPreferredLeaderNotAvailable)
	r.setISR(2, 1)
	r.NoError(r.elect(false))
	r.expect("leader=1 epoch=2 isr=2,1")
	r.Equal(event.PreferredElection, r.last.Election)

	r.lose(2, 1)
	r.ErrorIs(r.elect(true), kafka.ErrEligibleLeadersNotAvailable)
	r.revive(2)
	r.NoError(r.elect(true))
	r.expect("leader=2 epoch=4 isr=2")
}

func TestAutoRebalance(t *testing.T) {
	for _, c := range []struct {
		version, enable string
		leader          kafka.BrokerID
	}{{"3.1", "true", 2}, {"3.2", "true", 1}, {"4.4", "true", 1}, {"4.4", "false", 2}} {
		r := newRig(t, c.version, 2, kafka.Settings{"auto.leader.rebalance.enable": c.enable})
		r.create(nil, 1, 2)
		r.lose(1)
		r.revive(1)
		r.setISR(2, 1)
		r.wait(4 * time.Minute)
		r.Equal(kafka.BrokerID(2), r.state().Leader)
		r.wait(2 * time.Minute)
		r.Equal(c.leader, r.state().Leader, c)
	}
}

func TestProposalsAreChecked(t *testing.T) {
	r := newRig(t, "4.4", 4, nil)
	r.create(nil, 1, 2, 3)
	stale := r.proposal(1)
	oldEpoch := r.brokers[3].agent.BrokerEpoch()
	r.lose(3)
	r.Equal(kafka.ErrInvalidUpdateVersion, r.propose(1, stale))
	r.Equal(kafka.ErrInvalidRequest, r.propose(2, r.proposal(1, 2)), "not the leader")
	r.Equal(kafka.ErrInvalidRequest, r.propose(1, r.proposal(2)), "without the leader")
	r.Equal(kafka.ErrInvalidRequest, r.propose(1, r.proposal(1, 4)), "not a replica")
	r.Equal(kafka.ErrIneligibleReplica, r.propose(1, r.proposal(1, 2, 3)), "fenced")

	r.revive(3)
	expand := r.proposal(1, 2, 3)
	expand.BrokerEpochs = []int64{kafka.NoEpoch, kafka.NoEpoch, oldEpoch}
	r.Equal(kafka.ErrIneligibleReplica, r.propose(1, expand), "restarted since its fetch")
	expand.BrokerEpochs[2] = r.brokers[3].agent.BrokerEpoch()
	r.Equal(kafka.NoError, r.propose(1, expand))

	stale = r.proposal(1)
	r.cut(1)
	r.untilFenced(1)
	r.heal()
	r.Equal(kafka.ErrFencedLeaderEpoch, r.propose(1, stale))
	r.NoError(r.deleteTopic("t"))
	r.create(nil, 1, 2, 3)
	r.Equal(kafka.ErrUnknownTopicID, r.propose(1, stale))
}

func TestFencedBrokerMayJoinTheISRBefore33(t *testing.T) {
	r := newRig(t, "3.2", 2, nil)
	r.create(nil, 1, 2)
	r.lose(2)
	r.setISR(1, 2)
}

func TestProposalsAreBatchedBehindTheOutstandingOne(t *testing.T) {
	r := newRig(t, "4.4", 2, kafka.Settings{"broker.session.timeout.ms": "100000"})
	r.NoError(r.tryCreate(control.NewTopic{Name: "t", Replicas: []ids{{1, 2}, {1, 2}, {1, 2}}}))
	r.cut(1)
	var codes []kafka.Error
	var times []time.Duration
	for _, n := range []int32{0, 1, 2, 1} {
		change := r.proposal(1)
		change.Partition.Partition = n
		r.post(1, func() {
			r.brokers[1].agent.AlterISR(change, func(_ *kafka.PartitionState, err kafka.Error) {
				codes, times = append(codes, err), append(times, r.driver.Now())
			})
		})
	}
	r.wait(40 * time.Second) // past one request timeout
	r.Equal([]kafka.Error{kafka.ErrOperationNotAttempted}, codes)
	r.heal()
	r.wait(time.Second)
	r.Equal([]kafka.Error{kafka.ErrOperationNotAttempted, 0, 0, 0}, codes)
	r.Less(times[1], times[2])
	r.Equal(times[2], times[3])
}

func TestAnswerToAProposalComesBeforeTheLog(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(nil, 1, 2)
	b, first := r.brokers[1], 0
	for i := range 20 {
		change := r.proposal(ids{1, 2}[:1+i%2]...)
		r.post(1, func() {
			b.agent.AlterISR(change, func(state *kafka.PartitionState, _ kafka.Error) {
				if b.states[t0] != state {
					first++
				}
			})
		})
		r.wait(70 * time.Millisecond)
	}
	r.Equal(20, first)
}
