package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

func list(ids []kafka.BrokerID) string { return kafka.FormatBrokers(ids) }

func brokersAre(ids []kafka.BrokerID) string {
	return phrase.Brokers(ids) + phrase.Pick(len(ids), " is", " are")
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// Some lists names, or the first few of many.
func Some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// span returns a duration no more exactly than an estimate deserves.
func span(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return phrase.Count(int(d/time.Second), "second")
	case d < 2*time.Hour:
		return phrase.Count(int(d.Round(time.Minute)/time.Minute), "minute")
	case d < 48*time.Hour:
		return fmt.Sprintf("%.1f hours", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
