package phrase

import (
	"fmt"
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
