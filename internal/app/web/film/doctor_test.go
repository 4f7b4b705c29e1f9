package film

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func TestAFixIsTriedAtACaptionAndAtTheEnd(t *testing.T) {
	r := record(t, `cluster brokers=3
topic t replicas=1,2
produce t-0 count=20000 size=1KiB batch=1000
reassign t-0 replicas=1,3 throttle=1MB
wait 2s
# It is on its way.
crash 3
wait 1m
`, Options{})
	var atCaption []Finding
	for _, frame := range r.Frames {
		if p := frame.Partitions["t-0"]; p != nil && (frame.Line < 7 || frame.Line == 7 && frame.Opens) {
			atCaption = p.Findings
		}
	}
	require.Len(t, atCaption, 1)
	assert.Regexp(t, `about \d+ seconds`, atCaption[0].Evidence+atCaption[0].Fix, "the time left comes from the engine")

	_, p := r.ending()
	require.Len(t, p.Findings, 1)
	assert.Contains(t, p.Findings[0].Fix, "\nkafka-server-start.sh")
	assert.Contains(t, p.Findings[0].Fix, "# Tried: ")
}

func TestTheDoctorSaysOnThePageWhatItSaysInATerminal(t *testing.T) {
	for _, version := range []string{"2.3", "4.4"} {
		text := "cluster brokers=3 kafka=" + version + "\ntopic t replicas=1,2,3 min.insync.replicas=2\nproduce t-0 count=5\nwait 1m\ncrash 2,3\nwait 1m\nshow doctor\n"
		var terminal, page strings.Builder
		_, err := parse(t, text).Run(t.Context(), script.Options{Output: &terminal, Quiet: true})
		require.NoError(t, err)
		for _, frame := range record(t, text, Options{}).Frames {
			page.WriteString(frame.Output)
		}
		require.Contains(t, page.String(), "# Tried: ")
		assert.Contains(t, terminal.String(), page.String())
	}
}
