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
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

const (
	howToShowRacks    = "Add the output of kafka-broker-api-versions, or use --bootstrap-server"
	howToShowSettings = "Add the brokers' server.properties, or use --bootstrap-server."
)

func miss(v *verdict.Verdict, what, advice string) {
	v.Missing = append(v.Missing, verdict.Gap{What: what, Advice: advice})
}

// qualify says what every question lacks or assumes.
func (c *cluster) qualify(v *verdict.Verdict, run sample) {
	c.missPartitions(v)
	release := "This ran on " + snapshot.Releases{c.profile}.String() + "."
	if c.known.Releases[0].Version() == c.profile.Version() && len(c.known.Releases) > 1 {
		release += fmt.Sprintf(" If yours differs, give --metadata %s.", c.known.Releases[0].Metadata())
	} else if len(c.known.Releases) > 1 {
		release += fmt.Sprintf(" The input fits %v: name yours with --kafka and --metadata.", c.known.Releases)
	}
	v.Assumed = append(v.Assumed, release)
	if c.known.Quorum == nil || snapshot.OnZooKeeper(c.profile) {
		store := "The KRaft controllers keep their quorum. If they run on these brokers, add the output of kafka-metadata-quorum describe --status."
		if snapshot.OnZooKeeper(c.profile) {
			store = "ZooKeeper keeps its quorum."
		}
		v.Assumed = append(v.Assumed, store)
	}
	if c.takenDown != nil {
		v.Assumed = append(v.Assumed, fmt.Sprintf("Taken to be down, for being in no ISR: %s. Correct that with --live-brokers.", phrase.Brokers(c.takenDown)))
	}
	if c.byName[kafka.OffsetsTopic] == nil {
		v.Assumed = append(v.Assumed, "The input has every topic, although "+kafka.OffsetsTopic+" is not among them.")
	}
	if slices.ContainsFunc(c.partitions, func(p *partition) bool { return p.Observers != nil }) {
		v.Assumed = append(v.Assumed, "No observer is promoted into an ISR.")
	}
	if len(run.members) < len(run.of) {
		v.Assumed = append(v.Assumed, fmt.Sprintf("The %d partitions are of %s, by their settings and the states of their replicas. One of each kind was run.",
			len(run.of), phrase.Count(len(run.members), "kind")))
	}
}

func (c *cluster) missPartitions(v *verdict.Verdict) {
	counts := map[string]int{}
	for name, t := range c.known.Topics {
		counts[name] = t.Partitions
	}
	var stateless []kafka.TopicPartition
	for _, p := range c.known.Partitions {
		counts[p.ID.Topic] = max(counts[p.ID.Topic], int(p.ID.Partition)+1)
		if len(p.Replicas) > 0 && !p.HasState {
			stateless = append(stateless, p.ID)
		}
	}
	var partial, uncounted []string
	absent := 0
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		shown := 0
		if t := c.byName[name]; t != nil {
			shown = len(t.partitions)
		}
		if shown < max(counts[name], 1) {
			partial, absent = append(partial, name), absent+max(counts[name], 1)-shown
		} else if t := c.known.Topics[name]; t == nil || t.Partitions == 0 {
			uncounted = append(uncounted, name)
		}
	}
	const describe = "Add the whole output of kafka-topics --describe."
	if partial != nil {
		miss(v, fmt.Sprintf("at least %s of %s", phrase.Count(absent, "partition"), phrase.Few(partial)), "The answer leaves them out. "+describe)
	}
	if c.known.Incomplete {
		miss(v, "the rest of the cluster", "A warning says what the input leaves out. "+describe)
	} else if uncounted != nil {
		miss(v, "how many partitions there are in "+phrase.Few(uncounted), "Those that are shown are taken to be all. "+describe)
	}
	if stateless != nil {
		miss(v, "the ISR of "+phrase.Few(stateless), "Each is taken to be as healthy as its brokers allow. "+describe)
	}
}

// missMinISR names the topics whose min ISR is unknown, among those for which it matters.
func (c *cluster) missMinISR(v *verdict.Verdict, matters func(*topic) bool) {
	var names []string
	for _, t := range c.topics {
		if t.minISR == 0 && matters(t) {
			names = append(names, t.name)
		}
	}
	if names != nil {
		miss(v, "min.insync.replicas of "+phrase.Few(names), "It is taken to be 1, Kafka's default, but the brokers may set it higher. "+howToShowSettings)
	}
}

func (t *topic) replicated() bool {
	return slices.ContainsFunc(t.partitions, func(p *partition) bool { return len(p.Replicas) > 1 })
}

