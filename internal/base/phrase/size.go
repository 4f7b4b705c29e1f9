package phrase

import (
	"fmt"
	"strconv"
)

// Size returns bytes to three digits, in the decimal units in which throttles are given.
func Size(bytes int64) string {
	n, units := float64(bytes), []string{"B", "KB", "MB", "GB", "TB", "PB", "EB"}
	for ; n >= 999.5; units = units[1:] {
		n /= 1000
	}
	return strconv.FormatFloat(n, 'g', 3, 64) + " " + units[0]
}

// ExactSize returns bytes in the largest binary unit in which they are whole: "3 MiB", "1000 bytes".
func ExactSize(bytes int64) string {
	unit := "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if bytes%1024 != 0 {
			break
		}
		bytes, unit = bytes/1024, larger
	}
	return fmt.Sprintf("%d %s", bytes, unit)
}
