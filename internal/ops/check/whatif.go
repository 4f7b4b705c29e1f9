package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// Outage names brokers as an operator does: by a list of ids and racks, such as "1,4" or "rack=a". One field may be empty.
type Outage struct {
	// Stop shut down in a controlled way. Lose then die with their disks, and come back blank.
	Stop, Lose string
}

// WhatIf says what goes offline, stops taking acks=all or is lost in an outage.
func WhatIf(ctx context.Context, s *snapshot.Snapshot, asked Outage) (*verdict.Verdict, error) {
	c, err := newCluster(s)
	if err != nil {
		return nil, err
	}
	o, err := c.resolve(asked)
	if err != nil {
		return nil, err
	}
	kind := func(p *partition) string { return c.kind(p, o.role) }
	run := sampleOf(c.partitions, nil)
	if len(c.partitions) > mostWhole {
		run = sampleOf(c.partitions, kind)
	}
	fates, scenario, err := c.try(ctx, run, c.ids, o)
	if err != nil {
		return nil, err
	}
	v := &verdict.Verdict{Scenario: scenario, Struck: o.struck()}
	v.Yes, v.No, v.StruckAs = o.answers(c.name(o.stop, asked.Stop), c.name(o.lose, asked.Lose))
	harmed, err := c.sortOut(ctx, o, fates)
	if err != nil {
		return nil, err
	}
	v.Rows = c.outageRows(o, fates, harmed)
	v.Fields = c.outageFields(fates, harmed)
	if ailing := v.Topics(verdict.Warning); ailing != nil {
		v.Yes += fmt.Sprintf(", though %s %s in trouble already", phrase.Few(ailing), phrase.Pick(len(ailing), "is", "are"))
	}
	c.checkQuorum(v, o.struck())
	if err = c.tellCatchUp(ctx, v, harmed); err != nil {
		return nil, err
	}
	if _, err = c.checkStarts(ctx, v, o.stop, verdict.Warning); err != nil {
		return nil, err
	}
	c.qualifyOutage(v, asked, o, fates)
	c.qualify(v, run)
	return v, c.compareReleases(ctx, v, o, fates)
}

func (c *cluster) resolve(asked Outage) (o outage, err error) {
	if o.stop, err = c.choose(asked.Stop); err != nil {
		return o, fmt.Errorf("--stop: %w", err)
	}
	if o.lose, err = c.choose(asked.Lose); err != nil {
		return o, fmt.Errorf("--lose: %w", err)
	}
	if o.stop = brokers.Without(o.stop, o.lose...); o.struck() == nil {
		return o, errors.New("name the brokers to stop or lose, as in 1,4 or rack=a")
	}
	return o, nil
}

func (c *cluster) choose(list string) (ids brokerList, err error) {
	for item := range strings.SplitSeq(phrase.Plain(list), ",") {
		item = strings.TrimSpace(item)
		key, rack, named := strings.Cut(item, "=")
		if named && strings.EqualFold(strings.TrimSpace(key), "rack") {
			switch rack = strings.TrimSpace(rack); {
			case c.racks() == nil:
				return nil, errors.New("the input shows no broker's rack. " + howToShowRacks)
			case !slices.Contains(c.racks(), rack):
				return nil, fmt.Errorf("no broker is in rack %q: the racks are %s", rack, strings.Join(c.racks(), ", "))
			}
			ids = append(ids, c.inRack(c.ids, rack)...)
			continue
		}
		for word := range strings.FieldsSeq(item) {
			id, err := strconv.ParseInt(word, 10, 32)
			if err != nil {
				return nil, fmt.Errorf("%q is neither a broker's id nor rack=NAME", word)
			}
			if !slices.Contains(c.ids, kafka.BrokerID(id)) {
				return nil, fmt.Errorf("the input shows no broker %d, only %s. If it exists and holds no replica, name it in --live-brokers", id, phrase.Few(c.ids))
			}
			ids = append(ids, kafka.BrokerID(id))
		}
	}
	return slices.Compact(brokers.Sorted(ids)), nil
}

// name calls brokers by their rack, if that is how they were asked for.
func (c *cluster) name(ids brokerList, asked string) string {
	if ids != nil && strings.Contains(asked, "=") && slices.Equal(ids, c.inRack(c.ids, c.rack(ids[0]))) {
		return fmt.Sprintf("rack %s (%s %s)", c.rack(ids[0]), phrase.Pick(len(ids), "broker", "brokers"), phrase.Few(ids))
	}
	return phrase.Brokers(ids)
}

