package runner

import (
	"cmp"
	"encoding/binary"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// A record that was given only a size begins with a zero byte and a serial number.
const serialBytes = 5

// ledger is what was sent and acknowledged. It shares nothing with the model's checker, and so checks that too.
type ledger struct {
	serial        uint32
	acked, failed int64
	partitions    map[kafka.TopicPartition]*account
}

// account knows a record by its identity.
type account struct {
	sent  map[string]int
	acked []placed
}

type placed struct {
	offset   int64
	identity string
}

func newLedger() ledger { return ledger{partitions: map[kafka.TopicPartition]*account{}} }

func counted(value []byte) bool { return len(value) >= serialBytes && value[0] == 0 }

func identity(value []byte) string {
	if counted(value) {
		value = value[:serialBytes]
	}
	return string(value)
}

// issue returns so many of a command's records, from an index on.
func (l *ledger) issue(p *script.Produce, from, count int) []rpc.Record {
	if l.partitions[p.Partition] == nil {
		l.partitions[p.Partition] = &account{sent: map[string]int{}}
	}
	values := make([]rpc.Record, count)
	for i := range values {
		if len(p.Values) > 0 {
			values[i].Value = []byte(p.Values[from+i])
		} else {
			values[i].Value = make([]byte, cmp.Or(p.Size, 100))
			l.serial++
			binary.BigEndian.PutUint32(values[i].Value[1:], l.serial)
		}
		l.partitions[p.Partition].sent[identity(values[i].Value)]++
	}
	return values
}

func (l *ledger) recordAnswer(tp kafka.TopicPartition, values []rpc.Record, offset int64, answer kafka.Error) {
	if answer != kafka.NoError {
		l.failed += int64(len(values))
		return
	}
	l.acked += int64(len(values))
	for i := 0; i < len(values) && l.partitions[tp] != nil; i++ {
		l.partitions[tp].acked = append(l.partitions[tp].acked, placed{offset + int64(i), identity(values[i].Value)})
	}
}

func contents(log logdir.Log) (all []placed) {
	for _, batch := range log.Batches {
		for _, r := range batch.Records {
			all = append(all, placed{r.Offset, identity(r.Value)})
		}
	}
	return all
}

// lost counts the acknowledged records that are in none of the logs, unless retention removed them.
func (a *account) lost(logs []logdir.Log) (lost int64) {
	held, start := map[placed]bool{}, int64(0)
	for _, log := range logs {
		start = max(start, log.Start)
		for _, record := range contents(log) {
			held[record] = true
		}
	}
	for _, record := range a.acked {
		if !held[record] && record.offset >= start {
			lost++
		}
	}
	return lost
}

// duplicated counts the copies in a log beyond those that were sent.
func (a *account) duplicated(log logdir.Log) (extra int64) {
	seen := map[string]int{}
	for _, record := range contents(log) {
		if seen[record.identity]++; seen[record.identity] > a.sent[record.identity] {
			extra++
		}
	}
	return extra
}

// diverged counts the offsets at which two logs hold different records, each below its HW.
func diverged(logs []logdir.Log, hws []int64) int64 {
	first, differ := map[int64]string{}, map[int64]bool{}
	for i, log := range logs {
		for _, record := range contents(log) {
			if record.offset >= hws[i] {
				break
			}
			if other, seen := first[record.offset]; !seen {
				first[record.offset] = record.identity
			} else if other != record.identity {
				differ[record.offset] = true
			}
		}
	}
	return int64(len(differ))
}
