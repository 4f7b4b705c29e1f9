package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/app/web"
)

func TestUIServesUntilInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	greeting, stdout := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- execute(ctx, []string{"ui", "kip-101-loss", "--kafka", "0.10.2,0.11", "--listen", "127.0.0.1:0"}, nil, stdout, io.Discard)
		_ = stdout.Close()
	}()
	line, err := bufio.NewReader(greeting).ReadString('\n')
	require.NoError(t, err)
	response, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line) + "api/catalog")
	require.NoError(t, err)
	var catalog web.Catalog
	require.NoError(t, json.NewDecoder(response.Body).Decode(&catalog))
	require.NoError(t, response.Body.Close())
	assert.Equal(t, []string{"0.10.2", "0.11"}, catalog.Start.Variants)
	assert.Contains(t, catalog.Start.Text, "cut 2 from=3")
	interrupt()
	assert.Equal(t, exitOK, <-ended)
}

func TestUIAndHTMLRefusals(t *testing.T) {
	dir := t.TempDir()
	source := filepath.Join(dir, "mine")
	require.NoError(t, os.WriteFile(source, []byte("heal\n"), 0o600))
	for want, args := range map[string][]string{
		"--kafka needs a scenario":      {"ui", "--kafka", "2.8"},
		"one version or two":            {"ui", "acks-1", "--kafka", "2.8,3.9,4.4"},
		"--listen takes a free address": {"ui", "--listen", "127.0.0.1:99999"},
		"leave out --live":              {"run", "acks-1", "--live", "--html", filepath.Join(dir, "a.html")},
		"would write over":              {"run", source, "--html", source},
		"--html: there is no directory": {"run", "acks-1", "--html", filepath.Join(dir, "missing", "a.html")},
	} {
		status, _, stderr := invoke(t, "", args...)
		assert.Equal(t, exitBadInput, status, args)
		assert.Contains(t, stderr, want)
	}
}

func TestHTMLIsWrittenEvenIfACheckFails(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.html")
	status, stdout, _ := invoke(t, "expect lost=1", "run", "-", "--json", "--kafka", "2.0", "--html", file)
	assert.Equal(t, exitFound, status)
	var run struct{ Digest string }
	require.NoError(t, json.Unmarshal([]byte(stdout), &run))
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(page), `"digest":"`+run.Digest+`"`)
}
