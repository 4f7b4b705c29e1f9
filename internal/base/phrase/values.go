package phrase

import (
	"fmt"
	"strings"
)

// Values returns the first few values of count records in brackets, or nothing if there are none.
func Values(values [][]byte, count int64) string {
	const most, longest = 5, 24
	var parts []string
	for _, value := range values[:min(len(values), most)] {
		part := fmt.Sprintf("%q", value[:min(len(value), longest)])
		if len(value) > longest {
			part += "..."
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	text := strings.Join(parts, ", ")
	if rest := count - int64(len(parts)); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return " (" + text + ")"
}
