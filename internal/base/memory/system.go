package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

// unlimited leaves room to add to it.
const unlimited = math.MaxInt64 / 2

func systemRoom(u usage) int64 { return roomIn(os.DirFS("/"), u) }

// roomIn is the least that the machine, the container and ulimit -v have left. Only Linux tells.
// Other systems grow their swap instead, and there no limit is known.
func roomIn(root fs.FS, u usage) int64 {
	// number finds the first word after a label in a file.
	number := func(file, label string) (int64, bool) {
		data, _ := fs.ReadFile(root, file) // a file that is missing sets no limit
		_, rest, _ := strings.Cut("\n"+string(data), "\n"+label)
		for word := range strings.FieldsSeq(rest) {
			n, err := strconv.ParseInt(word, 10, 64)
			return min(n, unlimited), err == nil
		}
		return 0, false
	}
	room := int64(unlimited)
	swap, _ := number("proc/meminfo", "SwapFree:")
	if available, ok := number("proc/meminfo", "MemAvailable:"); ok {
		room = (available+swap)<<10 + u.free
	}
	if addresses, ok := number("proc/self/limits", "Max address space"); ok {
		const arena = 64 << 20 // Go takes addresses in these
		taken, _ := number("proc/self/status", "VmSize:")
		room = min(room, addresses-taken<<10-arena+u.free+u.released)
	}
	for _, file := range cgroupLimits(root) {
		if most, ok := number(file, ""); ok {
			room = min(room, most+swap<<10-u.used)
		}
	}
	return room
}

// cgroupLimits names the files that may limit the process's group or one above it, in both versions of cgroups.
func cgroupLimits(root fs.FS) (files []string) {
	data, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(data)) {
		for _, kind := range []struct{ prefix, mount, file string }{
			{"::", "sys/fs/cgroup", "memory.max"}, {":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes"},
		} {
			_, group, found := strings.Cut(strings.TrimSpace(line), kind.prefix+"/")
			for group = "/" + group; found; group = path.Dir(group) {
				files, found = append(files, path.Join(kind.mount, group, kind.file)), group != "/"
			}
		}
	}
	return files
}
