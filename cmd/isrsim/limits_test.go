package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFlagsAndPastesPastALimitAreRefused(t *testing.T) {
	var ids []string
	for id := range 1001 {
		ids = append(ids, strconv.Itoa(id))
	}
	many := strings.Join(ids, ",")
	line := func(partition, replicas string) string {
		return "Topic: t Partition: " + partition + " Leader: 1 Replicas: " + replicas + " Isr: 1\n"
	}
	for _, c := range []struct{ args, stdin, want string }{
		{"run - --set num.partitions=2000000000", "topic t", "the limit is 1000000"},
		{"run - --set broker.session.timeout.ms=1e18", "heal", "to 2147483647"},
		{"compare - --kafka 2.8,4.4 --set num.partitions=2000000000", "topic t", "the limit is 1000000"},
		{"serve --listen 127.0.0.1:0 --set broker.session.timeout.ms=1e18", "", "to 2147483647"},
		{"explore --brokers 1000000000", "", "to 50"},
		{"explore --partitions 2000000000", "", "to 1000"},
		{"explore --replication-factor 1000000000", "", "to 50"},
		{"explore --workers 1000000000", "", "to 1024"},
		{"explore --recovery 876000h", "", "24h"},
		{"doctor - --size 1000000000TB", line("0", "1"), "at most 1024TiB"},
		{"doctor - --live-brokers " + many, line("0", "1"), "limit of 1000 brokers"},
		{"doctor -", line("0", many), "limit of 1000 brokers"},
		{"doctor -", line("0", strings.Join(ids[:600], ",")) + line("1", strings.Join(ids[600:], ",")), "limit of 1000 brokers"},
		{"doctor -", `{"partitions":[{"topic":"t","partition":0,"replicas":[` + many + `]}]}`, "the limit is 1000"},
		{"import -", line("2000000000", "1"), "at most 1000000"},
		{"import -", line("999999", "1,2,3,4"), "the limit is 3000000"},
	} {
		status, _, stderr := invoke(t, c.stdin, strings.Fields(c.args)...)
		assert.Equal(t, exitBadInput, status, "%.60s", c.args)
		assert.Contains(t, stderr, c.want, "%.60s", c.args)
	}
}
