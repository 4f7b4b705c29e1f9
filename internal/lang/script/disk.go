package script

import (
	"context"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Disk{} }, "ID rate=SIZE|ok|size=SIZE|prefer=P,...|fail|wipe|detach|attach [dir=N]",
		"Limits a disk to SIZE a second, lifts that limit, sets its capacity, reserves a directory for new logs, or destroys it. Of a broker that is down, replaces it with a blank one, makes it unreadable, or brings it back.")
}

// Disk does one thing to a broker's disk, so exactly one of Rate, OK, Size, Prefer, Fail, Wipe, Detach and Attach is set.
type Disk struct {
	Broker         kafka.BrokerID
	Rate           int64                  // bytes a second
	Size           *int64                 // of which 0 is no limit
	Prefer         []kafka.TopicPartition // whose logs are to be created in Dir
	OK, Fail, Wipe bool
	Detach, Attach bool
	Dir            int // 0 is each of them
}

// DiskOf returns the command that causes a fault of a disk.
func DiskOf(e *event.Fault) *Disk {
	if e.Kind != event.Disk {
		return &Disk{Broker: e.Broker, Dir: e.Dir, Detach: e.Kind == event.Detach, Attach: e.Kind == event.Attach}
	}
	c := &Disk{Broker: e.Broker, Dir: e.Dir, Rate: e.Rate, Fail: e.Failed, Wipe: e.Wiped, OK: e.Rate == 0 && !e.Failed && !e.Wiped && !e.Resized}
	if e.Resized {
		c.Size = new(e.Size)
	}
	return c
}

const maxDiskSize = 1 << 50

var diskSize = spelling[int64]{
	parse: func(word string) (int64, error) {
		if strings.EqualFold(unquote(word), "none") {
			return 0, nil
		}
		return size[int64](maxDiskSize).parse(word)
	},
	format: func(bytes int64) string {
		if bytes == 0 {
			return "none"
		}
		return formatSize(bytes)
	},
}

func (c *Disk) form() form {
	return form{
		verb: "disk",
		args: []part{brokerArg(&c.Broker)},
		options: []part{
			option("rate", value(&c.Rate, byteRate)),
			option("size", optional(&c.Size, diskSize)),
			option("prefer", list(&c.Prefer, partitionNames)),
			option("dir", value(&c.Dir, whole(1, limit.Dirs))),
		},
		flags: []flag{{"ok", &c.OK}, {"fail", &c.Fail}, {"wipe", &c.Wipe}, {"detach", &c.Detach}, {"attach", &c.Attach}},
	}
}

func (c *Disk) check(sc *scope) {
	sc.needBrokers(c.Broker)
	switch given := slices.DeleteFunc([]bool{c.Rate != 0, c.OK, c.Size != nil, len(c.Prefer) > 0, c.Fail, c.Wipe, c.Detach, c.Attach}, func(set bool) bool { return !set }); {
	case len(given) != 1:
		sc.failf("disk needs exactly one of rate=SIZE, ok, size=SIZE, fail, wipe, detach and attach, or prefer=P with dir=N")
	case len(c.Prefer) > 0 && c.Dir == 0:
		sc.failf("prefer needs the directory, as in dir=2")
	case c.Dir != 0 && (c.Rate != 0 || c.OK):
		sc.failf("a rate holds for all of a broker's log directories together: leave out dir")
	case sc.brokers != nil:
		sc.ok(engine.CheckDir(c.Dir, sc.dirs))
	}
}

func (c *Disk) run(_ context.Context, s *Session) error {
	switch {
	case c.Size != nil:
		return s.cluster.ResizeDir(c.Broker, c.Dir, *c.Size)
	case len(c.Prefer) > 0:
		return s.cluster.PreferDir(c.Broker, c.Dir, c.Prefer...)
	case c.Fail:
		return s.cluster.FailDir(c.Broker, c.Dir)
	case c.Wipe:
		return s.cluster.WipeDir(c.Broker, c.Dir)
	case c.Detach:
		return s.cluster.DetachDir(c.Broker, c.Dir)
	case c.Attach:
		return s.cluster.AttachDir(c.Broker, c.Dir)
	}
	return s.cluster.LimitDisk(c.Broker, c.Rate)
}

func offlineDirs(s *Session, subject Subject) (Value, error) {
	dirs, err := s.cluster.LogDirs(subject.Broker)
	return count(len(slices.DeleteFunc(dirs, func(dir isrsim.LogDir) bool { return !dir.Offline }))), err
}
