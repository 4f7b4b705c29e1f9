package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// DiskConfig is what a machine is built with. The zero value is one log directory, no writeback and instant recovery.
type DiskConfig struct {
	Dirs         int
	Writeback    time.Duration
	RecoveryRate int64 // bytes a second in each directory
}

// Disk is a broker's log directories, with the machine's page cache in front of
// them. It outlives the broker's process, so a crash alone loses no record.
type Disk struct {
	DiskConfig
	broker kafka.BrokerID
	dirs   []*dir
	logs   partmap.Map[storedLog]
	rate   int64
	sized  bool // some directory has been given a size
	// preferred has the directory in which each of some logs is to be created.
	preferred map[kafka.TopicPartition]*dir
	// staleStarts has the start that is on disk, for each log whose own has risen since.
	staleStarts map[kafka.TopicPartition]int64
}

// dir is one log directory, on a file system of its own.
type dir struct {
	control.Dir
	space
	logs   int
	failed bool
	// detached keeps its logs, but cannot be read.
	detached bool
	// offline is the verdict of the broker's latest process, which never takes it back.
	offline bool
	// clean is the mark of a clean shutdown, and cleanEpoch the broker epoch in it.
	clean      bool
	cleanEpoch int64
	// duplicate is a partition of which it still has files, although the broker has made the log anew elsewhere.
	duplicate *kafka.TopicPartition
}

type storedLog struct {
	log     log.Log
	topicID int64
	dir     *dir
	tally   *tally // nil until a size or writeback needs it
	// snapshot is the LEO at the latest start, which left a producer snapshot there.
	snapshot int64
}

// NewDisk returns a blank disk.
func NewDisk(broker kafka.BrokerID, config DiskConfig) *Disk {
	d := &Disk{DiskConfig: config, broker: broker}
	for n := range max(config.Dirs, 1) {
		d.dirs = append(d.dirs, &dir{Dir: control.Dir{Number: n + 1}})
	}
	return d
}

// Log returns a partition's log, even if its directory is offline, or nil.
func (d *Disk) Log(tp kafka.TopicPartition) *log.Log {
	if stored := d.logs.Get(tp); stored != nil {
		return &stored.log
	}
	return nil
}

// DirOf returns the number of the directory that has a partition's log, or 0.
func (d *Disk) DirOf(tp kafka.TopicPartition) int {
	if stored := d.logs.Get(tp); stored != nil {
		return stored.dir.Number
	}
	return 0
}

// HasTopic reports whether a directory that is online has a log of any of a topic's partitions.
func (d *Disk) HasTopic(name string) bool {
	ofTopic := func(tp kafka.TopicPartition) bool { return tp.Topic == name }
	return d.logs.HasTopic(name) && (!d.degraded() || slices.ContainsFunc(d.onlinePartitions(), ofTopic))
}

// Partitions lists the logs in order.
func (d *Disk) Partitions() []kafka.TopicPartition { return d.logs.Names() }

func (d *Disk) onlinePartitions() []kafka.TopicPartition {
	if !d.degraded() {
		return d.Partitions()
	}
	return slices.DeleteFunc(d.Partitions(), func(tp kafka.TopicPartition) bool { return d.logs.Get(tp).dir.offline })
}

func (d *Disk) degraded() bool {
	return slices.ContainsFunc(d.dirs, func(dir *dir) bool { return dir.offline })
}

// Batches returns how many batches the logs hold.
func (d *Disk) Batches() (n int) {
	for stored := range d.logs.Unordered() {
		n += stored.log.Batches()
	}
	return n
}

// DirState has the fields of isrsim.LogDir, which explains them.
type DirState struct {
	Number                int
	Offline, Failed, Full bool
	Detached              bool
	Size, Used            int64
	Partitions            []kafka.TopicPartition
}

// States returns each directory as it is now.
func (d *Disk) States() []DirState {
	states := make([]DirState, len(d.dirs))
	for i, dir := range d.dirs {
		states[i] = DirState{Number: dir.Number, Offline: dir.offline, Failed: dir.failed, Detached: dir.detached, Size: dir.size, Used: dir.deleted}
	}
	d.each(func(id event.Replica, stored *storedLog) {
		state := &states[stored.dir.Number-1]
		state.Partitions, state.Used = append(state.Partitions, id.Partition), state.Used+stored.log.Size()
	})
	for i, dir := range d.dirs {
		states[i].Full = dir.staysFull(states[i].Used - dir.deleted)
	}
	return states
}

// Plain reports whether no directory has a size or is offline.
func (d *Disk) Plain() bool { return !d.sized && !d.degraded() }

