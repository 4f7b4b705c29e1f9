package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamesChooseBugs(t *testing.T) {
	var out strings.Builder
	assert.Zero(t, run(t.Context(), []string{"-list", "zookeeper", "no-broker-epoch"}, &out, &out))
	assert.Contains(t, out.String(), "Followers never send their broker epoch.")
	assert.Contains(t, out.String(), "isr-emptied")
	assert.NotContains(t, out.String(), "ack-one-early")
}

func TestBadInputIsRefused(t *testing.T) {
	for want, args := range map[string][]string{"did you mean fetcher?": {"fetchers"}, "flags go first": {"log", "-show"}, "1 or more": {"-runs=-1"}} {
		var out strings.Builder
		assert.Equal(t, 2, run(t.Context(), args, &out, &out))
		assert.Contains(t, out.String(), want)
	}
}
