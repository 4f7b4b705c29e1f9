package importer

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// dir is a log directory, with the replicas that it is to hold.
type dir struct {
	snapshot.Dir
	holding []*partition
}

// findDirs numbers each broker's directories. Those online come first, since under KRaft the first has the metadata log.
func (b *builder) findDirs() {
	b.dirs, b.dirCount = map[kafka.BrokerID][]*dir{}, 1
	for id, known := range b.snapshot.Brokers {
		var online, offline []*dir
		for _, d := range known.Dirs {
			if d.Offline {
				offline = append(offline, &dir{Dir: d})
			} else {
				online = append(online, &dir{Dir: d})
			}
		}
		if online == nil && offline != nil && !slices.Contains(b.down, id) {
			online = []*dir{{}} // it would not be up without one
		}
		b.dirs[id] = append(online, offline...)
		b.dirCount = max(b.dirCount, len(b.dirs[id]))
	}
	if b.dirCount > 1 && (b.dirCount > limit.Dirs || !b.profile.Has(rule.OfflineDirs) || !b.onZooKeeper() && !b.profile.Has(rule.DirAssignments)) {
		b.caveat("Log directories are not rebuilt, since a broker of this release cannot be simulated with %d. A replica in one that is offline counts as behind.", b.dirCount)
		b.dirs, b.dirCount = nil, 1
	}
	fewer := slices.DeleteFunc(slices.Clone(b.ids), func(id kafka.BrokerID) bool { return len(b.dirs[id]) == b.dirCount })
	if b.dirCount > 1 && len(fewer) > 0 {
		b.caveat("Every broker has %d log directories, though fewer are shown for %s. The others have no limit on their size.", b.dirCount, phrase.Brokers(fewer))
	}
}

// inOfflineDir reports whether a replica is to end in a directory that is offline.
func (b *builder) inOfflineDir(p *partition, id kafka.BrokerID) bool {
	return p.pasted != nil && slices.Contains(p.pasted.Offline, id) && b.degraded(id)
}

// placeLogs puts each log in the directory that shows it. Kafka does not say what an offline one has.
func (b *builder) placeLogs() {
	shown := map[kafka.BrokerID]map[kafka.TopicPartition]*dir{}
	for id, dirs := range b.dirs {
		shown[id] = map[kafka.TopicPartition]*dir{}
		for _, d := range dirs {
			for _, tp := range d.Partitions {
				shown[id][tp] = d
			}
		}
	}
	for _, p := range b.partitions {
		for _, id := range p.replicas() {
			dirs, d := b.dirs[id], shown[id][p.id]
			switch {
			case len(dirs) == 0:
				continue
			case d != nil:
			case b.inOfflineDir(p, id):
				d = dirs[len(dirs)-1]
			default:
				d = dirs[0]
				for _, other := range dirs {
					if !other.Offline && len(other.holding) < len(d.holding) {
						d = other
					}
				}
			}
			d.holding = append(d.holding, p)
		}
	}
	b.section("The directory of each log.")
	for _, id := range b.ids {
		for n := 0; b.dirCount > 1 && n < len(b.dirs[id]); n++ {
			for some := range slices.Chunk(b.dirs[id][n].holding, namesPerLine) {
				b.add(&script.Disk{Broker: id, Dir: n + 1, Prefer: names(some)})
			}
		}
	}
}

func (d *dir) bytes(on kafka.BrokerID) (sum int64) {
	for _, p := range d.holding {
		sum += p.holds(on)
	}
	return sum
}

// degraded reports whether a broker has a directory that is offline.
func (b *builder) degraded(id kafka.BrokerID) bool {
	return slices.ContainsFunc(b.dirs[id], func(d *dir) bool { return d.Offline })
}

// failDirs takes a broker's directories offline that are.
func (b *builder) failDirs(id kafka.BrokerID) {
	for n, d := range b.dirs[id] {
		switch {
		case !d.Offline:
		case d.Filled == snapshot.Yes && d.bytes(id) > 0:
			b.add(&script.Disk{Broker: id, Dir: n + 1, Size: new(d.bytes(id))})
		default:
			if b.add(&script.Disk{Broker: id, Dir: n + 1, Fail: true}); d.Filled != snapshot.No {
				b.caveat("Nothing shows that %s on broker %v is only full, so it is taken to have lost its logs.", d.Path, id)
			}
		}
	}
}

// sizeDirs gives each directory as much free room as it has.
func (b *builder) sizeDirs() {
	b.section("The log directories' sizes, less the files that are not these logs.")
	for _, id := range b.ids {
		for n, d := range b.dirs[id] {
			if logs := d.bytes(id); d.Size > 0 && !d.Offline {
				b.add(&script.Disk{Broker: id, Dir: n + 1, Size: new(min(logs+max(d.Size-max(d.Used, logs), tokenBytes), limit.FillBytes))})
			}
		}
	}
}
