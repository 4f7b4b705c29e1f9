package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

const (
	twoTopics = "topic t replicas=1,2,3 min.insync.replicas=2\ntopic u replicas=2,3,1 min.insync.replicas=2\n"
	// crashedJob has written the output of two of its three records, and committed nothing.
	crashedJob = twoTopics + "produce t-0 values=a,b,c batch=3\nconsume t to=u processing=1s %s\nwait until processed=2\nwait 500ms\n"
)

func job(options string) string { return strings.Replace(crashedJob, "%s", options, 1) }

func TestTransactionsThatKeepTheirPromises(t *testing.T) {
	for name, text := range map[string]string{
		"a consumer passes over markers and aborted records, and commits past them": twoTopics + `
			produce t-0 values=a txn=p
			txn p abort
			produce t-0 values=b txn=p
			txn p commit
			wait 1s
			consume t isolation.level=read_committed
			wait 1s
			consumer crash
			consumer restart
			wait 1s
			expect consumer app processed=1 committed=4
			expect txn p committed=1 aborted=1 producer=ready`,
		"an offset counts only once its transaction commits": twoTopics + `
			commit t-0 offset=5 txn=p
			txn p abort
			commit t-0 offset=7 txn=p
			expect consumer app committed=none
			txn p commit
			wait 1s
			expect consumer app committed=7`,
		"a late copy of its offsets, ahead of the marker, is still the transaction's own": `
			cluster transaction.state.log.num.partitions=1 offsets.topic.num.partitions=1
			topic __transaction_state replicas=1,3
			topic __consumer_offsets replicas=2,3
			topic t replicas=1,2,3
			txn p begin request.timeout.ms=2000
			inject txnoffsetcommit delay=3s
			commit t-0 offset=7 txn=p
			link 1 to=2 delay=2s oneway
			txn p commit
			wait 3s
			heal
			wait 1m
			expect __consumer_offsets-0 hw=3 lso=3
			expect consumer app committed=7`,
		"a zombie cannot write": twoTopics + `
			produce t-0 values=a txn=p
			txn p restart
			produce t-0 values=b txn=p zombie
			expect error=INVALID_PRODUCER_EPOCH
			txn p abort zombie
			[<2.7] expect error=INVALID_PRODUCER_EPOCH
			[>=2.7] expect error=PRODUCER_FENCED
			expect t-0 values=a visible=none
			expect txn p state=Empty epoch=2`,
		"a commit outlasts its coordinator and a leader": twoTopics + `
			produce t-0 values=a txn=p
			produce u-0 values=b txn=p
			crash coordinator=p
			txn p commit
			expect error=NONE
			wait until txn p state=CompleteCommit
			expect t-0 visible=a
			expect u-0 visible=b`,
		"a commit that has timed out can be waited for again": twoTopics + `
			txn p begin timeout=10m
			produce t-0 values=a txn=p
			inject endtxn error=NOT_COORDINATOR count=all
			txn p commit
			expect error=REQUEST_TIMED_OUT
			expect txn p producer=committing
			heal
			txn p commit
			expect error=NONE
			wait 1s
			expect t-0 visible=a`,
		"a failed write spoils the commit, and an abort mends it": twoTopics + `
			produce t-0 values=a txn=p
			produce t-0 size=2MB txn=p
			txn p commit
			expect error=MESSAGE_TOO_LARGE
			expect txn p producer=abortable-error
			txn p abort
			produce t-0 values=b txn=p
			txn p commit
			wait 1s
			expect t-0 visible=b`,
		"aborted records that go with a disk are not lost": `
			cluster brokers=4 controller=4
			topic t replicas=1
			produce t-0 values=a txn=p
			txn p abort
			wait 1s
			disk 1 fail
			wait 1m`,
		"the cleaner removes aborted records and markers": `
			cluster log.cleaner.backoff.ms=1000
			topic t replicas=1,2,3 cleanup.policy=compact segment.ms=1000 min.cleanable.dirty.ratio=0 delete.retention.ms=1000
			produce t-0 keys=k values=kept txn=p
			txn p commit
			produce t-0 keys=k,j values=gone,too txn=p
			txn p abort
			wait 5s
			produce t-0 keys=z values=z
			wait 1m
			expect t-0 values=kept,z`,
		"a job that crashes writes exactly once": job("txn=j") + `
			consumer crash
			consumer restart
			wait 10s
			expect u-0 values=a,b,a,b,c visible=a,b,c
			expect consumer app written=3 committed=3`,
		"a job that is stopped aborts": job("txn=j") + `
			consumer stop
			wait 1s
			expect txn j state=CompleteAbort`,
		"a job that must abort goes back to its offsets": job("txn=j") + `
			inject produce error=MESSAGE_TOO_LARGE
			wait 10s
			expect u-0 visible=a,b,c
			expect txn j aborted=1 committed=1`,
		"a successor with the same id fences a paused job": job("txn=j member=a session.timeout.ms=10000") + `
			consumer pause member=a
			consume t to=u txn=j member=b
			wait until consumer app committed=3
			consumer resume
			wait 1m
			expect u-0 visible=a,b,c
			expect consumer app members=1`,
	} {
		for _, version := range []string{"1.1", "2.8", "4.4"} {
			t.Run(name+"/"+version, func(t *testing.T) {
				_, err := parse(t, text+"\nexpect lost=0 skipped=0 violation=none").Run(t.Context(), script.Options{Kafka: version})
				assert.NoError(t, err)
			})
		}
	}
}

