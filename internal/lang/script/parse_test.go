package script_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func TestCommandsAreTyped(t *testing.T) {
	line, err := script.ParseLine(`[>=2.1 <3.7] produce a-b-0 values="x, #y",z acks=1 timeout=90s via=0 async # why`)
	require.NoError(t, err)
	assert.Equal(t, script.Line{
		Guard: script.Guard{From: "2.1", Before: "3.7"},
		Command: &script.Produce{
			Partition: kafka.TopicPartition{Topic: "a-b"}, Values: []string{"x, #y", "z"},
			Acks: ack.Leader, Timeout: 90 * time.Second, Via: new(kafka.BrokerID(0)), Async: true,
		},
		Comment: "# why",
	}, line)
}

var spellings = map[string]string{
	"CUT\t1\u00a0FROM=2, 3 ,Quorum":                 "cut 1 from=2,3,quorum",
	"produce t–0 values=“a b”, c":                   `produce t-0 values="a b",c acks=all`,
	`produce t-0 values="“","none","\x1b\"",""`:     `produce t-0 values="“","none","\x1b\"","" acks=all`,
	"produce t-0 count = 1e3 size=1.5kib acks=-1":   "produce t-0 count=1000 size=1536 acks=all",
	"expect t-0 HW >= 5 leader=NONE isr=none#c":     "expect t-0 hw>=5 leader=none isr=none #c",
	"[ <3.7, >=2 ]wait until within=120s lost>0":    "[>=2 <3.7] wait until lost>0 within=2m",
	"link 2 oneway loss=12.5% rate=1000000/s":       "link 2 loss=12.5% rate=1MB oneway",
	"load t idempotent=TRUE rate=0.5 acks=-1":       "load t rate=0.5 acks=all enable.idempotence=true",
	"config topic t Retention.ms= flush.messages=1": "config topic t flush.messages=1 retention.ms=",
	"cluster seed=0 latency=0 controller=0 ids=0,1": "cluster ids=0,1 controller=0 seed=0 latency=0s",
	"expect error=not_enough_replicas":              "expect error=NOT_ENOUGH_REPLICAS",
	"expect lost != 0 acked > 1 failed< 2":          "expect lost!=0 acked>1 failed<2",
	"wait 1h0m30s":                                  "wait 1h30s",
}

func TestSpellings(t *testing.T) {
	for typed, usual := range spellings {
		line, err := script.ParseLine(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, usual, line.String())
	}
}

func TestGuardsPadWithZeros(t *testing.T) {
	v, err := kafka.ParseVersion("2.0")
	require.NoError(t, err)
	assert.False(t, script.Guard{Before: "2.0"}.Allows(v))
	assert.False(t, script.Guard{Before: "2.0.1"}.Allows(v))
	assert.True(t, script.Guard{From: "2.0.1", Before: "2.1"}.Allows(v))
}

func check(text string, options script.Options) ([]*script.Error, error) {
	s, _ := script.Parse("t.isr", strings.NewReader(text))
	return s.Check(options)
}

var mistakes = map[string]string{
	"prodcue t-0":                          `unknown command "prodcue": did you mean produce?`,
	"config topc t a=b":                    "did you mean topic?",
	"produce t-0 cuont=3":                  "did you mean count?",
	"produce t-0 count=1 count=2":          "given twice",
	"produce t-0 count=1e18":               "from 1 to 2000000000",
	"produce t-0 count=1000000000":         "raise batch",
	"produce t-0 count=2 values=a":         "not both",
	"produce t-0 timeout=-1s":              "timeout: ",
	"produce t-0 values=a,,b":              "empty item",
	`produce t-0 values="a`:                "not closed",
	"produce t-1":                          "there is no partition t-1",
	"produce tt-0":                         "did you mean t?",
	"produce":                              "produce needs a partition",
	"topic u replicas=1,4":                 "there is no broker 4",
	"topic u replicas=1,1":                 "each broker once",
	"topic u replicas=1,2/3":               "as many brokers",
	"topic u replication.factor=4":         "from 1 to the number of brokers, 3",
	"topic u replication.factr=2":          "did you mean replication.factor?",
	"topic u min.insync.replica=2":         "did you mean min.insync.replicas?",
	"topic a/b":                            "topic name",
	"topic t":                              "already",
	"cluster":                              "already started",
	"wait 876000h":                         "to 8784h",
	"wait 5":                               "such as 500ms",
	"link 1 loss=0.8":                      "percent sign",
	"cut 1 from=1":                         "to itself",
	"disk 1 ok fail":                       "exactly one",
	"load t":                               "load needs rate=",
	"load t rate=1 acks=1 idempotent=true": "acks",
	"consumer crash":                       "there is no consumer",
	"expect t-0 leder=1":                   "did you mean leader?",
	"expect leader=1":                      "a key of a partition",
	"expect t-0 isr>=1":                    "use = or !=",
	"expect t-0 leader=9":                  "there is no broker 9",
	"expect t-0":                           "needs a key=value",
	"expect error=NOT_ENOUGH_REPLICA":      "did you mean NOT_ENOUGH_REPLICAS?",
	"show metric":                          "did you mean metrics?",
	"[<=2] heal":                           "not a guard",
	"[>=3 <2] heal":                        "no version passes",
	"[<0.9] craash 1":                      "did you mean crash?",
	"crash \x1b[2J":                        `\x1b[2J`,
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	for line, cause := range mistakes {
		_, err := check(oneTopic+line, script.Options{})
		require.ErrorContains(t, err, cause, line)
		assert.Regexp(t, `^t\.isr:3: [^\n]*$`, err.Error())
	}
}

