// Package importer turns a snapshot of a real cluster into a scenario that rebuilds it.
//
// A simulated cluster cannot be put into a state, only led there. So the scenario creates the topics whole,
// stalls the replicas that are out of sync, starts the moves, fills the logs, and crashes the brokers that are down.
package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// builder writes one scenario.
type builder struct {
	snapshot *snapshot.Snapshot
	profile  *kafka.Profile
	// static has the settings of the cluster's line, and config is what they resolve to.
	cluster *script.Cluster
	static  kafka.Settings
	config  *kafka.BrokerConfig

	ids, down  []kafka.BrokerID
	dirs       map[kafka.BrokerID][]*dir
	dirCount   int
	topics     []*topic
	partitions []*partition
	// shown has the pasted partitions that are rebuilt. It takes the place of those three once the lines are written.
	shown []*snapshot.Partition
	// crashes has the brokers that are down or have a directory offline, in the groups and the order in which they must fail.
	crashes [][]kafka.BrokerID

	// left has the settings that are left out, and expiring those that would delete the data.
	left, expiring map[string]bool
	// elapsed is the sum of the waits so far.
	elapsed time.Duration
	// stillStalled is set if a stall outlasts the rebuilding.
	stillStalled bool

	lines []script.Line
	// heading waits for its section's first command, so that an empty section leaves no trace.
	heading string
	// caveats is what was assumed, or could not be rebuilt.
	caveats []string
}

// Rebuild leads a simulated cluster to the snapshot's state. It uses no file and no network.
func Rebuild(ctx context.Context, s *snapshot.Snapshot) (*Rebuilt, error) {
	b, err := build(s)
	if err != nil {
		return nil, err
	}
	return b.run(ctx)
}

// Import returns a scenario that rebuilds the snapshot's cluster, expects its state, and suggests what to try.
// What did not come out as in the snapshot is a comment that says so.
func Import(ctx context.Context, s *snapshot.Snapshot) (*script.Scenario, error) {
	b, err := build(s)
	if err != nil {
		return nil, err
	}
	rebuilt, err := b.run(ctx)
	if err != nil {
		return nil, err
	}
	b.expect(b.missed(rebuilt.unused.Swap(nil)))
	b.suggest()
	rebuilt.lines = b.lines
	if account := strings.TrimSpace(s.Account()); account != "" {
		rebuilt.lines = append(rebuilt.lines, script.Line{}, script.Line{Comment: "# " + account})
	}
	return rebuilt.Scenario(), nil
}

// copyBytes is about the most memory that it takes to rebuild the cluster and to try a fix on it.
func (b *builder) copyBytes() (bytes int64) {
	const ofPartition, ofReplica, ofZNodes = 2200, 1400, 700
	for _, p := range b.snapshot.Partitions {
		bytes += ofPartition + ofReplica*int64(len(p.Replicas))
	}
	if b.onZooKeeper() {
		bytes += ofZNodes * int64(len(b.snapshot.Partitions))
	}
	return bytes
}

func build(s *snapshot.Snapshot) (*builder, error) {
	b := &builder{snapshot: s, profile: chooseRelease(s), left: map[string]bool{}, expiring: map[string]bool{}}
	// To run out half way would take minutes, and cost the doctor its findings and not just their trials.
	err := memory.Ample(b.copyBytes())
	if err != nil {
		return nil, err
	}
	if b.config, err = b.profile.BrokerConfig(); err != nil {
		return nil, err
	}
	if err = b.layOut(); err != nil {
		return nil, err
	}
	if len(b.partitions) == 0 {
		return nil, errors.New(`the files show no partition's replicas: add the output of "kafka-topics.sh --describe"`)
	}
	b.createCluster()
	b.weigh()
	b.configureBrokers()
	b.placeLogs()
	b.createTopics()
	b.fallBehind()
	b.raiseMinISR()
	b.formELRs()
	b.crash()
	b.sizeDirs()
	b.write()
	b.throttle()
	b.release()
	b.keepLeaders()
	b.noteSettings()
	for _, p := range b.partitions {
		if p.pasted != nil {
			b.shown = append(b.shown, p.pasted)
		}
	}
	b.dirs, b.topics, b.partitions = nil, nil, nil
	return b, nil
}

// chooseRelease returns the newest that fits, with the tool that writes the plan's znode if there is one.
func chooseRelease(s *snapshot.Snapshot) *kafka.Profile {
	fitting := s.Releases
	if older := fitting.Where(func(p *kafka.Profile) bool { return !p.Has(rule.ReassignToolUsesAPI) }); s.PlanZNode == snapshot.Yes && len(older) > 0 {
		fitting = older
	}
	// A move that only a plan shows is one of a release that does not record moves.
	hidden := slices.ContainsFunc(s.Moves(), func(m *snapshot.Move) bool { return len(m.Adding)+len(m.Removing) == 0 })
	if zk := fitting.Where(snapshot.OnZooKeeper); hidden && len(zk) > 0 {
		fitting = zk
	}
	return fitting[len(fitting)-1]
}

func (b *builder) section(heading string) { b.heading = heading }

func (b *builder) addLines(lines ...script.Line) {
	if b.heading != "" {
		b.lines = append(append(b.lines, script.Line{}), comment("", b.heading)...)
		b.heading = ""
	}
	b.lines = append(b.lines, lines...)
}

func (b *builder) add(commands ...script.Command) {
	for _, command := range commands {
		b.addLines(script.Line{Command: command})
	}
}

func (b *builder) wait(d time.Duration) {
	b.add(&script.Wait{Duration: d})
	b.elapsed += d
}

func (b *builder) caveat(format string, args ...any) {
	b.caveats = append(b.caveats, fmt.Sprintf(format, args...))
}

// caveatFor names the partitions of which something holds, and reports whether there are any.
func (b *builder) caveatFor(format string, holds func(*partition) bool) bool {
	var names []string
	for _, p := range b.partitions {
		if holds(p) {
			names = append(names, p.id.String())
		}
	}
	if names != nil {
		b.caveat(format, doctor.Some(names))
	}
	return names != nil
}

// comment wraps text, after a bullet if there is one.
func comment(bullet, text string) (lines []script.Line) {
	for i, line := range phrase.Wrap("", text, 96) {
		if i > 0 {
			bullet = strings.Repeat(" ", len(bullet))
		}
		lines = append(lines, script.Line{Comment: "# " + bullet + line})
	}
	return lines
}
