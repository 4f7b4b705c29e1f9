package ruletable_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/app/ruletable"
	"github.com/isrsim/isrsim/kafka"
)

func view(t *testing.T, versions ...string) ruletable.View {
	t.Helper()
	v, err := ruletable.For(versions...)
	require.NoError(t, err)
	return v
}

func names(rules []ruletable.Rule) []string {
	var list []string
	for _, r := range rules {
		list = append(list, r.Name)
	}
	return list
}

func TestPagesAreCurrent(t *testing.T) {
	for name, want := range ruletable.Pages() {
		got, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "reference", name))
		require.NoError(t, err)
		assert.Equal(t, want, strings.ReplaceAll(string(got), "\r\n", "\n"), "docs/reference/%s is stale: run go generate ./internal/app/ruletable", name)
	}
}

func TestSettingsPageDatesEachDefault(t *testing.T) {
	page := ruletable.Pages()["settings.md"]
	assert.Contains(t, page, "| `replica.lag.time.max.ms` | 10000; 30000 from 2.5.0 |")
	assert.Contains(t, page, "| `replica.lag.max.messages` | 4000; (absent) from 0.9.0.0 |")
	assert.Contains(t, page, "| `zookeeper.session.timeout.ms`, ZooKeeper only | 6000; 18000 from 2.5.0; (absent) from 4.0.0 |")
}

func TestTableMarksTheVersionsWithEachRule(t *testing.T) {
	text := view(t).Text()
	assert.Regexp(t, `^RULE +REF +0\.8\.2 +0\.10\.2 +0\.11\.0 +2\.0 +2\.8 +3\.9 +4\.4 +RELEASES\n`, text)
	assert.Regexp(t, `\nleader-epochs +KIP-101 +\. +\.( +on){5} +from 0\.11\.0\.0\n`, text)
	assert.Regexp(t, `\nlag-by-messages +on( +\.){6} +before 0\.9\.0\.0\n`, text)
	assert.Len(t, ruletable.All().Rules, len(kafka.Rules()))
}

func TestRelease(t *testing.T) {
	r := view(t, "0.8.2").(ruletable.Release)
	assert.Contains(t, names(r.On), "lag-by-messages")
	assert.Contains(t, names(r.Off), "leader-epochs")
	assert.Len(t, kafka.Rules(), len(r.On)+len(r.Off))
	assert.Regexp(t, `^Kafka 0\.8\.2\.2 on ZooKeeper\n`, r.Text())
	assert.Regexp(t, `broker +replica\.lag\.max\.messages +4000\n`, r.Text())
}

func TestDifference(t *testing.T) {
	d := view(t, "0.8.2", "0.11").(ruletable.Difference)
	assert.Contains(t, names(d.Added), "leader-epochs")
	assert.Contains(t, names(d.Removed), "lag-by-messages")
	assert.Regexp(t, `topic +unclean\.leader\.election\.enable +true +false\n`, d.Text())
	assert.Regexp(t, `broker +replica\.lag\.max\.messages +4000 +\(absent\)\n`, d.Text())
	assert.NotContains(t, d.Text(), "num.replica.fetchers")

	back := view(t, "0.11", "0.8.2").(ruletable.Difference)
	assert.Equal(t, d.Added, back.Removed)
	assert.Len(t, back.Defaults, len(d.Defaults))
}

func TestNoDifference(t *testing.T) {
	d := view(t, "2.8", "2.8.2")
	assert.Contains(t, d.Text(), "No rule or default")
	data, err := json.Marshal(d)
	require.NoError(t, err)
	const k = `{"kafka":"2.8.2","metadata":"zookeeper"}`
	assert.JSONEq(t, `{"from":`+k+`,"to":`+k+`,"added":[],"removed":[],"defaults":[]}`, string(data))
}

func TestBadArguments(t *testing.T) {
	_, err := ruletable.For("2.8", "9")
	require.ErrorIs(t, err, kafka.ErrInvalidConfig)
	_, err = ruletable.For("2.0", "2.1", "2.2")
	assert.ErrorContains(t, err, "at most two")
}
