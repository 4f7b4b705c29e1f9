package recorded_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadmeHasTheCountsOfTheResultsPage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/evidence/conformance-results.md")
	require.NoError(t, err)
	text, err := os.ReadFile("../../../README.md")
	require.NoError(t, err)
	var claims []string
	for _, row := range []string{`4\.4\.0, KRaft`, "All"} {
		var written, ofWritten, generated, ofGenerated int
		cells := regexp.MustCompile(`(?m)^\| ` + row + ` \|[^|]*\| (.*)`).FindSubmatch(page)
		require.NotNil(t, cells, row)
		_, err := fmt.Sscanf(string(cells[1]), "%d of %d | %d of %d", &written, &ofWritten, &generated, &ofGenerated)
		require.NoError(t, err)
		claims = append(claims, fmt.Sprintf("%d of %d ", written+generated, ofWritten+ofGenerated))
	}
	wire := regexp.MustCompile(`(\d+) exchanges in all.* In (\d+) the answers are equal`).FindStringSubmatch(string(page))
	require.NotNil(t, wire)
	readme := strings.ReplaceAll(string(text), ",", "")
	for _, claim := range append(claims, wire[1]+" requests", wire[2]+" get the same answer") {
		assert.True(t, strings.Contains(readme, claim), "README.md should say %q", claim)
	}
}
