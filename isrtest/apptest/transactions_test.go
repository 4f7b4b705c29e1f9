package apptest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim/outcome"
)

func TestCheckerFindsAbortedReads(t *testing.T) {
	app := func(isolation kgo.IsolationLevel) func(*Case) {
		return func(c *Case) {
			p := client(c, c.Dial, kgo.TransactionalID("pay"))
			c.Cleanup(p.Close)
			c.Action("pay", func(s *Step) {
				require.NoError(c, p.BeginTransaction())
				require.NoError(c, p.ProduceSync(s.Context(), kgo.StringRecord(fmt.Sprint(s.ID()))).FirstErr())
				time.Sleep(time.Second)
				require.NoError(c, p.EndTransaction(s.Context(), s.Choose(2) == 0))
			})
			member(c, "m", commit, kgo.FetchIsolationLevel(isolation))
		}
	}
	const commitAbortCommit = "#app do pay 0\nwait 5s\n#app do pay 1\nwait 5s\n#app do pay 0\nwait 5s\n"
	for name, steps := range map[string]string{
		"read before the abort": commitAbortCommit,
		"read after it":         "#app stop m\n" + commitAbortCommit + "#app start m\nwait 10s\n",
	} {
		broken, why := verdict(t, Config{}, steps, app(kgo.ReadUncommitted()))
		assert.Equal(t, outcome.AbortedRead, broken, name)
		assert.Equal(t, "group g does not ask for read_committed, and is given offset 2 of t-0, from a transaction that is aborted", why)
		broken, why = verdict(t, Config{}, steps, app(kgo.ReadCommitted()))
		assert.Empty(t, broken, why)
	}
}

func TestExactlyOnceCopyWithFranzGo(t *testing.T) {
	if !builtForBubbles() {
		t.Skip("it needs -tags synctests")
	}
	Check(t, Config{Topics: []string{"t", "out"}}, func(c *Case) {
		producer(c, "p")
		for _, name := range []string{"a", "b"} {
			c.Process(name, func(ctx context.Context, dial Dialer) error {
				session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(c.Addrs()...), kgo.Dialer(dial), kgo.TransactionalID(name),
					kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
				require.NoError(c, err)
				defer session.Close()
				for err == nil && ctx.Err() == nil {
					err = copyOnePoll(ctx, session)
				}
				return err
			})
		}
		c.Eventually("exactly-once", func() error {
			in, err := c.Values("t")
			out, outErr := c.Values("out")
			if slices.Sort(in); err != nil || outErr != nil || !slices.Equal(in, slices.Sorted(slices.Values(out))) {
				return errors.Join(err, outErr, fmt.Errorf("%v were copied as %v", in, out))
			}
			return nil
		})
	})
}

func copyOnePoll(ctx context.Context, session *kgo.GroupTransactSession) error {
	records := session.PollFetches(ctx).Records()
	if len(records) == 0 {
		return nil
	}
	if err := session.Begin(); err != nil {
		return err
	}
	var copies []*kgo.Record
	for _, record := range records {
		copies = append(copies, &kgo.Record{Topic: "out", Key: record.Key, Value: record.Value})
	}
	_, err := session.End(ctx, session.ProduceSync(ctx, copies...).FirstErr() == nil)
	return err
}
