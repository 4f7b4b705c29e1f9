package doctor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
