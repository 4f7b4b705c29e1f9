package live

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func TestEachReleaseIsToldByItsRequests(t *testing.T) {
	all := snapshot.AllReleases()
	for _, p := range all[len(all.Where(func(p *kafka.Profile) bool { return !requests()[p.Version()].HasKey(kmsg.ApiVersions.Int16()) })):] {
		takes := &kversion.Versions{}
		if !snapshot.OnZooKeeper(p) {
			takes.SetMaxKeyVersion(kmsg.DescribeQuorum.Int16(), 1)
		}
		requests()[p.Version()].EachMaxKeyVersion(func(key, most int16) {
			if key != kmsg.LeaderAndISR.Int16() || snapshot.OnZooKeeper(p) {
				takes.SetMaxKeyVersion(key, most)
			}
		})
		fitting := releasesOf(all, takes)
		assert.Contains(t, fitting, p, "%v: %v", p.Version(), fitting)
		assert.Equal(t, snapshot.Known(snapshot.OnZooKeeper(p)), fitting.Ask(snapshot.OnZooKeeper), "%v: %v", p.Version(), fitting)
		assert.LessOrEqual(t, len(fitting), 8, "%v: %v", p.Version(), fitting)
	}
}
