package isrsim_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// These hold in every version, whatever is done to it.
func TestPropertyEveryVersionUnderEveryFault(t *testing.T) {
	checkOnBothDrivers(t, faultSchedules(everyFault), func(t require.TestingT, d propertyDriver, s faultSchedule) {
		r := s.start(t, d)
		defer r.close()
		r.play(s.Steps)
	})
}

func TestPropertyTheLatestKafkaKeepsItsPromises(t *testing.T) {
	safe := rapid.Map(faultSchedules(survivableFaults), func(s faultSchedule) faultSchedule {
		s.Kafka, s.Metadata, s.Acks, s.Unclean = kafka.DefaultVersion, kafka.KRaft, "all", false
		return s
	})
	checkOnBothDrivers(t, safe, func(t require.TestingT, d propertyDriver, s faultSchedule) {
		r := s.start(t, d)
		defer r.close()
		r.play(s.Steps)
		report := r.Report()
		require.Empty(t, report.Violations)
		require.Positive(t, report.Acked)
		require.Equal(t, outcome.Totals{Sent: report.Acked + report.Failed, Acked: report.Acked, Failed: report.Failed}, report.Totals)
		for _, p := range r.partitions {
			require.Zero(t, r.differences(p, 1, 2, 3))
		}
	})
}

func TestPropertyOneSeedGivesOneDigest(t *testing.T) {
	const child = "ISRSIM_PRINT_DIGESTS"
	var digests string
	for i := range 12 {
		s := faultSchedules(everyFault).Example(i)
		r := s.start(t, simulatedDriver)
		for _, step := range s.Steps {
			r.apply(step)
		}
		r.close()
		require.NotContains(t, digests, r.Report().Digest)
		digests += r.Report().Digest + " "
	}
	if os.Getenv(child) != "" {
		fmt.Println(digests)
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	for _, procs := range []string{"1", "7"} {
		cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1", "GOMAXPROCS="+procs)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), digests, "with GOMAXPROCS=%s", procs)
	}
}

// play applies the steps, then ends every fault and waits for the cluster to recover.
func (r *faultRun) play(steps []faultStep) {
	for _, step := range steps {
		r.apply(step)
		r.check()
	}
	require.NoError(r.t, r.Heal())
	_ = r.Start(kafka.Quorum) // unless it is running
	require.NoError(r.t, r.producer.Stop())
	// Before KIP-380 Kafka itself can stay stuck: the controller misses a quick restart
	// or, before 2.1, a deposed one writes states that nobody hears of. Operators then move the controller.
	mayStick := r.Profile().Metadata() == kafka.ZooKeeper && !r.Profile().Has(rule.ControlRequestBrokerEpoch)
	for healed := r.Now(); ; {
		if mayStick && r.Now() > healed+3*time.Minute {
			require.NoError(r.t, r.Failover(context.Background(), kafka.NoBroker))
			mayStick = false
		}
		for id := kafka.BrokerID(1); id <= 3; id++ {
			// A follower that has more than its leader exits or hangs at every start, until it is given a blank disk.
			if r.Profile().Has(rule.ExitWhenAheadOfLeader) && r.Now() > healed+time.Minute && !r.serves(id) {
				if r.status(id) != isrsim.Down {
					require.NoError(r.t, r.Crash(id))
				}
				require.NoError(r.t, r.WipeDisk(id))
			}
			r.revive(id)
		}
		r.wait(5 * time.Second)
		unsettled := r.unsettled()
		if unsettled == "" {
			break
		}
		require.Less(r.t, r.Now(), healed+10*time.Minute, "after healing, %s", unsettled)
	}
	r.check()
}

// unsettled says what keeps the cluster from having recovered, or nothing.
func (r *faultRun) unsettled() string {
	for _, p := range r.partitions {
		state, err := p.State()
		require.NoError(r.t, err)
		if state.Leader == kafka.NoBroker || len(state.ISR) < len(state.Replicas) {
			return fmt.Sprintf("%v has leader %v and ISR %v", p.ID(), state.Leader, state.ISR)
		}
		for _, id := range state.Replicas {
			if replica := r.replica(p, id); replica.LEO != state.LEO || replica.HW != state.LEO {
				return fmt.Sprintf("%v@%v has LEO %d and HW %d, and leader %v has LEO %d", p.ID(), id, replica.LEO, replica.HW, state.Leader, state.LEO)
			}
		}
	}
	for _, pending := range r.pending {
		if !pending.Done() {
			return "a produce has no answer"
		}
	}
	if _, unanswered := r.watch.status(); unanswered > 0 {
		return fmt.Sprintf("%d batches have no answer", unanswered)
	}
	return ""
}

// check compares the events and the checker with the brokers' real logs.
func (r *faultRun) check() {
	problems, _ := r.watch.status()
	require.Empty(r.t, problems)
	var duplicated, diverged int
	for _, p := range r.partitions {
		state, err := p.State()
		require.NoError(r.t, err)
		for _, id := range state.Replicas {
			name, replica, log := event.Replica{Partition: p.ID(), Broker: id}, r.replica(p, id), r.log(p, id)
			require.LessOrEqual(r.t, replica.LogStart, replica.LEO, name.Name())
			if r.Profile().Has(rule.TruncationLowersHW) {
				require.LessOrEqual(r.t, replica.LogStart, replica.HW, name.Name())
				require.LessOrEqual(r.t, replica.HW, replica.LEO, name.Name())
			}
			mirror := r.watch.log(name)
			require.True(r.t, maps.Equal(log, mirror), "%s has %d records, and the checker's mirror %d, or other ones", name.Name(), len(log), len(mirror))
			if id == state.Leader {
				distinct := map[kafka.RecordID]bool{}
				for _, record := range log {
					distinct[record] = true
				}
				duplicated += len(log) - len(distinct)
			}
		}
		diverged += r.differences(p, state.ISR...)
	}
	totals := r.Totals()
	require.EqualValues(r.t, duplicated, totals.Duplicated, "duplicated")
	require.EqualValues(r.t, diverged, totals.Diverged, "diverged")
}

// differences counts the offsets at which two of the brokers hold different records below their HWs.
func (r *faultRun) differences(p *isrsim.Partition, brokers ...kafka.BrokerID) int {
	seen, differ := map[int64]kafka.RecordID{}, map[int64]bool{}
	for _, id := range brokers {
		hw := r.replica(p, id).HW
		for offset, record := range r.log(p, id) {
			if offset >= hw {
				continue
			}
			if other, ok := seen[offset]; ok && other != record {
				differ[offset] = true
			}
			seen[offset] = record
		}
	}
	return len(differ)
}

func (r *faultRun) replica(p *isrsim.Partition, id kafka.BrokerID) isrsim.ReplicaState {
	replica, err := p.Replica(id)
	require.NoError(r.t, err)
	return replica
}

func (r *faultRun) log(p *isrsim.Partition, id kafka.BrokerID) map[int64]kafka.RecordID {
	records, err := p.Records(id)
	require.NoError(r.t, err)
	ids := make(map[int64]kafka.RecordID, len(records))
	for _, record := range records {
		ids[record.Offset] = record.ID
	}
	return ids
}
