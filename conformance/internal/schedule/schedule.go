// Package schedule draws fault schedules that are paced for a real cluster.
//
// A real cluster's timers are in no known phase, so a step must not race one. Each step is tried on the model with several
// seeds and delays, and is kept only if all of them come to rest in the same state. Real Kafka has no say in what is kept.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

const (
	brokers = 3
	steps   = 5
	// trials is how many runs of the model must agree on a step.
	trials = 8
	// rest is longer than any chain of the timeouts that the options set.
	rest = 30 * time.Second
)

// pauses are what may stand between a step and its check. The shortest that is enough is taken.
var pauses = []string{"wait 1500ms", "wait 4s", "wait 8s"}

type schedule struct {
	random  *rand.Rand
	options script.Options
	lines   []string
	state   recorded.State
	// cuts counts those since the last heal, and isolated says that one is from the quorum.
	cuts     int
	isolated bool
	values   int
}

// Draw returns the schedule of a seed, as a scenario. The options give the version and its short timeouts.
func Draw(ctx context.Context, seed uint64, options script.Options) (string, error) {
	s := &schedule{random: rand.New(rand.NewPCG(seed, 0)), options: options}
	s.lines = []string{fmt.Sprintf("cluster brokers=%d", brokers), s.topic("t", 2), s.topic("u", 1), "produce t-0 values=a", "produce u-0 values=b"}
	var err error
	if s.state, _, err = s.try(ctx, s.lines, 0); err != nil {
		return "", err
	}
	for done, draws := 0, 0; done < steps; draws++ {
		if draws == 100*steps {
			return "", fmt.Errorf("seed %d leads to a state from which every step races", seed)
		}
		step := s.step(done%2 == 1)
		if step == "" {
			continue
		}
		kept, err := s.pace(ctx, step)
		if err != nil {
			return "", err
		}
		if kept {
			done++
			s.note(step)
		}
	}
	return fmt.Sprintf("# Drawn by realkafka generate from seed %d.\n%s\n", seed, strings.Join(s.lines, "\n")), nil
}

func (s *schedule) topic(name string, partitions int) string {
	size, lists := 2+s.random.IntN(2), []string{}
	for range partitions {
		var ids []kafka.BrokerID
		for _, i := range s.random.Perm(brokers)[:size] {
			ids = append(ids, kafka.BrokerID(i+1))
		}
		lists = append(lists, kafka.FormatBrokers(ids))
	}
	return fmt.Sprintf("topic %s replicas=%s min.insync.replicas=%d unclean.leader.election.enable=%t",
		name, strings.Join(lists, "/"), 1+s.random.IntN(size), s.random.IntN(3) == 0)
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// step draws a command, or nothing if the draw makes no sense now.
func (s *schedule) step(write bool) string {
	b, other, p := pick(s.random, s.state.Brokers...), pick(s.random, s.state.Brokers...), pick(s.random, s.state.Partitions...)
	switch roll := s.random.IntN(10); {
	case write && roll < 8:
		s.values++
		line := fmt.Sprintf("produce %v values=v%d acks=%s timeout=8s", p.ID, s.values, pick(s.random, "0", "1", "1", "all", "all"))
		if roll < 2 && b.Status == isrsim.Running {
			line += " via=" + b.ID.String()
		}
		return line
	case b.Status == isrsim.Paused:
		return "resume " + b.ID.String()
	case b.Status == isrsim.Down:
		return "start " + b.ID.String()
	case roll < 3 && s.cuts > 0:
		return "heal"
	case roll < 5 && p.Leader == kafka.NoBroker:
		return fmt.Sprintf("elect %v unclean", p.ID)
	case roll < 5 && p.Leader != p.Replicas[0] && slices.Contains(p.ISR, p.Replicas[0]):
		return fmt.Sprintf("elect %v preferred", p.ID)
	case roll < 2:
		return ""
	case roll < 5 && other.ID != b.ID:
		return fmt.Sprintf("cut %v from=%v", b.ID, other.ID)
	case roll < 7 && !s.isolated: // two brokers that one heal brings back would race to be unfenced
		return "cut " + b.ID.String() + pick(s.random, "", " from=quorum")
	case roll == 9 && b.Live: // rare, because a JVM is slow to start again
		return pick(s.random, "crash ", "poweroff ", "stop ") + b.ID.String()
	case roll >= 7 && b.Live:
		return "pause " + b.ID.String()
	}
	return ""
}

func (s *schedule) note(step string) {
	switch {
	case step == "heal":
		s.cuts, s.isolated = 0, false
	case strings.HasPrefix(step, "cut"):
		s.cuts++
		s.isolated = s.isolated || !strings.Contains(step, "from=") || strings.HasSuffix(step, "quorum")
	}
}

// pace adds a step, with the waits that it needs and a check, unless its outcome depends on timing.
func (s *schedule) pace(ctx context.Context, step string) (kept bool, err error) {
	lines := append(slices.Clone(s.lines), step)
	_, settled, err := s.try(ctx, lines, 0)
	if err != nil {
		return false, err
	}
	for i, p := range settled.Partitions {
		if check := roles(p); check != roles(s.state.Partitions[i]) {
			lines = append(lines, "wait until "+check+" within=30s")
		}
	}
	for _, pause := range pauses {
		paced := append(slices.Clone(lines), pause)
		if kept, err = s.repeats(ctx, paced, settled); kept {
			s.lines, s.state = append(paced, fmt.Sprintf("expect acked=%d lost=%d", settled.Acked, settled.Lost)), settled
		}
		if kept || err != nil {
			break
		}
	}
	return kept, err
}

func roles(p recorded.Partition) string {
	set := func(ids []kafka.BrokerID) string { return kafka.FormatBrokers(slices.Sorted(slices.Values(ids))) }
	return fmt.Sprintf("%v leader=%v isr=%s elr=%s", p.ID, p.Leader, set(p.ISR), set(p.ELR))
}

// repeats reports whether every trial ends in that state, and stays in it.
func (s *schedule) repeats(ctx context.Context, lines []string, want recorded.State) (bool, error) {
	for trial := range uint64(trials) {
		atEnd, later, err := s.try(ctx, lines, trial)
		if errors.Is(err, script.ErrFailed) {
			return false, nil
		}
		if err != nil || !maps.Equal(atEnd.Facts(), want.Facts()) || !maps.Equal(later.Facts(), want.Facts()) {
			return false, err
		}
	}
	return true, nil
}

// try runs lines on the model, and returns its state at their end and after a rest. Every trial but 0 dawdles between steps.
func (s *schedule) try(ctx context.Context, lines []string, trial uint64) (atEnd, later recorded.State, err error) {
	options, delays := s.options, rand.New(rand.NewPCG(trial, 1))
	options.Seed = new(trial + 1)
	session := script.NewSession(options)
	defer session.Close() //nolint:errcheck // a simulated cluster holds nothing
	for _, line := range lines {
		if trial > 0 && session.Cluster() != nil && !strings.HasPrefix(line, "wait") && !strings.HasPrefix(line, "expect") {
			err = session.Cluster().Wait(ctx, time.Duration(delays.Int64N(int64(5*time.Second))))
		}
		if err = errors.Join(err, session.Exec(ctx, line)); err != nil {
			return atEnd, later, err
		}
	}
	if atEnd, err = recorded.Observe(session.Cluster(), recorded.History{}); err != nil {
		return atEnd, later, err
	}
	if err = session.Cluster().Wait(ctx, rest); err != nil {
		return atEnd, later, err
	}
	later, err = recorded.Observe(session.Cluster(), recorded.History{})
	return atEnd, later, err
}
