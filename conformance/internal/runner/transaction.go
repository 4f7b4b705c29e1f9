package runner

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/producer"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// instance is one of the producers that have had a transactional id.
type instance struct {
	*producer.Instance
	settings kafka.Settings
	// open has the acknowledged records of a transaction that it has not tried to commit.
	open map[kafka.TopicPartition][]placed
	// ended counts the transactions that it was told have ended, by how. One counts only if it wrote.
	ended map[script.TxnAction]int
	wrote bool
}

// openProducer returns a new Java producer. The first starts their JVM.
func (s *session) openProducer(ctx context.Context, settings kafka.Settings) (*producer.Instance, error) {
	if s.transactor == nil {
		client, err := s.groupClient()
		if err != nil {
			return nil, err
		}
		if s.transactor, err = producer.Start(ctx, client, filepath.Join(s.site.Dir, "producer")); err != nil {
			return nil, err
		}
		s.network.Own(s.transactor.PID(), kafka.Clients)
	}
	all := kafka.Settings{"bootstrap.servers": s.servers()}
	for name, value := range settings {
		if all[name] = value; strings.Contains(name, "bootstrap") {
			return nil, release.Skip(name + " is the runner's to set, so that the producer stays on loopback")
		}
	}
	return s.transactor.Open(ctx, all)
}

// startInstance gives a transactional id a new producer.
func (s *session) startInstance(ctx context.Context, id string, settings kafka.Settings) error {
	all := kafka.Settings{"transactional.id": id}
	maps.Copy(all, settings)
	p, err := s.openProducer(ctx, all)
	if err == nil {
		s.instances[id] = append(s.instances[id], &instance{
			Instance: p, settings: settings, open: map[kafka.TopicPartition][]placed{}, ended: map[script.TxnAction]int{},
		})
	}
	return err
}

// instance returns the latest producer with an id, which it starts if there is none, or else the one before.
func (s *session) instance(ctx context.Context, id string, zombie bool) (*instance, error) {
	if len(s.instances[id]) == 0 {
		if err := s.startInstance(ctx, id, nil); err != nil {
			return nil, err
		}
	}
	all := s.instances[id]
	if zombie {
		all = all[:len(all)-1] // the scenario's check has found that there is one
	}
	return all[len(all)-1], nil
}

// transact makes a call of a producer, and notes its answer.
func (s *session) transact(ctx context.Context, async bool, step *recorded.Step, call func(context.Context) (producer.Answer, error)) error {
	code := new(kafka.NoError)
	s.answer = code
	if async {
		s.producers.Go(func() { _, _ = call(s.background) }) // as in the model, no check has this answer
		return nil
	}
	answer, err := call(ctx)
	*code, step.Error = answer.Error, answer.Error.Error()
	return err
}

func (s *session) txn(ctx context.Context, c *script.Txn, step *recorded.Step) error {
	if err := s.replace(ctx, c); err != nil {
		return err
	}
	p, err := s.instance(ctx, c.ID, c.Zombie)
	if err != nil {
		return err
	}
	verb, aborted := string(c.Action), []*instance(nil)
	switch c.Action {
	case script.CrashTxn:
		_, err := p.Call(ctx, verb)
		return err
	case script.RestartTxn:
		verb, aborted = "init", s.instances[c.ID]
	case script.AbortTxn:
		aborted = []*instance{p}
	}
	return s.transact(ctx, c.Async, step, func(ctx context.Context) (producer.Answer, error) {
		answer, err := p.Call(ctx, verb)
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.Action == script.CommitTxn {
			clear(p.open)
		}
		if p.wrote && err == nil && answer.Error == kafka.NoError && c.Action != script.BeginTxn {
			p.ended[c.Action]++
			p.wrote = false
		}
		for i := 0; i < len(aborted) && answer.Error == kafka.NoError; i++ {
			s.ledger.release(aborted[i].open)
			clear(aborted[i].open)
		}
		return answer, err
	})
}

// replace starts a new instance for a restart, and for a begin with other settings.
func (s *session) replace(ctx context.Context, c *script.Txn) error {
	settings, had := kafka.Settings{}, kafka.Settings{}
	if maps.Copy(settings, c.Settings); c.Timeout != 0 {
		settings["transaction.timeout.ms"] = strconv.FormatInt(c.Timeout.Milliseconds(), 10)
	}
	if all := s.instances[c.ID]; len(all) > 0 {
		had = all[len(all)-1].settings
	}
	if len(settings) == 0 {
		settings = had
	}
	if c.Action != script.RestartTxn && maps.Equal(settings, had) {
		return nil
	}
	return s.startInstance(ctx, c.ID, settings)
}

func (s *session) produceInTxn(ctx context.Context, c *script.Produce, step *recorded.Step) error {
	p, err := s.instance(ctx, c.Txn, c.Zombie)
	if err != nil {
		return err
	}
	s.mu.Lock()
	p.wrote = true
	records := s.ledger.issue(p, c, 0, cmp.Or(len(c.Records()), c.Count, 1), s.compacts(c.Partition.Topic))
	s.mu.Unlock()
	return s.transact(ctx, c.Async, step, func(ctx context.Context) (producer.Answer, error) {
		answer, err := p.Send(ctx, c.Partition, records)
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil {
			p.open[c.Partition] = append(p.open[c.Partition], s.ledger.recordAnswer(c.Partition, records, answer.Offset, answer.Error)...)
		}
		return answer, err
	})
}

func (s *session) commitInTxn(ctx context.Context, c *script.Commit, step *recorded.Step) error {
	p, err := s.instance(ctx, c.Txn, c.Zombie)
	if err != nil {
		return err
	}
	s.mu.Lock()
	p.wrote = true
	s.mu.Unlock()
	return s.transact(ctx, false, step, func(ctx context.Context) (producer.Answer, error) {
		return p.Call(ctx, "offset", recorded.GroupName(c.Group), c.Partition.Topic, c.Partition.Partition, c.Offset)
	})
}
