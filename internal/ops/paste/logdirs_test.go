package paste

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/ops/doctor"
)

func TestAnOfflineDirectoryHasTheReplicasThatAreNotListed(t *testing.T) {
	text := fixture(t, "offline-dir.txt")
	offline := func(texts ...string) (all []ids) {
		for _, p := range read(t, texts...).Partitions {
			all = append(all, p.Offline)
		}
		return all
	}
	assert.Equal(t, []ids{nil, {1}, {1}}, offline(text))
	assert.Equal(t, []ids{nil, nil, nil}, offline(text, `{"brokers":[{"broker":1,"logDirs":[{"error":null,"logDir":"/data/2/kafka"}]}]}`), "a later run stands")
	otherTopic := strings.NewReplacer("--broker-list 1", "--topic-list other", "orders-0", "other-0").Replace(text)
	assert.Equal(t, []ids{nil, nil, nil, nil}, offline(otherTopic))

	_, err := Read([]File{{"f", strings.Replace(text, "KafkaStorageException", "UnknownServerException", 1)}}, Options{})
	assert.ErrorContains(t, err, `f:9: broker 1 could not describe "/data/2/kafka"`)
}

func TestOnlyDfTellsAFullDirectoryFromAFailedOne(t *testing.T) {
	const root = "Filesystem Size Used Avail Use% Mounted on\n/dev/sda1 20G 20G 0 100% /\n"
	for df, want := range map[string][]string{
		"":                                       {doctor.DiskFailed, doctor.DiskFull},
		"/dev/sdb1  1.8T  1.7T  0 100% /data/22": {doctor.DiskFailed, doctor.DiskFull},
		"/dev/sdb1  1,8T  1,7T  0 100% /data/2":  {doctor.DiskFull},
		root + "/dev/sdb1 ext4 1921725720 21725720 1800000000 2% /data/2": {doctor.DiskFailed},
	} {
		findings := doctor.Diagnose(read(t, fixture(t, "offline-dir.txt")+df)).Findings
		require.NotEmpty(t, findings)
		assert.Equal(t, want, append([]string{findings[0].Cause}, findings[0].Candidates...), df)
		assert.Equal(t, want[0] == doctor.DiskFailed, strings.Contains(findings[0].Fix, "last in sync for orders-2"))
	}
}
