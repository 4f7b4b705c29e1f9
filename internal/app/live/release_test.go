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
		takes, others := &kversion.Versions{}, kmsg.LeaderAndISR
		if snapshot.OnZooKeeper(p) {
			others = kmsg.DescribeQuorum
		}
		requests()[p.Version()].EachMaxKeyVersion(func(key, most int16) {
			if key != others.Int16() {
				takes.SetMaxKeyVersion(key, most)
			}
		})
		fitting := releasesOf(all, takes)
		assert.Contains(t, fitting, p, "%v: %v", p.Version(), fitting)
		assert.LessOrEqual(t, len(fitting), 8, "%v: %v", p.Version(), fitting)
	}
}
