package script

import (
	"cmp"
	"context"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Commit{} }, "P offset=N [group=NAME] [txn=NAME [zombie]]", "Commits an offset for a group, without joining it. The check error has the answer.")
}

const maxOffset = 1 << 53

// Commit stores one offset for a group, as a client that is not a member does.
type Commit struct {
	Partition kafka.TopicPartition
	Offset    int64
	Group     string // "app" if it is empty
	// Txn is the transactional id of the producer whose transaction it is part of, if any. Zombie is as in [Txn].
	Txn    string
	Zombie bool
}

func (c *Commit) form() form {
	return form{verb: "commit", args: []part{partitionArg(&c.Partition)}, flags: []flag{{"zombie", &c.Zombie}}, options: []part{
		required("offset", value(&c.Offset, whole[int64](0, maxOffset))),
		option("group", value(&c.Group, anyText)),
		option("txn", value(&c.Txn, anyText)),
	}}
}

func (c *Commit) check(sc *scope) {
	sc.needPartition(c.Partition)
	sc.useTxn(engine.Transactional{ID: c.Txn}, c.Zombie)
	sc.knowGroup(cmp.Or(c.Group, defaultGroup))
}

func (c *Commit) run(ctx context.Context, s *Session) error {
	group := cmp.Or(c.Group, defaultGroup)
	s.committers = append(s.committers, group)
	if c.Txn != "" {
		return c.runInTxn(ctx, s)
	}
	return s.adminOutcome(s.cluster.Group(group).Commit(ctx, c.Partition, c.Offset))
}
