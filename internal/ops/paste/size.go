package paste

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var sizeText = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?)b|b)?(?:/s)?$`)

// ParseSize reads bytes, or a number with a unit such as MB or GiB, as the scenario language does. Zero is a size.
func ParseSize(text string) (int64, error) {
	m := sizeText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil || strings.HasSuffix(strings.TrimSuffix(text, "/s"), "b") && text != strings.ToLower(text) { // Mb is megabits
		return 0, fmt.Errorf("%.40q is not a size: write bytes, or a number with KB, MB, GB, TB, KiB, MiB, GiB or TiB", text)
	}
	n, _ := strconv.ParseFloat(m[1], 64) // too large a number is infinite
	base := 1000.0
	if m[3] != "" {
		base = 1024
	}
	if m[2] != "" {
		n *= math.Pow(base, float64(1+strings.Index("kmgt", m[2])))
	}
	if n > 1<<50 || m[2] == "" && n != math.Trunc(n) {
		return 0, fmt.Errorf("%.40q must be whole bytes, and at most 1024TiB", text)
	}
	return int64(math.Round(n)), nil
}
