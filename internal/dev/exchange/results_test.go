package exchange_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/dev/exchange"
)

// tally counts the exchanges.
type tally struct {
	all   row
	rows  map[string]*row // by request
	met   map[int]int     // the exchanges that had each listed difference
	drawn int             // those of generated sequences
}

type row struct {
	exchanges, equal int
	versions         map[int16]bool // that Kafka answered
}

func newTally() *tally { return &tally{rows: map[string]*row{}, met: map[int]int{}} }

func (t *tally) add(step exchange.Step, sequence string, listed []int) {
	if step.Client == "" {
		return
	}
	name := step.Verb
	if _, isRequest := step.Key(); !isRequest || step.Verb == "LeaderAndISR" {
		name = "~" // which sorts last
	}
	if t.rows[name] == nil {
		t.rows[name] = &row{versions: map[int16]bool{}}
	}
	if name != "~" && answered(step) {
		t.rows[name].versions[step.Version] = true
	}
	for _, r := range []*row{&t.all, t.rows[name]} {
		if r.exchanges++; len(listed) == 0 {
			r.equal++
		}
	}
	if strings.Contains(sequence, "generated") {
		t.drawn++
	}
	slices.Sort(listed)
	for _, at := range slices.Compact(listed) {
		t.met[at]++
	}
}

// answered reports whether Kafka took a request in its version.
func answered(step exchange.Step) bool {
	return strings.HasPrefix(step.Answer, "{") && !strings.HasPrefix(step.Answer, "{ErrorCode: UNSUPPORTED_VERSION, ApiKeys")
}

func (t *tally) String() string {
	var table strings.Builder
	versions := 0
	for _, name := range slices.Sorted(maps.Keys(t.rows)) {
		r := t.rows[name]
		versions += len(r.versions)
		fmt.Fprintf(&table, "| %s | %s | %d | %d |\n", strings.Replace(name, "~", "Others, raw bytes and late answers", 1), spans(r.versions), r.exchanges, r.equal)
	}
	table.WriteString("\n| Listed difference | Why it stays | Exchanges |\n|---|---|--:|\n")
	for i, d := range differences {
		fmt.Fprintf(&table, "| %s | %s | %d |\n", d.what, d.why, t.met[i])
	}
	return fmt.Sprintf("\n## The wire protocol, on 4.4.0\n\n"+
		"Real brokers and package `wire` got [the same requests](wire.md): %d kinds in %d versions, and %d exchanges in all, of which %d were generated. "+
		"In %d the answers are equal. The other %d have only the differences that are listed below.\n\n"+
		"| Request | Versions answered | Exchanges | Equal |\n|---|---|--:|--:|\n%s",
		len(t.rows)-1, versions, t.all.exchanges, t.drawn, t.all.equal, t.all.exchanges-t.all.equal, &table)
}

// spans spells versions as in "0-3, 5".
func spans(versions map[int16]bool) string {
	var parts []string
	for _, v := range slices.Sorted(maps.Keys(versions)) {
		if !versions[v-1] {
			parts = append(parts, fmt.Sprint(v))
		} else if !versions[v+1] {
			parts[len(parts)-1] += fmt.Sprint("-", v)
		}
	}
	return strings.Join(parts, ", ")
}

// served returns the versions of each request that wire advertises.
func served(t *testing.T) (all []kmsg.ApiVersionsResponseApiKey) {
	synctest.Test(t, func(t *testing.T) {
		_, player := serve(t, &exchange.Recording{Steps: []exchange.Step{{Verb: exchange.Cluster, Text: "brokers=1"}}})
		answer, err := player.Play(t.Context(), exchange.Step{Client: "a", Broker: 1, Verb: "ApiVersions", Text: "{}"})
		require.NoError(t, err)
		tree, err := exchange.Parse(answer)
		require.NoError(t, err)
		for _, item := range fieldOf(tree, "ApiKeys").Content {
			var api map[string]int16
			require.NoError(t, item.Decode(&api))
			all = append(all, kmsg.ApiVersionsResponseApiKey{ApiKey: api["ApiKey"], MinVersion: api["MinVersion"], MaxVersion: api["MaxVersion"]})
		}
	})
	return all
}

func TestEveryServedRequestIsRecordedInItsOldestAndNewestVersion(t *testing.T) {
	recorded := map[string]bool{}
	for _, r := range load(t) {
		for _, step := range r.Steps {
			// Kafka advertises the oldest versions of Produce, and closes the connection at them.
			if answered(step) || step.Verb == "Produce" && step.Answer == exchange.Closed {
				recorded[fmt.Sprint(step.Verb, " v", step.Version)] = true
			}
		}
	}
	for _, api := range served(t) {
		for _, version := range []int16{api.MinVersion, api.MaxVersion} {
			request := fmt.Sprint(kmsg.NameForKey(api.ApiKey), " v", version)
			assert.True(t, recorded[request], "no recording has Kafka's answer to %s: see docs/evidence/wire.md", request)
		}
	}
}
