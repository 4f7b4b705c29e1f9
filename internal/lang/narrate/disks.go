package narrate

import (
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/phrase"
)

// Disks is a table of every log directory.
func Disks(c *isrsim.Cluster) string {
	var t table
	t.row("BROKER", "DIR", "LOGS", "USED", "SIZE", "")
	for _, b := range c.Brokers() {
		dirs, _ := c.LogDirs(b.ID) // it has just been listed
		for _, dir := range dirs {
			size := "-"
			if dir.Size > 0 {
				size = phrase.Size(dir.Size)
			}
			t.row(b.ID, dir.Number, len(dir.Partitions), phrase.Size(dir.Used), size, dirTrouble(dir))
		}
	}
	return t.String()
}

func dirTrouble(dir isrsim.LogDir) string {
	switch {
	case dir.Failed:
		return "failed"
	case dir.Detached:
		return "detached"
	case dir.Full:
		return "full"
	case dir.Offline:
		return "was full, and is offline until a restart"
	}
	return ""
}

// diskTrouble says what is wrong with a replica's log directory, if anything.
func diskTrouble(c *isrsim.Cluster, p isrsim.PartitionState, r isrsim.ReplicaState) string {
	if !slices.Contains(p.OfflineReplicas, r.Broker) {
		return ""
	}
	dirs, _ := c.LogDirs(r.Broker)
	switch {
	case r.Dir > 0 && dirs[r.Dir-1].Full:
		return "its disk is full"
	case r.Dir > 0 && dirs[r.Dir-1].Offline, r.Dir == 0 && len(dirs) > 1 && slices.ContainsFunc(dirs, func(dir isrsim.LogDir) bool { return dir.Offline }):
		return "its log directory is offline"
	}
	return ""
}
