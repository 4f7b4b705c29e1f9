package narrate

import (
	"io"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Style draws the eye to text whose words already say the same. Its value is the parameters of an ANSI SGR
// sequence, in the terminal's own basic colours, which suit both light and dark backgrounds.
type Style string

// The styles.
const (
	Plain   Style = ""
	Strong  Style = "1"
	Faint   Style = "2"
	Harm    Style = "31" // records go, or may
	Comment Style = "32"
	Trouble Style = "33" // a fault or a refusal
	Change  Style = "36" // of leader, ISR or replicas
)

// Painter is a writer that can show styles.
type Painter interface {
	Paint(style, text string) string
}

// Paint returns text with its control characters escaped, and in a style if w is a [Painter].
func Paint(w io.Writer, style Style, text string) string {
	text = phrase.Printable(text)
	if p, ok := w.(Painter); ok {
		return p.Paint(string(style), text)
	}
	return text
}

func styleOf(e event.Event) Style {
	switch e := e.(type) {
	case *event.Truncated, *event.LogDiscarded, *event.OffsetsRemoved:
		return Harm
	case *event.Fault, *event.Stalled, *event.Injected, *event.RequestStruck, *event.BrokerExited, *event.ISRRejected, *event.FetchFailed, *event.FetcherFailed:
		return Trouble
	case *event.CommitAnswered, *event.CommitFailed, *event.PollTimedOut, *event.CoordinatorLost, *event.MemberLeft:
		return Trouble
	case *event.TxnFailed, *event.TxnRetried, *event.MarkersAbandoned, *event.ConsumerPaused:
		return Trouble
	case *event.TxnCoordinatorLoaded, *event.RebalanceStarted, *event.RebalanceEnded, *event.CoordinatorLoaded:
		return Change
	case *event.PartitionChanged:
		if e.Election.Unclean() || e.New.Leader == kafka.NoBroker {
			return Harm
		}
		return Change
	}
	return Plain
}
