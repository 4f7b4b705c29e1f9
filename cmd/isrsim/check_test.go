package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/released"
)

// shopPaste has six brokers in three racks. Topic payments has a replica out of sync, and scratch only one replica.
const shopPaste = "../../examples/pastes/shop.txt"

func TestVerdictStatuses(t *testing.T) {
	const bare = "Topic:t\tPartitionCount:1\tReplicationFactor:2\tConfigs:\n\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2\tIsr: 1,2\n"
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"check SHOP --stop 6", exitOK, "YES: broker 6 may stop.\n"},
		{"check SHOP --stop 6 --stop 5", exitFound, "NO: brokers 5,6 may not stop"},
		{"check SHOP --stop 4", exitFound, "NO: broker 4 may not stop (unsafe: scratch).\n"},
		{"check SHOP --stop 4 --allow scr*", exitOK, "YES: broker 4 may stop, apart from what is allowed (scratch).\n"},
		{"check - --stop 1", exitOK, "YES, AS FAR AS THE INPUT SHOWS: broker 1 may stop. Not shown: min.insync.replicas of t.\n"},
		{"check - --stop 1 --strict", exitFound, "YES, AS FAR"},
		{"plan roll SHOP --allow scratch,payments", exitOK, "YES: the cluster may be rolled, in 3 batches"},
		{"check SHOP --stop=", exitBadInput, "isrsim: --stop and --lose need brokers"},
		{"check SHOP --lose rack=z", exitBadInput, `isrsim: --lose: no broker is in rack "z"`},
		{"check SHOP --allow [", exitBadInput, "isrsim: --allow:"},
		{"check SHOP --html SHOP", exitBadInput, "isrsim: --html would replace"},
		{"check SHOP --scenario SHOP", exitBadInput, "isrsim: --scenario would replace"},
	} {
		args := strings.Fields(c.args)
		for i := range args {
			if args[i] == "SHOP" {
				args[i] = copyOfShop(t)
			}
		}
		status, stdout, stderr := invoke(t, bare, args...)
		assert.Equal(t, c.status, status, c.args)
		assert.True(t, strings.HasPrefix(stdout+stderr, c.want), "%s:\n%s%s", c.args, stdout, stderr)
	}
}

func copyOfShop(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(shopPaste)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "shop.txt")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestVerdictFilesReplaceTheirOwn(t *testing.T) {
	scenario, page := filepath.Join(t.TempDir(), "v.isr"), filepath.Join(t.TempDir(), "v.html")
	for _, question := range []string{"check --lose rack=a", "check", "plan roll"} {
		status, _, stderr := invoke(t, "", append(strings.Fields(question), shopPaste, "--scenario", scenario, "--html", page)...)
		require.Equal(t, exitFound, status, stderr)
		status, _, stderr = invoke(t, "", "run", "-q", scenario)
		assert.Equal(t, exitOK, status, stderr)
	}
	status, _, stderr := invoke(t, "", "doctor", shopPaste, "--html", page)
	require.Equal(t, exitFound, status, stderr)
	written, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(written), `id="payments-1"`)
}

func TestVerdictJSON(t *testing.T) {
	for name, args := range map[string]string{"check-lose": "check --lose rack=a", "check-audit": "check --allow payments", "plan-roll": "plan roll"} {
		_, stdout, _ := invoke(t, "", append(strings.Fields(args), shopPaste, "--json")...)
		released.JSON(t, "testdata/released/"+name+".json", []byte(stdout))
	}
	_, stdout, _ := invoke(t, "", "check", shopPaste, "--json")
	var audit struct {
		Risks []struct{ Topic, Cause, Fix, Scenario string }
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &audit))
	require.Len(t, audit.Risks, 2)
	for _, risk := range audit.Risks {
		status, _, stderr := invoke(t, risk.Scenario, "run", "-q", "-")
		assert.Equal(t, exitOK, status, stderr)
	}
}
