package isrsim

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

// Config describes a cluster. The zero Config is three brokers of [kafka.DefaultVersion] with Kafka's defaults.
type Config struct {
	// Kafka is the release, from "0.8.2" on. A short one, such as "2.8", is the last of its line.
	Kafka string
	// Metadata defaults to ZooKeeper before 3.3, and to KRaft from then on.
	Metadata kafka.MetadataMode

	// Brokers is how many there are, with ids from 1. IDs names them instead.
	Brokers int
	IDs     []kafka.BrokerID
	// Racks is empty, or has a rack for each broker in order.
	Racks []string
	// Controller is the first controller under ZooKeeper. Zero is the lowest id.
	Controller kafka.BrokerID
	// Chroot prefixes every ZooKeeper path, as in "/kafka".
	Chroot string

	// Settings are every broker's, by Kafka's names. A topic's setting here is the
	// default for topics, and "rule.NAME" switches a rule "on" or "off".
	Settings kafka.Settings

	// Seed decides every random choice: jitter, packet loss, placement and races.
	Seed uint64
	// Latency is the time that a message takes one way. Zero is 0.5 ms: for none, use [NoLatency].
	Latency time.Duration
	// Bandwidth is each broker's, in bytes a second each way. Zero is no limit.
	Bandwidth int64
	// Paced makes the clock of [New] follow the wall clock. Otherwise it moves only while a call waits.
	Paced bool

	// Listener is given to [Cluster.Listen] before anything starts, and so also hears the brokers register.
	Listener func(event.Event)
}

// NoLatency is the [Config] Latency of a network that delivers at once.
const NoLatency time.Duration = -1

const (
	defaultBrokers = 3
	defaultLatency = 500 * time.Microsecond
)

// Check returns the error that [New] would, and starts nothing. It warns of each setting that will have no effect.
func (c Config) Check() (warnings []string, err error) {
	p, err := c.plan()
	return p.warnings, err
}

// plan is a Config that has been checked, with its defaults filled in.
type plan struct {
	control.Config
	ids      []kafka.BrokerID
	latency  time.Duration
	warnings []string
}

func (c Config) plan() (p plan, err error) {
	if p.Profile, err = kafka.NewProfile(c.Kafka, c.Metadata, c.Settings); err != nil {
		return plan{}, asInvalid(err)
	}
	if p.Settings, p.warnings, err = checkSettings(p.Profile.CheckSetting, kafka.BrokerScope, c.Settings); err != nil {
		return plan{}, err
	}
	if p.Broker, err = p.Profile.BrokerConfig(p.Settings); err != nil {
		return plan{}, asInvalid(err)
	}
	if p.ids, err = c.brokerIDs(); err != nil {
		return plan{}, err
	}
	p.Controller = cmp.Or(c.Controller, slices.Min(p.ids))
	p.Chroot = c.Chroot
	p.latency = max(cmp.Or(c.Latency, defaultLatency), 0)
	switch {
	case !slices.Contains(p.ids, p.Controller):
		err = invalid("controller must be one of the brokers %s, not %v", kafka.FormatBrokers(p.ids), c.Controller)
	case len(c.Racks) > 0 && len(c.Racks) != len(p.ids):
		err = invalid("racks must name one for each of the %d brokers, not %d", len(p.ids), len(c.Racks))
	case c.Latency < NoLatency || c.Latency > limit.Latency:
		err = invalid("latency must be from 0 to %v, not %v", limit.Latency, c.Latency)
	case c.Bandwidth < 0:
		err = invalid("bandwidth must be a number of bytes a second, or 0 for no limit, not %d", c.Bandwidth)
	case c.Chroot != "" && p.Profile.Metadata() != kafka.ZooKeeper:
		err = invalid("chroot needs metadata=zookeeper, and this Kafka %v has metadata=%s", p.Profile.Version(), p.Profile.Metadata())
	case c.Chroot != "" && !isPath(c.Chroot):
		err = invalid("chroot must be a ZooKeeper path such as /kafka, not %.80q", c.Chroot)
	default:
		return p, nil
	}
	return plan{}, err
}

func (c Config) brokerIDs() ([]kafka.BrokerID, error) {
	count := cmp.Or(c.Brokers, len(c.IDs), defaultBrokers)
	switch {
	case count < 1 || count > limit.Brokers:
		return nil, invalid("brokers must be from 1 to %d, not %d", limit.Brokers, count)
	case len(c.IDs) == 0:
		ids := make([]kafka.BrokerID, count)
		for i := range ids {
			ids[i] = kafka.BrokerID(i + 1)
		}
		return ids, nil
	case count != len(c.IDs):
		return nil, invalid("brokers is %d, but ids names %d: give one of the two", count, len(c.IDs))
	}
	for i, id := range c.IDs {
		if id < 0 || slices.Contains(c.IDs[:i], id) {
			return nil, invalid("ids must be different numbers from 0 up, and %d is negative or repeated", int32(id))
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
			return nil, nil, invalid("%w: %s is set twice, to %.40q and %.40q: keep one", kafka.ErrInvalidConfig, name, earlier, value)
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
		own[name] = value
	}
	return own, warnings, nil
}

// checkDuration refuses a duration that is negative or that Kafka could not hold.
func checkDuration(name string, d time.Duration) error {
	if d < 0 || d > limit.Timeout {
		return invalid("%s must be from 0 to %v, not %v", name, limit.Timeout.Truncate(time.Hour), d)
	}
	return nil
}
