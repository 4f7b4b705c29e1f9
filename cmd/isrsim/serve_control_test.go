package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/isrsim/isrsim/internal/dev/released"
)

// controlled is a running "isrsim serve --control".
type controlled struct {
	t              *testing.T
	url, bootstrap string
	// printed waits for the end, and returns all that came after the addresses.
	printed func() string
}

func control(t *testing.T, args ...string) controlled {
	stdin, typed := io.Pipe()
	printed, stdout := io.Pipe()
	go func() {
		args = append([]string{"serve", "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0"}, args...)
		assert.Equal(t, exitOK, execute(t.Context(), args, stdin, stdout, stdout))
		assert.NoError(t, stdout.Close())
	}()
	lines := bufio.NewReader(printed)
	after := func(prefix string) string {
		line, _ := lines.ReadString('\n')
		require.Contains(t, line, prefix)
		return strings.TrimSpace(strings.TrimPrefix(line, prefix))
	}
	c, rest := controlled{t: t, url: after("control: "), bootstrap: after("bootstrap: ")}, make(chan []byte)
	go func() {
		all, _ := io.ReadAll(lines)
		rest <- all
	}()
	c.printed = sync.OnceValue(func() string { return string(<-rest) })
	t.Cleanup(func() {
		assert.NoError(t, typed.Close())
		c.printed()
	})
	return c
}

