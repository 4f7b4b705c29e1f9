package engine

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

const defaultFetchBytes = 1 << 20

// Fetch has the fields of isrsim.Fetch.
type Fetch struct {
	Offset        int64
	MaxBytes      int
	MaxWait       time.Duration
	ReadCommitted bool
}

// Fetch reads committed records with one request, and also returns who answered, or [kafka.NoBroker].
func (c *Cluster) Fetch(ctx context.Context, to Target, fetch Fetch) (protocol.FetchPartition, kafka.BrokerID, error) {
	type fetched struct {
		protocol.FetchPartition
		broker kafka.BrokerID
	}
	answer, err := ask(ctx, c, func(c *Cluster, done func(fetched)) error {
		if err := fetch.check(); err != nil {
			return err
		}
		if fetch.ReadCommitted && !c.setup.Profile.Has(rule.Transactions) {
			return errNoTransactions(c.setup.Profile)
		}
		broker, err := c.brokerToRead("fetch from", to)
		if err == nil {
			c.clients.Fetch(broker, to.Partition, fetch.Offset, cmp.Or(fetch.MaxBytes, defaultFetchBytes), fetch.ReadCommitted, fetch.MaxWait, defaultTimeout,
				func(answer protocol.FetchPartition) { done(fetched{answer, broker}) })
		}
		return err
	})
	if err != nil {
		return protocol.FetchPartition{}, kafka.NoBroker, err
	}
	return answer.FetchPartition, answer.broker, Refusal("fetch from", to.Partition, answer.broker, answer.Err)
}

func (f Fetch) check() error {
	switch {
	case f.Offset < 0:
		return Invalid("a fetch's offset must be 0 or more, not %d", f.Offset)
	case f.MaxBytes < 0 || f.MaxBytes > math.MaxInt32:
		return Invalid("a fetch's max bytes must be from 0 to %d, not %d", math.MaxInt32, f.MaxBytes)
	}
	return checkDuration("a fetch's max wait", f.MaxWait)
}

// ListOffset asks for [protocol.Latest] or [protocol.Earliest].
func (c *Cluster) ListOffset(ctx context.Context, to Target, at time.Duration) (int64, error) {
	type listed struct {
		offset int64
		err    error
	}
	action := "ask for the latest offset of"
	if at == protocol.Earliest {
		action = "ask for the earliest offset of"
	}
	answer, err := ask(ctx, c, func(c *Cluster, done func(listed)) error {
		broker, err := c.brokerToRead(action, to)
		if err == nil {
			c.clients.ListOffset(broker, to.Partition, at, defaultTimeout, func(offset int64, code kafka.Error) {
				done(listed{offset, Refusal(action, to.Partition, broker, code)})
			})
		}
		return err
	})
	if err != nil {
		return -1, err
	}
	return answer.offset, answer.err
}

// brokerToRead is brokerOf for a request that leaves no trace if there is no leader.
func (c *Cluster) brokerToRead(action string, to Target) (kafka.BrokerID, error) {
	broker, err := c.brokerOf(to)
	if err == nil && broker == kafka.NoBroker {
		err = Refusal(action, to.Partition, broker, kafka.ErrLeaderNotAvailable)
	}
	return broker, err
}
