package explore

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func flawText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".isr")
	require.NoError(t, err)
	return string(text)
}

func TestEachFlawEndsWithItsOwnCureAndNoOther(t *testing.T) {
	require.Len(t, kafka.Cures(), len(Flaws))
	for _, flaw := range Flaws {
		t.Run(flaw.Name, func(t *testing.T) {
			scenario, cure := parse(t, flawText(t, flaw.Name)), "rule.cure-"+flaw.Name
			_, err := scenario.Run(t.Context(), script.Options{})
			require.NoError(t, err)
			_, err = scenario.Run(t.Context(), script.Options{Settings: kafka.Settings{"rule.cures": "on", cure: "off"}})
			require.NoError(t, err)
			_, err = scenario.Run(t.Context(), script.Options{Settings: kafka.Settings{cure: "on"}})
			assert.ErrorIs(t, err, script.ErrFailed)
		})
	}
}
