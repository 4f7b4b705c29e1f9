package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Reassign{} }, "P replicas=LIST [P replicas=LIST…]|plan=FILE|generated [throttle=SIZE] [additional]",
		"Starts a plan, as this version's kafka-reassign-partitions --execute does, and returns without waiting for it.")
	addVerb(func() Command { return &ReassignVerify{} }, "[plan=FILE] [preserve-throttles]",
		"Tells how far the last accepted plan is, and clears the throttles if it is over.")
	addVerb(func() Command { return &ReassignCancel{} }, "[plan=FILE] [preserve-throttles]",
		"Cancels the last accepted plan, and clears the throttles. From 2.6.")
	addVerb(func() Command { return &ReassignList{} }, "", "Prints the partitions that are moving. From 2.6.")
	addVerb(func() Command { return &ReassignGenerate{} }, "topics=LIST|file=FILE brokers=LIST [disable-rack-aware]",
		`Proposes a plan that spreads the topics over those brokers. "reassign generated" starts it.`)
}

// Reassign starts a plan, which is given in one of three ways.
type Reassign struct {
	Moves []kafka.Move
	// Plan names a file of Kafka's JSON, for [Options.ReadFile].
	Plan string
	// Generated takes the plan of the last [ReassignGenerate].
	Generated bool

	// Throttle is bytes a second, or 0.
	Throttle   int64
	Additional bool
}

func (c *Reassign) form() form {
	return form{
		verb:    "reassign",
		tail:    (*planWords)(c),
		options: []part{option("throttle", value(&c.Throttle, byteRate))},
		flags:   []flag{{"additional", &c.Additional}},
	}
}

// planWords is the words of a [Reassign] that give its plan.
type planWords Reassign

func (p *planWords) read(words []string) []error {
	if err := p.parse(words); err != nil {
		return []error{err}
	}
	return nil
}

func (p *planWords) parse(words []string) (err error) {
	for i := 0; i < len(words) && err == nil; i++ {
		key, op, text := cutOperator(words[i])
		last := len(p.Moves) - 1
		switch key = strings.ToLower(key); {
		case key == "generated" && op == "":
			p.Generated = true
		case key == "plan" && op == "=" && unquote(text) != "" && p.Plan == "":
			p.Plan = unquote(text)
		case key == "replicas" && op == "=" && last >= 0 && p.Moves[last].Replicas == nil:
			if p.Moves[last].Replicas, err = brokerIDs.parse(text); err != nil {
				err = fmt.Errorf("replicas: %w", err)
			}
		case op == "" && (strings.Contains(key, "-") || i+1 < len(words) && strings.HasPrefix(words[i+1], "replicas=")):
			var tp kafka.TopicPartition
			tp, err = partitionName.parse(words[i])
			p.Moves = append(p.Moves, kafka.Move{Partition: tp})
		default:
			advice := form{verb: "reassign"}.usage()
			if nearest := suggest.Nearest(key, append(verbWords("reassign"), "replicas", "plan", "generated", "throttle", "additional")); nearest != "" && nearest != key {
				advice = "did you mean " + nearest + "?"
			}
			err = fmt.Errorf("reassign does not take %s there: %s", shown(words[i]), advice)
		}
	}
	if err != nil {
		return err
	}
	return p.complete()
}

// complete returns an error unless the plan is given in exactly one way.
func (p *planWords) complete() error {
	if at := slices.IndexFunc(p.Moves, func(m kafka.Move) bool { return len(m.Replicas) == 0 }); at >= 0 {
		return fmt.Errorf("reassign needs replicas= after %v, as in reassign %[1]v replicas=1,2", p.Moves[at].Partition)
	}
	if ways := slices.DeleteFunc([]bool{len(p.Moves) > 0, p.Plan != "", p.Generated}, func(given bool) bool { return !given }); len(ways) != 1 {
		return errors.New("reassign needs one plan: partitions with their replicas=, or plan=FILE, or generated")
	}
	return nil
}

func (p *planWords) String() string {
	var words []string
	for _, move := range p.Moves {
		words = append(words, move.Partition.String(), "replicas="+kafka.FormatBrokers(move.Replicas))
	}
	if p.Plan != "" {
		words = append(words, "plan="+quote(p.Plan))
	}
	if p.Generated {
		words = append(words, "generated")
	}
	return strings.Join(words, " ")
}

// check leaves brokers alone: an unknown one is for the tool to refuse, as it does one that is down.
func (c *Reassign) check(sc *scope) {
	switch {
	case !sc.ok((*planWords)(c).complete()):
	case c.Plan != "":
		sc.needPlan(c.Plan)
	case c.Generated && !sc.generated:
		sc.failf("no plan has been generated: write reassign generate topics=LIST brokers=LIST first")
	case !c.Generated && sc.ok(plan.Check(c.Moves)):
		for _, move := range c.Moves {
			sc.needPartition(move.Partition)
		}
	}
	sc.planned = true
}

func (c *Reassign) run(ctx context.Context, s *Session) (err error) {
	moves := c.Moves
	if c.Generated {
		moves = s.proposal
	} else if c.Plan != "" {
		if moves, _, err = s.options.readPlan(c.Plan); err != nil {
			return err
		}
	}
	result, err := s.cluster.Reassign(ctx, isrsim.Reassignment{Moves: moves, Throttle: c.Throttle, Additional: c.Additional})
	if err == nil {
		s.plan = moves
	}
	return s.toolOutcome(result, err, false)
}

// ReassignVerify tells how far a plan is, and clears the throttles if it is over.
type ReassignVerify struct {
	// Plan names a file. Without it the plan is the last that was accepted.
	Plan              string
	PreserveThrottles bool
}

