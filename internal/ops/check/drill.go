package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// A drill is an attempt to do harm to one partition that is in sync. A topic has the risk if the drill's checks hold.
type drill struct {
	cause string
	// least and most bound the replication factors that it is written for. A most of 0 is no bound.
	least, most int
	// brokerSettings and topicSettings only shorten or lengthen timers, or choose what the input does not show.
	brokerSettings, topicSettings kafka.Settings
	// steps are lines of a scenario. {P} is the partition and {T} its topic. {A}, {B} and {C} are its first replicas,
	// {-AB} is all but those two, {-} is all, and {rack} those in one rack. A line that would name no broker is left out.
	steps string
}

// layout is all of a partition that a drill depends on.
type layout struct {
	topic    *topic
	replicas brokerList
	// together are the replicas in the rack that has the most, if that is more than one.
	together brokerList
}

func (l layout) key() string {
	var rack []int
	for _, id := range l.together {
		rack = append(rack, slices.Index(l.replicas, id))
	}
	return fmt.Sprint(len(l.replicas), l.topic.minISR, l.topic.unclean, rack)
}

var placeholder = regexp.MustCompile(`\{[^}]*\}`)

func (l layout) fill(line string) (filled string, ok bool) {
	ok = true
	filled = placeholder.ReplaceAllStringFunc(line, func(word string) string {
		word = strings.Trim(word, "{}")
		var ids brokerList
		switch word {
		case "T":
			return l.topic.name
		case "P":
			return l.topic.name + "-0"
		case "rack":
			ids = l.together
		default:
			letters, but := strings.CutPrefix(word, "-")
			for _, letter := range letters {
				ids = append(ids, l.replicas[letter-'A'])
			}
			if but {
				ids = brokers.Without(l.replicas, ids...)
			}
		}
		ok = ok && len(ids) > 0
		return kafka.FormatBrokers(ids)
	})
	return filled, ok
}

func (d *drill) fits(l layout) bool {
	return len(l.replicas) >= d.least && (d.most == 0 || len(l.replicas) <= d.most) && (l.together != nil || !strings.Contains(d.steps, "{rack}"))
}

// scenario writes the drill for one layout on one release, under a comment.
func (d *drill) scenario(profile *kafka.Profile, l layout, comment string) (*script.Scenario, error) {
	start := &script.Cluster{Kafka: profile.Version().String(), Metadata: profile.Metadata(), IDs: brokers.Sorted(l.replicas), Settings: kafka.Settings{}}
	maps.Copy(start.Settings, d.brokerSettings)
	if on := profile.Has(rule.EligibleLeaderReplicas); on != stock(profile).Has(rule.EligibleLeaderReplicas) {
		start.Settings[snapshot.ELRFeature] = map[bool]string{false: "0", true: "1"}[on]
	}
	if snapshot.OnZooKeeper(profile) { // the controller stays out of harm's way
		spare := kafka.BrokerID(1)
		for slices.Contains(l.replicas, spare) {
			spare++
		}
		start.IDs, start.Controller = brokers.Sorted(l.replicas, brokerList{spare}), &spare
	}
	settings := l.topic.settings()
	maps.Copy(settings, d.topicSettings)
	s := &script.Scenario{Name: d.cause}
	for _, line := range phrase.Wrap("# ", comment, 100) {
		s.Lines = append(s.Lines, script.Line{Comment: line})
	}
	s.Lines = append(s.Lines, script.New(start, &script.Topic{Name: l.topic.name, Replicas: []brokerList{l.replicas}, Settings: settings}).Lines...)
	for step := range strings.Lines(strings.TrimSpace(d.steps)) {
		if text, ok := l.fill(strings.TrimSpace(step)); ok {
			line, err := script.ParseLine(text)
			if err != nil {
				return nil, fmt.Errorf("topic %s cannot be tried: %w", l.topic.name, err)
			}
			s.Lines = append(s.Lines, line)
		}
	}
	return s, nil
}

// stock returns a release as it is installed, with no feature switched off.
func stock(p *kafka.Profile) *kafka.Profile {
	fresh, _ := kafka.NewProfile(p.Version().String(), p.Metadata(), nil) // p shows that it exists
	return fresh
}

// drilled remembers which drills did harm, so that each kind of layout is run once.
type drilled map[drillRun]bool

type drillRun struct {
	drill   *drill
	profile *kafka.Profile
	layout  string
}

func (seen drilled) harms(ctx context.Context, d *drill, profile *kafka.Profile, l layout) (bool, error) {
	if !d.fits(l) {
		return false, nil
	}
	key := drillRun{d, profile, l.key()}
	if harms, ok := seen[key]; ok {
		return harms, nil
	}
	s, err := d.scenario(profile, l, "")
	if err != nil {
		return false, err
	}
	switch _, err = s.Run(ctx, script.Options{}); {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case err != nil && !errors.Is(err, script.ErrFailed):
		return false, fmt.Errorf("topic %s cannot be tried for %s: %s", l.topic.name, d.cause, err.Error())
	}
	seen[key] = err == nil
	return err == nil, nil
}
