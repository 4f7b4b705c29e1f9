package snippets_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/isrtest"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

func TestOurTopicIsNotSafeOnKafka39(t *testing.T) {
	output := seeded.Failure(t, false, func(t testing.TB) {
		rapid.Check(t, func(t *rapid.T) {
			isrtest.Explore(t, isrtest.Config{
				Kafka:    "3.9",
				Settings: kafka.Settings{"min.insync.replicas": "2"},
				Faults:   []string{"default", "poweroff"},
			})
		})
	})
	assert.Contains(t, output, "record-lost")
	assert.Contains(t, output, "poweroff")
}
