package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// Check finds every mistake that can be known without running, on the lines whose
// guards the version passes. The error is an [Errors]. A warning is about a
// setting that will have no effect.
func (s *Scenario) Check(options Options) (warnings []*Error, err error) {
	sc := newScope(options)
	sc.walk(s)
	return sc.warned, sc.mistakes.orNil()
}

// A scope is what is known, at one line, of the cluster that a scenario will have.
type scope struct {
	options  Options
	profile  *kafka.Profile      // nil until the cluster's line, and if that is wrong
	defaults *kafka.BrokerConfig // for topics; nil as profile is
	started  bool
	brokers  []kafka.BrokerID // nil if the cluster's line is too wrong to tell
	racks    map[string]bool
	dirs     int
	topics   map[string]*knownTopic // see [scope.topic]
	stored   *metadata.Image        // of a cluster that is running already
	session  *Session               // of that cluster, or nil
	named    *knownClients          // see [scope.clients]
	loads    map[string]float64     // requests a second, by target

	planned, generated bool // an earlier line starts a reassignment, or proposes one
	edited             bool // an earlier line sets a znode

	partitions, replicas  int64
	waited                time.Duration
	requestRate, requests float64 // of all loads

	at       Error // the line being checked
	muted    bool  // it has syntax mistakes, from which any others may follow
	mistakes Errors
	warned   []*Error
}

type knownClients struct {
	groups map[string][]string // the members of each; a consumer that is no member is ""
	txns   map[string]int      // how many instances each transactional id has had
}

type knownTopic struct {
	partitions int // 0 if its line is too wrong to tell
	factor     int
	deleted    bool // Kafka may refuse that, so it can be both used and created
}

func newScope(options Options) *scope {
	return &scope{options: options, stored: &metadata.Image{}, racks: map[string]bool{}, topics: map[string]*knownTopic{}, loads: map[string]float64{}}
}

// reset forgets all but the room for it, and leaves stored to the caller.
func (sc *scope) reset(options Options) {
	clear(sc.racks)
	clear(sc.topics)
	clear(sc.loads)
	*sc = scope{options: options, brokers: sc.brokers[:0], racks: sc.racks, topics: sc.topics, loads: sc.loads}
}

// walk checks a scenario, and returns the lines to run: those that pass their
// guards, after a default cluster's line if one is needed.
func (sc *scope) walk(s *Scenario) []Line {
	sc.at = Error{File: s.Name}
	version, known := sc.version(s)
	lines := make([]Line, 0, len(s.Lines))
	start := func() {
		line := Line{Command: &Cluster{Kafka: version.String()}}
		line.Command.check(sc)
		lines = append(lines, line)
	}
	hasCluster := slices.ContainsFunc(s.Lines, func(l Line) bool { return is[*Cluster](l) && l.Guard.Allows(version) })
	for _, line := range s.Lines {
		if len(sc.mistakes) > maxMistakes {
			break
		}
		sc.at.Line, sc.muted = line.Number, false
		for _, err := range line.mistakes {
			sc.fail(err)
		}
		sc.muted = len(line.mistakes) > 0
		if line.Guard != (Guard{}) && (!sc.ok(line.Guard.check()) || !known || !line.Guard.Allows(version)) {
			continue
		}
		if line.Command != nil {
			if !sc.started && !hasCluster {
				start()
			}
			if !sc.started && !is[*Cluster](line) {
				sc.failf("cluster must be the first command")
				continue
			}
			line.Command.check(sc)
		}
		lines = append(lines, line)
	}
	if sc.at.Line, sc.muted = 0, false; !sc.started && len(sc.mistakes) == 0 {
		sc.failf("there is no command to run on Kafka %v", version)
	}
	return lines
}

func is[T Command](line Line) bool {
	_, ok := line.Command.(T)
	return ok
}

// version finds the version before any guard is read.
func (sc *scope) version(s *Scenario) (v kafka.Version, known bool) {
	if sc.profile != nil {
		return sc.profile.Version(), true
	}
	for _, line := range s.Lines {
		if c, ok := line.Command.(*Cluster); ok && sc.options.Kafka == "" {
			sc.options.Kafka, sc.at.Line = c.Kafka, line.Number
		}
	}
	if sc.options.Kafka == "" {
		sc.options.Kafka = kafka.DefaultVersion
	}
	v, err := kafka.ParseVersion(sc.options.Kafka)
	if !sc.ok(err) {
		sc.options.Kafka = kafka.DefaultVersion
		return bound(kafka.DefaultVersion), false
	}
	return v, true
}

func (sc *scope) fail(err error) {
	if !sc.muted {
		sc.mistakes = append(sc.mistakes, &Error{File: sc.at.File, Line: sc.at.Line, Err: plainError{err}})
	}
}

func (sc *scope) failf(format string, args ...any) { sc.fail(fmt.Errorf(format, args...)) }

func (sc *scope) ok(err error) bool {
	if err != nil {
		sc.fail(err)
	}
	return err == nil
}