func (c controlled) send(method, path, body string, headers ...string) (status int, answer []byte) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if len(headers) > 0 && headers[0] == "Host" {
		request.Host = headers[1]
	} else if len(headers) > 0 {
		request.Header.Set(headers[0], headers[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close() //nolint:errcheck // it is only read
	answer, err = io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return response.StatusCode, answer
}

func (c controlled) post(commands string) (a jsonAnswer) {
	status, body := c.send("POST", "/commands", commands)
	require.Equal(c.t, http.StatusOK, status, string(body))
	require.NoError(c.t, json.Unmarshal(body, &a))
	return a
}

func TestServeTakesCommandsOverHTTP(t *testing.T) {
	c := control(t, "--brokers", "4")
	assert.Len(t, strings.Split(c.bootstrap, ","), 4)
	assert.Equal(t, jsonAnswer{OK: true}, c.post("\ufeff# saved on Windows\r\ntopic t replicas=1,2,3\r\n\r\ncut leader=t-0\r\nproduce t-0 acks=1 values=paid\r\n"))
	assert.Contains(t, c.post("show t-0").Output, "t-0 has leader 1")
	assert.Contains(t, c.post("crash 1\ncrsh 2").Error, "line 2: unknown command")
	assert.Equal(t, jsonAnswer{Error: "line 3: expected lost=0, actual lost=1"}, c.post("crash 1\nwait 30s\nexpect lost=0\ncrash 2"))
	assert.Equal(t, jsonAnswer{OK: true}, c.post("expect t-0 leader=2"))
	assert.Contains(t, c.post("elect t-0 preferred").Output, "refused: ")

	_, state := c.send("GET", "/state", "")
	assert.Contains(t, string(state), `"lost": 1,`)
	assert.Contains(t, string(state), `"leader": 2,`)
	_, saved := c.send("GET", "/scenario", "")
	assert.Contains(t, string(saved), `expect lost=1`)
	released.JSON(t, "testdata/released/serve-scenario.json", saved)

	assert.True(t, c.post("quit").OK)
	assert.Contains(t, c.printed(), "1 lost")
}

func TestServeControlKeepsOutPagesFilesAndFloods(t *testing.T) {
	c, dir := control(t), t.TempDir()
	plan := filepath.Join(dir, "plan.json")
	require.NoError(t, os.WriteFile(plan, []byte(`{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2]}]}`), 0o600))
	require.True(t, c.post("topic t replicas=1").OK)
	assert.Contains(t, c.post("reassign plan="+filepath.ToSlash(plan)).Error, "cannot read a file")
	assert.Contains(t, c.post("save "+filepath.Join(dir, "run.isr")).Error, "cannot write a file")
	assert.NoFileExists(t, filepath.Join(dir, "run.isr"))

	for _, bad := range []struct {
		status             int
		method, path, body string
		headers            []string
	}{
		{http.StatusForbidden, "POST", "/commands", "crash 1", []string{"Origin", "http://site.invalid"}},
		{http.StatusForbidden, "POST", "/commands", "crash 1", []string{"Origin", "null"}},
		{http.StatusForbidden, "GET", "/state", "", []string{"Host", "site.invalid"}},
		{http.StatusRequestEntityTooLarge, "POST", "/commands", "crash 1\n" + strings.Repeat("#", maxControlBytes), nil},
		{http.StatusBadRequest, "POST", "/commands", `{"command":"crash 1"}`, nil},
		{http.StatusBadRequest, "POST", "/commands", "", nil},
		{http.StatusMethodNotAllowed, "GET", "/commands", "crash 1", nil},
		{http.StatusNotFound, "GET", "/main.go", "", nil},
	} {
		status, answer := c.send(bad.method, bad.path, bad.body, bad.headers...)
		assert.Equal(t, bad.status, status)
		assert.Contains(t, string(answer), `"ok": false`)
	}
	assert.Equal(t, jsonAnswer{OK: true}, c.post("crash 1"), "none of those has")
}

func TestServeAsksForWhatProductionDoes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "certs")
	c := control(t, "--tls-dir", dir, "--mutual-tls", "--user", "alice=hunter2", "--acl", "alice allow=describe,create topic=*")
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "client.pem"), filepath.Join(dir, "client.pem"))
	require.NoError(t, err)
	ca, err := os.ReadFile(filepath.Join(dir, "ca.pem"))
	require.NoError(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	require.True(t, config.RootCAs.AppendCertsFromPEM(ca))
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(c.bootstrap, ",")...), kgo.DialTLSConfig(config), kgo.DisableIdempotentWrite(),
		kgo.SASL(scram.Auth{User: "alice", Pass: "hunter2"}.AsSha256Mechanism()), kgo.DefaultProduceTopic("t"))
	require.NoError(t, err)
	defer client.Close()

	require.True(t, c.post("topic t replicas=1").OK)
	assert.ErrorIs(t, client.ProduceSync(t.Context(), kgo.StringRecord("a")).FirstErr(), kerr.TopicAuthorizationFailed)
	assert.Equal(t, jsonAnswer{OK: true}, c.post(`acl "alice" allow=write topic=t`))
	assert.NoError(t, client.ProduceSync(t.Context(), kgo.StringRecord("a")).FirstErr())
	assert.Equal(t, jsonAnswer{OK: true}, c.post("acl alice allow=write topic=t remove"))
	assert.Contains(t, c.post("acl alice allow=write topic=t,u").Error, "takes one topic")
	_, saved := c.send("GET", "/scenario", "")
	c.post("quit")
	assert.Contains(t, c.printed(), `deny user "alice" the operation write on topic "t"`)
	assert.NotContains(t, c.printed()+string(saved), "hunter2")

	// A file with a certificate and its key will do for a server, though no client would take this one.
	given := control(t, "--tls-cert", filepath.Join(dir, "client.pem"), "--tls-client-ca", filepath.Join(dir, "ca.pem"))
	_, err = tls.Dial("tcp", strings.Split(given.bootstrap, ",")[0], config)
	refused, ok := err.(*tls.CertificateVerificationError) //nolint:errorlint // it is not wrapped
	require.True(t, ok, err)
	assert.Equal(t, pair.Certificate[0], refused.UnverifiedCertificates[0].Raw)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), []byte("mine"), 0o600))
	_, _, stderr := invoke(t, "", "serve", "--listen", "127.0.0.1:0", "--tls-dir", dir)
	assert.Contains(t, stderr, "which it did not write")
}
