package paste

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// Options are what the user knows and the pastes may not show. They stand above the pastes.
type Options struct {
	Kafka    *kafka.Version
	Metadata kafka.MetadataMode
	// Live lists all the brokers that are up.
	Live []kafka.BrokerID
	// Throttle is each broker's. WriteRate and Size are those of each partition that
	// moves or is planned to or, if there is none, of every partition.
	Throttle, WriteRate, Size *int64
	// Base, if set, is what a live cluster has said. The pastes add to it, and it becomes the result.
	Base *snapshot.Snapshot
	// Lines, if set, counts the lines as they are read, for another goroutine to show.
	Lines *atomic.Int64
}

// ParseOptions reads options as they were typed, by the names of their flags:
// kafka, metadata, live-brokers, throttle, write-rate and size. It leaves other names alone.
func ParseOptions(typed map[string]string) (options Options, err error) {
	if text, ok := typed["kafka"]; ok {
		version, err := kafka.ParseVersion(text)
		if err != nil {
			return options, fmt.Errorf("--kafka: %w", err)
		}
		options.Kafka = &version
	}
	if text, ok := typed["metadata"]; ok {
		options.Metadata = kafka.MetadataMode(strings.ToLower(strings.TrimSpace(text)))
		if options.Metadata != kafka.ZooKeeper && options.Metadata != kafka.KRaft {
			return options, fmt.Errorf("--metadata is %s or %s, not %.40q", kafka.ZooKeeper, kafka.KRaft, text)
		}
		if options.Kafka != nil {
			if _, err := kafka.NewProfile(options.Kafka.String(), options.Metadata, nil); err != nil {
				return options, fmt.Errorf("--metadata: %w", err)
			}
		}
	}
	if text, ok := typed["live-brokers"]; ok {
		// ZooKeeper prints the list as [1, 2].
		if options.Live, err = ParseIDs(strings.Trim(text, "[] ")); err != nil {
			return options, fmt.Errorf("--live-brokers: %w", err)
		} else if options.Live == nil {
			return options, errors.New("--live-brokers needs a list, such as 1,2,4")
		}
	}
	for _, size := range []struct {
		flag string
		into **int64
	}{{"throttle", &options.Throttle}, {"write-rate", &options.WriteRate}, {"size", &options.Size}} {
		if text, ok := typed[size.flag]; ok {
			bytes, err := ParseSize(text)
			if err != nil {
				return options, fmt.Errorf("--%s: %w", size.flag, err)
			}
			*size.into = &bytes
		}
	}
	if options.Throttle != nil && *options.Throttle == 0 {
		return options, errors.New("--throttle is at least 1 byte a second: without a throttle, leave it out")
	}
	return options, nil
}
