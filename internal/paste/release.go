package paste

import (
	"slices"

	"github.com/isrsim/isrsim/internal/doctor"
	"github.com/isrsim/isrsim/kafka"
)

// A clue is something in a paste that only some releases print. It takes the tools to be of the brokers' release.
type clue func(*kafka.Profile) bool

func with(rule kafka.Rule) clue    { return func(p *kafka.Profile) bool { return p.Has(rule) } }
func without(rule kafka.Rule) clue { return func(p *kafka.Profile) bool { return !p.Has(rule) } }

var (
	zooKeeper      clue = doctor.OnZooKeeper
	znodeWithID         = with(kafka.TopicIDZNode)
	znodeWithMoves clue = func(p *kafka.Profile) bool { return p.Has(kafka.ReassignmentAPI) && !p.Has(kafka.TopicIDZNode) }
	elrInUse            = with(kafka.EligibleLeaderReplicas)
	elrColumn      clue = func(p *kafka.Profile) bool { return p.Has(kafka.DescribeELR) && !doctor.OnZooKeeper(p) }
	elrUnavailable clue = func(p *kafka.Profile) bool {
		return p.Has(kafka.DescribeTopicID) && (doctor.OnZooKeeper(p) || !p.Has(kafka.DescribeELR))
	}
	moveColumns = with(kafka.DescribeReassignments)
	topicIDs    = with(kafka.DescribeTopicID)
	olderTool   = without(kafka.ReassignToolUsesAPI)
	tightHeader = without(kafka.DescribeSpacedHeader)
	noELRColumn = without(kafka.DescribeELR)

	// byStrength has what the cluster itself says before how a tool prints.
	byStrength = []*clue{
		&zooKeeper, &znodeWithID, &znodeWithMoves, &elrInUse, &elrColumn, &elrUnavailable, &moveColumns, &topicIDs, &olderTool, &tightHeader, &noELRColumn,
	}
)

func (r *reader) note(c *clue) {
	if !slices.Contains(r.clues, c) {
		r.clues = append(r.clues, c)
	}
}

// releases returns those that fit the clues. One that contradicts stronger ones, or the user, is passed over.
func (r *reader) releases(version *kafka.Version) (fitting doctor.Releases) {
	if version != nil {
		fitting = doctor.Modes(*version)
	} else {
		fitting = doctor.AllReleases()
	}
	for _, c := range byStrength {
		if fewer := fitting.Where(*c); slices.Contains(r.clues, c) && len(fewer) > 0 {
			fitting = fewer
		}
	}
	return fitting
}
