package explore

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func commands(t *testing.T, text string) (commands []script.Command) {
	t.Helper()
	for _, line := range parse(t, text).Lines {
		if line.Command != nil {
			commands = append(commands, line.Command)
		}
	}
	return commands
}

// play runs a scenario whose first two commands are the setup.
func play(t *testing.T, space *Space, commands []script.Command) *Run {
	t.Helper()
	r := space.Start(t.Context(), commands[:2])
	t.Cleanup(r.Close)
	require.NoError(t, r.Err())
	for _, command := range commands[2:] {
		r.Do(command)
	}
	return r
}

func generated(t *testing.T, space *Space, run int) *Run {
	t.Helper()
	source := NewSource(1, run)
	r := play(t, space, space.DrawSetup(source))
	NewGenerator(r, source).Play()
	return r
}

func TestEveryRunReplaysExactlyFromItsText(t *testing.T) {
	for _, version := range kafka.ReferenceVersions() {
		t.Run(version.String(), func(t *testing.T) {
			t.Parallel()
			space := newSpace(t, Config{Kafka: version.String(), Faults: allFaults, Allow: allExcesses})
			for run := range 6 {
				if r := generated(t, space, run); r.Err() == nil {
					report, err := parse(t, script.New(r.Script()...).String()).Run(t.Context(), script.Options{})
					require.NoError(t, err)
					assert.Equal(t, r.Cluster().Report().Digest, report.Digest, "run %d", run)
				}
			}
		})
	}
}

// faultOf tells a fault of one broker from that of a zone or the quorum.
func faultOf(single Fault, who script.Nodes) Fault {
	switch {
	case len(who.IDs) > 1:
		return Zone
	case who.IDs[0] == kafka.Quorum:
		return Quorum
	}
	return single
}

func TestOnlyTheChosenFaultsAreUsed(t *testing.T) {
	for _, fault := range allFaults {
		space, used := newSpace(t, Config{Faults: []Fault{fault}}), map[Fault]bool{}
		for run := range 12 {
			for _, command := range generated(t, space, run).Script() {
				switch c := command.(type) {
				case *script.Fault:
					used[faultOf(Fault(c.Kind), c.Who())] = true
				case *script.Disk:
					used[Wipe], used[Fill], used[FailDir] = used[Wipe] || c.Wipe && c.Dir == 0, used[Fill] || c.Size != nil, used[FailDir] || c.Fail
				case *script.Cut:
					used[faultOf(Cut, c.Who())] = true
				case *script.Link:
					used[Link] = true
				case *script.Failover:
					used[Failover] = true
				case *script.Elect:
					used[Elect] = true
					assert.False(t, c.Unclean)
				case *script.Reassign:
					used[Reassign] = true
					assert.Len(t, c.Moves[0].Replicas, 3)
				}
			}
		}
		for _, other := range allFaults {
			if halts := other == Crash || other == Stop; fault != Wipe && fault != Fill && fault != FailDir || !halts {
				assert.Equal(t, other == fault, used[other], "%s with only %s", other, fault)
			}
		}
	}
}

func TestARunMendsWhatItsBaseDidToARackAndTheQuorum(t *testing.T) {
	r := play(t, newSpace(t, Config{}), commands(t, "cluster racks=a,a,b\ntopic t replicas=1,2,3\npoweroff leader=t-0\ncrash rack=a\ncrash quorum"))
	assert.False(t, r.mayLoseData(3))
	r.Recover(true)
	assert.Empty(t, r.Violations())
	assert.True(t, r.mayLoseData(3))
}

func TestOneBrokerAtATimeLosesData(t *testing.T) {
	const start = "cluster\ntopic t replicas=1,2,3\nproduce t-0\npoweroff 1\n"
	for _, c := range []struct {
		then  string
		allow []Excess
		may   bool
	}{
		{"", nil, false},
		{"start 1", nil, false},
		{"wait 1m\ncut 1 from=2,3\nstart 1\nwait 1m", nil, false},
		{"start 1\nwait 1m", nil, true},
		{"start 1\nwait 1m\ncrash 1", nil, true},
		{"", []Excess{Overlap}, true},
	} {
		r := play(t, newSpace(t, Config{Allow: c.allow}), commands(t, start+c.then))
		assert.Equal(t, c.may, r.Do(&script.Fault{Kind: event.PowerOff, Broker: 2}), "%+v", c)
	}
}

func TestMinimiseDropsWhatDoesNotMatter(t *testing.T) {
	r := play(t, newSpace(t, Config{}), commands(t, `cluster brokers=5 seed=4
		topic t replicas=1,2,3/2,3,4
		pause 3
		wait 3s
		resume 3
		produce t-1 count=3
		link 1 to=2,3,4 delay=25s oneway
		produce t-0 count=3 acks=1
		crash 5
		pause 1
		wait 17.5s`))
	assert.Equal(t, `cluster brokers=3
topic t replicas=1,2,3
cut 1
produce t-0 acks=1
wait 17s
expect lost=1
`, (&script.Scenario{Lines: Minimise(t.Context(), r.Finding(), nil).Scenario().Lines[1:]}).String())
}

func TestBadConfigsAreRefused(t *testing.T) {
	for want, config := range map[string]Config{
		"not 51":                 {Brokers: 51},
		"from 1 to 2, not 3":     {Brokers: 2, ReplicationFactor: 3},
		"partitions must":        {Partitions: -1},
		"time to recover":        {Recovery: -1},
		"acks must be":           {Acks: 2},
		"min.insync.replicas":    {Settings: kafka.Settings{"min.insync.replicas": "many"}},
		"did you mean":           {Settings: kafka.Settings{"min.insync.replica": "2"}},
		"9.9":                    {Kafka: "9.9"},
		"makes no topic":         {Base: parse(t, "cluster")},
		"give it or them, not b": {Base: parse(t, "cluster\ntopic t"), Brokers: 3},
	} {
		_, err := NewSpace(config)
		assert.ErrorContains(t, err, want)
	}
	_, err := ParseFaults("crash,powerof")
	assert.ErrorContains(t, err, "did you mean poweroff?")
	_, err = newSpace(t, Config{}).Fixes([]string{"kip-101"})
	assert.ErrorContains(t, err, "has kip-101 already")
}

func TestInjectsOnlyErrorsThatTheReleaseHas(t *testing.T) {
	for version, has := range map[string]bool{"0.11.0": false, "1.0": true} {
		space, source := newSpace(t, Config{Kafka: version}), NewSource(1, 0)
		r := space.Start(t.Context(), space.DrawSetup(source))
		t.Cleanup(r.Close)
		g := NewGenerator(r, source)
		for range 200 {
			g.trip("produce")
			r.mendNetwork()
		}
		assert.Equal(t, has, slices.ContainsFunc(r.Script(), func(c script.Command) bool {
			inject, ok := c.(*script.Inject)
			return ok && inject.Err == kafka.ErrKafkaStorageError
		}), version)
	}
}
