package wire

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// errUnsupportedCodec is a code that only the protocol has.
var errUnsupportedCodec = kafka.Error(kerr.UnsupportedCompressionType.Code)

const noTransactions = "this release of Kafka has no transactions: simulate 0.11 or later, or remove transactional.id"

// refuseTransactions returns a code at which the client stops and tells its user.
func (c *conn) refuseTransactions() int16 {
	c.s.logf("broker %v refuses a producer: %s", c.broker, noTransactions)
	if c.librdkafka { // it would retry the other until it timed out
		return kerr.TransactionalIDAuthorizationFailed.Code
	}
	return kerr.UnsupportedVersion.Code
}

// refusal is an error with Kafka's code, and words for the client.
type refusal struct {
	code kafka.Error
	text string
}

func refuse(code kafka.Error, format string, args ...any) error {
	return refusal{code, fmt.Sprintf(format, args...)}
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.code }

// explain returns an error as the protocol carries it.
func explain(err error) (code int16, message *string) {
	const maxMessage = 2000
	if err == nil {
		return 0, nil
	}
	text := err.Error()
	message = new(strings.ToValidUTF8(text[:min(len(text), maxMessage)], ""))
	if known, ok := errors.AsType[*kerr.Error](err); ok {
		return known.Code, new(strings.TrimSuffix(*message, ": "+known.Error()))
	}
	switch known, ok := errors.AsType[kafka.Error](err); {
	case ok:
		return int16(known), message
	case errors.Is(err, isrsim.ErrInvalid):
		return int16(kafka.ErrInvalidRequest), message
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, isrsim.ErrClosed):
		return int16(kafka.ErrRequestTimedOut), message
	}
	return int16(kafka.ErrUnknownServerError), message
}
