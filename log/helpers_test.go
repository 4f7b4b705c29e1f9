package log_test

import (
	"encoding/binary"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func init() { seeded.Rapid() }

// release returns a version's profile, and its default settings for the test to change.
func release(t require.TestingT, version string) (*kafka.Profile, *kafka.TopicConfig) {
	profile, err := kafka.NewProfile(version, "", nil)
	require.NoError(t, err)
	broker, err := profile.BrokerConfig()
	require.NoError(t, err)
	config := broker.TopicDefaults
	return profile, &config
}

func newLog(t require.TestingT, version string) *log.Log { return log.New(release(t, version)) }

// sized returns a batch of 100-byte values. One record makes 170 bytes, and each other adds 109.
func sized(count int) *log.Batch { return log.NewSizedBatch(0, count, 100) }

func recordsOf(values ...string) []log.Record {
	records := make([]log.Record, len(values))
	for i, v := range values {
		records[i].Value = []byte(v)
	}
	return records
}

// encodedSize writes the records in message format v2, and counts the bytes.
func encodedSize(records []log.Record) int {
	out := make([]byte, 61)
	for i, r := range records {
		body := binary.AppendVarint([]byte{0, 0}, int64(i)) // attributes, timestamp delta, offset delta
		for _, field := range [][]byte{r.Key, r.Value} {
			length := int64(len(field))
			if field == nil {
				length = -1
			}
			body = append(binary.AppendVarint(body, length), field...)
		}
		body = append(body, 0) // no headers
		out = append(binary.AppendVarint(out, int64(len(body))), body...)
	}
	return len(out)
}
