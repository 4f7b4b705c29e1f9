package apptest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

var topicT = Config{Topics: []string{"t"}}

// mistake returns why a search cannot be made.
func mistake(t *testing.T, config Config, start func(*Case)) error {
	s, err := newSearch(t, config, start)
	if err != nil {
		return err
	}
	defer s.close()
	_, err = s.find()
	return err
}

func idle(c *Case) { c.Action("idle", func(*Step) {}) }

func TestWrongConfigIsRefused(t *testing.T) {
	topics := topicT.Topics
	for want, config := range map[string]Config{
		"give either Config.Topics":                  {},
		`unknown fault "crush": did you mean crash?`: {Topics: topics, Faults: []string{"crush"}},
		"cannot be negative":                         {Topics: topics, Cases: -1},
		"the replication factor must be from 1 to 2": {Topics: topics, Brokers: 2, ReplicationFactor: 3},
		"min.insync.replicas":                        {Topics: topics, Settings: kafka.Settings{"min.insync.replica": "2"}},
		"a b":                                        {Topics: []string{"a b"}},
		"already":                                    {Topics: []string{"t", "t"}},
	} {
		assert.ErrorContains(t, mistake(t, config, idle), want)
	}
	synctest.Test(t, func(t *testing.T) { assert.ErrorContains(t, mistake(t, topicT, idle), "outside synctest.Test") })
	t.Setenv("APPTEST_CASES", "many")
	assert.ErrorContains(t, mistake(t, topicT, idle), `APPTEST_CASES must be a whole number from 1 up, not "many"`)
}

func TestWrongApplicationIsRefused(t *testing.T) {
	for want, start := range map[string]func(*Case){
		"no action and no process":         func(*Case) {},
		`"place order" cannot be a name`:   func(c *Case) { c.Action("place order", func(*Step) {}) },
		`"idle" is the name of two things`: func(c *Case) { idle(c); idle(c) },
		"after the application had started": func(c *Case) {
			c.Action("late", func(*Step) { idle(c) })
		},
		"give what runs for good to Case.Process": func(c *Case) { <-c.Context().Done() },
		"calls Choose(0)":                         func(c *Case) { c.Action("none", func(s *Step) { s.Choose(0) }) },
		"close its clients with Case.Cleanup":     func(c *Case) { idle(c); client(c, c.Dial) },
		"process deaf has not returned": func(c *Case) {
			c.Process("deaf", func(context.Context, Dialer) error { select {} })
		},
	} {
		assert.ErrorContains(t, mistake(t, topicT, start), want)
	}
}

func TestWrongScenarioIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"topic t\n":                         `and then have the line "#app begins"`,
		"#app do idle\n":                    `scenario:1: the line "#app begins" must come before`,
		onePartition + "#app kill idle\n":   `scenario:5: "#app" must be followed by`,
		onePartition + "#app do idle -1\n":  `scenario:5: "#app" must be followed by`,
		onePartition + "#app do other\n":    "#app do other: the application has no such action",
		onePartition + "#app crash idle\n":  "the application has no such process",
		onePartition + "crash 9\n":          "broker 9",
		onePartition + "crush 1\n":          "did you mean crash",
		onePartition + "heal #app do idle ": "a line is one step",
	} {
		_, err := replayText(t, Config{}, text, idle)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestHarnessHasInvariantsOfItsOwn(t *testing.T) {
	for want, do := range map[outcome.Invariant]func(*Case, *Step){
		"assertion":            func(c *Case, _ *Step) { require.Equal(c, 1, 2) },
		"panic":                func(*Case, *Step) { panic("oops") },
		"action-never-returns": func(_ *Case, s *Step) { <-s.Context().Done() },
	} {
		failure := Find(t, topicT, func(c *Case) { c.Action("act", func(s *Step) { do(c, s) }) })
		require.NotNil(t, failure)
		assert.Equal(t, want, failure.Invariant)
		assert.Equal(t, 1, failure.Steps)
	}
}

func TestChoicesShrinkAndReplay(t *testing.T) {
	start := func(c *Case) {
		var chosen int
		c.Action("choose", func(s *Step) { chosen = s.Choose(1000); c.Logf("chose %d", chosen) })
		c.Always("small", func() error { return map[bool]error{true: errors.New("too large")}[chosen >= 500] })
	}
	before := runtime.GOMAXPROCS(0)
	failure := Find(t, topicT, start)
	assert.Equal(t, before, runtime.GOMAXPROCS(0))
	require.NotNil(t, failure)
	assert.Regexp(t, `(?s)^small: too large.*chose 500.*#app begins\n#app do choose 500$`, failure.String())

	got, err := replayText(t, Config{}, failure.Scenario, start)
	require.NoError(t, err)
	assert.Equal(t, failure.Scenario, got.schedule.String())
	assert.EqualValues(t, "small", got.broken)
	Replay(t, Config{Tolerate: []outcome.Invariant{"small"}}, failure.Scenario, start)
}

func TestOnlyTheGivenFaultsAreDrawn(t *testing.T) {
	verbs := map[string][]string{
		"crash": {"crash", "start"}, "stop": {"stop", "start"}, "pause": {"pause", "resume"}, "cut": {"cut", "heal"},
		"link": {"link", "heal"}, "inject": {"inject"}, "restart": {"#app crash", "#app stop", "#app start"},
	}
	for fault, want := range verbs {
		s, err := newSearch(t, Config{Topics: []string{"t"}, Faults: []string{fault}}, func(c *Case) {
			c.Process("p", func(ctx context.Context, _ Dialer) error { <-ctx.Done(); return nil })
		})
		require.NoError(t, err)
		seen := map[string]bool{}
		for n := range 10 {
			for _, step := range s.drawCase(n).schedule.steps {
				var verb string
				if _, _ = fmt.Sscan(step.String(), &verb); step.command == nil {
					verb += " " + step.verb
				}
				seen[verb] = true
			}
		}
		s.close()
		assert.Len(t, seen, len(want)+1, seen)
		assert.Subset(t, seen, append(want, "wait"))
	}
}

func TestCrashedProcessCannotSayGoodbye(t *testing.T) {
	for verb, members := range map[string]int{"stop": 0, "crash": 1} {
		var causes []error
		steps := fmt.Sprintf("wait 5s\n#app %s m\nwait 5s\nexpect consumer g members=%d\n", verb, members)
		Replay(t, Config{}, onePartition+steps, func(c *Case) {
			c.Process("m", func(ctx context.Context, dial Dialer) error {
				defer client(c, dial, kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit()).Close()
				<-ctx.Done()
				causes = append(causes, context.Cause(ctx))
				return nil
			})
		})
		require.Len(t, causes, 2) // the recovery starts it again
		assert.Equal(t, verb == "crash", errors.Is(causes[0], ErrCrashed))
	}
}

// franz-go retries a write that is in flight for good, whatever its context says.
func TestProcessThatIsCrashedInAWriteStartsAgain(t *testing.T) {
	for _, end := range []string{"#app crash w", "#app stop w\nwait 30s"} {
		var lives atomic.Int32
		Replay(t, Config{}, onePartition+"wait 1500ms\npause 1\npause 2\npause 3\nwait 1s\n"+end+"\n#app start w\nwait 6s\n", func(c *Case) {
			c.Process("w", func(ctx context.Context, dial Dialer) error {
				lives.Add(1)
				p := client(c, dial)
				defer p.Close()
				for p.ProduceSync(ctx, kgo.StringRecord("a")).FirstErr() == nil {
					time.Sleep(time.Second)
				}
				return nil
			})
		})
		assert.EqualValues(t, 2, lives.Load())
	}
}

func TestProcessThatExitsIsStartedAgain(t *testing.T) {
	lives := 0
	Replay(t, Config{}, onePartition+"wait 3500ms\n", func(c *Case) {
		c.Process("brief", func(context.Context, Dialer) error { lives++; return errors.New("no") })
	})
	assert.InDelta(t, 4, lives, 1)
}

func TestStuckBubbleFailsWithTheCure(t *testing.T) {
	if builtForBubbles() {
		t.Skip("franz-go's mutexes do not stop the clock")
	}
	// The second member's arrival makes the first wait in JoinGroup, and its automatic commit then waits for a mutex.
	_, err := replayText(t, Config{}, onePartition+"wait 1s\n#app stop b\n#app crash a\n#app start b\nwait 1m\n", defaultGroup)
	assert.ErrorContains(t, err, `The mutex is franz-go's. Run "go test -tags synctests"`)
	assert.ErrorContains(t, err, "Or set Config.TCP")
}

// defaultGroup has franz-go's default settings throughout, and checks that every record is read.
func defaultGroup(c *Case) {
	var mu sync.Mutex
	read := map[string]bool{}
	p := client(c, c.Dial)
	c.Cleanup(p.Close)
	c.Action("write", func(s *Step) {
		for i := range 6 {
			text := fmt.Sprint(s.ID(), ".", i)
			p.Produce(s.Context(), kgo.KeyStringRecord(text, text), nil)
		}
		_ = p.Flush(s.Context())
	})
	for _, name := range []string{"a", "b"} {
		c.Process(name, func(ctx context.Context, dial Dialer) error {
			m := client(c, dial, kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"))
			defer m.Close()
			for ctx.Err() == nil {
				records := m.PollFetches(ctx).Records()
				mu.Lock()
				for _, record := range records {
					read[string(record.Value)] = true
				}
				mu.Unlock()
			}
			return nil
		})
	}
	c.Eventually("all-are-read", func() error {
		values, err := c.Values("t")
		mu.Lock()
		defer mu.Unlock()
		if at := slices.IndexFunc(values, func(v string) bool { return !read[v] }); at >= 0 {
			return fmt.Errorf("%s has not been read", values[at])
		}
		return err
	})
}

func TestDefaultFranzGoGroup(t *testing.T) {
	if !builtForBubbles() {
		t.Skip("it needs -tags synctests")
	}
	Check(t, topicT, defaultGroup)
}

func TestOverTCP(t *testing.T) {
	app := func(options ...kgo.Opt) func(*Case) {
		return func(c *Case) {
			p, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("t"))...) // with no dialer
			require.NoError(c, err)
			c.Cleanup(p.Close)
			write := func() error { return p.ProduceSync(c.Context(), kgo.StringRecord("a")).FirstErr() }
			require.NoError(c, write())
			c.Action("write", func(*Step) { _ = write() })
		}
	}
	began := time.Now()
	Check(t, Config{Topics: []string{"t"}, TCP: true, Cases: 1, Steps: 6, Faults: []string{"crash"}}, app())
	t.Log(time.Since(began))

	const steps = "cut 1 from=2,3\n#app do write\nwait 1s\nwait 1s\nwait 1s\ncrash 1\nwait 20s\n"
	broken, why := verdict(t, Config{TCP: true}, steps, app(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite()))
	assert.Equal(t, outcome.AckedRecordLost, broken, why)
}
