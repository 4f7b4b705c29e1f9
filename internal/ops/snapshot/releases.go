package snapshot

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Releases is a set of releases, each in one metadata mode.
type Releases []*kafka.Profile

// AllReleases returns every release in every mode that it has. Of two modes the usual one comes last.
func AllReleases() (all Releases) {
	for _, version := range kafka.Releases() {
		all = append(all, Modes(version)...)
	}
	return all
}

// Modes returns one release in every mode that it has, the usual one last.
func Modes(version kafka.Version) (all Releases) {
	usual, err := kafka.NewProfile(version.String(), "", nil)
	if err != nil {
		return nil
	}
	for _, mode := range []kafka.MetadataMode{kafka.ZooKeeper, kafka.KRaft} {
		if other, err := kafka.NewProfile(version.String(), mode, nil); err == nil && mode != usual.Metadata() {
			all = append(all, other)
		}
	}
	return append(all, usual)
}

// SetReleases gives them the ELR if the cluster has it. One that was upgraded has it off, whatever its release's default.
func (s *Snapshot) SetReleases(releases Releases) {
	s.Releases = slices.Clone(releases)
	level, known := s.ServerSettings[ELRFeature]
	if !known {
		return
	}
	for i, p := range releases {
		if switched, err := kafka.NewProfile(p.Version().String(), p.Metadata(), kafka.Settings{ELRFeature: level}); err == nil {
			s.Releases[i] = switched
		}
	}
}

// String names the range, as in "Kafka 2.4.0 to 2.7.2 on ZooKeeper".
func (r Releases) String() string {
	if len(r) == 0 {
		return "any Kafka"
	}
	text := "Kafka " + r[0].Version().String()
	if last := r[len(r)-1].Version(); last != r[0].Version() {
		text += " to " + last.String()
	}
	return text + map[Answer]string{Yes: " on ZooKeeper", No: " on KRaft"}[r.Ask(OnZooKeeper)]
}

// Where returns the releases of which something holds.
func (r Releases) Where(holds func(*kafka.Profile) bool) Releases {
	return slices.DeleteFunc(slices.Clone(r), func(p *kafka.Profile) bool { return !holds(p) })
}

// Ask says whether something holds of all the releases, of none, or only of some.
func (r Releases) Ask(holds func(*kafka.Profile) bool) Answer {
	switch n := len(r.Where(holds)); {
	case len(r) > 0 && n == 0:
		return No
	case len(r) > 0 && n == len(r):
		return Yes
	}
	return Unknown
}

// Has is Ask for one rule.
func (r Releases) Has(rule kafka.Rule) Answer {
	return r.Ask(func(p *kafka.Profile) bool { return p.Has(rule) })
}

// OnZooKeeper reports whether a release keeps its metadata in ZooKeeper.
func OnZooKeeper(p *kafka.Profile) bool { return p.Metadata() == kafka.ZooKeeper }
