package apptest

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Shrinking is bounded by a count, so that its result is the same on any machine.
const (
	maxReplays    = 400
	maxTCPReplays = 15
	maxErrors     = 5 // a bubble that is stuck takes a second to show, and stays behind
)

type shrinker struct {
	*search
	best   result
	tried  map[string]bool
	errors int
}

// shrink returns the shortest and plainest case that it can find that breaks the same invariant.
func (s *search) shrink(found result) result {
	k := &shrinker{search: s, best: found, tried: map[string]bool{}}
	passes := []func() bool{k.dropSteps, k.simplifySetup, k.simplifySteps, k.dropPairs, k.trade}
	for i := 0; i < len(passes); i++ {
		if passes[i]() && i > 0 {
			i = -1
		}
	}
	return k.best
}

// try takes a schedule as the best if it still fails. None is tried twice, so shrinking ends.
func (k *shrinker) try(s schedule) bool {
	text := s.String()
	if k.tried[text] || k.errors >= maxErrors || len(k.tried) >= maxReplays || k.TCP && len(k.tried) >= maxTCPReplays {
		return false
	}
	k.tried[text] = true
	got := k.replay(&run{}, s)
	if got.err != nil {
		k.errors++
	}
	if got.err != nil || got.broken != k.best.broken {
		return false
	}
	k.best = got
	return true
}

// splice tries the best with n steps replaced.
func (k *shrinker) splice(at, n int, with ...step) bool {
	s := k.best.schedule
	return k.try(schedule{s.setup, slices.Concat(s.steps[:at], with, s.steps[min(at+n, len(s.steps)):])})
}

func (k *shrinker) length() int { return len(k.best.schedule.steps) }

// dropSteps takes out stretches of steps, the longest first.
func (k *shrinker) dropSteps() (shrunk bool) {
	for n := k.length(); n > 0; n = max(n/2, min(n-1, 2)) {
		for at := 0; at < k.length(); {
			if k.splice(at, n) {
				shrunk = true
			} else {
				at += max(1, n/2)
			}
		}
	}
	return shrunk
}

// dropPairs takes out two steps that need each other, such as a crash and its start.
func (k *shrinker) dropPairs() bool {
	s := k.best.schedule
	for i := range s.steps {
		for j := i + 2; j < len(s.steps); j++ {
			if k.try(schedule{s.setup, slices.Concat(s.steps[:i], s.steps[i+1:j], s.steps[j+1:])}) {
				return true
			}
		}
	}
	return false
}

// trade puts a long wait at the end, and keeps it if that lets other steps go. Many steps only serve to keep a fault from ending.
func (k *shrinker) trade() bool {
	before := k.best
	if !k.splice(k.length(), 0, step{command: &script.Wait{Duration: time.Minute}}) {
		return false
	}
	if k.dropSteps(); k.length() >= len(before.schedule.steps) {
		k.best = before
		return false
	}
	return true
}

func (k *shrinker) simplifySteps() (simplified bool) {
	for i := 0; i < k.length(); i++ {
		steps := k.best.schedule.steps
		if first, ok := steps[i].command.(*script.Wait); ok && i+1 < len(steps) {
			if second, ok := steps[i+1].command.(*script.Wait); ok && k.splice(i, 2, step{command: &script.Wait{Duration: first.Duration + second.Duration}}) {
				return true
			}
		}
		simplified = slices.ContainsFunc(k.simpler(steps[i]), func(s step) bool { return k.splice(i, 1, s) }) || simplified
	}
	return simplified
}

// simpler returns plainer steps that might do as well, the plainest first. They use only the config's faults.
func (k *shrinker) simpler(s step) (plainer []step) {
	add := func(applies bool, command script.Command) {
		if applies {
			plainer = append(plainer, step{command: command})
		}
	}
	has := func(fault string) bool { return slices.Contains(k.Faults, fault) }
	switch c := s.command.(type) {
	case nil:
		if s.verb == crashVerb {
			plainer = append(plainer, step{verb: stopVerb, name: s.name})
		}
		for i, choice := range s.choices {
			for by := choice; by > 0; by /= 2 {
				plainer = append(plainer, step{verb: s.verb, name: s.name, choices: slices.Concat(s.choices[:i], []int{choice - by}, s.choices[i+1:])})
			}
		}
	case *script.Wait:
		for _, d := range []time.Duration{time.Second, 12 * time.Second, c.Duration.Truncate(time.Second)} {
			add(0 < d && d < c.Duration, &script.Wait{Duration: d})
		}
	case *script.Fault:
		add((c.Kind == event.Stop || c.Kind == event.Pause) && has("crash"), &script.Fault{Kind: event.Crash, Broker: c.Broker})
	case *script.Link:
		add(has("cut"), &script.Cut{Broker: c.Broker, From: c.To})
	case *script.Cut:
		add(has("crash"), &script.Fault{Kind: event.Crash, Broker: c.Broker})
	case *script.Inject:
		once := *c
		once.Count = 0
		add(c.Count > 1, &once)
	}
	return plainer
}

// simplifySetup tries less of what was drawn. What the user chose stays.
func (k *shrinker) simplifySetup() bool {
	if k.Base != nil {
		return false
	}
	s := k.best.schedule
	cluster := *s.setup[0].(*script.Cluster)
	try := func(at int, command script.Command) bool {
		return k.try(schedule{slices.Concat(s.setup[:at], []script.Command{command}, s.setup[at+1:]), s.steps})
	}
	highest := kafka.BrokerID(0)
	for i, command := range s.setup[1:] {
		topic := *command.(*script.Topic)
		highest = max(highest, slices.Max(slices.Concat(topic.Replicas...)))
		all := topic.Replicas
		if k.Partitions != 0 || len(all) == 1 {
			continue
		}
		for n := range all {
			if topic.Replicas = all[n : n+1]; try(1+i, new(topic)) {
				return true
			}
		}
		if topic.Replicas = all[:len(all)-1]; try(1+i, &topic) {
			return true
		}
	}
	unseeded, smaller := cluster, cluster
	unseeded.Seed, smaller.Brokers, smaller.Controller = nil, int(highest), nil
	return cluster.Seed != nil && try(0, &unseeded) || k.Brokers == 0 && smaller.Brokers < cluster.Brokers && try(0, &smaller)
}