func (sc *scope) warn(text string) {
	sc.warned = append(sc.warned, &Error{File: sc.at.File, Line: sc.at.Line, Err: errors.New("warning: " + text)})
}

// plainError leaves out the error codes with which the library's messages begin.
type plainError struct{ error }

func (e plainError) Unwrap() error { return e.error }

func (e plainError) Error() string { return codes.Replace(e.error.Error()) }

var codes = strings.NewReplacer(kafka.ErrInvalidConfig.Error()+": ", "", kafka.ErrInvalidTopic.Error()+": ", "")

func (sc *scope) needBrokers(ids ...kafka.BrokerID) {
	for _, id := range ids {
		if sc.brokers != nil && id != kafka.Quorum && id != kafka.Clients && !slices.Contains(sc.brokers, id) {
			sc.failf("there is no broker %v: the cluster has %.80s", id, kafka.FormatBrokers(sc.brokers))
			return
		}
	}
}

func (sc *scope) needOptionalBroker(id *kafka.BrokerID) {
	if id != nil {
		sc.needBrokers(*id)
	}
}

// topic returns a topic, or nil. A running cluster's are looked up when a line names them, as it may have thousands.
func (sc *scope) topic(name string) *knownTopic {
	if t := sc.stored.Topic(name); t != nil && sc.topics[name] == nil {
		sc.topics[name] = &knownTopic{partitions: t.Partitions}
	}
	return sc.topics[name]
}

// clients returns the groups and transactional ids. Like its topics, a running cluster's are listed only for a line that needs them.
func (sc *scope) clients() *knownClients {
	if sc.named == nil {
		sc.named = &knownClients{groups: map[string][]string{}, txns: map[string]int{}}
		if sc.session != nil {
			sc.session.listGroups(sc)
			sc.session.listTxns(sc)
		}
	}
	return sc.named
}

func (sc *scope) allTopics() map[string]*knownTopic {
	for _, t := range sc.stored.Topics() {
		sc.topic(t.Name)
	}
	return sc.topics
}

// needTopic returns nil for a topic that no earlier line creates.
func (sc *scope) needTopic(name string) *knownTopic {
	topic := sc.topic(name)
	switch {
	case topic != nil:
	case kafka.IsInternalTopic(name):
		return &knownTopic{} // the brokers create it on first use, and only the run can tell whether they have
	case len(sc.allTopics()) == 0:
		sc.failf("there is no topic %s: create it first, as in topic %s partitions=1", shown(name), name)
	default:
		sc.failf("there is no topic %s: %s", shown(name), hint(name, slices.Sorted(maps.Keys(sc.topics))))
	}
	return topic
}

func (sc *scope) needPartition(tp kafka.TopicPartition) {
	if topic := sc.needTopic(tp.Topic); topic != nil && topic.partitions > 0 && int(tp.Partition) >= topic.partitions {
		sc.failf("there is no partition %v: the last of its topic is %s-%d", tp, tp.Topic, topic.partitions-1)
	}
}

// needTarget checks the name of a partition or of a whole topic.
func (sc *scope) needTarget(target string) {
	if tp, err := kafka.ParseTopicPartition(target); err == nil && sc.topic(target) == nil {
		sc.needPartition(tp)
	} else {
		sc.needTopic(target)
	}
}

// addPartitions takes a negative number for those that go.
func (sc *scope) addPartitions(n, factor int) {
	sc.partitions += int64(n)
	sc.replicas += int64(n) * int64(factor)
	if !sc.ok(limit.CheckSize(sc.partitions, sc.replicas)) {
		sc.partitions, sc.replicas = 0, 0
	}
}

// settings checks each setting by itself, so that all the wrong ones are reported. changing is for what already runs.
func (sc *scope) settings(of kafka.Scope, settings kafka.Settings, changing bool) (ok bool) {
	if sc.profile == nil {
		return false
	}
	check := sc.profile.CheckSetting
	if changing {
		check = sc.profile.CheckChange
	}
	return sc.checkSettings(check, of, settings)
}

func (sc *scope) checkSettings(check func(kafka.Scope, string, string) (string, error), of kafka.Scope, settings kafka.Settings) (ok bool) {
	ok = true
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		warning, err := check(of, name, settings[name])
		if ok = sc.ok(err) && ok; warning != "" {
			sc.warn(warning)
		}
	}
	return ok
}

func (sc *scope) setLoad(load *Load) {
	sc.requestRate += load.requestRate() - sc.loads[load.Target]
	sc.loads[load.Target] = load.requestRate()
}

// pass accounts for time that will certainly be simulated.
func (sc *scope) pass(d time.Duration) {
	sc.requests += sc.requestRate * d.Seconds()
	switch sc.waited += d; {
	case sc.waited > limit.Wait:
		sc.failf("the waits add up to more than the limit of %s", formatDuration(limit.Wait))
	case sc.requests > maxLoadRequests:
		sc.failf("by now the loads would have sent more than the limit of %d requests: wait less, or raise their batch", int64(maxLoadRequests))
	default:
		return
	}
	sc.waited, sc.requests = 0, 0
}
