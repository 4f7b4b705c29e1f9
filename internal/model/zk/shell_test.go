package zk_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/kafka"
)

func TestZNodesReadAsKafkasJSON(t *testing.T) {
	const broker = `"host":"broker-1","port":9092,"jmx_port":-1,"timestamp":"T"`
	const listeners = `"endpoints":["PLAINTEXT://broker-1:9092"],"listener_security_protocol_map":{"PLAINTEXT":"PLAINTEXT"}`
	const moving = `"partitions":{"0":[2,1]},"adding_replicas":{"0":[2]},"removing_replicas":{"0":[1]}`
	for version, nodes := range map[string]map[string]string{
		"0.8.2": {
			"/brokers/ids/1":                       `{"version":1,` + broker + `}`,
			"/brokers/topics/t":                    `{"version":1,"partitions":{"0":[2,1]}}`,
			"/brokers/topics/t/partitions/0/state": `{"controller_epoch":1,"leader":1,"version":1,"leader_epoch":1,"isr":[1]}`,
			"/controller":                          `{"version":1,"brokerid":5,"timestamp":"T"}`,
			"/controller_epoch":                    `1`,
			"/admin/reassign_partitions":           `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2]}]}`,
			"/config/topics/t":                     `{"version":1,"config":{"retention.ms":"60000"}}`,
			"/brokers":                             ``,
		},
		"2.5": {
			"/brokers/ids/1":    `{"version":4,` + broker + `,` + listeners + `}`,
			"/brokers/topics/t": `{"version":2,` + moving + `}`,
		},
		"3.9": {
			"/brokers/ids/1":    `{"version":5,` + broker + `,` + listeners + `,"features":{}}`,
			"/brokers/topics/t": `{"version":3,` + moving + `,"topic_id":"ID"}`,
			"/controller":       `{"version":2,"brokerid":5,"timestamp":"T","kraftControllerEpoch":-1}`,
		},
	} {
		r := newRig(t, version, setup{})
		r.topic(kafka.Settings{"retention.ms": "60000"}, ids{1})
		r.cut(2, 1)
		r.plan(ids{2})
		for path, want := range nodes {
			got, err := r.get(path)
			require.NoError(t, err)
			got = regexp.MustCompile(`"timestamp":"\d+"`).ReplaceAllString(got, `"timestamp":"T"`)
			got = regexp.MustCompile(`"topic_id":"[\w-]{22}"`).ReplaceAllString(got, `"topic_id":"ID"`)
			require.Equal(t, want, got, "%s on %s", path, version)
		}
	}
}

func TestPathsIncludeTheChroot(t *testing.T) {
	r := newRig(t, "2.5", setup{chroot: "/apps/kafka"})
	list := func(path string) (names []string) {
		require.NoError(t, r.call(func(done func(error)) {
			r.admin.List(path, func(children []string, err error) {
				names = children
				done(err)
			})
		}))
		return names
	}
	require.Equal(t, []string{"apps"}, list("/"))
	require.Equal(t, []string{"kafka"}, list("/apps"))
	require.Contains(t, list("/apps/kafka"), "controller")
	require.Equal(t, []string{"1", "2", "3", "4", "5"}, list("/apps/kafka/brokers/ids"))
	for _, path := range []string{"/controller", "/apps/kafka2/controller", "/app"} {
		_, err := r.get(path)
		require.ErrorIs(t, err, zk.ErrNoNode)
		require.ErrorContains(t, err, "under /apps/kafka")
	}

	require.NoError(t, r.delete(r.admin.Path("/controller")))
	_, epoch := r.store.Controller()
	require.EqualValues(t, 2, epoch)
}

func TestDeletingARegistrationKillsTheBrokerInTheControllersEyes(t *testing.T) {
	r := newRig(t, "2.8", setup{})
	r.topic(nil, ids{1, 2})
	require.NoError(t, r.delete("/brokers/ids/1"))
	r.wait(time.Minute)
	r.expect(t0, 2, 1, 2)
	require.False(t, r.registered(1))
}

func TestTheShellExplainsBadInput(t *testing.T) {
	r := newRig(t, "2.5", setup{})
	r.topic(nil, ids{1})
	const entry = `{"topic":"t","partition":0,"replicas":[2]}`
	for json, want := range map[string]string{
		``:                  "not a valid JSON",
		`{"partitions":[`:   "not a valid JSON",
		`[]`:                `there is no list "partitions"`,
		`{"version":2}`:     "Not supported version field value 2",
		`{"partitions":[]}`: "list cannot be empty",
		`{"partitions":[{"topic":"t","replicas":[1]}]}`:                 `"partition" is missing`,
		`{"partitions":[{"topic":"t","partition":0}]}`:                  "entry 1",
		`{"partitions":[{"topic":"t","partition":0,"replicas":[1,1]}]}`: "t-0 contains multiple entries for 1",
		`{"partitions":[` + entry + `,` + entry + `]}`:                  "duplicate topic partitions: t-0",
	} {
		require.ErrorContains(t, r.create(zk.PlanPath, json), want, json)
	}
	require.ErrorContains(t, r.create("/controller", "{}"), "can be created by hand")
	require.ErrorContains(t, r.delete("/brokers/topics/t"), "can be deleted by hand")
	require.ErrorIs(t, r.delete(zk.PlanPath), zk.ErrNoNode)
	for _, path := range []string{"", "controller", "/brokers/", "/a/../controller"} {
		_, err := r.get(path)
		require.ErrorContains(t, err, "starts with a slash")
	}

	r.cut(2, 1)
	r.plan(ids{2})
	require.ErrorIs(t, r.create(zk.PlanPath, `{"partitions":[`+entry+`]}`), zk.ErrNodeExists)
}
