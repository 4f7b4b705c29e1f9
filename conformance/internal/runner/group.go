package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// groupClient begins every use of a coordinator, after which the cluster is not used again: coordinators remember.
func (s *session) groupClient() (release.Java, error) {
	s.line = ""
	return s.kafka.Client()
}

// commit waits for a coordinator that has loaded the group, and sends it one commit.
func (s *session) commit(ctx context.Context, c *script.Commit, step *recorded.Step) error {
	if c.Txn != "" {
		return s.commitInTxn(ctx, c, step)
	}
	if s.line = ""; !s.site.Profile.Has(rule.RecordBatches) {
		return release.Skip("the runner commits only as Kafka 0.11 and later are asked")
	}
	coordinator, code, turn := rpc.Coordinator{Group: recorded.GroupName(c.Group)}, kafka.ErrCoordinatorNotAvailable, 0
	err := release.Await(ctx, 30*time.Second, "a coordinator", func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		asked := s.brokers[turn%len(s.brokers)] // in order, as the language does: one that is cut off names an old coordinator
		turn++
		id, answer, err := rpc.FindCoordinator(ctx, asked.Address(), kafka.OffsetsTopic, coordinator.Group)
		if err == nil && answer == kafka.NoError {
			coordinator.Address = s.broker(id).Address()
			_, answer, err = coordinator.Committed(ctx)
		}
		if err == nil {
			code = answer
		}
		return code == kafka.NoError, nil // a broker that does not answer is no fault of the runner's
	})
	if err == nil {
		if code, err = coordinator.Commit(ctx, c.Partition, c.Offset); err != nil {
			code = unanswered(err)
		}
	}
	step.Error, s.answer = code.Error(), &code
	return ctx.Err()
}

// coordinator asks a broker who coordinates a key of an internal topic.
func (v *view) coordinator(topic, key string) (kafka.BrokerID, error) {
	if _, exists := v.store.Partitions[kafka.TopicPartition{Topic: topic}]; !exists {
		return kafka.NoBroker, nil // to ask would create it
	}
	informed := v.reachable()
	if len(informed) == 0 {
		return kafka.NoBroker, release.Skip("only a broker that reaches the controller can say who is a coordinator")
	}
	id, code, err := rpc.FindCoordinator(v.ctx, informed[0].Direct(), topic, key)
	if err != nil || code != kafka.NoError {
		return kafka.NoBroker, err
	}
	return id, nil
}

// answers reports whether there is such a broker, and it can be asked.
func (v *view) answers(id kafka.BrokerID) bool {
	return id != kafka.NoBroker && v.broker(id).status() == isrsim.Running && v.kafka.Serving(v.ctx, v.broker(id).Node)
}

// group asks a group's coordinator what it has.
func (v *view) group(name string) (recorded.Group, error) {
	id, err := v.coordinator(kafka.OffsetsTopic, name)
	g := recorded.Group{Name: name, Coordinator: id}
	if !v.answers(id) {
		return g, err
	}
	var code kafka.Error
	coordinator := rpc.Coordinator{Address: v.broker(id).Direct(), Group: name}
	if g.Committed, code, err = coordinator.Committed(v.ctx); err != nil || code != kafka.NoError {
		return g, err
	}
	d, code, err := coordinator.Describe(v.ctx)
	if err == nil && d.State == string(kafka.GroupDead) && v.site.Profile.Metadata() == kafka.KRaft {
		if other, found, err := coordinator.DescribeConsumerGroup(v.ctx); err != nil {
			return g, err
		} else if found == kafka.NoError {
			d, g.ServerSide = other, true
		}
	}
	if g.Loaded, g.State, g.Members = code == kafka.NoError, kafka.GroupState(d.State), d.Members; err == nil {
		g.Generation, err = v.generation(name, id)
	}
	return g, err
}

// generation reads a classic group's generation from its coordinator's logs, because no request tells it.
func (v *view) generation(group string, coordinator kafka.BrokerID) (generation int32, err error) {
	key := (&kmsg.GroupMetadataKey{Version: 2, Group: group}).AppendTo(nil)
	for tp, p := range v.store.Partitions {
		if tp.Topic != kafka.OffsetsTopic || p.Leader != coordinator {
			continue
		}
		files, err := v.broker(coordinator).log(tp)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		for _, batch := range files.Batches {
			for _, r := range batch.Records {
				var value kmsg.GroupMetadataValue
				if !bytes.Equal(r.Key, key) {
					continue
				} else if r.Value != nil {
					if err := value.ReadFrom(r.Value); err != nil {
						return 0, fmt.Errorf("%v at offset %d: %w", tp, r.Offset, err)
					}
				}
				generation = value.Generation
			}
		}
	}
	return generation, nil
}

func (v *view) groupValues(name, key string) (map[string]script.Value, error) {
	values, err := v.consumerValues(name)
	if _, found := values[key]; found || err != nil {
		return values, err
	}
	g, err := v.group(name)
	switch {
	case err != nil:
		return nil, err
	case key == "skipped" || key == "read-lost":
		return v.readValues(g)
	case key == "written" || key == "duplicated" || key == "missing":
		return v.jobValues(g)
	}
	values["state"], values["assigned"] = script.Value{Texts: []string{string(cmp.Or(g.State, kafka.GroupDead))}}, assigned(g)
	values["members"], values["committed"] = number(len(g.Members)), script.Value{None: true}
	for _, offset := range g.Committed {
		values["committed"] = number(values["committed"].Number + offset)
	}
	if !v.history.Drawn(kafka.OffsetsTopic) || g.Coordinator == kafka.NoBroker {
		values["coordinator"] = number(g.Coordinator)
	}
	if key == "rebalances" && !g.ServerSide {
		values[key], err = v.rebalances(name)
	}
	return values, err
}

// rebalances counts those that any coordinator has logged.
func (v *view) rebalances(group string) (script.Value, error) {
	n := 0
	for _, m := range v.brokers {
		text, err := os.ReadFile(m.Dir + ".log")
		if err != nil {
			return script.Value{}, err
		}
		n += bytes.Count(text, []byte("Preparing to rebalance group "+group+" in state "))
	}
	return number(n), nil
}
