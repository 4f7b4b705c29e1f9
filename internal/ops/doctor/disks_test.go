package doctor_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

func (r rig) play(format string, args ...any) {
	for line := range strings.SplitSeq(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n") {
		r.do("%s", line)
	}
}

// obeyAboutDisks follows the one finding with a cause, after which none may be left.
func (r rig) obeyAboutDisks(cause string) {
	findings := r.findings(cause)
	require.Len(r.t, findings, 1)
	r.obey(findings[0].Fix)
	r.do("wait 2m")
	assert.Empty(r.t, r.Cluster().Diagnose())
}

func TestTheFixOfADiskMendsAllThatFollowsFromIt(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		for _, c := range []struct{ dirs, fault, cause string }{
			{"1", "size=1", doctor.DiskFull}, {"2", "size=1 dir=2", doctor.DiskFull}, {"1", "fail", doctor.DiskFailed}, {"2", "fail dir=2", doctor.DiskFailed},
		} {
			r := newRig(t)
			r.play("cluster kafka=%s controller=3 dirs=%s\ntopic a replicas=1,2\ntopic t replicas=1,2,3\nproduce t-0\nwait 1s\ndisk 1 %s\nwait 1m", version, c.dirs, c.fault)
			assert.Contains(t, r.findings(doctor.UnderReplicated)[0].Fix, "Mend the offline log directory of broker 1")
			r.obeyAboutDisks(c.cause)
			require.NoError(t, r.Close())
		}
	}
}

func TestADiskThatHasRoomAgainNeedsOnlyARestart(t *testing.T) {
	r := newRig(t)
	defer func() { require.NoError(t, r.Close()) }()
	r.play("cluster dirs=2\ntopic a replicas=1\ntopic t replicas=1\nproduce t-0\nwait 1s\ndisk 1 size=1 dir=2\nwait 1s\ndisk 1 size=1GB")
	assert.NotContains(t, r.findings(doctor.DiskFull)[0].Fix, "Make room")
	r.obeyAboutDisks(doctor.DiskFull)
}

func TestAMoveIsToldOfOnlyIfItWillNotFit(t *testing.T) {
	for size, fits := range map[string]bool{"19MB": false, "21MB": true} {
		r := newRig(t)
		r.play("cluster\ntopic t replicas=1\nproduce t-0 count=200 size=100KB\ndisk 2 size=%s\nreassign t-0 replicas=2 throttle=1MB\nwait 2s", size)
		assert.Equal(t, fits, len(r.causes(doctor.DiskTooSmall)) == 0)
		r.do("wait 2m")
		assert.Equal(t, fits, len(r.causes(doctor.DiskFull)) == 0)
		require.NoError(t, r.Close())
	}
}

// The broker has less room than a file takes, and the other replicas would hide what a start costs.
func TestAStartThatWouldEmptyASegmentIsWithheld(t *testing.T) {
	for version, empties := range map[string]bool{"3.9": false, "4.4": true} {
		r := newRig(t)
		r.play("cluster kafka=%s metadata=kraft metadata.log.dir=/m\ntopic t replicas=1,2,3\nproduce t-0\ncrash 1\ndisk 1 size=2000\nwait 1m", version)
		fix := r.findings(doctor.UnderReplicated)[0].Fix
		assert.Equal(t, empties, strings.Contains(fix, "# Withheld (start broker 1). Tried: it starts a broker on a full disk, which then deletes its newest segment of t-0."), fix)
		r.Cluster().Listen(func(e event.Event) { assert.NotContains(t, fmt.Sprintf("%T", e), "Truncated") })
		r.obeyAboutDisks(doctor.UnderReplicated)
		require.NoError(t, r.Close())
	}
}

// A paste cannot show why a broker is down. So the warning must come wherever the start would lose records.
func TestAPasteWarnsOfAFullDiskWhereAStartOnItLosesRecords(t *testing.T) {
	for _, version := range []string{"3.9", "4.0", "4.4"} {
		r := newRig(t)
		r.play("cluster kafka=%s metadata=kraft metadata.log.dir=/m\ntopic t replicas=1\nproduce t-0\ndisk 1 size=1\nwait 1m", version)
		pasted, simulated := doctor.Diagnose(r.paste("", 0)).Findings[0].Fix, r.findings(doctor.DiskFull)[0].Fix
		r.play("start 1\nwait 1m")
		loses := r.Cluster().Totals().Lost > 0
		assert.Equal(t, version != "3.9", loses)
		assert.Equal(t, loses, regexp.MustCompile(`(?s)starts on a full disk.*\ndf -h\n# Start broker 1`).MatchString(pasted), pasted)
		assert.Equal(t, loses, strings.HasPrefix(simulated, "# CAREFUL: while"), simulated)
		require.NoError(t, r.Close())
	}
}
