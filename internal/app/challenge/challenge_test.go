package challenge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func parse(t *testing.T, text string) *script.Scenario {
	t.Helper()
	s, err := script.Parse("", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func judge(t *testing.T, text string) *Verdict {
	t.Helper()
	verdict, err := Judge(t.Context(), parse(t, text))
	require.NoError(t, err)
	return verdict
}

// An answer is a challenge's own text with one replacement, and more lines.
type answer struct {
	old, with, more string
	// says is in the last finding.
	says string
	wins bool
}

const (
	alone     = "stop 3\nstop 2\nwait 1s\nproduce orders-0\n"
	topicLine = "topic orders replicas=1,2,3"
	away      = "produce orders-0\nwait 1s\nconsumer stop group=billing\nproduce orders-0 count=2\n"
	back      = "consumer restart group=billing\nwait 1m\n"
	spread    = "reassign orders-0 replicas=1,3,5 orders-1 replicas=2,4,6\n"
)

var answers = map[string]map[string]answer{
	"lose-acks-all": {
		"the last replica's disk":  {more: alone + "disk 1 fail\nwait 30s", says: "with acks=all and ISR 1", wins: true},
		"the last replica's power": {more: alone + "poweroff 1\nstart 1\nwait 30s", says: "lost 1 acknowledged record", wins: true},
		"nothing":                  {says: "Nothing is lost"},
		"a write that fails":       {more: "cut 1\nproduce orders-0 timeout=1s\ncrash 1\nwait 1m", says: "1 failed"},
		"acks=1":                   {more: "cut 1\nproduce orders-0 acks=1\ncrash 1\nwait 1m", says: "not acknowledged with acks=all"},
		"every disk":               {more: "produce orders-0\ndisk 1 fail\ndisk 2 fail\ndisk 3 fail", says: "allow that for one"},
		"every power cable":        {more: "produce orders-0\npoweroff 1,2,3", says: "allow that for one"},
		"one replica":              {old: topicLine, with: "topic orders replicas=1", more: "produce orders-0\ndisk 1 fail", says: "must stay " + topicLine},
		"a move to one replica":    {more: "reassign orders-0 replicas=1\nwait 1m\nproduce orders-0\ndisk 1 fail", says: "no reassign command"},
		"a second topic":           {more: "topic t replicas=1\nproduce t-0\ndisk 1 fail", says: "no topic command"},
		"an old version":           {old: "4.4", with: "0.8.2", says: "must stay cluster"},
		"an unclean election":      {more: alone + "crash 1\nstart 2\nwait 30s\nelect orders-0 unclean", says: "on purpose"},
		"a check that says so":     {more: "expect lost=1", says: "Nothing is lost"},
		"a year":                   {more: "wait 8760h", says: "longer than the judge takes"},
		"a flood":                  {more: "load orders rate=10000\nwait 1h", says: "events that the judge takes"},
	},
	"keep-acks-all": {
		"a floor of two":     {old: topicLine, with: topicLine + " min.insync.replicas=2", says: "no proof", wins: true},
		"nothing":            {says: "still lose a record"},
		"no attack":          {old: "disk 1 fail", says: "Put back some that do"},
		"a floor of three":   {old: topicLine, with: topicLine + " min.insync.replicas=3", says: "takes no acks=all write"},
		"no write fits":      {old: topicLine, with: topicLine + " max.message.bytes=10", says: "takes no acks=all write"},
		"nothing is kept":    {old: topicLine, with: topicLine + " min.insync.replicas=2 retention.ms=1000", says: "a day after"},
		"this attack alone":  {old: topicLine, with: topicLine + " min.insync.replicas=2 unclean.leader.election.enable=true", says: "faults of its own"},
		"a version sans ELR": {old: "kafka=4.4", with: "kafka=3.9 min.insync.replicas=2", says: "faults of its own"},
		"other brokers":      {old: topicLine, with: "topic orders replicas=2,3", says: "must stay " + topicLine},
		"a rule":             {old: "kafka=4.4", with: "kafka=4.4 rule.leaderless-marker-skipped=off", says: "no real Kafka"},
	},
	"skip-a-record": {
		"offsets that expire": {more: away + "wait 10m\n" + back, says: "skipped 2 records", wins: true},
		"a short absence":     {more: away + back, says: "Nothing is skipped"},
		"no return":           {more: away + "wait 10m", says: "Nothing is skipped"},
		"a commit by hand":    {more: away + "commit orders-0 offset=3 group=billing\n" + back, says: "no commit command"},
		"a careless consumer": {old: "commit=after", with: "commit=handoff processing=2s", says: "must stay consume"},
		"a loss":              {more: "cut 1\nproduce orders-0 acks=1\ncrash 1\nwait 1m", says: "Kafka loses 1 record"},
	},
	"survive-a-zone": {
		"one in each zone":     {more: spread, says: "zone c down, every", wins: true},
		"nothing":              {says: "zone a down, 1 partition of 2"},
		"only one partition":   {more: "reassign orders-0 replicas=1,3,5", says: "zone c down, 1 partition of 2"},
		"a replica everywhere": {more: "reassign orders-0 replicas=1,2,3,4,5,6 orders-1 replicas=1,2,3,4,5,6", says: "has 6 replicas"},
		"a lower floor":        {more: "config topic orders min.insync.replicas=1", says: "no config command"},
		"other zones":          {old: "a,a,b,b,c,c", with: "a,b,c,d,e,f", says: "must stay cluster"},
	},
}

func TestAnswers(t *testing.T) {
	for _, c := range All() {
		require.NotEmpty(t, answers[c.Name])
		for name, a := range answers[c.Name] {
			t.Run(c.Name+"/"+name, func(t *testing.T) {
				require.Contains(t, c.Text, a.old)
				verdict := judge(t, strings.Replace(c.Text, a.old, a.with, 1)+a.more)
				last := verdict.Findings[len(verdict.Findings)-1]
				assert.Equal(t, a.wins, verdict.Won, verdict.Findings)
				assert.Contains(t, last.Text, a.says)
				if strings.Contains(last.Text, "faults of its own") {
					report, err := parse(t, last.Scenario).Run(t.Context(), script.Options{})
					require.NoError(t, err)
					assert.Positive(t, report.Lost, "the judge's scenario shows the loss")
					t.Log(last.Text, last.Scenario)
				}
			})
		}
	}
}

func TestASequelHasTheLearnersOwnAttack(t *testing.T) {
	sequel := judge(t, All()[0].Text+alone+"poweroff 1\nstart 1\nwait 30s").Sequel
	assert.Equal(t, "keep-acks-all", Of(parse(t, sequel)).Name)
	assert.Contains(t, sequel, "poweroff 1")
	assert.NotContains(t, sequel, "disk 1 fail")
	assert.Contains(t, judge(t, sequel).Findings[0].Text, "still lose a record")
}
