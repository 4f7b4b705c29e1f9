package engine

import (
	"errors"
	"fmt"

	"github.com/isrsim/isrsim/kafka"
)

// ErrInvalid is a call that makes no sense. It has had no effect.
var ErrInvalid = errors.New("invalid argument")

// invalidError makes an error an [ErrInvalid] too, and leaves its words as they are.
type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{ErrInvalid, e.error} }

// Invalid returns an [ErrInvalid] with these words.
func Invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// asInvalid passes nil through.
func asInvalid(err error) error {
	if err == nil {
		return nil
	}
	return invalidError{err}
}

// Refusal describes a request that ended with one of Kafka's errors, and is nil for [kafka.NoError].
func Refusal(action string, tp kafka.TopicPartition, broker kafka.BrokerID, code kafka.Error) error {
	switch {
	case code == kafka.NoError:
		return nil
	case broker == kafka.NoBroker:
		return fmt.Errorf("%s %v: %w", action, tp, code)
	}
	return fmt.Errorf("%s %v on broker %v: %w", action, tp, broker, code)
}