func missState(v *verdict.Verdict, ids []kafka.TopicPartition) {
	if ids != nil {
		miss(v, "a state of "+phrase.Few(ids)+" that can be rebuilt",
			"The engine could not keep it as the input has it, so do not trust the answer for it. The input may mix different moments, or be of another release.")
	}
}

func (c *cluster) qualifyOutage(v *verdict.Verdict, asked Outage, o outage, fates []fate) {
	var doubtful []kafka.TopicPartition
	writable := map[string]bool{}
	for i, p := range c.partitions {
		if o.touches(p) {
			writable[p.ID.Topic] = writable[p.ID.Topic] || fates[i].during.state == unharmed
			if fates[i].doubtful {
				doubtful = append(doubtful, p.ID)
			}
		}
	}
	c.missMinISR(v, func(t *topic) bool { return writable[t.name] })
	missState(v, doubtful)
	if rackless := brokers.Without(c.inRack(c.ids, ""), o.struck()...); rackless != nil && strings.Contains(asked.Stop+asked.Lose, "=") {
		miss(v, "the rack of "+phrase.Brokers(rackless), "It is taken to be another. Name the brokers by their ids if it is not.")
	}
	if down := brokers.Within(o.stop, c.down); down != nil {
		v.Notes = append(v.Notes, fmt.Sprintf("Down already, so that stopping changes nothing: %s.", phrase.Brokers(down)))
	}
	if id := c.known.Controller; id != nil && slices.Contains(o.struck(), *id) {
		v.Notes = append(v.Notes, fmt.Sprintf("Broker %v is the controller, so another must take over.", *id))
	}
	if o.lose != nil {
		v.Assumed = append(v.Assumed, "A lost broker comes back under its id with a blank disk. Records sent with acks=1 or acks=0 just before its end may be lost in any topic.")
	}
	if o.lose != nil && o.stop != nil {
		v.Assumed = append(v.Assumed, "The stop comes first, which is the worse order.")
	}
}

// compareReleases plays an outage on the other releases that fit the input, where they elect or count by other rules.
func (c *cluster) compareReleases(ctx context.Context, v *verdict.Verdict, o outage, fates []fate) error {
	others := c.otherReleases()
	if others == nil {
		return nil
	}
	run := sampleOf(c.partitions, func(p *partition) string { return c.kind(p, o.role) })
	for _, profile := range others {
		other := *c
		other.profile = profile
		again, _, err := other.try(ctx, run, c.ids, o)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			continue // that release cannot be in this state
		}
		for i, f := range again {
			if !f.doubtful && f.worst() != fates[i].worst() {
				outcome := "is not harmed"
				if f.worst() != unharmed {
					outcome = f.worst().predicate(1)
				}
				miss(v, "the release", fmt.Sprintf("On %v, which fits the input too, %v %s. Give --kafka and --metadata.", snapshot.Releases{profile}, c.partitions[i].ID, outcome))
				return nil
			}
		}
	}
	return nil
}

// otherReleases returns the newest release of each way to elect and count that the chosen one does not have.
func (c *cluster) otherReleases() (others snapshot.Releases) {
	ways := func(p *kafka.Profile) [4]bool {
		config, err := p.BrokerConfig()
		obeysUnclean := snapshot.OnZooKeeper(p) || p.Has(rule.KRaftUncleanSetting)
		return [4]bool{p.Has(rule.MinISRCapped), p.Has(rule.EligibleLeaderReplicas), obeysUnclean, err == nil && config.TopicDefaults.UncleanLeaderElection}
	}
	seen := map[[4]bool]bool{ways(c.profile): true}
	for _, p := range slices.Backward(c.known.Releases) {
		if way := ways(p); !seen[way] {
			seen[way], others = true, append(others, p)
		}
	}
	return others
}

// losesQuorum reports whether the KRaft controllers that run on some brokers are needed for a majority.
func (c *cluster) losesQuorum(struck brokerList) bool {
	if c.known.Quorum == nil {
		return false
	}
	voters, left, hit := c.known.Quorum.Voters, 0, false
	for _, voter := range voters {
		switch {
		case voter.Unseen || slices.Contains(c.down, voter.ID):
		case slices.Contains(struck, voter.ID):
			hit = true
		default:
			left++
		}
	}
	return hit && 2*left <= len(voters)
}

// checkQuorum is the one answer that is counted, since the engine has the controllers as a single node.
func (c *cluster) checkQuorum(v *verdict.Verdict, struck brokerList) {
	if c.losesQuorum(struck) {
		v.Rows = append(v.Rows, verdict.Row{
			Level: verdict.Unsafe, Cause: "quorum",
			Text: fmt.Sprintf("Without %s the KRaft controllers have no majority, so no leader can be elected. The topics' rows take it that one can.", phrase.Brokers(struck)),
			Fix:  "Keep a majority of the voters running.",
		})
	}
}
