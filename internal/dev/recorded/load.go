package recorded

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/kafka"
)

// How many records a load writes depends on the host. So once one has run, a count is compared only with zero,
// and a log only with its leader's.

func (h *History) count(n int64) string {
	if n > 0 && len(h.Loaded) > 0 {
		return "some"
	}
	return strconv.FormatInt(n, 10)
}

// loads reports whether a list of targets has a partition.
func loads(targets []string, tp kafka.TopicPartition) bool {
	return slices.Contains(targets, tp.Topic) || slices.Contains(targets, tp.String())
}

// loadedFacts has the epochs of each log's records, and whether it equals the leader's. A log that is being written has none.
func (h *History) loadedFacts(p Partition, facts map[string]string) {
	if loads(h.Loading, p.ID) {
		return
	}
	leader := slices.IndexFunc(p.Logs, func(l Log) bool { return l.Broker == p.Leader })
	for _, l := range p.Logs {
		var epochs []string
		for _, r := range l.Records {
			epochs = append(epochs, strconv.Itoa(int(r.Epoch)))
		}
		facts[p.ID.String()+"@"+l.Broker.String()] = fmt.Sprintf("written-in=%s as-leader=%t committed=%t",
			list(slices.Compact(epochs)), leader >= 0 && slices.Equal(l.Records, p.Logs[leader].Records), l.HW == l.LEO)
	}
}
