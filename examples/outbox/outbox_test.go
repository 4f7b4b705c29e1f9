package outbox

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/isrtest"
	"github.com/isrsim/isrsim/kafka"
)

// A fixed seed makes the property repeat, unless RAPID_SEED or -rapid.seed chooses another.
func init() {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1") // a valid number cannot fail
	}
}

var bug = flag.Bool("bug", false, "put the bug in TestEveryOrderArrives, to see it fail")

func everyOrderArrives(trustTimeouts bool) func(*rapid.T) {
	return func(t *rapid.T) {
		h := isrtest.New(t, isrtest.Config{Partitions: 1, Settings: kafka.Settings{"rule.cures": "on"}})
		app := &relay{partition: h.Partition, trustTimeouts: trustTimeouts}
		var orders []string
		t.Repeat(h.Actions(map[string]func(*rapid.T){
			"order": func(*rapid.T) {
				orders = append(orders, fmt.Sprint("order-", len(orders)+1))
				app.outbox = append(app.outbox, orders[len(orders)-1])
			},
			"poll": func(t *rapid.T) { _ = app.poll(t.Context()) }, // a poll may fail while Kafka is hurt
		}))

		h.Recover(t)
		// A connection may still be in TCP's backoff, so the relay gets two minutes.
		for deadline := h.Cluster.Now() + 2*time.Minute; app.poll(t.Context()) != nil && h.Cluster.Now() < deadline; {
			require.NoError(t, h.Cluster.Wait(t.Context(), time.Second))
		}
		h.Invariant("every-order-arrives", func() error {
			if arrived := firstArrivals(t, h.Partition); !slices.Equal(arrived, orders) {
				return fmt.Errorf("the orders are %v, and the topic has %v", orders, arrived)
			}
			return nil
		})
		h.Check(t)
	}
}

// firstArrivals reads a partition as a consumer that drops duplicates does.
func firstArrivals(t *rapid.T, p *isrsim.Partition) (values []string) {
	for offset := int64(0); ; {
		fetched, err := p.Fetch(t.Context(), isrsim.Fetch{Offset: offset})
		require.NoError(t, err)
		if len(fetched.Records) == 0 {
			return values
		}
		for _, record := range fetched.Records {
			if offset = record.Offset + 1; !slices.Contains(values, string(record.Value)) {
				values = append(values, string(record.Value))
			}
		}
	}
}

func TestEveryOrderArrives(t *testing.T) { rapid.Check(t, everyOrderArrives(*bug)) }

func FuzzEveryOrderArrives(f *testing.F) { isrtest.Fuzz(f, everyOrderArrives(*bug)) }

// With the bug the property fails, so it runs in a process of its own.
func TestThePropertyFindsTheBug(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), os.Args[0],
		"-test.run=^TestEveryOrderArrives$", "-bug", "-rapid.nofailfile", "-rapid.shrinktime=0s").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "every-order-arrives: the orders are")
	assert.Contains(t, string(output), "is dropped")
}
