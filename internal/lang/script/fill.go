package script

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Fill{} }, "P|TOPIC size=SIZE [batch-size=16KiB] [held=ID:SIZE,...]",
		"Gives each partition data that was there before, in no time. held gives some followers only a part.")
	addVerb(func() Command { return &Stall{} }, "ID [partitions=P,...] [ok]",
		"Keeps a broker from fetching some partitions or, with ok, lets it fetch them again.")
}

// Fill gives a partition, or each of a topic's, data that was there before.
type Fill struct {
	// Target is a topic's name or else a partition's.
	Target    string
	Size      int64
	BatchSize int
	Held      map[kafka.BrokerID]int64
}

var fillSize = size[int64](limit.FillBytes)

var holdings = spelling[map[kafka.BrokerID]int64]{
	parse: func(word string) (map[kafka.BrokerID]int64, error) {
		held := map[kafka.BrokerID]int64{}
		for item := range strings.SplitSeq(unquote(word), ",") {
			name, bytes, ok := strings.Cut(strings.TrimSpace(item), ":")
			id, err := brokerID.parse(name)
			if _, twice := held[id]; err != nil || !ok || twice {
				return nil, fmt.Errorf("%s must name each broker once, with a size, as in 2:5GB,3:0", shown(word))
			}
			if held[id] = 0; bytes != "0" {
				if held[id], err = fillSize.parse(bytes); err != nil {
					return nil, err
				}
			}
		}
		return held, nil
	},
	format: func(held map[kafka.BrokerID]int64) string {
		var items []string
		for _, id := range slices.Sorted(maps.Keys(held)) {
			bytes := "0"
			if held[id] != 0 {
				bytes = formatSize(held[id])
			}
			items = append(items, id.String()+":"+bytes)
		}
		return strings.Join(items, ",")
	},
}

func (c *Fill) form() form {
	return form{verb: "fill", args: []part{arg(aTarget, value(&c.Target, topicName))}, options: []part{
		required("size", value(&c.Size, fillSize)),
		option("batch-size", value(&c.BatchSize, recordSize)),
		option("held", holdings.bind(&c.Held, len(c.Held) == 0)),
	}}
}

func (c *Fill) check(sc *scope) {
	sc.needTarget(c.Target)
	sc.ok(limit.CheckFill(c.Size, cmp.Or(c.BatchSize, engine.FillBatchBytes)))
	for _, id := range slices.Sorted(maps.Keys(c.Held)) {
		if sc.needBrokers(id); c.Held[id] > c.Size {
			sc.failf("broker %v cannot hold %s of %s", id, formatSize(c.Held[id]), formatSize(c.Size))
		}
	}
}

func (c *Fill) run(_ context.Context, s *Session) error {
	topic, partitions := s.target(c.Target)
	return s.cluster.Fill(isrsim.Fill{Topic: topic, Partitions: partitions, Bytes: c.Size, BatchBytes: c.BatchSize, Held: c.Held})
}

// Stall keeps a broker from fetching some partitions. With OK it ends that: for all, if none is named.
type Stall struct {
	Broker     kafka.BrokerID
	Partitions []kafka.TopicPartition
	OK         bool
}

var partitionNames = spelling[[]kafka.TopicPartition]{
	parse: func(word string) ([]kafka.TopicPartition, error) {
		items, err := someTexts.parse(unquote(word))
		names := make([]kafka.TopicPartition, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			names[i], err = partitionName.parse(items[i])
		}
		return names, err
	},
	format: func(names []kafka.TopicPartition) string {
		items := make([]string, len(names))
		for i, name := range names {
			items[i] = name.String()
		}
		return strings.Join(items, ",")
	},
}

func (c *Stall) form() form {
	return form{
		verb: "stall", args: []part{brokerArg(&c.Broker)},
		options: []part{option("partitions", list(&c.Partitions, partitionNames))}, flags: []flag{{"ok", &c.OK}},
	}
}

func (c *Stall) check(sc *scope) {
	if sc.needBrokers(c.Broker); len(c.Partitions) == 0 && !c.OK {
		sc.failf("stall needs partitions=, or ok to end the broker's stalls")
	}
	before := len(sc.mistakes)
	for i := 0; i < len(c.Partitions) && len(sc.mistakes) == before; i++ {
		sc.needPartition(c.Partitions[i])
	}
}

func (c *Stall) run(_ context.Context, s *Session) error {
	if c.OK {
		return s.cluster.Unstall(c.Broker, c.Partitions...)
	}
	return s.cluster.Stall(c.Broker, c.Partitions...)
}
