// Package schedule draws fault schedules that are paced for a real cluster. One schedule serves several releases.
//
// A real cluster's timers are in no known phase, so a step must not race one. Each step is tried on the model of each release
// under many conditions, and is kept only if all of them come to rest in the same state, after about the same time.
// [DrawRace] keeps the opposite. Real Kafka has no say in what is kept.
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
	steps = 6
	// longestStep keeps a schedule cheap to record.
	longestStep = 20 * time.Second
)

// pauses are what may stand between a step and its check. The shortest that is enough is taken.
var pauses = []string{"wait 1500ms", "wait 4s", "wait 8s"}

// errUnfit rejects a step: it races, takes too long, or makes no sense on some release.
var errUnfit = errors.New("the step does not fit")

// Release is one that a schedule is drawn for.
type Release struct {
	Version kafka.Version
	// Short has its short timeouts.
	Short kafka.Settings
}

type schedule struct {
	*drawer
	// releases go from the oldest to the newest, and states has each one's after the lines so far.
	releases []Release
	states   []recorded.State
	lines    []string
}

// Draw returns the schedule of a seed, as a scenario for releases that have the same store.
func Draw(ctx context.Context, seed uint64, store kafka.MetadataMode, releases []Release) (string, error) {
	s := newSchedule(seed, store, releases)
	err := errUnfit
	for draws := 0; errors.Is(err, errUnfit) && draws < 20; draws++ {
		err = s.pace(ctx, s.setUp())
	}
	for done := 0; done < steps && err == nil; done++ {
		err = s.extend(ctx, done%2 == 0)
	}
	if s.quorumDown && err == nil {
		if err = s.pace(ctx, []string{"start quorum"}); errors.Is(err, errUnfit) {
			err = nil
		}
	}
	if err != nil {
		return "", fmt.Errorf("seed %d: %w", seed, err)
	}
	return s.text(seed), nil
}

// extend draws steps until one fits.
func (s *schedule) extend(ctx context.Context, work bool) error {
	tried := map[string]bool{"": true}
	for draws := range 200 {
		step := s.step(s.states[len(s.states)-1], work, draws)
		if tried[step] {
			continue
		}
		tried[step] = true
		lines := []string{step}
		if line, _ := script.ParseLine(step); work && !line.Guard.Allows(s.releases[0].Version) { // older releases write instead
			lines = append(lines, script.Guard{Before: line.Guard.From}.String()+" "+s.produce(s.states[0]))
		}
		if strings.Contains(step, "consumer restart") {
			lines = append(lines, javaClient+warmUp)
		}
		if err := s.pace(ctx, lines); !errors.Is(err, errUnfit) {
			s.note(step)
			return err
		}
	}
	return errors.New("it leads to a state from which every step races")
}

func newSchedule(seed uint64, store kafka.MetadataMode, releases []Release) *schedule {
	return &schedule{
		drawer:   &drawer{random: rand.New(rand.NewPCG(seed, 0)), theme: themes[seed%uint64(len(themes))], store: store},
		releases: slices.SortedFunc(slices.Values(releases), func(a, b Release) int { return a.Version.Compare(b.Version) }),
	}
}

// text leaves out the lines that no release runs, and the guards that all pass.
func (s *schedule) text(seed uint64) string {
	var versions []string
	for _, r := range s.releases {
		versions = append(versions, r.Version.String())
	}
	text := fmt.Sprintf("# Drawn by realkafka generate from seed %d, for Kafka %s.\n", seed, strings.Join(versions, ", "))
	for _, line := range s.lines {
		parsed, _ := script.ParseLine(line) // the model has run it
		switch passing := slices.DeleteFunc(slices.Clone(s.releases), func(r Release) bool { return !parsed.Guard.Allows(r.Version) }); len(passing) {
		case 0:
		case len(s.releases):
			text += script.Line{Command: parsed.Command}.String() + "\n"
		default:
			text += parsed.String() + "\n"
		}
	}
	return text
}

