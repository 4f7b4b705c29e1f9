package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/lang/script"
)

func lesson(t *testing.T, name string) Entry {
	t.Helper()
	at := slices.IndexFunc(lessons(), func(e Entry) bool { return e.Name == name })
	require.GreaterOrEqual(t, at, 0)
	return lessons()[at]
}

// shownAt returns the caption that is on the screen as a line opens.
func shownAt(a answer, line int) Caption {
	position := captioner{Show: &a.Show}.opening(line)
	for _, c := range a.Captions {
		if c.Position <= position && position < c.Until {
			return c
		}
	}
	return Caption{}
}

func TestEveryCaptionOfALessonHasACheck(t *testing.T) {
	for _, lesson := range lessons() {
		s, err := script.Parse("", strings.NewReader(lesson.Text))
		require.NoError(t, err)
		_, all := passages(s)
		for _, p := range all {
			assert.True(t, slices.ContainsFunc(p.lines, isA[*script.Expect]), "%s: %s", lesson.Name, p.words[0])
		}
	}
}

func TestACaptionThatNoLongerHoldsIsDoubted(t *testing.T) {
	for _, c := range []struct {
		lesson   string
		variants []string
		want     Doubt
	}{
		{"leader-epochs", []string{"4.4", "0.11"}, Doubt{-1, "it speaks of Kafka <0.11, which is not running here"}},
		{"leader-epochs", []string{"0.10.2"}, Doubt{-1, "it speaks of Kafka >=0.11, which is not running here"}},
		{"min-isr", []string{"min.insync.replicas=2", "min.insync.replicas=2"}, Doubt{0, "expected orders-0 lost=1 leader=none, actual lost=0 leader=2"}},
		{"min-isr", []string{"min.insync.replicas=1"}, Doubt{-1, "it speaks of two runs side by side"}},
		{"auto-commit", []string{"", "with commit=after"}, Doubt{1, "expected skipped=5, actual skipped=0"}},
	} {
		a := ask(t, request{Text: lesson(t, c.lesson).Text, Variants: c.variants})
		require.Empty(t, a.Mistakes)
		assert.Equal(t, []Doubt{c.want}, a.Captions[len(a.Captions)-1].Doubts, c.variants)
	}
}

func TestACaptionHasItsMoment(t *testing.T) {
	a := ask(t, request{Text: `# Title
# All is lost in the end.
topic t replicas=1,2,3
produce t-0
wait 1s
# The leader crashes.
crash 1
wait 20s

crash 2
wait 20s
# Only an old Kafka does this.
[<1] crash 3
# We wait in vain.
wait until t-0 leader=1 within=1s
# Broker 1 leads again.
wait 1s
`})
	require.Empty(t, a.Mistakes)
	assert.Equal(t, "about", shownAt(a, 4).Kind)
	assert.Contains(t, shownAt(a, 5).Text, "acknowledges 1 record")
	assert.Equal(t, "The leader crashes.", shownAt(a, 8).Text)
	assert.Equal(t, "Broker 2 crashes.", shownAt(a, 11).Text)
	assert.Equal(t, "We wait in vain.", shownAt(a, 15).Text)
	assert.Equal(t, "The run stops at line 15.", a.Captions[len(a.Captions)-1].Text)
	for i, c := range a.Captions {
		assert.NotRegexp(t, "old Kafka|leads again", c.Text)
		assert.True(t, c.Position < c.Until && (i == 0 || a.Captions[i-1].Until <= c.Position), c.Text)
	}
}

func TestACounterexampleIsNarrated(t *testing.T) {
	a := ask(t, request{Text: "# acked-record-lost: t-0\ntopic t replicas=1,2\ncut 1\nproduce t-0 acks=1\ncrash 1\nwait 1m\nexpect lost=1"})
	var told string
	for _, c := range a.Captions {
		told += c.Text + "\n"
	}
	assert.Regexp(t, `(?s)Broker 1 is cut.*acknowledges.*Broker 1 crashes.*elects broker 2.*t-0 lost 1 acknowledged record: offset 0\.\n$`, told)
}

func TestStoriesNameWhatHappened(t *testing.T) {
	stories := func(lessonName string) map[string]string {
		run := ask(t, request{Text: lesson(t, lessonName).Text}).Runs[0]
		all := map[string]string{}
		for _, life := range run.Records[run.Partitions[0]] {
			for _, moment := range life.Moments {
				all[life.Value] += moment.Text + "\n"
			}
			all[life.Value] += life.Story
		}
		return all
	}
	failover, skips := stories("failover"), stories("auto-commit")
	assert.Regexp(t, `(?s)^broker 1 is cut from 2,3\na producer sends.*that it is written\nbroker 1 crashes\n.*broker 2 is elected.*broker 1 drops it`, failover["c"])
	assert.NotContains(t, failover["a"], "crashes")
	assert.Contains(t, skips["d"], "It was skipped by mailer")
	assert.NotContains(t, skips["c"], "skipped")
}

// The run that is shown for a remedy must be the one that its words tell of.
func TestARemedyIsShownAsItWasReplayed(t *testing.T) {
	for name, version := range map[string]string{"acks-1": "", "unclean-election": "", "kip-101-loss": "0.10.2", "last-replica-standing": "3.9"} {
		entry, _ := scenarios.Find(name)
		s, err := script.Parse(name, strings.NewReader(entry.Text))
		require.NoError(t, err)
		options := script.Options{Kafka: version}
		report, _ := s.Run(t.Context(), options)
		printed, err := s.Remedies(t.Context(), options, report)
		require.NoError(t, err)

		advice, err := adviceRequest{Text: entry.Text, Variant: version}.answer(t.Context())
		require.NoError(t, err)
		require.NoError(t, advice.recordBeside(t.Context(), s, options, new(ask(t, request{Text: entry.Text, Variants: []string{version}}).Show)))
		require.NotEmpty(t, printed[0].Remedies, name)
		for i, remedy := range printed[0].Remedies {
			assert.Equal(t, Remedy{remedy.Changes, remedy.String()}, advice.Losses[0].Remedies[i])
			changes := strings.Join(remedy.Changes, " ")
			served := ask(t, request{Text: entry.Text, Variants: []string{version + " with " + changes}}).Runs[0]
			assert.Regexp(t, fmt.Sprintf(`: %d records? acknowledged, %d failed, %d lost`, remedy.Acked, remedy.Failed, remedy.Lost), served.Report)
			if i < maxBeside {
				assert.Equal(t, served.Digest, advice.Beside[changes].Runs[1].Digest, changes)
			}
		}
	}
}

func TestAdviceIsBounded(t *testing.T) {
	s, options, err := sideOf("topic t replicas=1\nload t rate=1000\nwait 1h", "")
	require.NoError(t, err)
	_, err = advise(t.Context(), s, options, 1000)
	assert.ErrorContains(t, err, "up to 1000 events")
}
