package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// invoke runs the command in this process.
func invoke(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = execute(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func TestStatusesAndMessages(t *testing.T) {
	for _, c := range []struct {
		args, stdin    string
		status         int
		stdout, stderr string
	}{
		{"run acks-1", "", 0, "acks=all: the producer gets an error", ""},
		{"run acks-1 --kafka 2.0 --seed 0 -q", "", 0, "Kafka 2.0.1, seed 0,", ""},
		{"run - --live", "topic t replicas=1,2\nproduce t-0\nexpect acked=1", 0, "1 record acknowledged", ""},
		{"run - -q --kafka 2.8 --set min.insync.replicas=2", "topic t replicas=1\nproduce t-0\nexpect failed=1", 0, "1 failed", ""},
		{"run - -q", "topic t replicas=1\nshow describe", 0, "\tLeader: 1\t", ""},
		{"run -", "cluster log.dirs=/x", 0, "runs 3 brokers", "stdin:1: warning: log.dirs"},
		{"run -", "expect lost=1", 1, "FAILED", "stdin:1: expected lost=1, actual lost=0\n"},
		{"run -", "crsh 1\ncrash 9", 2, "", "did you mean crash?\nstdin:2: there is no broker 9"},
		{"run -", "start 1", 2, "> start 1", "stdin:1: broker 1 cannot start"},
		{"run failovr", "", 2, "", "did you mean failover?"},
		{"run .", "", 2, "", "isrsim: .: "},
		{"run", "", 2, "", "takes one scenario"},
		{"run acks-1 --kafka 1.7", "", 2, "", "--kafka: "},
		{"run acks-1 --sed 1", "", 2, "", "unknown flag"},
		{"compare kip-101-loss --kafka 0.10.2,0.11", "", 0, "  rule.leader-epochs=on\n", ""},
		{"compare - --kafka 2.8,4.4", "topic t replicas=1\nexpect lost=1", 0, "do the same in substance", ""},
		{"compare jepsen --kafka 0.10.2,0.11 --json", "", 0, `"change": "unclean.leader.election.enable=false"`, ""},
		{"compare acks-1 --set acks=1,all", "", 0, "On Kafka 4.4.0, acks=1 and acks=all part ways", ""},
		{"compare - --set min.insync.replicas=1,2 --kafka 3.9", "topic t replicas=1,2 min.insync.replicas=2\nstop 2\nproduce t-0", 0, "like this on 3 of 3 other seeds", ""},
		{"compare - --set cleanup.policy=delete --set cleanup.policy=compact,delete --json", "topic t cleanup.policy=delete", 0, `"setting": "cleanup.policy=compact,delete"`, ""},
		{"compare acks-1 --set acks=1,1", "", 2, "", "two different values of acks"},
		{"compare acks-1 --set acks=0,1,all", "", 2, "", "two values of acks, not 3"},
		{"compare acks-1 --set acks=1,all --set min.insync.replicas=1,2", "", 2, "", "acks and min.insync.replicas each have several"},
		{"compare acks-1 --set min.insync.replica=1,2", "", 2, "", "did you mean min.insync.replicas"},
		{"compare jepsen --json", "", 2, `"ok": false`, "needs two versions"},
		{"compare jepsen --kafka 2.8,2.8.2", "", 2, "", "both Kafka 2.8.2"},
		{"compare jepsen --kafka 2.8,", "", 2, "", "--kafka: "},
		{"compare - --kafka 2.8,4.4", "cluster metadata=zookeeper", 2, "", "stdin:1: Kafka 4.4.0 cannot run on ZooKeeper"},
		{"repl", "topic t replicas=1\r\ncrash 1\nundo\nproduce t-0\nexpect acked=1\nquit\nnonsense", 0, "> undo\nundone: crash 1\n", ""},
		{"repl acks-1 --kafka 2.0 --seed 4", "history", 0, "\ncluster kafka=2.0.1 brokers=3 controller=3 seed=4\n", ""},
		{"repl", "expect lost=1\nhelp", 1, "The prompt adds", "stdin:1: expected lost=1"},
		{"repl", "\ncrsh 1\nexpect lost=1", 2, "> expect", "stdin:2: unknown command"},
		{"repl --kafka 1.7", "", 2, "", "--kafka: "},
		{"rnu", "", 2, "", "unknown command"},
		{"list", "", 0, "\nfailover ", ""},
		{"show acks-1", "", 0, "\ncut 1 from=2,3\n", ""},
		{"versions", "", 0, "leader-epochs", ""},
		{"versions 0.10.2 0.11", "", 0, "KIP-101", ""},
		{"versions 7", "", 2, "", "isrsim: "},
		{"help scenarios", "", 0, "wait until CHECK", ""},
		{"--version", "", 0, "isrsim version", ""},
	} {
		status, stdout, stderr := invoke(t, c.stdin, strings.Fields(c.args)...)
		assert.Equal(t, c.status, status, c.args)
		assert.Contains(t, stdout, c.stdout, c.args)
		assert.Contains(t, stderr, c.stderr, c.args)
		assert.Equal(t, c.stdout == "", stdout == "", "%s prints %s", c.args, stdout)
		assert.Equal(t, c.stderr == "", stderr == "", "%s complains %s", c.args, stderr)
	}
}

func TestDivergenceIsExplained(t *testing.T) {
	_, stdout, _ := invoke(t, "", "run", "zombie-follower")
	assert.Regexp(t, `t-0 has diverged: .* at offset 1\.
  On broker 3 it is "b", written at .* in leader epoch 0 and never acknowledged\.
  On brokers 1,2 \(1 leads\) it is "c", .* acknowledged by broker 2\.`, stdout)
	assert.Contains(t, stdout, "rule.fencing=on: the ISR holds the same records")
	assert.NotContains(t, stdout, "# versions:")

	_, stdout, _ = invoke(t, "", "run", "zombie-follower", "--json")
	assert.Contains(t, stdout, `"effect": "agreed"`)
	_, stdout, _ = invoke(t, "", "run", "zombie-follower", "--kafka", "2.1")
	assert.NotContains(t, stdout, "has diverged")
}

func TestColourAddsNoMeaning(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, args := range []string{"run kip-101-divergence", "compare kip-101-loss --kafka 0.10.2,0.11", "repl acks-1"} {
		t.Setenv("CLICOLOR_FORCE", "1")
		t.Setenv("NO_COLOR", "1")
		_, plain, _ := invoke(t, "crash 2\nundo\nheal", strings.Fields(args)...)
		t.Setenv("NO_COLOR", "")
		_, painted, _ := invoke(t, "crash 2\nundo\nheal", strings.Fields(args)...)
		assert.NotEqual(t, plain, painted, args)
		assert.Equal(t, plain, styles.ReplaceAllString(painted, ""), args)
	}
	_, stdout, _ := invoke(t, "", "compare", "kip-101-loss", "--kafka", "0.10.2,0.11", "--json")
	assert.NotContains(t, stdout, `\u001b`)
}

func TestRunJSON(t *testing.T) {
	status, stdout, _ := invoke(t, "topic t replicas=1\nproduce t-0\nshow topics\ndisk 1 fail\nwait 1m\nexpect lost=0", "run", "-", "--json")
	assert.Equal(t, exitFound, status)
	var run map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(stdout), &run))
	for key, want := range map[string]string{
		"kafka": `"4.4.0"`, "seed": "1", "ok": "false", "acked": "1", "failed": "0", "lost": "1", "duplicated": "0", "diverged": "0",
		"errors":     `[{"file":"stdin","line":6,"message":"expected lost=0, actual lost=1"}]`,
		"partitions": `[{"topic":"t","partition":0,"leader":-1,"epoch":1,"replicas":[1],"isr":[],"elr":[1],"hw":-1,"leo":-1}]`,
	} {
		assert.JSONEq(t, want, string(run[key]), key)
	}
	assert.Regexp(t, `^600\d\d [1-9]\d+ "[0-9a-f]{16}"$`, string(run["simulated_ms"])+" "+string(run["events"])+" "+string(run["digest"]))
	assert.Contains(t, string(run["violations"]), `"name": "acked-record-lost"`)
	assert.Contains(t, string(run["losses"]), "replication.factor=3")

	status, stdout, _ = invoke(t, "heal now", "run", "-", "--json")
	assert.Equal(t, exitBadInput, status)
	assert.JSONEq(t, `{"ok":false,"errors":[{"file":"stdin","line":1,"message":"heal does not take \"now\": write heal"}]}`, stdout)
}

