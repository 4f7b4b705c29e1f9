package film

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachBrokerShowsWhatIsWrongWithItsDisk(t *testing.T) {
	cluster, _ := record(t, `cluster brokers=5 dirs=2 metadata.log.dir=/metadata
		topic t replicas=1,2,3,4,5
		disk 1 size=1GB
		disk 2 size=10
		disk 3 fail dir=2
		disk 4 fail
		disk 5 rate=1MB
		produce t-0 acks=1
		wait 1s`, Options{}).ending()
	var labels []string
	for _, b := range cluster.Brokers {
		labels = append(labels, b.Disk)
	}
	assert.Equal(t, []string{"", "disk full", "a disk failed", "disk failed", "slow disk"}, labels)
}
