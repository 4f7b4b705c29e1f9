// Package released has tests hold the project to what it has released. docs/reference/compatibility.md says what that is.
package released

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// record names the variable that lets tests add to their files. They never take anything out.
const record = "ISRSIM_RECORD"

// Features fails unless today's features are those that a file lists, one a line.
// A new one must be recorded, so that nothing is released by accident.
func Features(t testing.TB, path string, today []string) {
	t.Helper()
	listed := strings.FieldsFunc(string(read(t, path)), func(r rune) bool { return r == '\n' || r == '\r' })
	requireAll(t, path, listed, today)
	switch added := missing(today, listed); {
	case len(added) == 0:
	case os.Getenv(record) != "":
		write(t, path, []byte(strings.Join(sorted(append(listed, added...)), "\n")+"\n"))
	default:
		t.Errorf("these are not in %s. If they can stay for good, run this test with %s=1:\n%s", path, record, strings.Join(added, "\n"))
	}
}

// JSON fails unless today's output has every key of the sample in a file, with a value of the same type.
func JSON(t testing.TB, path string, today []byte) {
	t.Helper()
	switch sample := read(t, path); {
	case sample != nil:
		requireAll(t, path, Keys(t, sample), Keys(t, today))
	case os.Getenv(record) != "":
		write(t, path, today)
	default:
		t.Errorf("there is no sample %s: run this test with %s=1", path, record)
	}
}

// Keys returns the path and type of every value in a JSON text, as in ".partitions[].leader number".
func Keys(t testing.TB, text []byte) (keys []string) {
	t.Helper()
	var root any
	if err := json.Unmarshal(text, &root); err != nil {
		t.Fatalf("%v in %.200q", err, text)
	}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		kind := "null"
		switch value := value.(type) {
		case map[string]any:
			kind = "object"
			for key, member := range value {
				walk(path+"."+key, member)
			}
		case []any:
			kind = "array"
			for _, element := range value {
				walk(path+"[]", element)
			}
		case float64:
			kind = "number"
		case string, bool:
			kind = fmt.Sprintf("%T", value)
		}
		keys = append(keys, strings.TrimSpace(path+" "+kind))
	}
	walk("", root)
	return sorted(keys)
}

func requireAll(t testing.TB, path string, listed, today []string) {
	t.Helper()
	if gone := missing(listed, today); len(gone) > 0 {
		t.Errorf("incompatible change: %s has these, and they are gone or different:\n%s", path, strings.Join(gone, "\n"))
	}
}

// missing returns those of some that all lacks.
func missing(some, all []string) []string {
	all = sorted(all)
	return slices.DeleteFunc(sorted(some), func(s string) bool {
		_, found := slices.BinarySearch(all, s)
		return found
	})
}

func sorted(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

// read returns nil if there is no such file.
func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return data
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		t.Fatal(err)
	}
}