func TestAnomaliesHaveAStoryAndARemedy(t *testing.T) {
	for name, c := range map[string]struct {
		text         string
		name         outcome.Invariant
		says, remedy string
	}{
		"a late write":   {builtIn("kip-890"), outcome.TransactionHangs, "although the transaction had been decided", "rule.transaction-verification=on"},
		"a late commit":  {builtIn("kafka-17754"), outcome.TransactionTorn, "meant for an earlier transaction", "rule.transactions-v2=on"},
		"its reader":     {builtIn("kafka-17754"), outcome.AbortedRead, "consumer app read offset 2 of debits-0", "rule.transactions-v2=on"},
		"the only disk":  {builtIn("txn-not-a-backup"), outcome.TransactionLost, `credits-0 lost 1 record of it ("bob")`, "replication.factor=3"},
		"a zombie":       {builtIn("txn-zombie"), outcome.NotExactlyOnce, "transaction 1 of producer billing-old", "rule.stable-offsets=on"},
		"no transaction": {job("") + "consumer crash\nconsumer restart\nwait 10s\nexpect consumer app duplicated=2", outcome.NotExactlyOnce, "outside any transaction", "txn=app"},
		"a late abort": {
			"cluster kafka=3.9\n" + twoTopics +
				"produce t-0 txn=p\ninject endtxn delay=40s\ntxn p abort\nproduce t-0 values=a txn=p\nwait 15s\nproduce u-0 values=b txn=p\ntxn p commit\nwait 1s",
			outcome.TransactionLost, `aborted 1 record ("a")`, "rule.transactions-v2=on",
		},
		"output that is aborted behind its offset": {
			"cluster kafka=3.5\n" + twoTopics + "consume t to=u txn=j processing=5s\ninject txnoffsetcommit error=ILLEGAL_GENERATION\ninject endtxn delay=37s\n" +
				"produce t-0 values=a,b batch=2\nwait 2m\nexpect consumer app missing=1",
			outcome.NotExactlyOnce, "so no job will read it again", "rule.transaction-verification=on",
		},
		"a skipped marker": {
			"cluster transaction.state.log.num.partitions=1\ntopic __transaction_state replicas=2\ntopic t replicas=1\n" +
				"produce t-0 txn=p\nstop 1\nwait 1s\ntxn p commit\nwait 1s\nstart 1\nwait 1m",
			outcome.TransactionHangs, "recorded it as CompleteCommit", "rule.leaderless-marker-skipped=off",
		},
		"a coordinator that forgets": {
			"cluster brokers=3 controller=3 transaction.state.log.num.partitions=1\ntopic __transaction_state replicas=1\ntopic t replicas=2,3\n" +
				"produce t-0 txn=p\ncrash 1\ndisk 1 wipe\nwait 20s\nstart 1\nwait 5m",
			outcome.TransactionHangs, "found nothing of p", "replication.factor=3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := parse(t, c.text)
			report, err := s.Run(t.Context(), script.Options{})
			require.NoError(t, err)
			advice, err := s.AnomalyRemedies(t.Context(), script.Options{}, report)
			require.NoError(t, err)
			for i, a := range report.Anomalies {
				if a.Name == c.name {
					assert.False(t, a.Undone)
					assert.Contains(t, a.String(), c.says)
					assert.Contains(t, advice[i].String(), "\n  "+c.remedy+": it does not happen")
					return
				}
			}
			t.Errorf("no %s among %v", c.name, report.Anomalies)
		})
	}
}

