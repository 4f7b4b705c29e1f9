// Package phrase has the words, times and sizes that every story, finding and message spells the same way.
package phrase

import (
	"fmt"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Pick returns one if n is 1, and many otherwise.
func Pick[N int | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Count returns "1 record" or "3 records".
func Count[N int | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, Pick(n, noun, noun+"s"))
}

// Brokers returns "broker 1" or "brokers 2,3".
func Brokers(ids []kafka.BrokerID) string {
	return Pick(len(ids), "broker ", "brokers ") + kafka.FormatBrokers(ids)
}

// Consumer returns "consumer billing", or "member a of billing" for one that has joined its group.
func Consumer(group, member string) string {
	if member == "" {
		return "consumer " + group
	}
	return "member " + member + " of " + group
}

// Few returns the first few items of a list, as in "t-0, t-1, t-2, t-3, t-4 and 7 more".
func Few[T any](items []T) string {
	const most = 5
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, fmt.Sprint(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-most)
	}
	return strings.Join(shown, ", ")
}
