package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

var move = kafka.Move{Partition: kafka.TopicPartition{Topic: "a-b", Partition: 3}, Replicas: []kafka.BrokerID{2, 0}}

var spellings = []string{
	`{"version":1,"partitions":[{"topic":"a-b","partition":3,"replicas":[2,0]}]}`,
	`{"version":1,"partitions":[{"topic":"a-b","partition":3,"replicas":[2,0],"log_dirs":["any","any"]}]}`,
	"{ \"partitions\" :\n\t[ {\"replicas\": [ 2, 0 ], \"note\": {}, \"partition\": 3 , \"topic\": \"a-b\"} ]\n}\n",
	"{“version”:\u00a01,“partitions”:[{“topic”:“a-b”,“partition”:3,“replicas”:[2,0]}]}",
}

func TestSpellingsOfOnePlan(t *testing.T) {
	for _, text := range spellings {
		p, err := plan.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, []kafka.Move{move}, p.Moves)
		assert.Empty(t, p.Warnings())
	}
	assert.Equal(t, spellings[0], plan.Format([]kafka.Move{move}, false)) //nolint:testifylint // the order of keys matters
	assert.Equal(t, spellings[1], plan.Format([]kafka.Move{move}, true))  //nolint:testifylint // likewise
}

func with(entries string) string { return `{"partitions":[` + entries + `]}` }

func TestARealDirectoryGetsAWarning(t *testing.T) {
	p, err := plan.Parse(with(`{"topic":"t","partition":0,"replicas":[1,2,3],"log_dirs":["/d2","any","/d2"]}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"/d2"}, p.LogDirs)
	require.Len(t, p.Warnings(), 1)
	assert.Contains(t, p.Warnings()[0], "directories are not modelled")
}

const first = `{"topic":"t","partition":0,"replicas":[1]},`

var mistakes = map[string]string{
	"":                              "The input string is not a valid JSON",
	"{\n\"partitions\":\n[,]}":      "not a valid JSON: line 3",
	with("") + with(""):             "not a valid JSON",
	"[1]":                           `there is no list "partitions"`,
	`{"topics":[{"topic":"t"}]}`:    `there is no list "partitions"`,
	`{"Partitions":[]}`:             `there is no list "partitions"`,
	`{"version":2,"partitions":[]}`: "Not supported version field value 2",
	with(""):                        "Partition reassignment list cannot be empty",
	with("7"):                       "entry 1 is 7, not an object",

	with(first + `{"partition":0,"replicas":[1]}`):                      `"topic" is missing: it must be a topic's name in quotes (entry 2)`,
	with(`{"topic":"a b","partition":0,"replicas":[1]}`):                `topic name "a b" must be`,
	with(`{"topic":"t","partition":"0","replicas":[1]}`):                `"partition" must be a whole number from 0, without quotes, not "0"`,
	with(`{"topic":"t","partition":4294967296,"replicas":[1]}`):         "not 4294967296",
	with(`{"topic":"t","partition":0,"replicas":[1,-2]}`):               `"replicas" must be a list of brokers' ids, such as [1,2], not [1,-2]`,
	with(`{"topic":"t","partition":0,"replicas":[null]}`):               "not [null]",
	with(`{"topic":"t","partition":0,"replicas":[1],"log_dirs":"any"}`): `"log_dirs" must be a list`,
	with(`{"topic":"t","partition":0,"replicas":[1,2],"log_dirs":[]}`):  "Size of replicas list [1 2] is different from size of log dirs list [] for partition t-0",
	with(`{"topic":"t","partition":0,"replicas":[]}`):                   "Partition replica list cannot be empty",
	with(first + `{"topic":"t","partition":0,"replicas":[2,2]}`):        "Partition reassignment contains duplicate topic partitions: t-0",
	with(first + `{"topic":"t","partition":1,"replicas":[2,1,2,2]}`):    "Partition replica lists may not contain duplicate entries: t-1 contains multiple entries for 2",
}

func TestMistakesNameTheirCause(t *testing.T) {
	for text, want := range mistakes {
		p, err := plan.Parse(text)
		if err == nil {
			err = plan.Check(p.Moves)
		}
		assert.ErrorContains(t, err, want, text)
	}
}

func TestTopicsToMove(t *testing.T) {
	const text = `{"version":1,"topics":[{"topic":"a"},{"topic":"b"}]}`
	topics, err := plan.ParseTopics(text)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, topics)
	assert.JSONEq(t, text, plan.FormatTopics(topics))
	_, err = plan.ParseTopics(`{"topics":["a"]}`)
	assert.ErrorContains(t, err, `entry 1 is "a", not an object: write {"version":1,"topics":[{"topic":"t"}]}`)
}

func FuzzParseThenFormat(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = plan.ParseTopics(text)
		p, err := plan.Parse(text)
		if err != nil {
			return
		}
		_ = plan.Check(p.Moves)
		again, err := plan.Parse(plan.Format(p.Moves, true))
		require.NoError(t, err)
		assert.Equal(t, p.Moves, again.Moves)
	})
}
