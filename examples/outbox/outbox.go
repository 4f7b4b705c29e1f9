// Package outbox is a small application with a real bug, and the property test that finds it.
//
// A service writes each order to an outbox table in the transaction that takes it.
// A relay copies the table's rows to Kafka, and deletes those that it has sent.
// Every order must reach the topic, in order. It may arrive more than once.
package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// relay copies an outbox to a partition.
type relay struct {
	partition *isrsim.Partition
	// outbox is the rows that are still to be sent, oldest first.
	outbox []string
	// trustTimeouts is the bug. It is there so that the test can run with and without it.
	trustTimeouts bool
}

// poll sends rows until the outbox is empty or one fails. That one is tried again at the next poll.
func (r *relay) poll(ctx context.Context) error {
	for len(r.outbox) > 0 {
		_, err := r.partition.Produce(ctx, isrsim.Produce{Records: isrsim.Values(r.outbox[0]), Timeout: time.Second})
		// The tempting thought: the leader has the record and a follower is merely
		// slow, so sending it again would only make a duplicate. But if that leader
		// is replaced, the record is truncated away.
		if r.trustTimeouts && errors.Is(err, kafka.ErrRequestTimedOut) {
			err = nil
		}
		if err != nil {
			return err
		}
		r.outbox = r.outbox[1:]
	}
	return nil
}
