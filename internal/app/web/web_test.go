package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
)

var handler = NewHandler(Config{Hosts: []string{"classroom"}})

func post(body []byte, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "http://localhost:8420/api/show", bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

type answer struct {
	Show
	refusal
}

func ask(t *testing.T, r request) (a answer) {
	t.Helper()
	if r.Variants == nil {
		r.Variants = []string{""}
	}
	body, err := json.Marshal(r)
	require.NoError(t, err)
	w := post(body)
	require.Equal(t, http.StatusOK, w.Code, w.Body)
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &a))
	return a
}

func TestLessonsHoldWhatTheirCaptionsSay(t *testing.T) {
	require.GreaterOrEqual(t, len(lessons()), 10)
	for _, lesson := range lessons() {
		t.Run(lesson.Name, func(t *testing.T) {
			_, builtIn := scenarios.Find(lesson.From)
			assert.True(t, builtIn, "it is drawn from %q", lesson.From)
			a := ask(t, request{Text: lesson.Text, Variants: lesson.Variants})
			require.Empty(t, a.Mistakes)
			assert.Empty(t, a.Warnings)
			assert.Equal(t, lesson.Title, a.Title)
			require.GreaterOrEqual(t, len(a.Captions), 4)
			for _, run := range a.Runs {
				assert.Empty(t, run.Problems)
			}
			for _, caption := range a.Captions {
				assert.Empty(t, caption.Doubts, caption.Text)
				assert.Empty(t, caption.Kind, "a lesson's own captions leave no gap: %s", caption.Text)
				assert.NotRegexp(t, `(?i)the (left|right)\b`, caption.Text, "a phone stacks the runs")
			}
			for i, caption := range a.Captions[1:] {
				assert.Less(t, caption.Position-a.Captions[i].Position, 45_000, "too long a way to %q", caption.Text)
			}
		})
	}
}

func TestOnlyItsOwnPageIsAnswered(t *testing.T) {
	body := []byte(`{"text": "cluster", "variants": [""]}`)
	for _, c := range []struct {
		status  int
		headers []string
	}{
		{http.StatusOK, nil},
		{http.StatusOK, []string{"Origin", "http://localhost:8420"}},
		{http.StatusOK, []string{"Host", "[::1]:8420", "Origin", "http://[::1]:8420"}},
		{http.StatusOK, []string{"Host", "127.0.0.1"}},
		{http.StatusOK, []string{"Host", "Classroom:80"}},
		{http.StatusForbidden, []string{"Host", "other.example:8420", "Origin", "http://other.example:8420"}},
		{http.StatusForbidden, []string{"Host", "localhost.other.example"}},
		{http.StatusForbidden, []string{"Origin", "http://other.example"}},
		{http.StatusForbidden, []string{"Origin", "http://localhost:9999"}},
		{http.StatusForbidden, []string{"Origin", "null"}},
		{http.StatusUnsupportedMediaType, []string{"Content-Type", "text/plain"}},
	} {
		assert.Equal(t, c.status, post(body, c.headers...).Code, c.headers)
	}
	assert.Equal(t, http.StatusBadRequest, post([]byte(`{"text": 1}`)).Code)
	assert.Equal(t, http.StatusRequestEntityTooLarge, post([]byte(`{"text": "`+strings.Repeat("#", maxBodyBytes))).Code)
}

func TestOnlyThePageIsServed(t *testing.T) {
	for path, status := range map[string]int{"/": 200, "/main.js": 200, "/api/catalog": 200, "/server.go": 404, "/lessons/": 404} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
		assert.Equal(t, status, w.Code, path)
		assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
	}
}

