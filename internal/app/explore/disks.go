package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// giveDirs gives drawn brokers two log directories if one may fail. Where they cannot
// have them, "all" goes without that fault, and a list that names it is refused.
func (s *Space) giveDirs() error {
	if !s.has(FailDir) || s.cluster.Dirs > 1 {
		return nil
	}
	_, err := isrsim.Config{Kafka: s.cluster.Kafka, Metadata: s.cluster.Metadata, Settings: s.cluster.Settings, Dirs: 2}.Check()
	if err == nil && s.Base != nil {
		err = errors.New("the base scenario has one: add dirs=2 to its cluster line")
	}
	switch {
	case err == nil:
		if s.cluster.Dirs = 2; s.Profile.Metadata() == kafka.KRaft { // or the loss of the first would only halt the broker
			s.cluster.Settings = merged(kafka.Settings{metadataLogDir: "/metadata"}, s.cluster.Settings)
		}
	case len(s.Faults) < len(allFaults):
		return fmt.Errorf("the fault %s needs several log directories: %w", FailDir, err)
	default:
		s.Faults = slices.DeleteFunc(slices.Clone(s.Faults), func(f Fault) bool { return f == FailDir })
	}
	return nil
}

const metadataLogDir = "metadata.log.dir"

// breakDisk fills, destroys or detaches the directory in which a broker has this move's partition.
func (g *Generator) breakDisk(id kafka.BrokerID, fault Fault) bool {
	dirs, err := g.run.Cluster().LogDirs(id)
	if err != nil {
		return false
	}
	replica, _ := g.run.Cluster().Partition(g.partition).Replica(id) // without one, the first will do
	dir, disk := dirs[max(replica.Dir, 1)-1], &script.Disk{Broker: id}
	if len(dirs) > 1 {
		disk.Dir = dir.Number
	}
	if fault == FailDir {
		disk.Detach = g.run.status(id) == isrsim.Down && pick(g.source, false, true)
		disk.Fail = !disk.Detach
		return g.run.Do(disk)
	}
	// It is full at once, or has just too little room for the next write.
	disk.Size = new(pick(g.source, 1, dir.Used+1))
	filled := g.run.Do(disk)
	g.mayWrite()
	return filled
}

// brokenDirs returns those of a broker's directories that the run's kinds of fault have struck.
func (r *Run) brokenDirs(id kafka.BrokerID) []isrsim.LogDir {
	if !r.space.has(Fill) && !r.space.has(FailDir) {
		return nil
	}
	dirs, _ := r.Cluster().LogDirs(id)
	return slices.DeleteFunc(dirs, func(dir isrsim.LogDir) bool {
		return !dir.Offline && !dir.Detached && (dir.Size == 0 || dir.Size-dir.Used > 1) // a base scenario's sizes stay until they are reached
	})
}

// mendDisks makes room, attaches, and replaces what has failed. A broker takes a directory back only when it starts, so it may be left down.
func (r *Run) mendDisks(id kafka.BrokerID) {
	for _, dir := range r.brokenDirs(id) {
		number := dir.Number
		if r.engine().Setup().Dirs <= 1 {
			number = isrsim.AllDirs
		}
		if dir.Offline && r.status(id) != isrsim.Down {
			halt := event.Stop
			if r.status(id) == isrsim.Paused || len(r.network) > 0 || r.Cluster().StoreStatus() != isrsim.Running { // a stop might wait for ever
				halt = event.Crash
			}
			r.Do(&script.Fault{Kind: halt, Broker: id})
		}
		if dir.Size > 0 {
			r.Do(&script.Disk{Broker: id, Dir: number, Size: new(int64)})
		}
		if dir.Detached {
			r.Do(&script.Disk{Broker: id, Dir: number, Attach: true})
		}
		if dir.Failed {
			r.Do(&script.Disk{Broker: id, Dir: number, Wipe: true})
		}
	}
}

// replacesFailedDir reports whether a command only wipes what is lost already.
func (r *Run) replacesFailedDir(command script.Command) bool {
	c, ok := command.(*script.Disk)
	return ok && c.Wipe && slices.ContainsFunc(r.brokenDirs(c.Broker), func(dir isrsim.LogDir) bool { return dir.Failed && dir.Number == c.Dir })
}

// Writeback says whether a finding that has a power loss depends on the operating system never writing back.
type Writeback string

// The verdicts on writeback. A finding has none until it is minimised, nor without a power loss.
const (
	DespiteWriteback Writeback = "despite-writeback"
	NeedsNoWriteback Writeback = "needs-no-writeback"
)

func (f *Finding) cluster() *script.Cluster { return f.setup[0].(*script.Cluster) }

func (f *Finding) losesPower() bool {
	return slices.ContainsFunc(slices.Concat(f.setup, f.faults), func(command script.Command) bool {
		c, ok := command.(*script.Fault)
		return ok && c.Kind == event.PowerOff
	})
}

// withWriteback returns the finding as it is on Linux, which is the graver one, or nil if it does not happen there.
func (f *Finding) withWriteback(ctx context.Context) *Finding {
	if f.cluster().Writeback > 0 {
		return f
	}
	linux := edited(f.cluster(), func(c *script.Cluster) { c.Writeback = script.LinuxWriteback })
	return f.replay(ctx, spliced(f.setup, 0, 1, linux), f.faults)
}

// preferWriteback moves to a system that writes back, if the finding allows. It returns the verdict on the best one.
func (m *minimiser) preferWriteback() Writeback {
	if !m.best.losesPower() {
		return ""
	}
	f := m.best.withWriteback(m.ctx)
	switch {
	case m.ctx.Err() != nil:
		return ""
	case f == nil:
		return NeedsNoWriteback
	case f.Flaw != m.best.Flaw || m.keep != nil && !m.keep(f):
		return "" // it breaks the invariant in another way
	}
	m.best = f
	return DespiteWriteback
}

// simplifyDisks tries a cluster without the writeback or the directories that were drawn, if no fault has a use for them.
func (m *minimiser) simplifyDisks(tryCluster func(func(*script.Cluster)) bool) bool {
	space, cluster := m.best.space, m.best.cluster()
	namesDir := slices.ContainsFunc(m.best.faults, func(command script.Command) bool {
		c, ok := command.(*script.Disk)
		return ok && c.Dir > 0
	})
	return cluster.Writeback != space.cluster.Writeback && !m.best.losesPower() && tryCluster(func(c *script.Cluster) { c.Writeback = 0 }) ||
		cluster.Dirs > 1 && space.Base == nil && !namesDir && tryCluster(func(c *script.Cluster) {
			if c.Dirs, c.Settings = 0, merged(c.Settings, nil); space.Settings[metadataLogDir] == "" {
				delete(c.Settings, metadataLogDir)
			}
		})
}

func (f *Finding) aboutWriteback() string {
	switch f.Writeback {
	case DespiteWriteback:
		return fmt.Sprintf("This happens even though the system writes out pages older than %v (writeback).", f.cluster().Writeback)
	case NeedsNoWriteback:
		return fmt.Sprintf("This schedule needs a system that keeps pages unwritten for longer than Linux does: with writeback=%v it does not happen. Another may.", script.LinuxWriteback)
	}
	return ""
}
