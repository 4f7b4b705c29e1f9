package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestServeLosesARealClientsRecordAndSavesTheRun(t *testing.T) {
	setup, saved := filepath.Join(t.TempDir(), "setup.isr"), filepath.Join(t.TempDir(), "saved.isr")
	require.NoError(t, os.WriteFile(setup, []byte("cluster kafka=2.8\ntopic orders replicas=1,2,3\n"), 0o600))
	stdin, typed := io.Pipe()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- execute(t.Context(), []string{"serve", setup, "--listen", "127.0.0.1:0"}, stdin, stdout, t.Output())
		assert.NoError(t, stdout.Close())
	}()
	lines := bufio.NewScanner(printed)
	ask := func(command string) (answer string) {
		fmt.Fprintln(typed, command)
		for lines.Scan() {
			if answer += lines.Text(); lines.Text() == "ok" || strings.HasPrefix(lines.Text(), "error: ") {
				break
			}
		}
		return answer
	}

	require.True(t, lines.Scan())
	addrs, ok := strings.CutPrefix(lines.Text(), "bootstrap: ")
	require.True(t, ok, lines.Text())
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(addrs, ",")...), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	require.NoError(t, err)
	defer client.Close()

	assert.Equal(t, "ok", ask("cut 1 from=2,3"))
	require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte("paid")}).FirstErr())
	assert.Equal(t, "ok", ask("expect orders-0@1 values=paid"))
	assert.Equal(t, "ok", ask("crash 1"))
	assert.Equal(t, "ok", ask("wait until orders-0 leader=2"))
	assert.Equal(t, "error: expected lost=0, actual lost=1", ask("expect lost=0"))
	assert.Contains(t, ask("crsh 2"), "did you mean crash?")
	assert.Contains(t, ask("report"), "paid")
	assert.Contains(t, ask("save"), "error: save needs")
	assert.Contains(t, ask("report json # for a program"), `"lost": 1,`)
	assert.Regexp(t, "inject REQUEST.*save FILE", ask("help"))
	assert.Contains(t, ask("report yaml"), "error: write report or report json")
	assert.Contains(t, ask("save "+setup), "exists, and is left as it was")
	assert.Equal(t, "ok", ask("save "+saved))
	assert.Equal(t, "ok", ask("save "+saved+" overwrite"))
	require.NoError(t, typed.Close())
	_, err = io.Copy(io.Discard, printed)
	require.NoError(t, err)
	assert.Equal(t, exitOK, <-status)

	code, out, _ := invoke(t, "", "run", saved, "--quiet")
	assert.Equal(t, exitOK, code)
	assert.Contains(t, out, "1 lost")
}

func TestServeRefusesWhatItCannotServe(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close() //nolint:errcheck // nothing was written
	for args, want := range map[string]string{
		"serve --listen " + taken.Addr().String(): "address already in use",
		"serve --listen 9092":                     "must be HOST:PORT",
		"serve --listen 127.0.0.1:0 --kafka 1.7":  "1.7",
		"serve --listen 127.0.0.1:0 -":            "give the scenario as a file",

		"serve --control 0.0.0.0:0":                       "is not on loopback",
		"serve --control 8080":                            "such as 127.0.0.1:0",
		"serve --control " + taken.Addr().String():        "address already in use",
		"serve --expose-control":                          "need --control",
		"serve --brokers 2 kip-101-loss":                  "put brokers= there",
		"serve --user alice:hunter2":                      "NAME=PASSWORD",
		"serve --user alice hunter2":                      "NAME=PASSWORD",
		"serve --acl alice":                               "write an ACL as",
		"serve --mutual-tls":                              "needs --tls-dir",
		"serve --tls-cert serve_test.go.missing":          "--tls-cert: open",
		"serve --tls-cert main.go":                        "not a PEM file",
		"serve --listen 127.0.0.1:0 --advertise a:1,b:22": "one for each of the 3 brokers",
	} {
		status, stdout, stderr := invoke(t, "", strings.Fields(args)...)
		assert.Equal(t, exitBadInput, status, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
		assert.NotContains(t, stderr, "hunter2", args)
	}
}

func TestServeNarratesNoPassword(t *testing.T) {
	setup := filepath.Join(t.TempDir(), "setup.isr")
	require.NoError(t, os.WriteFile(setup, []byte(`cluster ssl.key.password=hunter2 sasl.jaas.config="x password=\"a hunter2\";" num.partitions=2`), 0o600))
	status, stdout, stderr := invoke(t, "report json\n", "serve", setup, "--listen", "127.0.0.1:0", "--narrate", "--set", "ssl.keystore.password=hunter2")
	assert.Equal(t, exitOK, status, stderr)
	assert.Contains(t, stdout, "> cluster num.partitions=2 sasl.jaas.config=[hidden] ssl.key.password=[hidden]\n")
	assert.NotContains(t, stdout+stderr, "hunter2")
}
