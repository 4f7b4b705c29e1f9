package broker

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/replica"
)

// space is the room in a directory. Kafka never looks at it: it writes until a write fails.
// Nothing is counted until a directory is given a size.
type space struct {
	size int64 // 0 is no limit
	live int64 // the bytes of the logs
	// deleted is the bytes of the files that Kafka has only renamed so far, in case somebody is reading them.
	deleted int64
	// refused is the size of the write that did not fit.
	refused int64
}

func (s *space) fits(bytes int64) bool { return s.size == 0 || s.live+s.deleted+bytes <= s.size }

// staysFull reports whether a start would find too little room beside logs of so many bytes. It removes
// the files that were waiting to be deleted, but itself needs to write.
func (s *space) staysFull(live int64) bool { return s.size > 0 && live+max(s.refused, 1) > s.size }

// block is the least that a new file takes.
const block = 4096

func (s *space) lacksBlock() bool { return s.size > 0 && s.live+block > s.size }

// tally is what the disk has noted of a log.
type tally struct {
	bytes, end int64 // when it was last counted
	writes     fifo.Queue[write]
}

func (s *storedLog) tallied() *tally {
	if s.tally == nil {
		s.tally = &tally{}
	}
	return s.tally
}

// count brings the directory up to date with the log, and returns by how much the log has shrunk other than at its end.
func (s *storedLog) count() (deleted int64) {
	t := s.tallied()
	grown, truncated := s.log.Size()-t.bytes, s.log.End() < t.end
	s.dir.live += grown
	if t.bytes, t.end = s.log.Size(), s.log.End(); truncated {
		return 0
	}
	return max(-grown, 0)
}

// Resize sets a directory's capacity; 0 lifts the limit. If the broker is up, call [Broker.DiskResized] next.
func (d *Disk) Resize(number int, bytes int64) {
	for _, dir := range d.chosen(number) {
		dir.size = bytes
	}
	d.sized = true
	d.countAll()
}

func (d *Disk) countAll() {
	for stored := range d.logs.Unordered() {
		stored.count()
	}
}

// DiskResized applies [Disk.Resize]. A directory that has no room left fails
// at once, where in Kafka it would with the next checkpoint of its HWs.
func (b *Broker) DiskResized() {
	b.host.Reserve = b.reserve
	for _, dir := range b.disk.dirs {
		if !dir.fits(1) && !b.closed {
			b.giveUp(dir)
		}
	}
}

// reserve comes before each append, if the disk has a size or writeback.
func (b *Broker) reserve(p *replica.Partition, bytes int) bool {
	stored := b.disk.logs.Get(p.Name())
	if b.closed || stored.dir.offline {
		return false
	}
	if b.recount(p); !stored.dir.fits(int64(bytes)) {
		stored.dir.refused = int64(bytes)
		b.giveUp(stored.dir)
		return false
	}
	b.disk.noteWrite(stored, b.env.Now())
	return true
}

// recount must follow every change of a log's size.
func (b *Broker) recount(p *replica.Partition) {
	if b.disk.sized {
		b.recountSized(p)
	}
}

func (b *Broker) recountSized(p *replica.Partition) {
	if stored := b.disk.logs.Get(p.Name()); stored != nil {
		b.freeLater(stored.dir, stored.count(), p.Config().FileDeleteDelay)
	}
}

// freeLog comes before a replica's log is deleted.
func (b *Broker) freeLog(stored *storedLog) {
	if b.disk.sized && b.profile.Has(rule.ReplicaDeletionDeferred) {
		b.freeLater(stored.dir, stored.log.Size(), b.config.TopicDefaults.FileDeleteDelay)
	}
}

// freeLater keeps deleted files for a while. If the process ends first, they stay until the next one starts.
func (b *Broker) freeLater(dir *dir, bytes int64, delay time.Duration) {
	if bytes > 0 && delay > 0 {
		dir.deleted += bytes
		node.After(b.env, delay, func() { dir.deleted = max(dir.deleted-bytes, 0) }) // its disk may have failed since
	}
}
