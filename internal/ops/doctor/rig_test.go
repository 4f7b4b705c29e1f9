package doctor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/tool/describe"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

func init() { seeded.Rapid() }

// rig is a simulated cluster with an operator who does what the doctor prints.
type rig struct {
	t require.TestingT
	*script.Session
}

func newRig(t require.TestingT) rig {
	return rig{t, script.NewSession(script.Options{})}
}

func (r rig) do(format string, args ...any) {
	require.NoError(r.t, r.Exec(context.Background(), fmt.Sprintf(format, args...)), "after\n%v", r.Scenario())
}

func (r rig) findings(cause string) []isrsim.Finding {
	return slices.DeleteFunc(r.Cluster().Diagnose(), func(f isrsim.Finding) bool { return f.Cause != cause })
}

// causes is findings without the trials.
func (r rig) causes(cause string) []doctor.Finding {
	return slices.DeleteFunc(doctor.Glance((*engine.Cluster)(r.Cluster())).Findings, func(f doctor.Finding) bool { return f.Cause != cause })
}

func (r rig) examine() doctor.Diagnosis {
	d, err := doctor.Examine(context.Background(), (*engine.Cluster)(r.Cluster()))
	require.NoError(r.t, err)
	return d
}

// commands maps each line of a fix that changes something to what it does here.
var commands = []struct {
	pattern *regexp.Regexp
	effect  string
}{
	{regexp.MustCompile(`^# Start broker (\d+)\. `), "start $1"},
	{regexp.MustCompile(`^# Stop broker (\d+)\. `), "stop $1"},
	{regexp.MustCompile(`^# Make room for broker (\d+): `), "disk $1 size=none"},
	{regexp.MustCompile(`^# Put a new disk at /var/lib/kafka/data, `), "disk 1 wipe"},
	{regexp.MustCompile(`^# Put a new disk at /var/lib/kafka/data(\d), `), "disk 1 wipe dir=$1"},
	{regexp.MustCompile(`^# Restore the network `), "heal"},
	{regexp.MustCompile(`^kafka-configs.sh .* --alter --entity-type (\w+)s --entity-name (\S+) --add-config (\S+)$`), "config $1 $2 $3"},
	{regexp.MustCompile(`^kafka-configs.sh .* --alter --entity-type (\w+)s --entity-name (\S+) --delete-config ([^,]+),(\S+)$`), "config $1 $2 $3= $4="},
	{regexp.MustCompile(`^kafka-configs.sh .* --alter --entity-type (\w+)s --entity-name (\S+) --delete-config ([^,]+)$`), "config $1 $2 $3="},
	{regexp.MustCompile(`^kafka-leader-election.sh .* unclean --topic (\S+) --partition (\d+)$`), "elect $1-$2 unclean"},
	{regexp.MustCompile(`^zookeeper-shell.sh \S+ delete (\S+)$`), "zk delete $1"},
	{regexp.MustCompile(`^zookeeper-shell.sh \S+ create (\S+) '(.*)'$`), "zk create $1 $2"},
	{regexp.MustCompile(`^echo '.*"topic":"(\w+)","partition":(\d+),.*' > cancel.json$`), "reassign cancel partition=$1-$2 preserve-throttles"},
	{regexp.MustCompile(`^sleep (\d+)$`), "wait ${1}s"},
	{regexp.MustCompile(`^echo '.*"topic":"(\w+)","partition":(\d+),"replicas":\[(.*)\]\}\]\}' > redirect.json$`), "reassign $1-$2 replicas=$3 additional"},
}

func (r rig) obey(fix string) {
	done := false
	for line := range strings.SplitSeq(fix, "\n") {
		for _, c := range commands {
			if m := c.pattern.FindStringSubmatchIndex(line); m != nil {
				r.do("%s", c.pattern.ExpandString(nil, c.effect, line, m))
				r.do("wait 1s")
				done = true
			}
		}
	}
	require.True(r.t, done, "this changes nothing:\n%s", fix)
}

// pasted diagnoses what Kafka's tools would print of the cluster over a minute.
func (r rig) pasted(writeRate int64) doctor.Diagnosis {
	earlier := r.logDirs()
	r.do("wait 1m")
	return doctor.Diagnose(r.paste(earlier, writeRate))
}

// paste reads some text, and then what Kafka's tools would print of the cluster now.
func (r rig) paste(text string, writeRate int64) *snapshot.Snapshot {
	c := r.Cluster()
	text += r.logDirs() + describe.Topics(c.Profile(), nil, (*engine.Cluster)(c).Image())
	for _, b := range c.Brokers() {
		if b.Registered && !b.Fenced {
			text += fmt.Sprintf("host:9092 (id: %v rack: null) -> (\n)\n", b.ID)
		}
		text += fmt.Sprintf("Dynamic configs for broker %v are:\n", b.ID)
		for name, value := range b.Settings {
			text += fmt.Sprintf("  %[1]s=%[2]s sensitive=false synonyms={DYNAMIC_BROKER_CONFIG:%[1]s=%[2]s}\n", name, value)
		}
	}
	if zk := c.ZooKeeper(); !c.Profile().Has(rule.ReassignToolUsesAPI) {
		for _, path := range []string{zk.Path("/admin/reassign_partitions"), zk.Path("/brokers/topics/t")} {
			value, err := zk.Get(context.Background(), path)
			require.NoError(r.t, err)
			text += "get " + path + "\n" + value + "\n"
		}
	} else if snapshot.OnZooKeeper(c.Profile()) {
		text += "ls " + zk.Path("/admin") + "\n[delete_topics]\n"
	}
	snapshot, err := paste.Read([]paste.File{{Name: "paste", Text: text}}, paste.Options{Kafka: new(c.Profile().Version()), WriteRate: &writeRate})
	require.NoError(r.t, err, text)
	return snapshot
}

func (r rig) logDirs() string {
	type object = map[string]any
	var brokers []object
	for _, b := range r.Cluster().Brokers() {
		var logs []object
		for _, p := range r.Cluster().Topics()[0].Partitions {
			if replica, err := r.Cluster().Partition(p.Partition).Replica(b.ID); err == nil && b.Status == isrsim.Running {
				logs = append(logs, object{"partition": p.Partition.String(), "size": replica.Bytes})
			}
		}
		if logs != nil {
			brokers = append(brokers, object{"broker": b.ID, "logDirs": []object{{"partitions": logs}}})
		}
	}
	text, err := json.Marshal(object{"version": 1, "brokers": brokers})
	require.NoError(r.t, err)
	return string(text) + "\n"
}

func list(ids ...int) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = strconv.Itoa(id)
	}
	return strings.Join(words, ",")
}
