package control

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// PreferredUnavailable is the outcome of an election in all partitions, given those in which it failed.
func PreferredUnavailable(failed []kafka.TopicPartition) error {
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the first replica is not both active and in the ISR of %s", kafka.ErrPreferredLeaderNotAvailable, phrase.Few(failed))
}
