package script_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

const (
	movable  = "cluster kafka=2.8\ntopic t replicas=1/1\nproduce t-0 count=200 size=100KB\n"
	planJSON = `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2,3]}]}`
)

var reassignSpellings = map[string]string{
	"REASSIGN additional t-0 Replicas = 2, 1 throttle=1000000/s a-b-1 replicas=3": "reassign t-0 replicas=2,1 a-b-1 replicas=3 throttle=1MB additional",
	`reassign throttle=1 plan="my plan.json"`:                                     `reassign plan="my plan.json" throttle=1`,
	"reassign verify-0 replicas=1":                                                "reassign verify-0 replicas=1",
	"reassign Cancel preserve-throttles":                                          "reassign cancel preserve-throttles",
	"reassign generate brokers=2,3 topics=t,u":                                    "reassign generate topics=t,u brokers=2,3",
	"zk create /admin/reassign_partitions '" + planJSON + "' # why":               "zk create /admin/reassign_partitions " + planJSON + " # why",
	`zk create /p {"a": [1, 2]}`:                                                  `zk create /p "{\"a\": [1,2]}"`,
	"zk create /admin/delete_topics/t":                                            "zk create /admin/delete_topics/t",
	"expect latency<=1.5s":                                                        "expect latency<=1.5s",
}

func TestSpellingsOfReassignAndZK(t *testing.T) {
	for typed, usual := range reassignSpellings {
		for _, text := range []string{typed, usual} {
			line, err := script.ParseLine(text)
			require.NoError(t, err, text)
			assert.Equal(t, usual, line.String())
		}
	}
}

// beside returns options for a scenario in a directory of files.
func beside(t *testing.T, files map[string]string) script.Options {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return script.Options{ReadFile: script.FilesBeside(filepath.Join(dir, "t.isr"))}
}

func TestMistakesInReassignAndZKAreFoundBeforeTheRun(t *testing.T) {
	options := beside(t, map[string]string{"v2.json": `{"version":2}`, "other.json": strings.Replace(planJSON, `"t"`, `"u"`, 1)})
	for line, want := range map[string]string{
		"reassign":                                  "reassign needs one plan",
		"reassign t-0":                              "reassign needs replicas= after t-0",
		"reassign t-0 replicas=1 generated":         "reassign needs one plan",
		"reassign t-0 replicas=1,1":                 "must name each broker once",
		"reassign t-2 replicas=1":                   "there is no partition t-2",
		"reassign t replicas=1":                     `"t" is not a partition`,
		"reassign t-0 replicas=1 t-0 replicas=2":    "duplicate topic partitions: t-0",
		"reassign t-0 replicas=1 throtle=1":         "did you mean throttle?",
		"reassign verfy":                            "did you mean verify?",
		"reassign verify":                           "no plan has been started",
		"reassign generated":                        "no plan has been generated",
		"reassign generate brokers=1":               "either topics=LIST or file=FILE",
		"reassign plan=v2.json":                     "v2.json: Not supported version field value 2",
		"reassign cancel plan=other.json":           `there is no topic "u"`,
		"reassign plan=missing.json":                "missing.json",
		"reassign plan=.":                           "is not a regular file",
		"zk get controller":                         "is not a path",
		"zk create /admin/reassign_partitions {nil": "not a valid JSON",
	} {
		_, err := check(movable+line, options)
		require.ErrorContains(t, err, "t.isr:4: ", line)
		assert.ErrorContains(t, err, want)
	}
	_, err := check("zk ls /", options)
	assert.ErrorContains(t, err, "has no ZooKeeper")
}

func TestPlansAreReadBesideTheScenarioAndOnlyIfAllowed(t *testing.T) {
	const text = movable + "reassign plan=p.json\nwait until t-0 replicas=2,3"
	options := beside(t, map[string]string{"p.json": strings.Replace(planJSON, "]}]", `],"log_dirs":["any","/d2"]}]`, 1)})
	warnings, err := check(text, options)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	require.ErrorContains(t, warnings[0], "directories are not modelled")
	_, err = parse(t, text).Run(t.Context(), options)
	require.NoError(t, err)

	_, err = parse(t, text).Run(t.Context(), script.Options{})
	assert.ErrorContains(t, err, "files are not allowed here")
}

func TestVerifyAndCancelApplyToTheLastAcceptedPlan(t *testing.T) {
	var output strings.Builder
	options := beside(t, map[string]string{"topics.json": `{"topics":[{"topic":"t"}]}`})
	options.Output = &output
	_, err := parse(t, movable+`reassign t-0 replicas=9
		expect error=INVALID_REPLICA_ASSIGNMENT
		reassign verify
		expect error=NO_REASSIGNMENT_IN_PROGRESS
		reassign t-0 replicas=2 throttle=1KB
		reassign t-1 replicas=3
		expect error=REASSIGNMENT_IN_PROGRESS
		show moves
		reassign cancel
		expect t-0 replicas=1
		reassign generate file=topics.json brokers=3
		reassign generated
		wait until t-0 replicas=3
		expect t-1 replicas=3
		zk ls /admin
		zk get /admin/reassign_partitions
		expect error=INVALID_REQUEST`).Run(t.Context(), options)
	require.NoError(t, err)
	for _, want := range []string{
		"t-0 is moving, with replicas 2,1 for now (adding 2, removing 1)", "leader.replication.throttled.rate=1000",
		"|  Successfully cancelled partition reassignment for: t-0", "t-0 ends its move, with replicas 1", "\n[delete_topics]\n",
	} {
		assert.Contains(t, output.String(), want)
	}
}

func TestTheManualOfReassignmentRuns(t *testing.T) {
	blocks := strings.Split(readFile(t, "../../../docs/reference/reassignment.md"), "```isr\n")[1:]
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		text, _, _ := strings.Cut(block, "```")
		_, err := parse(t, text).Run(t.Context(), script.Options{})
		assert.NoError(t, err, text)
	}
}

func TestTheNarrationOfALargePlanIsShort(t *testing.T) {
	var output strings.Builder
	_, err := parse(t, "topic t partitions=300\nreassign generate topics=t brokers=3\nreassign generated\nwait 1m\nreassign verify").
		Run(t.Context(), script.Options{Output: &output})
	require.NoError(t, err)
	assert.Contains(t, output.String(), "[287 more lines]")
	assert.Less(t, strings.Count(output.String(), "\n"), 100)
}