func (o outage) answers(stop, lose string) (yes, no, struckAs string) {
	switch {
	case o.lose == nil:
		return stop + " may stop", stop + " may not stop", "to stop"
	case o.stop == nil:
		return "the cluster can stand the loss of " + lose, "the cluster cannot stand the loss of " + lose, "to be lost"
	default:
		with := " stand the loss of " + lose + " with " + stop + " stopped"
		return "the cluster can" + with, "the cluster cannot" + with, "to stop or be lost"
	}
}

// injury is a partition that an outage harms.
type injury struct {
	*partition
	// now is the harm as the partition stands, and inSync that with every replica in sync.
	now, inSync harm
	// on are the brokers whose outage does it.
	on brokerList
}

// sortOut tells design from circumstance, by playing the outage again on the harmed partitions as they are meant to be.
func (c *cluster) sortOut(ctx context.Context, o outage, fates []fate) (harmed []injury, err error) {
	var unsettled []*partition
	var places []int
	for i, p := range c.partitions {
		if h := fates[i].worst(); h != unharmed {
			if !c.settled(p) {
				unsettled, places = append(unsettled, p), append(places, len(harmed))
			}
			harmed = append(harmed, injury{p, h, h, brokers.Within(p.Replicas, o.struck())})
		}
	}
	if unsettled == nil {
		return harmed, nil
	}
	whole, healed := c.recovered(unsettled)
	again, _, err := whole.try(ctx, sampleOf(healed, func(p *partition) string { return whole.kind(p, o.role) }), c.ids, o)
	for i, f := range again {
		harmed[places[i]].inSync = f.worst()
	}
	return harmed, err
}

func (c *cluster) outageRows(o outage, fates []fate, harmed []injury) []verdict.Row {
	rows := c.injuryRows(harmed)
	unsafe := map[string]bool{}
	for _, r := range rows {
		unsafe[r.Topic] = true
	}
	for _, t := range c.topics {
		own := fates[:len(t.partitions)]
		fates = fates[len(own):]
		already, touched, fewest := map[harm][]kafka.TopicPartition{}, 0, 0
		for i, p := range t.partitions {
			switch f := own[i]; {
			case f.worst() != unharmed:
			case f.before.state != unharmed:
				already[f.before.state] = append(already[f.before.state], p.ID)
			case o.touches(p):
				if touched++; touched == 1 || len(f.during.isr) < fewest {
					fewest = len(f.during.isr)
				}
			}
		}
		for _, state := range []harm{offline, refusing} {
			if ids := already[state]; ids != nil {
				rows = append(rows, alreadyRow(t, state, ids))
			}
		}
		switch {
		case unsafe[t.name] || len(already) > 0:
		case touched == 0:
			rows = append(rows, verdict.Row{Topic: t.name, Level: verdict.OK, Text: "It has no replica there."})
		default:
			rows = append(rows, verdict.Row{Topic: t.name, Level: verdict.OK, Text: fmt.Sprintf("%s %s at least %s in sync, and %s.",
				phrase.Count(touched, "partition"), phrase.Pick(touched, "keeps", "keep"), phrase.Count(fewest, "replica"), t.minISRText())})
		}
	}
	return rows
}

func (c *cluster) outageFields(fates []fate, harmed []injury) []verdict.Field {
	gone, already := map[harm][]kafka.TopicPartition{}, map[harm][]kafka.TopicPartition{}
	for i, p := range c.partitions {
		f := fates[i]
		if h := f.outage(); h != unharmed {
			gone[h] = append(gone[h], p.ID)
		} else if f.before.state != unharmed {
			already[f.before.state] = append(already[f.before.state], p.ID)
		}
		if f.lost {
			gone[lost] = append(gone[lost], p.ID)
		}
	}
	var byDesign, passing []kafka.TopicPartition
	for _, in := range harmed {
		if in.inSync != unharmed {
			byDesign = append(byDesign, in.ID)
		} else {
			passing = append(passing, in.ID)
		}
	}
	return []verdict.Field{
		{Key: "offline", Value: verdict.Names(gone[offline])},
		{Key: "under_min_isr", Value: verdict.Names(gone[refusing])},
		{Key: "lost", Value: verdict.Names(gone[lost])},
		{Key: "by_design", Value: verdict.Names(byDesign)},
		{Key: "until_caught_up", Value: verdict.Names(passing)},
		{Key: "already_offline", Value: verdict.Names(already[offline])},
		{Key: "already_under_min_isr", Value: verdict.Names(already[refusing])},
	}
}