// Describe returns what the broker answers to DescribeLogDirs.
func (d *Disk) Describe() (dirs []protocol.LogDir) {
	for _, state := range d.States() {
		dir := protocol.LogDir{Path: protocol.LogDirPath(state.Number, len(d.dirs)), Total: -1, Usable: -1}
		if state.Offline {
			dir.Err, state.Partitions = kafka.ErrKafkaStorageError, nil
		} else if state.Size > 0 {
			dir.Total, dir.Usable = state.Size, max(state.Size-state.Used, 0)
		}
		for _, tp := range state.Partitions {
			dir.Logs = append(dir.Logs, protocol.LogSize{Partition: tp, Bytes: d.Log(tp).Size()})
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// Rate returns the limit on appends in bytes a second, or 0.
func (d *Disk) Rate() int64 { return d.rate }

// SetRate limits appends, to all directories together, to so many bytes a second; 0 lifts
// the limit. If the broker is running, call [Broker.DiskRateChanged] next.
func (d *Disk) SetRate(bytesPerSecond int64) { d.rate = bytesPerSecond }

// Flush writes the page cache out.
func (d *Disk) Flush(now time.Duration, emit func(event.Event)) {
	d.flush(d.Partitions(), now, emit)
}

func (d *Disk) flush(partitions []kafka.TopicPartition, now time.Duration, emit func(event.Event)) {
	for _, tp := range partitions {
		l := d.Log(tp)
		flushed := l.RecoveryPoint()
		if l.Flush(now); l.RecoveryPoint() > flushed {
			emit(&event.Flushed{Replica: event.Replica{Partition: tp, Broker: d.broker}, To: l.RecoveryPoint()})
		}
	}
}

// AllDirs stands for every directory, where a method takes the number of one.
const AllDirs = 0

func (d *Disk) chosen(number int) []*dir {
	if number == AllDirs {
		return d.dirs
	}
	return d.dirs[number-1 : number]
}

// Fail loses all that a directory has, and leaves it unusable. If the broker is up, call [Broker.LoseDir] first.
func (d *Disk) Fail(number int, emit func(event.Event)) {
	d.empty(number, emit)
	for _, dir := range d.chosen(number) {
		dir.failed, dir.offline = true, true
	}
}

// Wipe replaces a directory with a blank one of the same size. The broker must be down.
func (d *Disk) Wipe(number int, emit func(event.Event)) {
	d.empty(number, emit)
	for _, dir := range d.chosen(number) {
		dir.Replaced++
	}
}

// SetDetached makes a directory unreadable, or readable again with all that it had. The broker must be down.
func (d *Disk) SetDetached(number int, detached bool) {
	for _, dir := range d.chosen(number) {
		dir.detached = detached
	}
}

func (d *Disk) empty(number int, emit func(event.Event)) {
	d.each(func(id event.Replica, stored *storedLog) {
		if number == AllDirs || stored.dir.Number == number {
			d.discard(id.Partition, event.DiskLost, emit)
		}
	})
	for _, old := range d.chosen(number) {
		*old = dir{Dir: old.Dir, space: space{size: old.size}}
	}
}

// Prefer names the directory for a log that the disk does not have yet, as Kafka's AlterReplicaLogDirs does.
func (d *Disk) Prefer(tp kafka.TopicPartition, number int) {
	if d.preferred == nil {
		d.preferred = map[kafka.TopicPartition]*dir{}
	}
	d.preferred[tp] = d.dirs[number-1]
}

// create starts a log in its preferred directory, or else in the online one that has the fewest. Kafka does not look at how full they are.
func (d *Disk) create(tp kafka.TopicPartition, topicID int64, l *log.Log) *storedLog {
	stored := &storedLog{log: *l, topicID: topicID}
	for _, dir := range d.dirs {
		if stored.dir == nil || !dir.offline && (stored.dir.offline || dir.logs < stored.dir.logs) {
			stored.dir = dir
		}
	}
	if dir := d.preferred[tp]; dir != nil && !dir.offline {
		stored.dir = dir
	}
	delete(d.preferred, tp)
	stored.dir.logs++
	d.logs.Set(tp, stored)
	return stored
}

func (d *Disk) discard(tp kafka.TopicPartition, cause event.DiscardCause, emit func(event.Event)) {
	stored := d.logs.Get(tp)
	d.logs.Delete(tp)
	delete(d.staleStarts, tp)
	if stored.dir.logs--; stored.tally != nil {
		stored.dir.live -= stored.tally.bytes
	}
	emit(&event.LogDiscarded{Replica: event.Replica{Partition: tp, Broker: d.broker}, Start: stored.log.Start(), End: stored.log.End(), Cause: cause})
}

func (d *Disk) each(f func(event.Replica, *storedLog)) {
	for _, tp := range d.Partitions() {
		f(event.Replica{Partition: tp, Broker: d.broker}, d.logs.Get(tp))
	}
}
