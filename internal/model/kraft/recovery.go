package kraft

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// No release has what is in this file. It is the unclean recovery that KIP-966 plans in place of
// the last known leader's election, and runs only under rule.cure-last-known-leader.

// needsRecovery reports whether no replica is sure to have every committed record.
func needsRecovery(state *kafka.PartitionState) bool { return len(state.ISR)+len(state.ELR) == 0 }

// uncleanRecovery is what the controller keeps of a partition whose ISR is below min.insync.replicas.
type uncleanRecovery struct {
	// holders have been in the ISR or the ELR since the HW stopped. So each had every
	// committed record, and still has unless it has lost data.
	holders []kafka.BrokerID
	logs    map[kafka.BrokerID]logReport
}

// logReport says where a replica's log ends while its partition has no leader. It is answered with a kafka.Error.
type logReport struct {
	partition   kafka.TopicPartition
	brokerEpoch int64
	leaderEpoch int32
	lastEpoch   int32
	end         int64
}

// noteHolders follows each change of a partition.
func (c *controller) noteHolders(tp kafka.TopicPartition, old, state *kafka.PartitionState, how event.Election) {
	if old == nil || how == event.UncleanElection || len(state.ISR) >= c.newChange(tp).minISR {
		delete(c.recoveries, tp)
		return
	}
	r := c.recoveries[tp]
	if r == nil {
		r = &uncleanRecovery{logs: map[kafka.BrokerID]logReport{}}
		c.recoveries[tp] = r
	}
	r.holders = brokers.Within(brokers.Sorted(r.holders, old.ISR, old.ELR, state.ISR), state.Replicas)
}

func (c *controller) reportLog(id kafka.BrokerID, report *logReport) *kafka.Error {
	if b, ok := c.log.image.Broker(id); !ok || b.Epoch != report.brokerEpoch {
		return new(kafka.ErrStaleBrokerEpoch)
	}
	r, state := c.recoveries[report.partition], c.log.image.Partition(report.partition)
	if r != nil && state != nil && report.leaderEpoch == state.LeaderEpoch {
		r.logs[id] = *report
		c.apply(report.partition, c.newChange(report.partition), fmt.Sprintf("broker %v has said where its log ends", id))
	}
	return new(kafka.NoError)
}

// longestLogs returns the holders that have most, or none until the present run of each has reported.
func (c *controller) longestLogs(tp kafka.TopicPartition) (longest []kafka.BrokerID) {
	r := c.recoveries[tp]
	if r == nil {
		return nil
	}
	var best logReport
	for _, id := range r.holders {
		report, ok := r.logs[id]
		if b, _ := c.log.image.Broker(id); !ok || report.brokerEpoch != b.Epoch || report.leaderEpoch != c.log.image.Partition(tp).LeaderEpoch {
			return nil
		}
		switch order := cmp.Or(cmp.Compare(report.lastEpoch, best.lastEpoch), cmp.Compare(report.end, best.end)); {
		case longest == nil || order > 0:
			longest, best = []kafka.BrokerID{id}, report
		case order == 0:
			longest = append(longest, id)
		}
	}
	return longest
}

// recoveredLeader returns a replica with the longest log that can lead, and prefers the last known leader.
func (c *change) recoveredLeader() kafka.BrokerID {
	for _, id := range slices.Concat(c.old.LastKnownELR, c.next.Replicas) {
		if slices.Contains(c.longest, id) && c.canLead(id) {
			return id
		}
	}
	return kafka.NoBroker
}

// logReports is the broker's side. It sends one report at a time, until the controller takes it.
type logReports struct {
	broker  control.Broker
	epoch   func() int64
	channel *channel
	retry   node.Timer
	waiting []kafka.TopicPartition
}

func (p *publisher) reportLog(tp kafka.TopicPartition) {
	if p.logs == nil {
		p.logs = &logReports{broker: p.broker, epoch: p.epoch, channel: newChannel(p.env)}
		p.logs.retry = p.env.NewTimer(p.logs.send)
	}
	r := p.logs
	if r.waiting = append(r.waiting, tp); len(r.waiting) == 1 {
		r.send()
	}
}

func (r *logReports) send() {
	r.waiting = slices.DeleteFunc(r.waiting, func(tp kafka.TopicPartition) bool {
		state := r.broker.State(tp)
		return state == nil || !needsRecovery(state)
	})
	if len(r.waiting) == 0 {
		return
	}
	tp := r.waiting[0]
	report := &logReport{partition: tp, brokerEpoch: r.epoch(), leaderEpoch: r.broker.State(tp).LeaderEpoch}
	report.lastEpoch, report.end = r.broker.LogEnd(tp)
	r.channel.call(report, r.broker.Config().ControllerSocketTimeout, kafka.Never, func(answer node.Message) {
		if err, ok := answer.(*kafka.Error); !ok || *err != kafka.NoError {
			r.retry.Reset(controllerSearchBackoff)
			return
		}
		r.waiting = r.waiting[1:]
		r.send()
	})
}

func (r *logReports) stop() {
	r.retry.Stop()
	r.channel.close()
}