func (c *ReassignVerify) form() form {
	return form{verb: "reassign verify", options: []part{option("plan", value(&c.Plan, anyText))}, flags: []flag{{"preserve-throttles", &c.PreserveThrottles}}}
}

func (c *ReassignVerify) check(sc *scope) {
	if c.Plan != "" {
		sc.needPlan(c.Plan)
	} else if !sc.planned && !sc.options.Lenient {
		sc.failf("no plan has been started: reassign a partition first, or give plan=FILE")
	}
}

func (c *ReassignVerify) run(ctx context.Context, s *Session) error {
	return c.with(ctx, s, s.cluster.VerifyReassignment)
}

func (c *ReassignVerify) with(ctx context.Context, s *Session, action func(context.Context, isrsim.Reassignment) (isrsim.ToolResult, error)) (err error) {
	moves := s.plan
	if c.Plan != "" {
		if moves, _, err = s.options.readPlan(c.Plan); err != nil {
			return err
		}
	}
	if moves == nil {
		return s.adminOutcome(fmt.Errorf("%w: no plan has been accepted", kafka.ErrNoReassignmentInProgress))
	}
	result, err := action(ctx, isrsim.Reassignment{Moves: moves, PreserveThrottles: c.PreserveThrottles})
	return s.toolOutcome(result, err, false)
}

// ReassignCancel cancels a plan, and clears the throttles.
type ReassignCancel struct {
	// Plan and PreserveThrottles are as in [ReassignVerify].
	Plan              string
	PreserveThrottles bool
	// Partition, unless it is zero, stands for a plan of that partition's move alone.
	Partition kafka.TopicPartition
}

func (c *ReassignCancel) verify() *ReassignVerify {
	return &ReassignVerify{c.Plan, c.PreserveThrottles}
}

func (c *ReassignCancel) form() form {
	return form{
		verb: "reassign cancel", flags: []flag{{"preserve-throttles", &c.PreserveThrottles}},
		options: []part{option("plan", value(&c.Plan, anyText)), option("partition", value(&c.Partition, partitionName))},
	}
}

func (c *ReassignCancel) check(sc *scope) {
	switch {
	case c.Partition.Topic == "":
		c.verify().check(sc)
	case c.Plan != "":
		sc.failf("reassign cancel takes plan= or partition=, not both")
	default:
		sc.needPartition(c.Partition)
	}
}

func (c *ReassignCancel) run(ctx context.Context, s *Session) error {
	if c.Partition.Topic == "" {
		return c.verify().with(ctx, s, s.cluster.CancelReassignment)
	}
	state, err := (*engine.Cluster)(s.cluster).Partition(c.Partition)
	if err != nil {
		return s.adminOutcome(err)
	}
	moves := []kafka.Move{{Partition: c.Partition, Replicas: brokers.Without(state.Replicas, state.Removing...)}}
	result, err := s.cluster.CancelReassignment(ctx, isrsim.Reassignment{Moves: moves, PreserveThrottles: c.PreserveThrottles})
	return s.toolOutcome(result, err, false)
}

// ReassignList prints the partitions that are moving.
type ReassignList struct{}

func (*ReassignList) form() form   { return form{verb: "reassign list"} }
func (*ReassignList) check(*scope) {}

func (*ReassignList) run(ctx context.Context, s *Session) error {
	result, err := s.cluster.ListReassignments(ctx)
	return s.toolOutcome(result, err, true)
}

// ReassignGenerate proposes a plan, and prints it.
type ReassignGenerate struct {
	// Topics may instead come from File, which has Kafka's JSON of topics to move.
	Topics      []string
	File        string
	Brokers     []kafka.BrokerID
	IgnoreRacks bool
}

func (c *ReassignGenerate) form() form {
	return form{
		verb: "reassign generate",
		options: []part{
			option("topics", list(&c.Topics, someTexts)), option("file", value(&c.File, anyText)), required("brokers", list(&c.Brokers, brokerIDs)),
		},
		flags: []flag{{"disable-rack-aware", &c.IgnoreRacks}},
	}
}

func (c *ReassignGenerate) topics(options Options) ([]string, error) {
	switch {
	case (c.File == "") == (len(c.Topics) == 0):
		return nil, errors.New("reassign generate needs either topics=LIST or file=FILE")
	case c.File != "":
		return options.readTopics(c.File)
	}
	return c.Topics, nil
}

func (c *ReassignGenerate) check(sc *scope) {
	if topics, err := c.topics(sc.options); sc.ok(err) {
		for _, topic := range topics {
			sc.needTopic(topic)
		}
	}
	sc.needBrokers(c.Brokers...)
	sc.generated = true
}

func (c *ReassignGenerate) run(ctx context.Context, s *Session) error {
	topics, err := c.topics(s.options)
	if err != nil {
		return err
	}
	result, err := s.cluster.GenerateReassignment(ctx, isrsim.Generate{Topics: topics, Brokers: c.Brokers, IgnoreRacks: c.IgnoreRacks})
	s.proposal = result.Moves
	return s.toolOutcome(result, err, true)
}

// toolOutcome shows what the tool printed, and keeps its error. What was asked for is shown even when the session is quiet.
func (s *Session) toolOutcome(result isrsim.ToolResult, err error, asked bool) error {
	if s.options.ToolOutput != nil {
		fmt.Fprint(s.options.ToolOutput, result.Output)
	}
	switch {
	case result.Output == "":
		return s.adminOutcome(err)
	case asked:
		s.print(result.Output)
	case s.narrator != nil:
		s.narrator.Quote(result.Output)
	}
	return s.outcome(err)
}
