package explore

import (
	"fmt"
	"os"
	"slices"
	"strings"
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
			plain, err := scenario.Run(t.Context(), script.Options{})
			require.NoError(t, err)
			others, err := scenario.Run(t.Context(), script.Options{Settings: kafka.Settings{"rule.cures": "on", cure: "off"}})
			require.NoError(t, err)
			if flaw.Name != "skipped-marker" && flaw.Name != "cancelled-move" { // which also meet another flaw, harmlessly
				assert.Equal(t, plain.Digest, others.Digest, "the other cures change nothing")
			}
			_, err = scenario.Run(t.Context(), script.Options{Settings: kafka.Settings{cure: "on"}})
			assert.ErrorIs(t, err, script.ErrFailed)
		})
	}
}

// playText plays a scenario without its expectations.
func playText(t *testing.T, text string) *Run {
	t.Helper()
	return play(t, newSpace(t, Config{}), slices.DeleteFunc(commands(t, text), func(c script.Command) bool {
		_, expects := c.(*script.Expect)
		return expects
	}))
}

func skippedNames(r *Run) (names []string) {
	for _, flaw := range r.Skipped() {
		names = append(names, flaw.Name)
	}
	return names
}

func TestEachFlawIsNamedAndCanBeSkipped(t *testing.T) {
	files, err := os.ReadDir("testdata")
	require.NoError(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".isr")
		at := slices.IndexFunc(Flaws, func(f *Flaw) bool { return strings.HasPrefix(name, f.Name) })
		require.GreaterOrEqual(t, at, 0, name)
		t.Run(name, func(t *testing.T) {
			named, skipping := playText(t, flawText(t, name)), playText(t, flawText(t, name))
			if skipping.SkipKnown(); len(named.Violations()) == 0 {
				named.Recover(false)
				skipping.Recover(false)
			}
			require.NotNil(t, named.Finding())
			assert.Same(t, Flaws[at], named.Finding().Flaw)
			assert.Nil(t, skipping.Finding())
			assert.Equal(t, []string{Flaws[at].Name}, skippedNames(skipping))
		})
	}
}

// In the scenario of last-known-leader broker 3 ends up as the leader, and with the cure broker 2 does.
const cutOffLeader = "start 1\nwait 1m\ncut %d\nproduce t-0 acks=1 timeout=1s\nwait 1m\n"

func TestALossThatACureAvoidsOnlyByLuckIsNotSkipped(t *testing.T) {
	r := playText(t, flawText(t, "last-known-leader")+fmt.Sprintf(cutOffLeader, 3))
	r.SkipKnown()
	f := r.Finding()
	require.NotNil(t, f)
	assert.Nil(t, f.Flaw)
	assert.Contains(t, f.Story, "acks=1")
	assert.Equal(t, []string{"last-known-leader"}, skippedNames(r), "the first loss is")
	assert.NotContains(t, Minimise(t.Context(), f, nil).Scenario().String(), "poweroff")
}

func TestWhatBreaksOnlyWithTheCuresIsReported(t *testing.T) {
	r := playText(t, flawText(t, "last-known-leader")+fmt.Sprintf(cutOffLeader, 2))
	r.SkipKnown()
	f := r.Finding()
	require.NotNil(t, f)
	assert.Nil(t, f.Flaw)
	assert.Empty(t, r.Skipped())
	assert.Contains(t, f.String(), "replayed with every cure on")
	assert.Positive(t, replay(t, f, script.Options{}).Lost)
}

func TestARunMayMeetTwoFlaws(t *testing.T) {
	text := strings.Replace(flawText(t, "last-known-leader"), "brokers=3", "brokers=4", 1)
	r := playText(t, text+"start 1\nwait 1m\ncut 4 from=1,2,3\nreassign t-0 replicas=4,2,3\nreassign t-0 replicas=1,2,3 additional\n")
	r.SkipKnown()
	r.Recover(true)
	assert.Nil(t, r.Finding())
	assert.Equal(t, []string{"last-known-leader", "retargeted-move"}, skippedNames(r))
}

func TestARunGoesOnAfterASkippedLoss(t *testing.T) {
	for _, skip := range []bool{false, true} {
		r := playText(t, flawText(t, "last-known-leader"))
		if skip {
			r.SkipKnown()
		}
		NewGenerator(r, NewSource(1, 0)).Play()
		assert.Equal(t, skip, r.Counts[Elections] > 4, r.Counts)
		assert.Equal(t, skip, r.Finding() == nil)
	}
}
