package challenge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// What an answer may cost.
const (
	maxCommands = 300
	maxWaited   = 3 * time.Hour
	maxEvents   = 200_000 // of one run
)

func spell(c script.Command) string { return script.Line{Command: c}.String() }

func verb(c script.Command) string {
	word, _, _ := strings.Cut(spell(c), " ")
	return word
}

// setupOf returns the commands with which a challenge's cluster, topic and consumer begin.
func setupOf(s *script.Scenario) (setup []script.Command) {
	for _, line := range s.Lines {
		if line.Command != nil && slices.Contains([]string{"cluster", "topic", "consume"}, verb(line.Command)) {
			setup = append(setup, line.Command)
		}
	}
	return setup
}

// read divides an answer into its setup and its moves, and returns the first rule that it breaks.
func (t *trial) read(answer *script.Scenario) error {
	t.given = setupOf(t.challenge.start())
	var waited time.Duration
	for _, line := range answer.Lines {
		var breach error
		switch c := line.Command.(type) {
		case nil, *script.Expect, *script.Show:
			continue
		case *script.Wait:
			waited += c.Duration
		case *script.WaitUntil:
			waited += cmp.Or(c.Within, 10*time.Minute)
		}
		if len(t.setup) < len(t.given) {
			breach, t.setup = t.checkSetup(line.Command, t.given[len(t.setup)]), append(t.setup, line.Command)
		} else {
			breach, t.moves = t.checkMove(line.Command), append(t.moves, line.Command)
		}
		switch {
		case breach != nil:
			return fmt.Errorf("line %d breaks the rules: %w", line.Number, breach)
		case line.Guard != script.Guard{}:
			return fmt.Errorf("line %d has a guard, and the judge runs every line", line.Number)
		case waited > maxWaited || len(t.moves) > maxCommands:
			return fmt.Errorf("by line %d the answer is longer than the judge takes: %d commands, and waits of up to %v hours", line.Number, maxCommands, maxWaited.Hours())
		}
	}
	if len(t.setup) < len(t.given) {
		return fmt.Errorf("the answer lacks the line %s", spell(t.given[len(t.setup)]))
	}
	return nil
}

func (t *trial) checkSetup(c, given script.Command) error {
	if !t.challenge.tunable {
		if spell(unseeded(c)) != spell(given) {
			return fmt.Errorf("it must stay %s", spell(given))
		}
		return nil
	}
	if spell(untuned(c)) != spell(untuned(given)) {
		return fmt.Errorf("apart from the version and settings it must stay %s", spell(untuned(given)))
	}
	if cluster, ok := c.(*script.Cluster); ok {
		for name := range cluster.Settings {
			if strings.HasPrefix(name, "rule.") {
				return errors.New("no real Kafka has a switch for a rule")
			}
		}
	}
	return nil
}

// unseeded leaves out the seed, which is the learner's to choose, and spells the version as the challenges do.
func unseeded(c script.Command) script.Command {
	cluster, ok := c.(*script.Cluster)
	if !ok {
		return c
	}
	plain := *cluster
	plain.Seed = nil
	if v, err := kafka.ParseVersion(cmp.Or(plain.Kafka, kafka.DefaultVersion)); err == nil {
		if newest, _ := kafka.ParseVersion(version); v == newest {
			plain.Kafka = version
		}
	}
	return &plain
}

// version is that of every challenge.
const version = "4.4"

func untuned(c script.Command) script.Command {
	switch c := unseeded(c).(type) {
	case *script.Cluster:
		c.Kafka, c.Settings = "", nil
		return c
	case *script.Topic:
		bare := *c
		bare.Settings = nil
		return &bare
	}
	return c
}

func (t *trial) checkMove(c script.Command) error {
	if elect, ok := c.(*script.Elect); ok && elect.Unclean {
		return errors.New("an operator who asks for an unclean election gives records up on purpose")
	}
	if verb(c) != "wait" && !slices.Contains(t.challenge.verbs, verb(c)) {
		return fmt.Errorf("this challenge has no %s command here. It has wait, %s", verb(c), strings.Join(t.challenge.verbs, ", "))
	}
	return nil
}
