package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// Config has the fields of isrsim.Config, which explains them.
type Config struct {
	Kafka        string
	Metadata     kafka.MetadataMode
	Brokers      int
	IDs          []kafka.BrokerID
	Racks        []string
	Controller   kafka.BrokerID
	Chroot       string
	Settings     kafka.Settings
	Seed         uint64
	Latency      time.Duration
	Bandwidth    int64
	Dirs         int
	Writeback    time.Duration
	RecoveryRate int64
	Paced        bool
	Listener     func(event.Event)
}

const noLatency time.Duration = -1

const (
	defaultBrokers = 3
	defaultLatency = 500 * time.Microsecond
)

// Check returns the error that [New] would, and a warning for each setting that will have no effect.
func (c Config) Check() (warnings []string, err error) {
	s, err := c.resolve()
	return s.warnings, err
}

// Setup is a Config that has been checked, with its defaults filled in. It never changes, so forks share it.
type Setup struct {
	control.Config
	Seed         uint64
	Latency      time.Duration
	Bandwidth    int64
	Writeback    time.Duration
	RecoveryRate int64

	sleepless bool
	ids       []kafka.BrokerID
	racks     []string // one for each id
	warnings  []string
}

func (c Config) resolve() (s Setup, err error) {
	s = Setup{Seed: c.Seed, Latency: max(cmp.Or(c.Latency, defaultLatency), 0), Bandwidth: c.Bandwidth}
	if s.Profile, err = kafka.NewProfile(c.Kafka, c.Metadata, c.Settings); err != nil {
		return Setup{}, asInvalid(err)
	}
	if s.Settings, s.warnings, err = checkSettings(s.Profile.CheckSetting, kafka.BrokerScope, c.Settings); err != nil {
		return Setup{}, err
	}
	if s.Broker, err = s.Profile.BrokerConfig(s.Settings); err != nil {
		return Setup{}, asInvalid(err)
	}
	if err = c.checkDisks(s.Profile); err != nil {
		return Setup{}, err
	}
	s.Dirs, s.Writeback, s.RecoveryRate = c.Dirs, c.Writeback, c.RecoveryRate
	if s.ids, err = c.brokerIDs(); err != nil {
		return Setup{}, err
	}
	s.Controller, s.Chroot, s.racks = cmp.Or(c.Controller, slices.Min(s.ids)), c.Chroot, make([]string, len(s.ids))
	copy(s.racks, c.Racks)
	switch {
	case !slices.Contains(s.ids, s.Controller):
		err = Invalid("controller must be one of the brokers %s, not %v", kafka.FormatBrokers(s.ids), c.Controller)
	case len(c.Racks) > 0 && len(c.Racks) != len(s.ids):
		err = Invalid("racks must name one for each of the %d brokers, not %d", len(s.ids), len(c.Racks))
	case c.Latency < noLatency || c.Latency > limit.Latency:
		err = Invalid("latency must be from 0 to %v, not %v", limit.Latency, c.Latency)
	case c.Bandwidth < 0:
		err = Invalid("bandwidth must be a number of bytes a second, or 0 for no limit, not %d", c.Bandwidth)
	case c.Chroot != "" && s.Profile.Metadata() != kafka.ZooKeeper:
		err = Invalid("chroot needs metadata=zookeeper, and this Kafka %v has metadata=%s", s.Profile.Version(), s.Profile.Metadata())
	case c.Chroot != "" && !isPath(c.Chroot):
		err = Invalid("chroot must be a ZooKeeper path such as /kafka, not %.80q", c.Chroot)
	default:
		return s, nil
	}
	return Setup{}, err
}

func (c Config) brokerIDs() ([]kafka.BrokerID, error) {
	count := cmp.Or(c.Brokers, len(c.IDs), defaultBrokers)
	switch {
	case count < 1 || count > limit.Brokers:
		return nil, Invalid("brokers must be from 1 to %d, not %d", limit.Brokers, count)
	case len(c.IDs) == 0:
		ids := make([]kafka.BrokerID, count)
		for i := range ids {
			ids[i] = kafka.BrokerID(i + 1)
		}
		return ids, nil
	case count != len(c.IDs):
		return nil, Invalid("brokers is %d, but ids names %d: give one of the two", count, len(c.IDs))
	}
	for i, id := range c.IDs {
		if id < 0 || slices.Contains(c.IDs[:i], id) {
			return nil, Invalid("ids must be different numbers from 0 up, and %d is negative or repeated", int32(id))
		}
	}
	return slices.Clone(c.IDs), nil
}

func isPath(s string) bool {
	names := strings.Split(s, "/")
	badName := func(name string) bool { return name == "" || name == "." || name == ".." }
	return names[0] == "" && !slices.ContainsFunc(names[1:], badName) && !strings.ContainsFunc(s, unicode.IsControl)
}

// settingCheck is [kafka.Profile.CheckSetting] or [kafka.Profile.CheckChange].
type settingCheck func(scope kafka.Scope, name, value string) (warning string, err error)

// checkSettings returns the cluster's own copy of settings, with the names as Kafka spells them.
func checkSettings(check settingCheck, scope kafka.Scope, given kafka.Settings) (own kafka.Settings, warnings []string, err error) {
	own = kafka.Settings{}
	for _, spelt := range slices.Sorted(maps.Keys(given)) {
		name, value := strings.ToLower(strings.TrimSpace(spelt)), strings.TrimSpace(given[spelt])
		warning, err := check(scope, name, value)
		if err != nil {
			return nil, nil, asInvalid(err)
		}
		if earlier, ok := own[name]; ok && earlier != value {
			return nil, nil, Invalid("%w: %s is set twice, to %.40q and %.40q: keep one", kafka.ErrInvalidConfig, name, earlier, value)
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
		own[name] = value
	}
	return own, warnings, nil
}

// settings checks the settings of a call, keeps the warnings, and returns the cluster's own copy.
func (c *Cluster) settings(check settingCheck, scope kafka.Scope, given kafka.Settings) (kafka.Settings, error) {
	own, warnings, err := checkSettings(check, scope, given)
	c.policyGiven = c.policyGiven || own["cleanup.policy"] != "" || own["log.cleanup.policy"] != ""
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
	return own, err
}

// checkDuration refuses a duration that is negative or that Kafka could not hold.
func checkDuration(name string, d time.Duration) error {
	if d < 0 || d > limit.Timeout {
		return Invalid("%s must be from 0 to %v, not %v", name, limit.Timeout.Truncate(time.Hour), d)
	}
	return nil
}
