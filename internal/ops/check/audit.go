package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// mostOwnScenarios bounds the runs that are made only so that a risk's scenario has its own topic.
const mostOwnScenarios = 50

type audit struct {
	*cluster
	verdict    *verdict.Verdict
	placements map[*topic][]placement
	drilled    drilled
	solo       solo
	reruns     int
	// others fit the input as well as the chosen release, and doubts has the risks that only they have.
	others snapshot.Releases
	newest *kafka.Profile
	doubts map[string]bool
}

// placement is the partitions of one topic that have one kind of layout. The layout is the first one's.
type placement struct {
	layout
	ids []kafka.TopicPartition
}

// Audit says what the failure of any one broker or rack would do, and which known bugs the topics are open to.
func Audit(ctx context.Context, s *snapshot.Snapshot) (*verdict.Verdict, error) {
	c, err := newCluster(s)
	if err != nil {
		return nil, err
	}
	v := &verdict.Verdict{Yes: "every topic can stand the loss of any one broker", No: "the cluster has risks"}
	if c.racks() != nil {
		v.Yes += " or rack"
	}
	a := &audit{cluster: c, verdict: v, placements: map[*topic][]placement{}, drilled: drilled{}, solo: solo{}}
	all := snapshot.AllReleases()
	a.others, a.newest, a.doubts = c.otherReleases(), all[len(all)-1], map[string]bool{}
	for _, t := range c.topics {
		a.place(t)
	}
	for _, find := range []func(context.Context) error{a.findWeaknesses, a.findUnsettled, a.findBugs} {
		if err := find(ctx); err != nil {
			return nil, err
		}
	}
	a.findQuorumRisks()
	risky := v.Topics(verdict.Unsafe)
	for _, t := range c.topics {
		if _, found := slices.BinarySearch(risky, t.name); !found {
			v.Rows = append(v.Rows, verdict.Row{Topic: t.name, Level: verdict.OK, Text: a.soundText(t)})
		}
	}
	slices.SortStableFunc(v.Rows, func(a, b verdict.Row) int { return strings.Compare(a.Topic, b.Topic) })
	v.Audited = true
	a.qualifyAudit()
	return v, nil
}

func (a *audit) place(t *topic) {
	at := map[string]int{}
	for _, p := range t.partitions {
		l := layout{topic: t, replicas: a.design(p)}
		for _, id := range l.replicas {
			if rack := a.rack(id); rack != "" {
				if same := a.inRack(l.replicas, rack); len(same) > max(len(l.together), 1) {
					l.together = same
				}
			}
		}
		key := l.key()
		if _, ok := at[key]; !ok {
			at[key], a.placements[t] = len(a.placements[t]), append(a.placements[t], placement{layout: l})
		}
		a.placements[t][at[key]].ids = append(a.placements[t][at[key]].ids, p.ID)
	}
}

// where returns the partitions of a topic of whose layout something holds, with the first such layout.
func (a *audit) where(t *topic, holds func(layout) (bool, error)) (found placement, err error) {
	for _, p := range a.placements[t] {
		if ok, err := holds(p.layout); err != nil {
			return found, err
		} else if ok {
			if found.ids == nil {
				found.layout = p.layout
			}
			found.ids = append(found.ids, p.ids...)
		}
	}
	slices.SortFunc(found.ids, kafka.TopicPartition.Compare)
	return found, nil
}

func (a *audit) add(row verdict.Row, d *drill, release *kafka.Profile, found placement) (err error) {
	comment := fmt.Sprintf("%s Here %s-0 has the replicas and settings of %v.", row.Text, found.topic.name, found.ids[0])
	row.Scenario, err = d.scenario(release, found.layout, comment)
	a.verdict.Rows = append(a.verdict.Rows, row)
	return err
}

