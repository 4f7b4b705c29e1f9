package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// roomy is the size of a file system on which the scenario has put no limit.
	roomy      = 2 << 30
	indexHoles = 64 << 10
)

// sized returns the brokers to whose disks a plan gives a size.
func (p *Plan) sized() (ids []kafka.BrokerID) {
	for _, line := range p.Lines {
		if d, ok := line.Command.(*script.Disk); ok && d.Size != nil {
			ids = append(ids, d.Broker)
		}
	}
	return ids
}

// mount makes each log directory a file system of its own, which can be given a size while the broker runs.
func (m *machine) mount() error {
	for _, dir := range m.Dirs {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", roomy)); err != nil {
			return release.Skip("a disk with a size is a tmpfs, and mounting one failed: " + err.Error())
		}
		m.mounted = append(m.mounted, dir)
	}
	return nil
}

func (m *machine) unmount() {
	for _, dir := range m.mounted {
		_ = syscall.Unmount(dir, syscall.MNT_DETACH) // nothing else can be done about it
	}
}

func (c *cluster) disk(ctx context.Context, d *script.Disk) error {
	m := c.broker(d.Broker)
	dirs := m.Dirs
	if d.Dir != 0 {
		dirs = dirs[d.Dir-1 : d.Dir]
	}
	switch {
	case d.Size != nil:
		return resize(dirs, *d.Size)
	case d.Prefer != nil:
		c.line = "" // the broker remembers
		return m.prefer(ctx, dirs[0], d.Prefer)
	case d.Detach || d.Attach:
		c.line = "" // no reset mends it
		return m.setDetached(dirs, d.Detach)
	case m.mounted != nil:
		return release.Skip("the runner cannot fail or wipe a disk that has a size")
	case d.Wipe && m.status() != isrsim.Down:
		return fmt.Errorf("cannot wipe the disk of broker %v, which is %s", m.ID, m.status())
	case d.Fail && d.Dir != 0:
		c.line = "" // no reset mends it
		return m.failDir(ctx, dirs[0])
	}
	if m.process.Kill(); d.Dir == 0 {
		m.flushed = nil
	}
	m.failed = d.Fail
	for _, dir := range dirs {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) prefer(ctx context.Context, dir string, partitions []kafka.TopicPartition) (err error) {
	for _, tp := range partitions {
		err = errors.Join(err, rpc.PreferDir(ctx, m.Direct(), dir, tp))
	}
	return err
}

func resize(dirs []string, size int64) error {
	if size == 0 {
		size = roomy
	}
	for _, dir := range dirs {
		var stat syscall.Statfs_t
		if err := syscall.Statfs(dir, &stat); err != nil {
			return err
		}
		options := fmt.Sprintf("size=%d,nr_inodes=1m", size)
		// A tmpfs cannot be smaller than what it holds, and one without a free page kills a JVM that reads
		// an index's hole. So an overfull directory has room for those holes, but for no new file.
		if held := int64(stat.Blocks-stat.Bfree) * stat.Bsize; held > size {
			options = fmt.Sprintf("size=%d,nr_inodes=%d", held+indexHoles, stat.Files-stat.Ffree)
		}
		if err := syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, options); err != nil {
			return release.Skip("the tmpfs could not be resized: " + err.Error())
		}
	}
	return nil
}

// setDetached moves directories aside, and leaves a plain file in the place of each. Or it moves them back.
func (m *machine) setDetached(dirs []string, detached bool) (err error) {
	if m.mounted != nil {
		return release.Skip("the runner cannot detach a disk that has a size")
	} else if m.status() != isrsim.Down {
		return fmt.Errorf("cannot detach or attach a disk of broker %v, which is %s", m.ID, m.status())
	}
	for _, dir := range dirs {
		aside := dir + ".detached"
		if _, missing := os.Stat(aside); detached && missing != nil {
			err = errors.Join(err, os.Rename(dir, aside), os.WriteFile(dir, nil, 0o644))
		} else if !detached && missing == nil {
			err = errors.Join(err, os.Remove(dir), os.Rename(aside, dir))
		}
	}
	return err
}

// failDir puts a plain file in a directory's place. Open files still work, so it waits until the broker has
// met an I/O error, which it does at its next checkpoint.
func (m *machine) failDir(ctx context.Context, dir string) error {
	noticed := func() int {
		text, _ := os.ReadFile(m.Dir + ".log") // it is polled
		return bytes.Count(text, []byte("Stopping serving replicas in dir "+dir))
	}
	before := noticed()
	if err := errors.Join(os.Rename(dir, dir+".failed"), os.WriteFile(dir, nil, 0o644), os.RemoveAll(dir+".failed")); err != nil {
		return err
	}
	return release.Await(ctx, patience, "the broker to give up the directory", func() (bool, error) {
		return m.status() != isrsim.Running || noticed() > before, nil
	})
}

// dirOf returns the number of the directory that has a log, or [fs.ErrNotExist].
func (m *machine) dirOf(tp kafka.TopicPartition) (int, error) {
	at := slices.IndexFunc(m.Dirs, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, tp.String()))
		return err == nil
	})
	if at < 0 {
		return 0, fmt.Errorf("%v on broker %v: %w", tp, m.ID, fs.ErrNotExist)
	}
	return at + 1, nil
}

func (v *view) dirValues(m *machine) (map[string]script.Value, error) {
	if !v.answers(m.ID) {
		return nil, nil
	}
	n, err := rpc.OfflineDirs(v.ctx, m.Direct())
	return map[string]script.Value{"offline-dirs": number(n)}, err
}
