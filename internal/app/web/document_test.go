package web

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// open asks as the page does, with the text alone.
func open(t *testing.T, r request) (a answer) {
	t.Helper()
	body, err := json.Marshal(r)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(post(body).Body.Bytes(), &a))
	return a
}

func TestControlsEditTheText(t *testing.T) {
	const one = "# Title\ncluster  brokers=3 # three\ntopic t replicas=1,2,3 min.insync.replicas=2\nproduce t-0 acks=1\n"
	two := strings.Replace(one, "\n", "\n# compare: as written | 2.8\n", 1)
	for _, c := range []struct {
		text    string
		edit    Edit
		changes []string
	}{
		{one, Edit{Kafka: "3.9.2"}, []string{"3 #", "3 kafka=3.9.2 #"}},
		{one, Edit{Sides: []string{"", "2.8"}}, []string{one, two}},
		{two, Edit{Sides: []string{""}}, []string{two, one}},
		{two, Edit{Sides: []string{"", "with acks=all"}}, []string{"| 2.8", "| with acks=all"}},
		{one, Edit{Settings: new("")}, []string{" min.insync.replicas=2", ""}},
		{one, Edit{Settings: new("min.insync.replicas=2 acks=0")}, []string{"acks=1", "acks=0"}},
		{two, Edit{Side: 1, Settings: new("min.insync.replicas = 1")}, []string{"| 2.8", "| 2.8 with min.insync.replicas=1"}},
		{two, Edit{Side: 1, Kafka: "3.0"}, []string{"| 2.8", "| 3.0"}},
		{two, Edit{Settings: new("min.insync.replicas=1")}, []string{
			"| 2.8", "| 2.8 with min.insync.replicas=2", "3 #", "3 min.insync.replicas=1 #", "3 min.insync.replicas=2", "3 min.insync.replicas=1",
		}},
	} {
		a := open(t, request{Text: c.text, Edit: &c.edit})
		require.Empty(t, a.Mistakes, c.changes)
		assert.Equal(t, strings.NewReplacer(c.changes...).Replace(c.text), a.Text)
	}
}

func TestASideBeatsTheTopic(t *testing.T) {
	const text = "topic t replicas=1,2 min.insync.replicas=2\nstop 2\nproduce t-0\n"
	a := open(t, request{Text: text + "# compare: | with min.insync.replicas=1\n"})
	require.Empty(t, a.Mistakes)
	assert.Equal(t, []int64{0, 1}, []int64{ending(a.Runs[0]).Acked, ending(a.Runs[1]).Acked})
	assert.Equal(t, []string{"min.insync.replicas=2", "min.insync.replicas=1"}, []string{a.Sides[0].Label, a.Sides[1].Label})

	a = open(t, request{Text: text + "# compare: | min.insync.replicas=1\n"})
	assert.Zero(t, ending(a.Runs[1]).Acked, "a released file runs as it did")
	require.Len(t, a.Warnings, 1)
	assert.Contains(t, a.Warnings[0].Text, "overrides min.insync.replicas=1")
}

// A file that has its versions in a comment gives the same runs as ever, and then a text that gives the first alone.
func TestSettlingKeepsBothRuns(t *testing.T) {
	const rest = "topic t replicas=1,2,3\ncut 3\nproduce t-0\nwait 1s\n"
	for _, head := range []string{"", "cluster kafka=3.0 replica.lag.time.max.ms=5000\n"} {
		for _, sides := range []string{"3.9.2", "2.8 | 0.11", "2.8 replica.lag.time.max.ms=2000 | ", " | 2.8", "kafka=2.8 | min.insync.replicas=3"} {
			text := head + rest + "# compare: " + sides + "\n"
			was, now := ask(t, request{Text: text, Variants: strings.Split(sides, "|")}), open(t, request{Text: text})
			require.Empty(t, now.Mistakes, text)
			require.Len(t, now.Runs, len(was.Runs))
			for i, run := range was.Runs {
				assert.Equal(t, run.Digest, now.Runs[i].Digest, now.Text)
			}
			s, err := script.Parse("", strings.NewReader(now.Text))
			require.NoError(t, err)
			report, err := s.Run(t.Context(), script.Options{})
			require.NoError(t, err)
			assert.Equal(t, now.Runs[0].Digest, report.Digest, now.Text)
			again, err := readDocument(now.Text)
			require.NoError(t, err)
			again, err = again.settled()
			require.NoError(t, err)
			assert.Equal(t, now.Text, again.String())
		}
	}
}

