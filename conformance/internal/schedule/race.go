package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

const (
	rounds = 2
	// mostOutcomes keeps the check sharp: a model that could do anything would always pass it.
	mostOutcomes = 8
)

// DrawRace returns a schedule whose outcome depends on timing. Each of its rounds gives the model more outcomes than it had.
// It has no check or wait that holds in only some of them.
func DrawRace(ctx context.Context, seed uint64, store kafka.MetadataMode, releases []Release) (string, error) {
	if len(releases) != 1 {
		return "", errors.New("a race is drawn for one release")
	}
	s, release := newSchedule(seed, store, releases), releases[0]
	s.theme = zones
	for _, text := range s.setUp() {
		if line, _ := script.ParseLine(text); line.Guard.Allows(release.Version) {
			s.lines = append(s.lines, script.Line{Command: line.Command}.String())
		}
	}
	s.lines = append(s.lines, "wait 1s")
	config, err := s.config(release)
	if err != nil {
		return "", err
	}
	for done, draws, had := 0, 0, 1; done < rounds; draws++ {
		if draws == 100*rounds {
			return "", fmt.Errorf("seed %d leads to no race", seed)
		}
		lines := slices.Concat(s.lines, s.round(config))
		_, outcomes, err := recorded.Outcomes(ctx, lines, s.options(release), mostOutcomes*(done+1)/rounds)
		if err != nil {
			return "", fmt.Errorf("seed %d: %w", seed, err)
		}
		if outcomes > had && outcomes <= mostOutcomes*(done+1)/rounds {
			s.lines, had = lines, outcomes
			done++
		}
	}
	return s.text(seed), nil
}

func (s *schedule) config(r Release) (*kafka.BrokerConfig, error) {
	settings := s.options(r).Settings
	profile, err := kafka.NewProfile(r.Version.String(), s.store, settings)
	if err != nil {
		return nil, err
	}
	return profile.BrokerConfig(settings)
}

// round draws a fault that is mended at about the time when a session or the lag time ends, with writes around it.
func (d *drawer) round(config *kafka.BrokerConfig) []string {
	ids := d.random.Perm(brokers)
	a, b := ids[0]+1, ids[1]+1
	fault, mend, timeout := fmt.Sprint("pause ", a), fmt.Sprint("resume ", a), config.BrokerSessionTimeout
	if d.store == kafka.ZooKeeper {
		timeout = config.ZooKeeperSessionTimeout
	}
	switch d.random.IntN(5) {
	case 0:
		fault, mend = fmt.Sprint("cut ", a), "heal"
	case 1:
		fault, mend = fmt.Sprintf("cut %d,%d from=quorum", a, b), "heal"
	case 2:
		fault, mend, timeout = fmt.Sprintf("cut %d from=%d", a, b), "heal", config.ReplicaLagTimeMax
	}
	write := func(how string) string {
		return fmt.Sprintf("produce %s-0 values=%s %s", pick(d.random, "t", "u", "v"), d.value(), how)
	}
	wait := (timeout * time.Duration(85+d.random.IntN(65)) / 100).Truncate(100 * time.Millisecond)
	return []string{
		fault, write("acks=1 timeout=20s async"), write("acks=all timeout=20s async"), fmt.Sprint("wait ", wait),
		write("acks=1 timeout=20s async"), "wait 200ms", mend, "wait 10s", "expect duplicated=0",
	}
}
