package clients

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/wire"
)

// need skips a test whose program is missing, unless the script ci has promised that none is.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("ISRSIM_CLIENTS") == "all" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// run returns what a program that must succeed prints on its standard output.
func run(ctx context.Context, t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s%s", out, &stderr)
	return string(out)
}

func kcat(s *wire.Server, args ...string) []string {
	return append([]string{"kcat", "-b", strings.Join(s.Addrs(), ","), "-X", "fetch.wait.max.ms=50"}, args...)
}

func TestKcat(t *testing.T) {
	need(t, "kcat")
	t.Parallel()
	s := wire.ForTest(t, isrsim.Config{})
	ctx := createTopic(t, s)
	// kcat gives all its records one header, so the real one travels with the value.
	throughFailovers(ctx, t, s, client{
		produce: func(all []message) {
			var lines string
			for _, m := range all {
				lines += m.key + ":" + m.value + " " + m.header + "\n"
			}
			run(ctx, t, lines, kcat(s, "-P", "-t", topic, "-K:", "-H", "from=kcat", "-X", "enable.idempotence=true")...)
		},
		consume: func(n int) (got []message) {
			out := run(ctx, t, "", kcat(s, "-X", "auto.offset.reset=earliest", "-c", strconv.Itoa(n), "-f", `%k %s %h\n`, "-G", group, topic)...)
			for line := range strings.Lines(out) {
				fields := strings.Fields(line)
				assert.Equal(t, "from=kcat", fields[3])
				got = append(got, message{fields[0], fields[1], fields[2]})
			}
			return got
		},
	})
}

func TestKcatCompresses(t *testing.T) {
	need(t, "kcat")
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			s := wire.ForTest(t, isrsim.Config{})
			ctx, line := createTopic(t, s), strings.Repeat("compressible ", 1000)+"\n"
			s.Listen(func(e event.Event) {
				if appended, ok := e.(*event.Appended); ok {
					assert.Less(t, appended.Bytes, len(line)/4)
				}
			})
			run(ctx, t, line, kcat(s, "-P", "-t", topic, "-z", codec)...)
			assert.Equal(t, line, run(ctx, t, "", kcat(s, "-C", "-t", topic, "-e", "-q")...))
		})
	}
}

func TestKcatIsToldThatAReleaseHasNoTransactions(t *testing.T) {
	need(t, "kcat")
	t.Parallel()
	s := wire.ForTest(t, isrsim.Config{Kafka: "0.10.2"})
	args := kcat(s, "-P", "-t", topic, "-X", "transactional.id=id")
	out, err := exec.CommandContext(createTopic(t, s), args[0], args[1:]...).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "has no transactions")
}
