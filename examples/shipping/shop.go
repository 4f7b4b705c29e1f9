// Package shipping is a small service: a shop writes orders to Kafka, and a group of shippers
// reads them and prints their labels. It knows nothing of isrsim.
//
// It has five bugs that can be switched on, one at a time. shipping_test.go finds each of them.
package shipping

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// bug is a mistake that people really make. The zero bug is none.
type bug string

// The bugs.
const (
	acksOne         bug = "acks-one"
	ignoredError    bug = "ignored-error"
	noIdempotence   bug = "no-idempotence"
	commitFirst     bug = "commit-first"
	workAfterRevoke bug = "work-after-revoke"
)

// topic is where the orders go.
const topic = "orders"

// shop takes orders.
type shop struct {
	kafka   *kgo.Client
	planted bug
}

// openShop connects to Kafka with the given options.
func openShop(planted bug, options ...kgo.Opt) (*shop, error) {
	options = append(options, kgo.DefaultProduceTopic(topic), kgo.RecordDeliveryTimeout(10*time.Second)) // a customer is waiting
	switch planted {
	case acksOne:
		options = append(options, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	case noIdempotence:
		options = append(options, kgo.DisableIdempotentWrite())
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	return &shop{client, planted}, nil
}

// Order returns nil once the order is sure to be shipped.
func (s *shop) Order(ctx context.Context, order string) error {
	record := kgo.KeyStringRecord(order, order)
	if s.planted == ignoredError {
		s.kafka.Produce(ctx, record, nil)
		return s.kafka.Flush(ctx) // this waits for the record, but does not say whether it failed
	}
	return s.kafka.ProduceSync(ctx, record).FirstErr()
}

// Close disconnects.
func (s *shop) Close() { s.kafka.Close() }