func TestTheNextTransactionUndoesAHang(t *testing.T) {
	report, err := parse(t, builtIn("kip-890")+"produce orders-0 txn=pay\ntxn pay abort\nwait 1s\nexpect processed=2").Run(t.Context(), script.Options{})
	require.NoError(t, err)
	require.Len(t, report.Violations, 1)
	assert.True(t, report.Violations[0].Undone)
}

func TestMistakesWithTransactions(t *testing.T) {
	for line, says := range map[string]string{
		"txn p commit":                                "there is no producer",
		"produce t-0 txn=p acks=1":                    "has acks=all",
		"produce t-0 txn=p zombie":                    "has no zombie",
		"produce t-0 zombie":                          "zombie needs txn=NAME",
		"txn p begin enable.idempotence=false":        "needs enable.idempotence=true",
		"txn p begin\ntxn p commit timeout=1s":        "belong to its begin or restart",
		"txn p begin\ntxn p begin":                    "has a transaction open already",
		"txn p restart\ntxn p abort":                  "has no open transaction",
		"txn p begin\ntxn p crash\nproduce t-0 txn=p": "has crashed",
		"consume t txn=j":                             "needs a topic to write to",
		"consume t to=t":                              "would never end",
		"consume t to=u commit=auto":                  "commit cannot be auto",
		"consume t\nconsumer resume":                  "is not paused",
	} {
		_, err := parse(t, twoTopics+line).Run(t.Context(), script.Options{})
		assert.ErrorContains(t, err, says, line)
	}
	_, err := parse(t, twoTopics+"produce t-0 txn=p").Run(t.Context(), script.Options{Kafka: "0.10.2"})
	assert.ErrorContains(t, err, "has no transactions")
}

func TestAJobsSettingIsNotCalledIdleWhereOneOfItsClientsUsesIt(t *testing.T) {
	const cluster = "cluster racks=a,b,c replica.selector.class=" + kafka.RackAwareSelector + "\n"
	for setting, count := range map[string]int{"client.rack=a": 0, "client.id=a": 1} {
		warnings, err := parse(t, cluster+twoTopics+"consume t to=u "+setting).Check(script.Options{})
		require.NoError(t, err)
		assert.Len(t, warnings, count, setting)
	}
}

func TestMarkersAreToldAndShown(t *testing.T) {
	var out strings.Builder
	_, err := parse(t, builtIn("kip-890")+"show orders-0\nshow topics").Run(t.Context(), script.Options{Output: &out})
	require.NoError(t, err)
	for _, want := range []string{
		"offset 0 of orders-0 is an ABORT marker for producer pay", "hanging: no coordinator is going to end it",
		"holds 3 records and 1 marker, and has a transaction open from offset 1",
	} {
		assert.Contains(t, out.String(), want)
	}
}

func TestTheDoctorMindsOnlyTheTransactionLogsThatAreInUse(t *testing.T) {
	var out strings.Builder
	_, err := parse(t, twoTopics+"produce t-0 txn=p\ntxn p commit\ncrash 3\nwait 1m\nshow doctor").Run(t.Context(), script.Options{Output: &out, Quiet: true})
	require.NoError(t, err)
	assert.Contains(t, out.String(), "__transaction_state-12")
	assert.NotContains(t, out.String(), "__transaction_state-0")
}