func TestAFileComesBeforeABuiltInScenario(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "failover.isr"), []byte("\ufeffcluster brokers=5\r\n"), 0o600))
	t.Chdir(dir)
	_, stdout, _ := invoke(t, "", "run", "failover.isr")
	assert.Contains(t, stdout, "runs 5 brokers")
}

func TestUsersTextIsPrintedSafely(t *testing.T) {
	_, stdout, stderr := invoke(t, "# \x1b[2J\ntopic t replicas=1\nproduce t-0 values=\"\\x1b\\a\"\nconsume t group=\"\\x1b\"\nwait 1s\nexpect t-0 values=a\ndisk 1 fail\nwait 1m", "run", "-")
	assert.Contains(t, stderr, `values="\x1b\a"`)
	assert.NotRegexp(t, "[\x1b\a]", stdout+stderr)
}

func TestWhatClientsDoWrongIsReported(t *testing.T) {
	const reorders = "topic t replicas=1,2,3\ninject produce error=NOT_ENOUGH_REPLICAS\nload t rate=5000 enable.idempotence=false\nwait 1s"
	_, stdout, _ := invoke(t, reorders, "run", "-")
	assert.Regexp(t, `an application rarely means:\n.*record-reordered`, stdout)
	_, stdout, _ = invoke(t, reorders, "run", "-", "--json")
	assert.Regexp(t, `"client_violations": \[\s+\{\s+"name": "record-reordered"`, stdout)
}