func TestMistakesOfTheWholeFile(t *testing.T) {
	for text, cause := range map[string]string{
		"# nothing":                                  "t.isr: there is no command",
		"heal\ncluster":                              "t.isr:1: cluster must be the first command",
		"cluster brokers=1000000000":                 "from 1 to 1000",
		"cluster kafka=9.9":                          "t.isr:1: ",
		"cluster kafka=2.0 metadata=kraft":           "has no KRaft",
		"cluster controller=0":                       "there is no broker 0",
		"wait 8000h\nwait 8000h":                     "t.isr:2: the waits add up",
		"topic t\nload t rate=1000000\nwait 1000h":   "t.isr:3: by now the loads",
		strings.Repeat("nonsense\n", 1000) + "heal ": "more mistakes follow",
	} {
		_, err := check(text, script.Options{})
		assert.ErrorContains(t, err, cause)
	}
}

func TestAllMistakesComeAtOnceAndDoNotMultiply(t *testing.T) {
	warnings, err := check("cluster log.dirs=/x\ntopic t replicas=1,x\nproduce t-3\ncrash 7\nexpect lsot=1 ackd=1", script.Options{})
	var lines []int
	for _, e := range err.(script.Errors) { //nolint:errorlint // the type is promised
		lines = append(lines, e.Line)
	}
	assert.Equal(t, []int{2, 4, 5, 5}, lines)
	require.Len(t, warnings, 1)
	assert.ErrorContains(t, warnings[0], "t.isr:1: warning: log.dirs")
}

func TestCheckingFollowsTheGuards(t *testing.T) {
	const text = "cluster kafka=2.8\n[>=2.1] topic t replicas=1\nproduce t-0"
	_, err := check(text, script.Options{})
	require.NoError(t, err)
	_, err = check(text, script.Options{Kafka: "2.0"})
	assert.ErrorContains(t, err, "t.isr:3: there is no topic")
}

func TestTheManualHasEveryVerb(t *testing.T) {
	manual := readFile(t, "../../../docs/reference/scenarios.md")
	for _, verb := range script.Verbs() {
		assert.Contains(t, manual, "`"+verb.Name)
		assert.Contains(t, script.Help(verb.Name), verb.Summary)
	}
	for _, block := range strings.Split(manual, "```isr\n")[1:] {
		text, _, _ := strings.Cut(block, "```")
		_, err := parse(t, text).Run(t.Context(), script.Options{})
		assert.NoError(t, err, text)
	}
}

func addSeeds(f *testing.F) {
	for _, path := range cases(f, "*") {
		f.Add(readFile(f, path))
	}
	for _, lines := range []map[string]string{spellings, reassignSpellings, mistakes} {
		for line := range lines {
			f.Add(oneTopic + line)
		}
	}
}

func FuzzPrintThenParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := script.Parse("t.isr", strings.NewReader(text))
		if s != nil {
			_, _ = s.Check(script.Options{})
		}
		script.NewSession(script.Options{}).Complete(text)
		if err == nil {
			assert.Equal(t, s.Lines, parse(t, s.String()).Lines)
		}
	})
}

// FuzzRun looks for panics, and holds that a run that ends well delivered something.
func FuzzRun(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := script.Parse("t.isr", strings.NewReader(text))
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if report, err := s.Run(ctx, script.Options{Output: &strings.Builder{}}); err == nil {
			assert.Positive(t, report.Events)
		}
	})
}
