package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/consumer"
	"github.com/isrsim/isrsim/conformance/internal/producer"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

// session is one scenario's use of a cluster.
type session struct {
	*cluster
	// flushes says that some setting makes Kafka flush by itself.
	flushes   bool
	history   recorded.History
	consumers []*consumer.Consumer
	// instances has the producers of each transactional id, the latest last. All run in the transactor.
	instances  map[string][]*instance
	transactor *producer.Host
	// loads has what stops the load on each target.
	loads map[string]context.CancelFunc

	background context.Context // of async produces
	cancel     context.CancelFunc
	producers  sync.WaitGroup

	mu     sync.Mutex
	idle   map[kafka.BrokerID][]rpc.Conn
	ledger ledger
	// policies has the cleanup.policy that each topic has set.
	policies      map[string]string
	everCompacted map[string]bool
	// answer is where the last produce or admin command puts Kafka's answer.
	answer *kafka.Error
	// latest is the answer to the last offset command, or -1.
	latest int64
	// latency is how long the last produce took, and is negative before there was one.
	latency time.Duration
}

func newSession(ctx context.Context, c *cluster) *session {
	s := &session{cluster: c, idle: map[kafka.BrokerID][]rpc.Conn{}, ledger: newLedger(), answer: new(kafka.NoError), latest: -1, latency: -1}
	s.policies, s.everCompacted = map[string]string{}, map[string]bool{}
	s.instances, s.loads = map[string][]*instance{}, map[string]context.CancelFunc{}
	s.background, s.cancel = context.WithCancel(ctx)
	s.note(c.site.Cluster.Settings)
	return s
}

func (s *session) close() {
	s.cancel()
	s.producers.Wait()
	if s.transactor != nil {
		s.transactor.Kill()
	}
	for _, c := range s.consumers {
		c.Crash()
	}
	for _, idle := range s.idle {
		for _, conn := range idle {
			_ = conn.Close()
		}
	}
}

func (s *session) note(settings kafka.Settings) {
	for name := range settings {
		s.flushes = s.flushes || strings.Contains(name, "flush.")
	}
}

const cleanupPolicy = "cleanup.policy"

func (s *session) setPolicy(topic, policy string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policies[topic] = policy
	s.everCompacted[topic] = s.everCompacted[topic] || s.compacts(topic)
}

// compacts needs s.mu.
func (s *session) compacts(topic string) bool {
	return strings.Contains(cmp.Or(s.policies[topic], s.site.Cluster.Settings["log."+cleanupPolicy]), "compact")
}

// exec carries out a command, and writes what came of it in step.
func (s *session) exec(ctx context.Context, command script.Command, step *recorded.Step) error {
	if err := refusal(command); err != nil {
		return err
	}
	s.history.Note(command)
	switch c := command.(type) {
	case *script.Wait:
		return release.Sleep(ctx, c.Duration)
	case *script.WaitUntil:
		return s.waitUntil(ctx, c)
	case *script.Expect:
		return s.expect(ctx, c.Check, step)
	case *script.Produce:
		return s.produce(ctx, c, step)
	case *script.Load:
		return s.load(ctx, c)
	case *script.Fill:
		return s.fill(ctx, c)
	case *script.Offset:
		return s.offset(ctx, c, step)
	case *script.DeleteRecords:
		return s.deleteRecords(ctx, c, step)
	case *script.Commit:
		return s.commit(ctx, c, step)
	case *script.Txn:
		return s.txn(ctx, c, step)
	case *script.Consume:
		return s.consume(ctx, c)
	case *script.Consumer:
		return s.consumer(ctx, c)
	case *script.Fault:
		return s.fault(ctx, c)
	case *script.Disk:
		return s.disk(ctx, c)
	case *script.Cut:
		return s.cut(ctx, c)
	case *script.Link:
		return s.link(ctx, c)
	case *script.Heal:
		s.network.Heal()
		return nil
	case *script.AddBroker:
		s.line = "" // it is no longer the cluster of that line
		m, err := s.add(c.Broker, c.Rack)
		if err != nil {
			return err
		}
		return s.bringUp(ctx, m)
	}
	return s.operate(ctx, command, step)
}

// operate carries out what an operator does.
func (s *session) operate(ctx context.Context, command script.Command, step *recorded.Step) error {
	switch c := command.(type) {
	case *script.Show:
		if c.What != "describe" { // the other tables are the simulator's own, so what they are made of is compared
			return s.expect(ctx, script.Check{}, step)
		}
	case *script.Failover:
		return s.failover(ctx, c, step)
	case *script.ReassignCancel:
		if c.Partition.Topic != "" {
			return s.cancelMove(ctx, c, step)
		}
	case *script.Topic:
		s.note(c.Settings)
	case *script.ConfigTopic:
		s.note(c.Settings)
	case *script.ConfigBroker:
		if s.note(c.Settings); c.Broker == kafka.AllBrokers {
			s.line = "" // no reset removes a default
		}
	}
	return s.administer(ctx, command, step)
}

// cancelMove gives the tool a plan of one partition's move.
func (s *session) cancelMove(ctx context.Context, c *script.ReassignCancel, step *recorded.Step) error {
	const file = "\x00one move" // no scenario's file has this name
	store, err := s.stored(ctx)
	if err != nil {
		return err
	}
	p := store.Partitions[c.Partition]
	s.site.Files[file] = plan.Format([]kafka.Move{{Partition: c.Partition, Replicas: brokers.Without(p.Replicas, p.Removing...)}}, false)
	return s.administer(ctx, &script.ReassignCancel{Plan: file, PreserveThrottles: c.PreserveThrottles}, step)
}

func (s *session) administer(ctx context.Context, command script.Command, step *recorded.Step) error {
	answer, err := s.kafka.Administer(ctx, command)
	if err != nil {
		return err
	}
	if step.Output = recorded.Lines(answer.Output); observes(command) {
		return nil
	}
	step.Error, s.answer = answer.Error.Error(), &answer.Error
	if answer.Error != kafka.NoError {
		return nil
	}
	switch c := command.(type) {
	case *script.Topic:
		s.setPolicy(c.Name, c.Settings[cleanupPolicy])
		return s.replicating(ctx, c.Name)
	case *script.ConfigTopic:
		if policy, changed := c.Settings[cleanupPolicy]; changed {
			s.setPolicy(c.Topic, policy)
		}
	case *script.AddPartitions:
		return s.replicating(ctx, c.Topic)
	case *script.DeleteTopic:
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.DeleteFunc(s.ledger.partitions, func(tp kafka.TopicPartition, _ *account) bool { return tp.Topic == c.Topic })
	}
	return nil
}

// replicating waits until every replica that can be told of a topic has it, and a follower that asked too early has asked again.
func (s *session) replicating(ctx context.Context, topic string) error {
	err := release.Await(ctx, patience, "the replicas of "+topic, func() (bool, error) {
		v, err := s.look(ctx)
		found := false
		for tp, p := range v.store.Partitions {
			found = found || tp.Topic == topic
			for _, node := range s.reachable() {
				if tp.Topic == topic && slices.Contains(p.Replicas, node.ID) {
					if l, err := v.log(tp, node.ID); err != nil || l.HW < 0 {
						return false, nil
					}
				}
			}
		}
		return found, err
	})
	if err != nil {
		return err
	}
	return release.Sleep(ctx, s.config.ReplicaFetchBackoff+s.config.ReplicaFetchWaitMax)
}
