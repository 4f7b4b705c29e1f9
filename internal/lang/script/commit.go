package script

import (
	"cmp"
	"context"
	"errors"

	"github.com/isrsim/isrsim/kafka"
)

const maxOffset = 1 << 53

// Commit stores one offset for a group, as a client that is not a member does.
type Commit struct {
	Partition kafka.TopicPartition
	Offset    int64
	Group     string // "app" if it is empty
}

func (c *Commit) form() form {
	return form{verb: "commit", args: []part{partitionArg(&c.Partition)}, options: []part{
		required("offset", value(&c.Offset, whole[int64](0, maxOffset))),
		option("group", value(&c.Group, anyText)),
	}}
}

func (c *Commit) check(sc *scope) {
	sc.needPartition(c.Partition)
	sc.groups[cmp.Or(c.Group, defaultGroup)] = true
}

func (c *Commit) run(context.Context, *Session) error { return errors.ErrUnsupported }