// pace adds a step, with the waits that it needs and a check, or returns [errUnfit].
func (s *schedule) pace(ctx context.Context, step []string) (err error) {
	lines, settled := slices.Concat(s.lines, step), make([]recorded.State, len(s.releases))
	for i, r := range s.releases {
		replayed, err := s.try(ctx, r, lines, 0)
		if err != nil {
			return err
		}
		settled[i] = replayed.later
		if !observable(settled[i]) || !slices.EqualFunc(settled[0].Brokers, settled[i].Brokers, sameStatus) {
			return errUnfit
		}
	}
	lines = append(lines, s.waits(settled)...)
	for _, pause := range pauses {
		paced := append(slices.Clone(lines), pause)
		if err = s.repeats(ctx, paced, settled); err == nil {
			s.lines, s.states = append(paced, s.guarded(func(i int) string { return check(settled[i]) })...), settled
		}
		if !errors.Is(err, errUnfit) {
			break
		}
	}
	return err
}

func sameStatus(a, b recorded.Broker) bool { return a.Status == b.Status }

// observable reports whether there is a broker that the runner can ask about the cluster.
func observable(state recorded.State) bool {
	return slices.ContainsFunc(state.Brokers, func(b recorded.Broker) bool { return b.Live && b.Status == isrsim.Running })
}

// waits has a wait for each thing that a step changes, and that takes time.
func (s *schedule) waits(settled []recorded.State) (lines []string) {
	if s.states == nil {
		return nil
	}
	for _, subject := range slices.Sorted(maps.Keys(goals(settled[len(settled)-1]))) {
		lines = append(lines, s.guarded(func(i int) string {
			if goal := goals(settled[i])[subject]; goal != goals(s.states[i])[subject] && goal != "" {
				return "wait until " + goal + " within=40s"
			}
			return ""
		})...)
	}
	return lines
}

// goals has checks that describe a state, by keys that put the partitions first.
func goals(state recorded.State) map[string]string {
	all := map[string]string{}
	for _, p := range state.Partitions {
		all["a "+p.ID.String()] = fmt.Sprintf("%v leader=%v isr=%s", p.ID, p.Leader, kafka.FormatBrokers(slices.Sorted(slices.Values(p.ISR))))
	}
	for _, g := range state.Groups {
		var committed int64
		for _, offset := range g.Committed {
			committed += offset
		}
		if g.Loaded && len(g.Members) > 0 && committed > 0 {
			all["b "+g.Name] = fmt.Sprintf("consumer %s members=%d committed=%d", g.Name, len(g.Members), committed)
		}
	}
	return all
}

// check returns the line at which the whole cluster is compared. The runner cannot count the writes to an internal topic.
func check(state recorded.State) string {
	if len(state.History.Own) > 0 {
		p := state.Partitions[slices.IndexFunc(state.Partitions, func(p recorded.Partition) bool { return !kafka.IsInternalTopic(p.ID.Topic) })]
		return fmt.Sprintf("expect %v epoch=%d", p.ID, p.LeaderEpoch)
	}
	return fmt.Sprintf("expect acked=%d lost=%d", state.Acked, state.Lost)
}

// guarded returns the line of each release that has one. Neighbours with the same line share it.
func (s *schedule) guarded(lineOf func(release int) string) (lines []string) {
	for from, before := 0, 0; from < len(s.releases); from = before {
		var guard script.Guard
		for before < len(s.releases) && lineOf(before) == lineOf(from) {
			before++
		}
		if from > 0 {
			guard.From = s.releases[from].Version.String()
		}
		if before < len(s.releases) {
			guard.Before = s.releases[before].Version.String()
		}
		if line := lineOf(from); line != "" {
			lines = append(lines, strings.TrimSpace(guard.String()+" "+line))
		}
	}
	return lines
}
