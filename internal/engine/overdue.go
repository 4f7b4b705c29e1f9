package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/kafka"
)

// overdue is the error of a wait that has reached its limit. It says what has not happened, in
// how long, and which faults stand: all of them, or those that touch some nodes and the control plane.
func (c *Cluster) overdue(what string, within time.Duration, why string, nodes ...kafka.BrokerID) error {
	text := fmt.Sprintf("%s after %s on the cluster's clock", what, phrase.Duration(within))
	if why != "" {
		text += ": " + why
	}
	c.Inspect(func() {
		if faults := c.standingFaults(nodes); len(faults) > 0 {
			text += "; " + strings.Join(faults, "; ")
		}
	})
	return stalled{errors.New(text)}
}

// brokerOverdue is overdue for a broker that has not registered or stopped.
func (c *Cluster) brokerOverdue(id kafka.BrokerID, done string, within time.Duration) error {
	var why string
	c.Inspect(func() {
		if c.world.State(id) == driver.Running {
			why = "it is waiting for " + c.FindMachine(id).Process.Awaited()
		}
	})
	return c.overdue(fmt.Sprintf("broker %v has not %s", id, done), within, why, id)
}

func (c *Cluster) standingFaults(nodes []kafka.BrokerID) (faults []string) {
	controller, _ := c.store.Controller()
	plane := func(id kafka.BrokerID) bool { return id == kafka.Quorum || id == controller }
	matters := func(id kafka.BrokerID) bool { return nodes == nil || plane(id) || slices.Contains(nodes, id) }
	if state := c.world.State(kafka.Quorum); state != driver.Running {
		faults = append(faults, fmt.Sprintf("%s is %v", c.storeName(), state))
	}
	for _, state := range []driver.State{driver.Down, driver.Paused} {
		ids := slices.DeleteFunc(c.ids(), func(id kafka.BrokerID) bool { return !matters(id) || c.world.State(id) != state })
		if len(ids) > 0 {
			faults = append(faults, fmt.Sprintf("%s %s %s %v", phrase.Pick(len(ids), "broker", "brokers"), phrase.Few(ids), phrase.Pick(len(ids), "is", "are"), state))
		}
	}
	troubles := slices.DeleteFunc(c.world.Troubles(), func(t network.Trouble) bool { return !matters(t.From) || !matters(t.To) })
	if faults = append(faults, describeTroubles(troubles)...); len(faults) == 0 && nodes != nil {
		return []string{fmt.Sprintf("no fault is in its way, and a message takes %s", phrase.Duration(c.setup.Latency))}
	}
	return faults
}

// describeTroubles has a sentence for each kind of fault, which names a link once if both its directions have it.
func describeTroubles(troubles []network.Trouble) (sentences []string) {
	var kinds []string
	links, told := map[string][]string{}, map[network.Trouble]bool{}
	for _, t := range slices.Backward(troubles) { // brokers come before the other nodes
		if told[network.Trouble{From: t.To, To: t.From, Cut: t.Cut, Fault: t.Fault}] {
			continue
		}
		kind := describeLinkFault(t.Fault)
		if told[t] = true; t.Cut {
			kind = "are cut"
		}
		if links[kind] == nil {
			kinds = append(kinds, kind)
		}
		links[kind] = append(links[kind], fmt.Sprintf("%v to %v", t.From, t.To))
	}
	for _, kind := range kinds[:min(len(kinds), 3)] {
		sentences = append(sentences, fmt.Sprintf("the links (%s) %s", phrase.Few(links[kind]), kind))
	}
	return sentences
}
