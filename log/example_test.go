package log_test

import (
	"fmt"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func defaults() (*kafka.Profile, kafka.TopicConfig) {
	profile, err := kafka.NewProfile("2.8", "", nil)
	if err != nil {
		panic(err)
	}
	broker, err := profile.BrokerConfig()
	if err != nil {
		panic(err)
	}
	return profile, broker.TopicDefaults
}

// A deposed leader asks its successor where their logs part, and truncates there.
func Example() {
	profile, config := defaults()
	old, successor := log.New(profile, &config), log.New(profile, &config)
	batch := func(id kafka.RecordID, value string) *log.Batch {
		return log.NewBatch(id, []log.Record{{Value: []byte(value)}})
	}
	fetch := func(leader, follower *log.Log) {
		for _, e := range leader.Read(follower.End(), leader.End(), 1<<20, true).Entries {
			if err := follower.AppendCopy(0, e); err != nil {
				panic(err)
			}
		}
	}

	old.Append(0, batch(0, "copied"), 0)
	fetch(old, successor)
	old.Append(0, batch(1, "never copied"), 0)
	successor.Append(0, batch(2, "written after the election"), 1)

	end := successor.EndOffsetFor(old.LatestEpoch())
	fmt.Printf("epoch %d ended at offset %d\n", end.Epoch, end.Offset)
	old.TruncateTo(end.Offset)
	fetch(successor, old)

	for _, e := range old.Read(0, old.End(), 1<<20, true).Entries {
		fmt.Printf("offset %d, epoch %d: %s\n", e.Offset, e.Epoch, e.Batch.Values()[0])
	}
	// Output:
	// epoch 0 ended at offset 1
	// offset 0, epoch 0: copied
	// offset 1, epoch 1: written after the election
}

func ExampleLog_Segments() {
	profile, config := defaults()
	config.SegmentBytes = 16 << 10
	l := log.New(profile, &config)
	for n := range kafka.RecordID(20) {
		l.Append(0, log.NewSizedBatch(10*n, 10, 100), 0)
	}
	for _, s := range l.Segments() {
		fmt.Println(s.LogName(), s.Bytes, "bytes")
		fmt.Println(s.IndexName(), s.Index)
	}
	// Output:
	// 00000000000000000000.log 16114 bytes
	// 00000000000000000000.index [{49 4604} {89 9208} {129 13812}]
	// 00000000000000000140.log 6906 bytes
	// 00000000000000000140.index [{189 4604}]
}
