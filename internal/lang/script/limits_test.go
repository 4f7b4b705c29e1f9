package script_test

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// pastLimits has scenarios with "; " between their lines, and what the refusal names.
var pastLimits = map[string]string{
	"cluster brokers=1000000000":                                                 "from 1 to 1000",
	"cluster brokers=1000; add broker 1001":                                      "limit of 1000 brokers",
	"cluster latency=2s":                                                         "to 1s",
	"cluster bandwidth=1e30":                                                     "to 1TiB",
	"topic t partitions=2000000000":                                              "from 1 to 1000000",
	"cluster num.partitions=2000000000; topic t":                                 "2000000000 partitions, and the limit is 1000000",
	"cluster num.partitions=600000; topic t; topic u":                            "1200000 partitions, and the limit is 1000000",
	"topic t; add partitions t count=1000000":                                    "1000001 partitions, and the limit is 1000000",
	"cluster brokers=1000; topic t partitions=1e6 replication.factor=9":          "9000000 replicas, and the limit is 3000000",
	"cluster brokers=4 default.replication.factor=4; topic t partitions=1e6":     "4000000 replicas, and the limit is 3000000",
	"cluster brokers=4; topic t replicas=1,2,3,4; add partitions t count=900000": "3600004 replicas, and the limit is 3000000",
	"topic t; produce t-0 count=1e18":                                            "from 1 to 2000000000",
	"topic t; produce t-0 count=1000000000000000000":                             "from 1 to 2000000000",
	"topic t; produce t-0 count=1e999":                                           "from 1 to 2000000000",
	"topic t; produce t-0 count=1e9":                                             "the limit is 10000000",
	"topic t; produce t-0 size=1TiB":                                             "to 1GiB",
	"topic t; produce t-0 size=1GiB":                                             "just under 1 GiB",
	"topic t; produce t-0 count=1e6 batch=1e6 size=1MB":                          "over the limit of 1 GiB",
	"topic t; produce t-0 timeout=8000h":                                         "to 596h",
	"topic t; load t rate=1e18":                                                  "to 1000000000",
	"topic t; load t rate=1e-9":                                                  "from 0.001",
	"topic t; load t rate=1e7":                                                   "limit of 1000000 records a second with a batch of 1",
	"topic t; load t rate=1 batch=1e9":                                           "over the limit of 1 GiB",
	"topic t; load t rate=1e6; wait 1000h":                                       "limit of 2000000000 requests",
	"topic t; consume t processing=8000h":                                        "to 596h",
	"topic t; reassign t-0 replicas=2 throttle=1e19":                             "to 1TiB",
	"link 1 delay=8000h":                                                         "to 596h",
	"wait 876000h":                                                               "to 8784h",
	"wait 99999999999999999999h":                                                 "to 8784h",
	"wait until lost=1 within=876000h":                                           "to 8784h",
	"wait 8000h; wait 8000h":                                                     "limit of 8784h",
	"cluster broker.session.timeout.ms=99999999999":                              "to 2147483647",
	"topic t retention.ms=99999999999999999999":                                  "whole number of milliseconds",
}

func lines(text string) string { return strings.ReplaceAll(text, "; ", "\n") }

