package kraft

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const proposalBackoff = 50 * time.Millisecond // fixed in Kafka

// proposals carries a broker's ISR changes to the controller: Kafka's AlterPartitionManager.
// One request is outstanding at a time, and what comes up meanwhile goes together in the next.
// It never gives up, since a request that got no answer may still have taken effect.
type proposals struct {
	env     node.Env
	broker  control.Broker
	epoch   func() int64
	channel *channel
	retry   node.Timer

	changes []control.ISRChange // unanswered, oldest first
	waiting map[kafka.TopicPartition]func(*kafka.PartitionState, kafka.Error)
}

func newProposals(env node.Env, broker control.Broker, epoch func() int64) *proposals {
	p := &proposals{
		env: env, broker: broker, epoch: epoch, channel: newChannel(env),
		waiting: map[kafka.TopicPartition]func(*kafka.PartitionState, kafka.Error){},
	}
	p.retry = env.NewTimer(p.send)
	return p
}

func (p *proposals) submit(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error)) {
	if p.waiting[change.Partition] != nil {
		// One from an earlier state of the partition is still on its way.
		node.After(p.env, node.MinRetry, func() { done(nil, kafka.ErrOperationNotAttempted) })
		return
	}
	change.ISR, change.BrokerEpochs = slices.Clone(change.ISR), slices.Clone(change.BrokerEpochs)
	p.waiting[change.Partition] = done
	p.changes = append(p.changes, change)
	p.send()
}

func (p *proposals) send() {
	if len(p.changes) > 0 && !p.channel.busy() {
		request := &alterPartition{epoch: p.epoch(), changes: p.changes}
		p.channel.call(request, p.broker.Config().ControllerSocketTimeout, kafka.Never, p.receive)
	}
}

func (p *proposals) receive(m node.Message) {
	answer, ok := m.(*alterPartitionAnswer)
	if !ok || answer.err != kafka.NoError {
		p.retry.Reset(proposalBackoff)
		return
	}
	answered := p.changes[:len(answer.results)]
	p.changes = slices.Clone(p.changes[len(answered):])
	for i, result := range answer.results {
		tp := answered[i].Partition
		done := p.waiting[tp]
		delete(p.waiting, tp)
		done(result.state, result.err)
	}
	p.send()
}