func TestAScenarioReadsNoFile(t *testing.T) {
	plan := filepath.Join(t.TempDir(), "plan.json")
	require.NoError(t, os.WriteFile(plan, []byte(`{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2]}]}`), 0o600))
	for _, command := range []string{"reassign plan=%q", "reassign verify plan=%q", "reassign cancel plan=%q", "reassign generate file=%q brokers=1"} {
		command = fmt.Sprintf(command, plan)
		for _, r := range []request{{Text: "topic t replicas=1\n" + command}, {Text: "topic t replicas=1", Action: &Action{Line: 2, Command: command}}} {
			a := ask(t, r)
			require.NotEmpty(t, a.Mistakes, command)
			assert.Contains(t, a.Mistakes[0].Text, "files are not allowed here")
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, requests := range map[string][]request{
		"up to 200 brokers and 60000 replicas": {
			{Text: "cluster brokers=201"},
			{Text: "topic t partitions=30000 replication.factor=3"},
			{Text: "cluster num.partitions=900000\ntopic t"},
			{Text: "topic t", Variants: []string{"num.partitions=900000"}},
			{Text: "topic t replicas=1,2,3\nadd partitions t count=30000"},
		},
		"takes 5000 lines":   {{Text: strings.Repeat("heal\n", maxLines+1)}},
		"1 to 2 variants":    {{Text: "heal", Variants: []string{}}, {Text: "heal", Variants: []string{"", "", ""}}},
		"a side takes":       {{Text: "heal", Variants: []string{"latest-ish"}}},
		"did you mean crash": {{Text: "crush 1"}, {Text: "heal", Action: &Action{Command: "crush 1"}}},
		"one line at a time": {{Text: "heal", Action: &Action{Command: "heal\nheal"}}},
		"give a command":     {{Text: "heal", Action: &Action{Command: " # nothing"}}},
		"there is no moment": {{Text: "heal", Action: &Action{Line: -1, Command: "heal"}}},
	} {
		for _, r := range requests {
			a := ask(t, r)
			require.NotEmpty(t, a.Mistakes, want)
			assert.Contains(t, a.Mistakes[0].Text, want)
		}
	}
}

func TestFork(t *testing.T) {
	const text = "cluster\ntopic t replicas=1\n# Write.\nproduce t-0 count=9\n[>=1] wait until acked=9\nwait 1m\n"
	const head, own = "cluster\ntopic t replicas=1\n", "\n" + branchNote + "\n"
	for want, action := range map[string]Action{
		"cluster\n" + own + "heal\nwait 1m\n": {Line: 1},
		head + own + "heal\nwait 1m\n":        {Line: 4},
		head + "# Write.\nproduce t-0 count=9 async\nwait 1.000001ms\n" + own + "heal\nwait 1m\n": {Line: 4, Began: true, Elapsed: 1_000_001},
		head + "# Write.\nproduce t-0 count=9\n[>=1] wait 2s\nheal\nwait 1m\n":                    {Line: 5, Began: true, Elapsed: 2 * time.Second},
		text + "heal\nwait 1m\n": {Line: 7},
	} {
		action.Command = "heal"
		got, line, err := action.branch(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, "heal", strings.Split(got, "\n")[line-1])
	}
}

// Wherever a run is cut, the branch has the same past and acts at that very time.
func TestAForkKeepsThePast(t *testing.T) {
	entry, _ := scenarios.Find("acks-1")
	s, err := script.Parse("", strings.NewReader(entry.Text))
	require.NoError(t, err)
	whole := ask(t, request{Text: entry.Text}).Runs[0]
	notes := func(run *film.Recording, before time.Duration) (notes []string) {
		for _, frame := range run.Frames {
			if frame.Time < before {
				notes = append(notes, frame.Notes...)
			}
		}
		return notes
	}
	var opened time.Duration
	cuts := 0
	for i, frame := range whole.Frames[:len(whole.Frames)-1] {
		if frame.Opens {
			opened = frame.Time
		}
		next := whole.Frames[i+1]
		switch s.Lines[frame.Line-1].Command.(type) {
		case *script.Wait, *script.WaitUntil, *script.Produce:
			if next.Time-frame.Time < 2 {
				continue
			}
		default:
			continue
		}
		at := (frame.Time + next.Time) / 2
		a := ask(t, request{Text: entry.Text, Action: &Action{Line: frame.Line, Began: true, Elapsed: at - opened, Command: "flush 1"}})
		require.Empty(t, a.Mistakes)
		for _, forked := range a.Runs[0].Frames {
			if forked.Line == a.ActedAt {
				assert.Equal(t, at, forked.Time)
			}
		}
		assert.Equal(t, notes(whole, at), notes(a.Runs[0], at))
		cuts++
	}
	assert.Greater(t, cuts, 20)
}

func TestReplayKeepsTextAsText(t *testing.T) {
	s, err := script.Parse("x", strings.NewReader("# </script><b>\ntopic t replicas=1\nproduce t-0 values=\"<!--<script>\"\nexpect acked=2"))
	require.NoError(t, err)
	page, err := Replay(t.Context(), s, script.Options{})
	require.NoError(t, err)
	assert.Equal(t, 3, bytes.Count(page, []byte("</script>")))
	for _, absent := range []string{"<b>", "<!--", "codemirror", `<link rel="stylesheet"`, mainLink} {
		assert.NotContains(t, string(page), absent)
	}
	assert.Contains(t, string(page), "expected acked=2", "a failed check is part of the replay")
}

// ending returns the first partition as a run left it.
func ending(run *film.Recording) (p *film.Partition) {
	for _, frame := range run.Frames {
		if changed, ok := frame.Partitions[run.Partitions[0]]; ok {
			p = changed
		}
	}
	return p
}
