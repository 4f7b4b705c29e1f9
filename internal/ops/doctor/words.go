package doctor

import (
	"fmt"
	"strings"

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
