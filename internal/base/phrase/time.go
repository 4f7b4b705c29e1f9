package phrase

import (
	"fmt"
	"strings"
	"time"
)

// Time writes a moment to the millisecond, with digits that line up in a column: 0.027s, 1m04.500s.
func Time(d time.Duration) string {
	ms := d.Round(time.Millisecond).Milliseconds()
	switch s := ms / 1000; {
	case s >= 3600:
		return fmt.Sprintf("%dh%02dm%02d.%03ds", s/3600, s/60%60, s%60, ms%1000)
	case s >= 60:
		return fmt.Sprintf("%dm%02d.%03ds", s/60, s%60, ms%1000)
	default:
		return fmt.Sprintf("%d.%03ds", s, ms%1000)
	}
}

// Duration writes a length of time exactly, as a scenario does: 2m for 2m0s.
func Duration(d time.Duration) string {
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(strings.Replace(text, "h0m", "h", 1), "µ", "u", 1)
}
