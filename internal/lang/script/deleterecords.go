package script

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &DeleteRecords{} }, "P before=N|hw [via=ID]",
		"Deletes the records before an offset, and waits until every live replica has.")
}

// DeleteRecords deletes a partition's records before an offset, which is -1 for the HW.
type DeleteRecords struct {
	Partition kafka.TopicPartition
	Before    int64
	Via       *kafka.BrokerID
}

var offsetOrHW = spelling[int64]{
	parse: func(word string) (int64, error) {
		if strings.EqualFold(unquote(word), "hw") {
			return -1, nil
		}
		n, err := whole[int64](0, 1<<53).parse(word)
		if err != nil {
			return 0, fmt.Errorf("%s must be an offset, or hw", shown(word))
		}
		return n, nil
	},
	format: func(n int64) string {
		if n == -1 {
			return "hw"
		}
		return strconv.FormatInt(n, 10)
	},
}

func (c *DeleteRecords) form() form {
	return form{verb: "delete-records", args: []part{partitionArg(&c.Partition)}, options: []part{
		required("before", value(&c.Before, offsetOrHW)),
		option("via", optional(&c.Via, brokerID)),
	}}
}

func (c *DeleteRecords) check(sc *scope) {
	sc.needPartition(c.Partition)
	sc.needOptionalBroker(c.Via)
}

func (c *DeleteRecords) run(ctx context.Context, s *Session) error {
	low, err := s.partition(c.Partition, c.Via).DeleteRecords(ctx, c.Before)
	if err == nil {
		s.say("the low watermark of %v is %d", c.Partition, low)
	}
	return s.adminOutcome(err)
}