func TestWhatIsPastALimitIsRefusedBeforeAnythingRuns(t *testing.T) {
	for text, want := range pastLimits {
		_, err := check(lines(text), script.Options{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRealUseIsWithinTheLimits(t *testing.T) {
	for _, text := range []string{
		"cluster brokers=100; topic t partitions=200000 replication.factor=3; wait 168h",
		"cluster brokers=6; topic t replicas=1,2,3; produce t-0 count=1073741824 size=1KiB batch=1000; reassign t-0 replicas=4,5,6 throttle=100MB",
		"topic t retention.ms=3600000; load t rate=100000 batch=100; wait 168h",
		"topic t partitions=600000; delete topic t; topic t partitions=600000",
	} {
		_, err := check(lines(text), script.Options{})
		assert.NoError(t, err, text)
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestHugeFilesAreRefused(t *testing.T) {
	_, err := script.Parse("t.isr", endless('a'))
	assert.ErrorContains(t, err, "limit of 64 MiB")
	for want, text := range map[string]string{
		"2000001 lines, and the limit is 2000000": strings.Repeat("\n", 2_000_001),
		"longer than the limit of 16MiB":          strings.Repeat("a", 16<<20+1),
		"longer than the limit of 1000 brokers":   "cut 1 from=" + strings.Repeat("2, ", 500_000) + "3",
	} {
		_, err := script.Parse("t.isr", strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestCancelStopsAClusterThatCannotStart(t *testing.T) {
	for _, live := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := parse(t, "cluster broker.session.timeout.ms=1 latency=5ms").Run(ctx, script.Options{Live: live, Listener: func(event.Event) { cancel() }})
		assert.ErrorIs(t, err, context.Canceled, "live=%v", live)
		cancel()
	}
}

// everything meets each timer and each size that a setting governs. It takes the settings of the cluster, the load and the consumer.
const everything = `cluster brokers=4 %s
topic t replicas=1,2,3
produce t-0 count=20 size=1KiB
load t rate=2 %s
consume t commit=auto %s
reassign t-0 replicas=1,2,4 throttle=1KiB
wait 40s
crash 1
wait 40s
start 1
cut 2
wait 40s
heal
stop 4
failover
wait 40s
`

const views = "show doctor\nshow moves\nshow metrics"

var largest = regexp.MustCompile(`^a whole number(?: of (\w+))? from \d+ (?:up|to (\d+))`)

// A value that is far beyond the run must act as any other such value does, and one that overflowed would not.
func TestHugeSettingsDoNotOverflow(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		profile, err := kafka.NewProfile(version, "", nil)
		require.NoError(t, err)
		run := func(t *testing.T, s kafka.SettingInfo, value int64, then string) string {
			given := map[kafka.Scope]string{s.Scope: fmt.Sprintf("%s=%d", s.Name, value)}
			text := fmt.Sprintf(everything, given[kafka.BrokerScope]+given[kafka.TopicScope], given[kafka.ProducerScope], given[kafka.ConsumerScope])
			report, err := parse(t, text+then).Run(t.Context(), script.Options{Kafka: version, Lenient: true, Quiet: true, Output: &strings.Builder{}})
			return fmt.Sprint(err == nil, report.Totals, report.Consumers, len(report.Violations))
		}
		tried := 0
		for _, s := range profile.Settings() {
			m := largest.FindStringSubmatch(s.Allowed)
			if m == nil || testing.Short() && m[2] != "" {
				continue
			}
			values := []int64{math.MaxInt64, math.MaxInt64 / 2}
			if m[2] != "" {
				most, _ := strconv.ParseInt(m[2], 10, 64)
				values = []int64{most}
			} else if unit := map[string]time.Duration{"milliseconds": time.Millisecond, "seconds": time.Second}[m[1]]; unit != 0 {
				values = []int64{math.MaxInt64, int64(math.MaxInt64 / unit), int64(kafka.Never/unit) - 1}
			}
			tried++
			t.Run(version+"/"+s.Name, func(t *testing.T) {
				want := run(t, s, min(values[0]/2, 1e9), "")
				for _, value := range values {
					assert.Equal(t, want, run(t, s, value, views), value)
				}
			})
		}
		assert.Greater(t, tried, 15)
	}
}

func TestTheSlowestRatesDoNotOverflow(t *testing.T) {
	for _, fault := range []string{"disk 1 rate=1", "disk 2 rate=1", "link 1 rate=1", "link 2 rate=1", "link 1 delay=596h"} {
		text := "cluster socket.request.max.bytes=2147483647; topic t replicas=1,2 min.insync.replicas=2 max.message.bytes=2147483647; " + fault +
			strings.Repeat("; produce t-0 size=1GB timeout=596h async", 40) + "; wait 1h; expect acked=0"
		_, err := parse(t, lines(text)).Run(t.Context(), script.Options{})
		assert.NoError(t, err, fault)
	}
}
