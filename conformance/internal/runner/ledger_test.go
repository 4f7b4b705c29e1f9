package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func TestWhatTheCleanerMayRemove(t *testing.T) {
	l, tp := newLedger(), kafka.TopicPartition{Topic: "t"}
	sent := l.issue(nil, &script.Produce{Partition: tp, Keys: []string{"k", "j", "k"}, Values: []string{"a", "b", "c"}}, 0, 3, true)
	sent = append(sent, l.issue(nil, &script.Produce{Partition: tp, Keys: []string{"j"}, Tombstone: true}, 0, 1, true)...)
	l.recordAnswer(tp, sent, 0, kafka.NoError)
	for name, c := range map[string]struct {
		held      []int64
		leo       int64
		compacted bool
		lost      int64
	}{
		"older values":                   {[]int64{2, 3}, 4, true, 0},
		"a tombstone, and its key":       {[]int64{2}, 4, true, 0},
		"a key's last value":             {[]int64{0, 3}, 4, true, 1},
		"a truncated tombstone":          {[]int64{1, 2}, 3, true, 1},
		"holes where no cleaner has run": {[]int64{2, 3}, 4, false, 2},
	} {
		var batch logdir.Batch
		for _, offset := range c.held {
			batch.Records = append(batch.Records, logdir.Record{Offset: offset, Key: sent[offset].Key, Value: sent[offset].Value})
		}
		assert.Equal(t, c.lost, l.partitions[tp].lost([]logdir.Log{{LEO: c.leo, Batches: []logdir.Batch{batch}}}, c.compacted), name)
	}
}

func TestWhatCountsAsReordered(t *testing.T) {
	l, tp := newLedger(), kafka.TopicPartition{Topic: "t"}
	l.issue("one", &script.Produce{Partition: tp, Values: []string{"a", "x", "b", "c", "x"}}, 0, 5, false)
	l.issue("another", &script.Produce{Partition: tp, Values: []string{"d"}}, 0, 1, false)
	for held, late := range map[string]int64{"abcd": 0, "dabc": 0, "cabd": 2, "acb": 1, "abca": 0, "axbc": 0} {
		var batch logdir.Batch
		for _, value := range held {
			batch.Records = append(batch.Records, logdir.Record{Value: []byte{byte(value)}})
		}
		assert.Equal(t, late, l.partitions[tp].reordered(logdir.Log{Batches: []logdir.Batch{batch}}), held)
	}
}