func TestAnActionKeepsTheLaterLines(t *testing.T) {
	const head, tail = "topic t replicas=1\n", "# Write.\nproduce t-0\nwait 1m # long\n"
	for want, action := range map[string]Action{
		head + "heal\n" + tail:        {Line: 3, Command: "heal"},
		head + "show topics\n" + tail: {Line: 3, Command: "show topics"},
		head + "# Write.\nproduce t-0\nwait 20s\nshow topics\nwait 40s # long\n":         {Line: 4, Began: true, Elapsed: 20 * time.Second, Command: "show topics"},
		head + "# Write.\nproduce t-0\nwait 20s\nheal\nwait 1m # long\n":                 {Line: 4, Began: true, Elapsed: 20 * time.Second, Command: "heal"},
		head + "# Write.\nproduce t-0 async\nwait 1ms\nheal\nwait 2ms\nwait 1m # long\n": {Line: 3, Began: true, Elapsed: 1e6, Left: 2e6, Command: "heal"},
		head + tail + "heal\nwait 1m\n":                                                  {Line: 5, Command: "heal"},
	} {
		action.Keep = true
		got, line, err := action.branch(head + tail)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, action.Command, strings.Split(got, "\n")[line-1])
	}
}

func TestAnActionAfterAFailedLineRuns(t *testing.T) {
	for failing, want := range map[string]string{
		"start 1":                      "crash 2\nwait 1m\nstart 1\n",
		"wait until acked=9 within=5s": "wait 5s\ncrash 2\nwait 1m\nwait until",
	} {
		a := open(t, request{Text: "topic t replicas=1,2\n" + failing + "\nheal\n", Action: &Action{Line: 4, Keep: true, Command: "crash 2"}})
		require.Empty(t, a.Mistakes)
		assert.Contains(t, a.Text, want)
		assert.Len(t, ending(a.Runs[0]).ISR, 1)
	}
}

func TestTheEditorsRequests(t *testing.T) {
	words, err := completeRequest{Text: "topic orders partitions=2\n", Line: "produce or"}.answer(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"orders-0", "orders-1"}, words.Words)

	_, err = checkRequest{"heal\n# compare: 2.8 | fast\n"}.answer(t.Context())
	assert.ErrorContains(t, err, "line 2: a side takes")
	_, err = checkRequest{"heal\ncrash 9\n"}.answer(t.Context())
	assert.ErrorContains(t, err, "line 2: there is no broker 9")

	file, err := decodeRequest{[]byte("\xff\xfeh\x00\r\x00\n\x00")}.answer(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "h\n", file.Text)
}

// A line that only looks can go in at any moment, and the run ends as it did.
func TestLookingChangesNothing(t *testing.T) {
	looks := 0
	for _, lesson := range lessons()[:3] {
		whole := open(t, request{Text: lesson.Text})
		frames := whole.Runs[0].Frames
		for i, frame := range frames[:len(frames)-1] {
			next := slices.IndexFunc(frames, func(f film.Frame) bool { return f.Line > frame.Line })
			if !frame.Opens || next < 0 || frames[next].Time-frame.Time < 2 || i == 0 {
				continue
			}
			took := frames[next].Time - frame.Time
			a := open(t, request{Text: whole.Text, Action: &Action{
				Line: frame.Line, Began: true, Elapsed: took / 2, Left: took - took/2, Keep: true, Command: "show topics",
			}})
			require.Empty(t, a.Mistakes)
			assert.Equal(t, whole.Runs[0].Digest, a.Runs[0].Digest, "%s line %d", lesson.Name, frame.Line)
			assert.Len(t, a.Runs[0].Problems, len(whole.Runs[0].Problems), "%s line %d", lesson.Name, frame.Line)
			looks++
		}
	}
	assert.Greater(t, looks, 10)
}
