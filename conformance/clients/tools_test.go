package clients

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
)

const toolsVersion = "4.4.0"

// serve starts "isrsim serve", and returns its address and a way to give it commands that must succeed.
func serve(ctx context.Context, t *testing.T, scenario string, flags ...string) (bootstrap string, tell func(commands ...string)) {
	program, setup := filepath.Join(t.TempDir(), "isrsim"), write(t, scenario)
	run(ctx, t, "", "go", "build", "-C", "../..", "-o", program, "./cmd/isrsim")
	cmd := exec.CommandContext(ctx, program, append([]string{"serve", setup, "--listen", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = t.Output()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		assert.NoError(t, stdin.Close())
		assert.NoError(t, cmd.Wait())
	})
	lines := bufio.NewScanner(stdout)
	require.True(t, lines.Scan())
	return strings.TrimPrefix(lines.Text(), "bootstrap: "), func(commands ...string) {
		t.Helper()
		for _, command := range commands {
			fmt.Fprintln(stdin, command)
			require.True(t, lines.Scan())
			require.Equal(t, "ok", lines.Text(), command)
		}
	}
}

func write(t *testing.T, text string) (name string) {
	name = filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

// resolving keeps two tests from filling the cache at once.
var resolving sync.Mutex

// javaWith returns the command that runs a class of one of Kafka's artifacts, such as "tools".
func javaWith(ctx context.Context, t *testing.T, artifact, version string) []string {
	need(t, "java", "mvn")
	resolving.Lock()
	defer resolving.Unlock()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	jars, err := jvm.Resolve(ctx, filepath.Join(cache, "isrsim-realkafka", version+"-"+artifact),
		"org.apache.kafka:kafka-"+artifact+":"+version, "org.slf4j:slf4j-simple:1.7.36")
	require.NoError(t, err)
	return slices.Concat([]string{"java"}, jvm.Small, []string{"-cp", strings.Join(jars, ":"), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"})
}

// tools returns a function that gives the command line of one of Kafka's tools.
func tools(ctx context.Context, t *testing.T, bootstrap string) func(class, args string) []string {
	java := javaWith(ctx, t, "tools", toolsVersion)
	return func(class, args string) []string {
		return slices.Concat(java, []string{"org.apache.kafka.tools." + class, "--bootstrap-server", bootstrap}, strings.Fields(args))
	}
}

func TestKafkasOwnTools(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts ten JVMs")
	}
	need(t, "java", "mvn")
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute) // it outlasts the server's clean-up
	t.Cleanup(cancel)
	bootstrap, tell := serve(ctx, t, "cluster brokers=4 auto.leader.rebalance.enable=false")
	java := tools(ctx, t, bootstrap)
	tool := func(class, stdin, args string) string {
		t.Helper()
		return run(ctx, t, stdin, java(class, args)...)
	}

	assert.Contains(t, tool("TopicCommand", "", "--create --topic orders --replica-assignment 1:2:3 --config min.insync.replicas=2"), "Created topic orders.")
	tool("ConsoleProducer", "a\nb\nc\n", "--topic orders --compression-codec snappy")
	tell("expect orders-0 values=a,b,c", "crash 1", "wait 30s")
	described := tool("TopicCommand", "", "--describe")
	assert.Contains(t, described, "min.insync.replicas=2")
	assert.Contains(t, described, "Leader: 2\tReplicas: 1,2,3\tIsr: 2,3")
	assert.Equal(t, "a\nb\nc\n", tool("consumer.ConsoleConsumer", "", "--topic orders --from-beginning --max-messages 3 --group billing"))
	assert.Regexp(t, `billing +orders +0 +3 +3 +0`, tool("consumer.group.ConsumerGroupCommand", "", "--describe --group billing"))

	tell("start 1", "wait 30s")
	assert.Contains(t, tool("LeaderElectionCommand", "", "--election-type preferred --all-topic-partitions"), "Successfully completed")
	tell("expect orders-0 leader=1", "produce orders-0 count=1000 size=100000")

	plan := "--reassignment-json-file " + write(t, `{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[1,2,4]}]}`)
	assert.Contains(t, tool("reassign.ReassignPartitionsCommand", "", plan+" --execute --throttle 100000"), "Successfully started")
	tell("wait 1m")
	assert.Contains(t, tool("reassign.ReassignPartitionsCommand", "", "--list"), "adding: 4. removing: 3.")
	tell("wait until orders-0 replicas=1,2,4 within=1h")
	verified := tool("reassign.ReassignPartitionsCommand", "", plan+" --verify")
	assert.Contains(t, verified, "is completed")
	assert.Contains(t, verified, "Clearing broker-level throttles")
	tool("TopicCommand", "", "--delete --topic orders")
	tell("topic orders replicas=4", "expect error=NONE")
}
