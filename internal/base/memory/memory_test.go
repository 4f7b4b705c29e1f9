package memory

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const gib = 1 << 30

// fill keeps some bytes and drops others, as a cluster does, until it keeps so many or is refused. Go's own
// collector runs when the heap has doubled.
func fill(machine, keep int64, tuned bool) (kept, peak int64, collections int, err error) {
	var u usage
	collect := func() { u.live, u.used, collections = kept, kept, collections+1 }
	w := warden{
		usage: func() usage { return u }, room: func(u usage) int64 { return machine - u.used },
		collect: collect, tuned: func() bool { return tuned },
	}
	for kept < keep && err == nil {
		kept, u.used = kept+step/2, u.used+step
		if peak = max(peak, u.used); u.used > 2*u.live {
			collect()
		}
		err = w.need(exactly(0))
	}
	return kept, peak, collections, err
}

func TestAProcessNeverOutgrowsItsMachine(t *testing.T) {
	for _, machine := range []int64{gib / 2, 2 * gib, 8 * gib, 64 * gib} {
		for _, tuned := range []bool{false, true} {
			kept, peak, collections, err := fill(machine, machine, tuned)
			require.ErrorIs(t, err, ErrExhausted)
			assert.Less(t, peak, machine)
			assert.Greater(t, kept, machine*85/100, "it is refused only when it is nearly full")
			assert.Less(t, collections, 40)
		}
	}
}

func TestALargeHeapKeepsLittleGarbageUnlessTheCollectorIsTuned(t *testing.T) {
	_, peak, _, err := fill(64*gib, 4*gib, false)
	require.NoError(t, err)
	assert.Less(t, peak, int64(5*gib))
	_, peak, _, err = fill(64*gib, 4*gib, true)
	require.NoError(t, err)
	assert.Greater(t, peak, int64(5*gib))
}

func TestWhatCannotFitIsRefusedBeforehand(t *testing.T) {
	w := warden{usage: readUsage, room: func(usage) int64 { return gib }, collect: func() {}, tuned: func() bool { return true }}
	require.NoError(t, w.need(exactly(gib/2)))
	require.EqualError(t, w.need(exactly(2*gib)), "the machine is out of memory (this needs about 2048 MiB more, and 960 MiB can be spared)")
	require.NoError(t, w.need(exactly(0)))
}

func TestRoomIsTheLeastOfTheSystemsLimits(t *testing.T) {
	root, u := fstest.MapFS{}, usage{used: gib, free: 1, released: 2}
	for _, c := range []struct {
		file, text string
		want       int64
	}{
		{"proc/self/cgroup", "5:cpu:/x\n4:memory:/old\n0::/a/b\n", unlimited},
		{"proc/meminfo", "MemTotal: 99999999 kB\nMemAvailable:   8388608 kB\nSwapFree: 0 kB\n", 8*gib + 1},
		{"proc/self/limits", "Limit\nMax address space   unlimited   unlimited   bytes\n", 8*gib + 1},
		{"proc/self/status", "Name: x\nVmSize:\t 2031616 kB\n", 8*gib + 1},
		{"proc/self/limits", "Limit\nMax address space   8589934592   unlimited   bytes\n", 6*gib + 3},
		{"sys/fs/cgroup/a/b/memory.max", "max\n", 6*gib + 3},
		{"sys/fs/cgroup/memory/old/memory.limit_in_bytes", "9223372036854771712\n", 6*gib + 3},
		{"sys/fs/cgroup/a/memory.max", "4294967296\n", 3 * gib},
		{"sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n", gib},
	} {
		root[c.file] = &fstest.MapFile{Data: []byte(c.text)}
		assert.Equal(t, c.want, roomIn(root, u), c.file)
	}
}
