package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/kafka"
)

// large describes topics of 50 partitions on 30 brokers. If troubled, broker 1 is down, broker 2 lags in every other
// partition, and a tenth of the others are not led by their first replica.
func large(partitions int, troubled bool) string {
	var text strings.Builder
	for n := range partitions {
		if n%50 == 0 {
			fmt.Fprintf(&text, "Topic: topic%d PartitionCount: 50 ReplicationFactor: 3 Configs: min.insync.replicas=2\n", n/50)
		}
		replicas := brokerList{kafka.BrokerID(n%30 + 1), kafka.BrokerID((n+1+n/30%14)%30 + 1), kafka.BrokerID((n+15+n/30%13)%30 + 1)}
		isr := slices.DeleteFunc(slices.Clone(replicas), func(id kafka.BrokerID) bool { return troubled && (id == 1 || id == 2 && n/30%2 == 0) })
		leader := isr[0]
		if troubled && n%10 == 3 {
			leader = isr[len(isr)-1]
		}
		fmt.Fprintf(&text, "Topic: topic%d Partition: %d Leader: %v Replicas: %s Isr: %s\n", n/50, n%50, leader, kafka.FormatBrokers(replicas), kafka.FormatBrokers(isr))
	}
	return text.String()
}

func BenchmarkRebuild(b *testing.B) {
	for _, release := range []string{"2.8", "3.9"} {
		for _, size := range []struct {
			partitions int
			bytes      string
			troubled   bool
		}{{600, "167GB", false}, {600, "1GB", true}, {20_000, "1GB", true}, {200_000, "", false}, {200_000, "", true}} {
			b.Run(fmt.Sprintf("%s/%d/%s/troubled=%v", release, size.partitions, size.bytes, size.troubled), func(b *testing.B) {
				typed := map[string]string{"kafka": release}
				if size.bytes != "" {
					typed["size"] = size.bytes
				}
				options, err := paste.ParseOptions(typed)
				require.NoError(b, err)
				s, err := paste.Read([]paste.File{{Name: "large", Text: large(size.partitions, size.troubled)}}, options)
				require.NoError(b, err)
				for b.Loop() {
					r, err := Rebuild(b.Context(), s)
					require.NoError(b, err)
					require.Zero(b, len(r.Differences), r.Assumed) //nolint:testifylint // Empty would print them all
				}
			})
		}
	}
}
