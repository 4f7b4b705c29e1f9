package paste

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// A clue is something in a paste that only some releases print. It takes the tools to be of the brokers' release.
type clue func(*kafka.Profile) bool

func with(rule kafka.Rule) clue    { return func(p *kafka.Profile) bool { return p.Has(rule) } }
func without(rule kafka.Rule) clue { return func(p *kafka.Profile) bool { return !p.Has(rule) } }

var (
	zooKeeper      clue = snapshot.OnZooKeeper
	znodeWithID         = with(rule.TopicIDZNode)
	znodeWithMoves clue = func(p *kafka.Profile) bool { return p.Has(rule.ReassignmentAPI) && !p.Has(rule.TopicIDZNode) }
	elrInUse            = with(rule.EligibleLeaderReplicas)
	elrColumn      clue = func(p *kafka.Profile) bool { return p.Has(rule.DescribeELR) && !snapshot.OnZooKeeper(p) }
	elrUnavailable clue = func(p *kafka.Profile) bool {
		return p.Has(rule.DescribeTopicID) && (snapshot.OnZooKeeper(p) || !p.Has(rule.DescribeELR))
	}
	kRaft        clue = func(p *kafka.Profile) bool { return !snapshot.OnZooKeeper(p) }
	saysComplete clue = func(p *kafka.Profile) bool {
		return p.Has(rule.ReassignToolUsesAPI) && !p.Has(rule.ReassignToolSaysCompleted)
	}
	saysCompleted  = with(rule.ReassignToolSaysCompleted)
	dashedNames    = with(rule.ReassignToolDashedNames)
	bracketedNames = without(rule.ReassignToolDashedNames)

	moveColumns = with(rule.DescribeReassignments)
	topicIDs    = with(rule.DescribeTopicID)
	olderTool   = without(rule.ReassignToolUsesAPI)
	tightHeader = without(rule.DescribeSpacedHeader)
	noELRColumn = without(rule.DescribeELR)

	// byStrength has what the cluster itself says before how a tool prints.
	byStrength = []*clue{
		&kRaft, &zooKeeper, &znodeWithID, &znodeWithMoves, &elrInUse, &elrColumn, &elrUnavailable, &moveColumns, &topicIDs,
		&saysCompleted, &saysComplete, &bracketedNames, &dashedNames, &olderTool, &tightHeader, &noELRColumn,
	}
)

func (r *reader) note(c *clue) {
	if !slices.Contains(r.clues, c) {
		r.clues = append(r.clues, c)
	}
}

// releases returns those that fit the clues. One that contradicts stronger ones, or the user, is passed over.
func (r *reader) releases(options Options) (fitting snapshot.Releases) {
	switch {
	case options.Kafka != nil:
		fitting = snapshot.Modes(*options.Kafka)
	case options.Base != nil:
		fitting = options.Base.Releases
	default:
		fitting = snapshot.AllReleases()
	}
	mode := options.Metadata
	if base := options.Base; mode == "" && base != nil && base.Releases.Ask(snapshot.OnZooKeeper) != snapshot.Unknown {
		mode = base.Releases[0].Metadata()
	}
	if fewer := fitting.Where(func(p *kafka.Profile) bool { return p.Metadata() == mode }); len(fewer) > 0 {
		fitting = fewer
	} else if options.Metadata != "" {
		r.warn("--metadata %s is passed over, since the cluster is %v.", mode, fitting)
	}
	for _, c := range byStrength {
		if fewer := fitting.Where(*c); slices.Contains(r.clues, c) && len(fewer) > 0 {
			fitting = fewer
		}
	}
	return fitting
}