// weaknessesOf returns, for each weakness in turn, where a topic has it on a release.
func (a *audit) weaknessesOf(ctx context.Context, t *topic, release *kafka.Profile) ([]placement, error) {
	all, hidden := make([]placement, len(weaknesses)), map[[2]string]bool{}
	for i, w := range weaknesses {
		var err error
		all[i], err = a.where(t, func(l layout) (bool, error) {
			if hidden[[2]string{w.cause, l.key()}] {
				return false, nil
			}
			harms, err := a.drilled.harms(ctx, &w.drill, release, l)
			for _, cause := range w.hides {
				key := [2]string{cause, l.key()}
				hidden[key] = hidden[key] || harms
			}
			return harms, err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (a *audit) findWeaknesses(ctx context.Context) error {
	for _, t := range a.topics {
		all, err := a.weaknessesOf(ctx, t, a.profile)
		if err != nil {
			return err
		}
		for i, w := range weaknesses {
			if all[i].ids != nil {
				err = a.add(a.weaknessRow(w, all[i]), &w.drill, a.profile, all[i])
			} else if w.cause == uncleanElection {
				err = a.findLatentUnclean(ctx, t, w)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// findLatentUnclean is for a topic that has no unclean election on the chosen release. The default was
// once on, and KRaft long ignored the setting, so it may have one on another that fits, or after an upgrade.
func (a *audit) findLatentUnclean(ctx context.Context, t *topic, w *weakness) error {
	for _, release := range append(slices.Clip(a.others), a.newest) {
		found, err := a.where(t, func(l layout) (bool, error) { return a.drilled.harms(ctx, &w.drill, release, l) })
		if err != nil {
			return err
		}
		if found.ids == nil {
			continue
		}
		if t.unclean == "" {
			a.doubts[fmt.Sprintf("unclean election by default (to %v)", release.Version())] = true
			return nil
		}
		row, chosen := a.weaknessRow(w, found), snapshot.Releases{a.profile}
		if row.Text += fmt.Sprintf(" That is so on %v. %v ignores the setting.", snapshot.Releases{release}, chosen); !slices.Contains(a.others, release) {
			row.Level = verdict.Warning
		}
		return a.add(row, &w.drill, release, found)
	}
	return nil
}

func (a *audit) weaknessRow(w *weakness, found placement) verdict.Row {
	t, rack := found.topic, ""
	if found.together != nil {
		rack = fmt.Sprintf("%q (%s)", a.rack(found.together[0]), phrase.Brokers(found.together))
	}
	text, fix := w.tell(found.layout, rack)
	if len(found.ids) < len(t.partitions) {
		text += fmt.Sprintf(" That is so of %d of its %d partitions: %s.", len(found.ids), len(t.partitions), phrase.Few(found.ids))
	}
	return verdict.Row{Topic: t.name, Level: verdict.Unsafe, Cause: w.cause, Partitions: found.ids, Text: text + internalStakes[t.name], Fix: fix}
}

// failures returns the loss of each broker, and of each rack, that a partition has replicas on.
func (a *audit) failures(p *partition) (all []outage) {
	for _, id := range p.Replicas {
		if !slices.Contains(a.down, id) {
			all = append(all, outage{lose: brokerList{id}})
		}
	}
	for _, id := range p.Replicas {
		if same := a.inRack(p.Replicas, a.rack(id)); a.rack(id) != "" && len(same) > 1 && same[0] == id {
			all = append(all, outage{lose: brokers.Sorted(same)})
		}
	}
	return all
}

// findUnsettled finds the partitions that are at risk, or worse, for being short of replicas now.
func (a *audit) findUnsettled(ctx context.Context) error {
	var doubtful []kafka.TopicPartition
	for _, t := range a.topics {
		var exposed injuries
		already := map[harm]injuries{}
		for _, p := range t.partitions {
			if a.settled(p) {
				continue
			}
			asIs, err := a.solo.try(ctx, a.cluster, p, outage{})
			if err != nil {
				return err
			}
			if asIs.doubtful {
				doubtful = append(doubtful, p.ID)
			}
			if state := asIs.before.state; state != unharmed {
				already[state] = append(already[state], injury{partition: p})
				continue
			}
			var worst injury
			for _, o := range a.failures(p) {
				in, err := a.solo.passing(ctx, a.cluster, p, o)
				if err != nil {
					return err
				} else if in.now > worst.now {
					worst = in
				}
			}
			if worst.partition != nil {
				exposed = append(exposed, worst)
			}
		}
		if err := a.reportUnsettled(ctx, t, already, exposed); err != nil {
			return err
		}
	}
	missState(a.verdict, doubtful)
	return nil
}

func (a *audit) reportUnsettled(ctx context.Context, t *topic, already map[harm]injuries, exposed injuries) error {
	for _, state := range []harm{offline, refusing} {
		if g := already[state]; g != nil {
			row := alreadyRow(t, state, g.ids())
			row.Level = verdict.Unsafe
			if err := a.addTried(ctx, row, g[0]); err != nil {
				return err
			}
		}
	}
	if exposed == nil {
		return nil
	}
	worst, ids := slices.MaxFunc(exposed, func(a, b injury) int { return int(a.now) - int(b.now) }), exposed.ids()
	return a.addTried(ctx, verdict.Row{
		Topic: t.name, Level: verdict.Unsafe, Cause: "out-of-sync", Partitions: ids, Fix: a.waitFor(exposed),
		Text: fmt.Sprintf("%s %s too few replicas in sync to stand one more failure. With the loss of %s, %v %s.%s",
			phrase.Few(ids), phrase.Pick(len(ids), "has", "have"), phrase.Brokers(worst.on), worst.ID, worst.now.predicate(1), internalStakes[t.name]),
	}, worst)
}

// addTried adds a row with the scenario of one of its injuries.
func (a *audit) addTried(ctx context.Context, row verdict.Row, in injury) error {
	o := outage{lose: in.on}
	result, err := a.solo.try(ctx, a.cluster, in.partition, o)
	if err == nil && result.of != in.partition && a.reruns < mostOwnScenarios {
		a.reruns++
		result, err = solo{}.try(ctx, a.cluster, in.partition, o)
	}
	if err != nil {
		return err
	}
	if row.Scenario = result.scenario; result.of != in.partition {
		standIn := script.Line{Comment: fmt.Sprintf("# This has %v, which is of the same kind as %v.", result.of.ID, in.ID)}
		row.Scenario = &script.Scenario{Lines: append([]script.Line{standIn}, result.scenario.Lines...)}
	}
	a.verdict.Rows = append(a.verdict.Rows, row)
	return nil
}

func (a *audit) findQuorumRisks() {
	var domains []brokerList
	for _, id := range a.ids {
		domains = append(domains, brokerList{id})
	}
	for _, rack := range a.racks() {
		domains = append(domains, a.inRack(a.ids, rack))
	}
	if at := slices.IndexFunc(domains, a.losesQuorum); at >= 0 {
		a.checkQuorum(a.verdict, domains[at])
	}
}

func (a *audit) soundText(t *topic) string {
	fewest := slices.MinFunc(a.placements[t], func(a, b placement) int { return len(a.replicas) - len(b.replicas) })
	return fmt.Sprintf("It has %s of %s, and %s.", phrase.Count(len(t.partitions), "partition"), phrase.Count(len(fewest.replicas), "replica"), t.minISRText())
}

func (a *audit) qualifyAudit() {
	v := a.verdict
	a.missMinISR(v, (*topic).replicated)
	if len(a.doubts) > 0 {
		miss(v, "the release", fmt.Sprintf("Older releases fit the input too, and on them it has these risks: %s. Give --kafka.", strings.Join(slices.Sorted(maps.Keys(a.doubts)), ", ")))
	}
	inherited := a.known.ServerSettings != nil || a.known.Releases.Has(rule.DescribeAsksBrokers) == snapshot.Yes
	var unconfigured []string
	holders := map[kafka.BrokerID]bool{}
	for _, t := range a.topics {
		if known := a.known.Topics[t.name]; (known == nil || known.Settings == nil || t.unclean == "" && !inherited) && t.replicated() {
			unconfigured = append(unconfigured, t.name)
		}
		for _, p := range t.partitions {
			for _, id := range p.Replicas {
				holders[id] = true
			}
		}
	}
	if unconfigured != nil {
		miss(v, uncleanSetting+" of "+phrase.Few(unconfigured), "It is taken to be the release's default. "+howToShowSettings)
	}
	if rackless := brokers.Where(a.inRack(a.ids, ""), func(id kafka.BrokerID) bool { return holders[id] }); a.racks() == nil {
		miss(v, "racks", "No rack's failure was tried. If the brokers have racks: "+strings.ToLower(howToShowRacks[:1])+howToShowRacks[1:]+".")
	} else if rackless != nil {
		miss(v, "the rack of "+phrase.Brokers(rackless), "Each is taken to be in a rack of its own.")
	}
	a.qualify(v, sample{})
}
