package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func TestFillAndStall(t *testing.T) {
	for name, text := range map[string]string{
		"filler is lost, though never acknowledged": `topic t replicas=1
			fill t size=1GiB
			expect t-0 leo=65536 hw=65536
			expect acked=0 lost=0
			disk 1 fail
			expect acked=0 lost=65536`,
		"it survives a loss of power": `topic t replicas=1,2
			fill t size=1GiB
			poweroff 1,2
			start 1,2
			wait 2m
			expect t-0 isr=1,2 hw=65536
			expect lost=0`,
		"what was never committed is not lost": `topic t replicas=1,2
			stall 2 partitions=t-0
			fill t size=1MiB held=2:512KiB
			expect t-0 leo=64 hw=32
			crash 1
			wait 1m
			expect t-0 leader=2 leo=32
			expect lost=0`,
		"a stall outlasts a restart, and ends with heal": `topic t replicas=1,2/1,2
			stall 2 partitions=t-0
			fill t size=10MB
			restart 2
			wait 2m
			expect t-0 isr=1
			expect t-1 isr=1,2
			heal
			wait until t-0 isr=1,2 within=10s`,
		"a truncation cuts it between batches": `topic t replicas=1,2 unclean.leader.election.enable=true
			stall 2 partitions=t-0
			fill t size=1MiB held=2:512KiB
			wait 1m
			produce t-0
			crash 1
			wait until t-0 leader=2
			start 1
			wait until t-0 isr=1,2
			expect t-0@1 leo=32
			expect lost=33`,
		"a consumer reads it, and the cleaner keeps it": `topic t replicas=1,2 cleanup.policy=compact segment.bytes=1048576 min.cleanable.dirty.ratio=0.01
			fill t size=10MiB
			produce t-0 count=400 size=10KB distinct-keys=2
			wait 1m
			consume t-0 group=g
			wait until consumer g read>=640
			expect t-0 leo=1040
			expect lost=0 violation=none`,
	} {
		for _, release := range []string{"0.10.2", "2.8", "4.4"} {
			if release == "0.10.2" && strings.Contains(name, "cleaner") {
				continue
			}
			parsed, err := script.Parse(name, strings.NewReader("cluster kafka="+release+"\n"+text))
			require.NoError(t, err)
			_, err = parsed.Run(t.Context(), script.Options{})
			require.NoError(t, err, release)
		}
	}
}
