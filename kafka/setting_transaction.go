package kafka

import (
	"math"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// TransactionConfig is a broker's settings for transactions.
type TransactionConfig struct {
	TopicPartitions        int           // transaction.state.log.num.partitions
	TopicReplicationFactor int           // transaction.state.log.replication.factor
	TopicMinISR            int           // transaction.state.log.min.isr
	TopicSegmentBytes      int           // transaction.state.log.segment.bytes
	LoadBufferSize         int           // transaction.state.log.load.buffer.size
	MaxTimeout             time.Duration // transaction.max.timeout.ms
	TimeoutCheckInterval   time.Duration // transaction.abort.timed.out.transaction.cleanup.interval.ms
	ExpiryCheckInterval    time.Duration // transaction.remove.expired.transaction.cleanup.interval.ms
	AddBackoff             time.Duration // add.partitions.to.txn.retry.backoff.ms
	AddBackoffMax          time.Duration // add.partitions.to.txn.retry.backoff.max.ms
	Verification           bool          // transaction.partition.verification.enable

	// Each is false if the value is only the default, which is lowered to fit a small cluster.
	ReplicationFactorGiven, MinISRGiven bool
}

const (
	transactionsFactor = "transaction.state.log.replication.factor"
	transactionsMinISR = "transaction.state.log.min.isr"
)

func (c *TransactionConfig) resolve(given map[string]bool) {
	c.ReplicationFactorGiven, c.MinISRGiven = given[transactionsFactor], given[transactionsMinISR]
}

var (
	needsTransactions = []Rule{rule.Transactions}
	needsV2           = []Rule{rule.TransactionsV2}
)

var transactionSettings = []setting{
	{
		scope: BrokerScope, name: "transaction.state.log.num.partitions", values: values{min: 1, max: maxOffsetsPartitions}, defaults: history{"50"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.TopicPartitions },
	},
	{
		scope: BrokerScope, name: transactionsFactor, values: values{min: 1, max: math.MaxInt16}, defaults: history{"3"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.TopicReplicationFactor },
	},
	{
		scope: BrokerScope, name: transactionsMinISR, values: ints(1), defaults: history{"2"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.TopicMinISR },
	},
	{
		scope: BrokerScope, name: "transaction.state.log.segment.bytes", values: ints(14).raised("4.0.0", 1<<20), defaults: history{"104857600"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.TopicSegmentBytes },
	},
	{
		scope: BrokerScope, name: "transaction.state.log.load.buffer.size", values: ints(1), defaults: history{"5242880"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.LoadBufferSize },
	},
	{
		scope: BrokerScope, name: "transaction.max.timeout.ms", values: ints(1).millis(), defaults: history{"900000"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.MaxTimeout },
	},
	{
		scope: BrokerScope, name: "transaction.abort.timed.out.transaction.cleanup.interval.ms", values: ints(1).millis(),
		defaults: history{"60000", "2.5.0", "10000"},
		needs:    needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.TimeoutCheckInterval },
	},
	{
		scope: BrokerScope, name: "transaction.remove.expired.transaction.cleanup.interval.ms", values: ints(1).millis(), defaults: history{"3600000"},
		needs: needsTransactions, field: func(c *configs) any { return &c.broker.Transactions.ExpiryCheckInterval },
	},
	{
		scope: BrokerScope, name: "transaction.partition.verification.enable", defaults: history{"true"}, absent: "false", dynamic: "3.6.0",
		needs: []Rule{rule.TransactionVerification}, field: func(c *configs) any { return &c.broker.Transactions.Verification },
	},
	{
		scope: BrokerScope, name: "add.partitions.to.txn.retry.backoff.ms", values: ints(1).millis(), defaults: history{"20"},
		needs: needsV2, field: func(c *configs) any { return &c.broker.Transactions.AddBackoff },
	},
	{
		scope: BrokerScope, name: "add.partitions.to.txn.retry.backoff.max.ms", values: ints(0).millis(), defaults: history{"100"},
		needs: needsV2, field: func(c *configs) any { return &c.broker.Transactions.AddBackoffMax },
	},
	{
		scope: ProducerScope, name: "transaction.timeout.ms", values: ints(1).millis(), defaults: history{"60000"},
		needs: needsTransactions, field: func(c *configs) any { return &c.producer.TransactionTimeout },
	},
	{
		scope: ConsumerScope, name: "isolation.level", defaults: history{ReadUncommitted},
		values: values{words: [][2]string{{ReadUncommitted, ReadUncommitted}, {ReadCommitted, ReadCommitted}}},
		needs:  needsTransactions, field: func(c *configs) any { return &c.consumer.IsolationLevel },
	},
}
