package paste

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const fromQuorum = "from kafka-metadata-quorum"

var (
	statusLine     = regexp.MustCompile(`^(ClusterId|LeaderId|LeaderEpoch|HighWatermark|MaxFollowerLag|MaxFollowerLagTimeMs|CurrentVoters|CurrentObservers): +(\S.*)$`)
	quorumRowStart = regexp.MustCompile(`^\d+ +\S+ +\S+`)
	// quorumRow is a node's id, directory (from 3.9), log end, lag, last fetch, last time caught up, and role.
	quorumRow = regexp.MustCompile(`^(\d+) +(?:[\w-]{22} +)?-?\d+ +(-?\d{1,18}) +(-1|\d{13}|\d{1,13} ms ago) +(?:-1|\d+)(?: ms ago)? +(Leader|Follower|Observer)$`)
)

func (r *reader) quorum() *snapshot.Quorum {
	if r.note(&kRaft); r.snapshot.Quorum == nil {
		r.snapshot.Quorum = &snapshot.Quorum{Leader: kafka.NoBroker}
	}
	return r.snapshot.Quorum
}

// readQuorum reads kafka-metadata-quorum describe, with --status or --replication.
func (r *reader) readQuorum(line string) (known bool, err error) {
	if m := quorumRow.FindStringSubmatch(line); m != nil {
		r.inQuorumTable = true
		return true, r.readQuorumRow(m)
	}
	// A voter that is left out would change the majority.
	if r.inQuorumTable && quorumRowStart.MatchString(line) {
		return true, errors.New("this looks like a row of kafka-metadata-quorum, but is not as the tool prints it: is the line cut short?")
	}
	if r.inQuorumTable = strings.HasPrefix(line, "NodeId ") && strings.Contains(line, "LastFetchTimestamp"); r.inQuorumTable {
		return true, nil
	}
	m := statusLine.FindStringSubmatch(line)
	if m == nil {
		return false, nil
	}
	number, err := strconv.ParseInt(m[2], 10, 40)
	switch m[1] {
	case "LeaderId":
		r.quorum().Leader = max(kafka.BrokerID(number), kafka.NoBroker)
		r.took(1, "quorum leader", fromQuorum)
	case "MaxFollowerLag":
		r.quorum().MaxLag = number
	case "MaxFollowerLagTimeMs":
		// A voter that has never caught up makes some releases print the time since 1970.
		if r.quorum().MaxLagTime = time.Duration(number) * time.Millisecond; number > 1e11 {
			r.quorum().MaxLagTime, err = -time.Millisecond, nil
		}
	case "CurrentVoters":
		err = r.readMembers(&r.quorum().Voters, m[2], "voter")
	case "CurrentObservers":
		err = r.readMembers(&r.quorum().Observers, m[2], "observer")
	default:
		return true, nil
	}
	if err != nil {
		err = fmt.Errorf("this looks like a line of kafka-metadata-quorum, but its %s cannot be read: is the line cut short?", m[1])
	}
	return true, err
}

// readMembers reads [1,2,3] or, from Kafka 3.9, a list of objects. It keeps what --replication has said of them.
func (r *reader) readMembers(members *[]snapshot.QuorumMember, text, role string) error {
	var ids []kafka.BrokerID
	if json.Unmarshal([]byte(text), &ids) != nil {
		var objects kcatIDs
		if err := json.Unmarshal([]byte(text), &objects); err != nil {
			return err
		}
		ids = objects.ids()
	}
	if len(ids) > limit.Brokers {
		return errTooManyBrokers
	}
	before := *members
	*members = nil
	for _, id := range ids {
		member := snapshot.QuorumMember{ID: id}
		if at := slices.IndexFunc(before, func(m snapshot.QuorumMember) bool { return m.ID == id }); at >= 0 {
			member = before[at]
		}
		*members = append(*members, member)
	}
	if len(ids) > 0 {
		r.took(len(ids), role, fromQuorum)
	}
	return nil
}

// readQuorumRow times each fetch against the leader's own, which is the first row and is always now.
func (r *reader) readQuorumRow(m []string) error {
	id, err := parseID(m[1])
	if err != nil {
		return err
	}
	lag, _ := strconv.ParseInt(m[2], 10, 64) // the pattern bounds both
	number, relative := strings.CutSuffix(m[3], " ms ago")
	fetched, _ := strconv.ParseInt(number, 10, 64)
	q, unseen := r.quorum(), fetched < 0
	if relative {
		fetched = -fetched
	}
	members, role := &q.Voters, "voter"
	switch m[4] {
	case "Leader":
		*q, r.quorumClock = snapshot.Quorum{Leader: id}, &fetched
	case "Observer":
		members, role = &q.Observers, "observer"
	}
	if r.quorumClock == nil {
		return fmt.Errorf("this is a row of kafka-metadata-quorum, but its time means nothing without the row of the %q above it", "Leader")
	}
	if len(*members) == limit.Brokers {
		return errTooManyBrokers
	}
	member := snapshot.QuorumMember{ID: id, Measured: true, Unseen: unseen && id != q.Leader, Lag: lag}
	if !unseen {
		member.Silence = time.Duration(min(max(*r.quorumClock-fetched, 0), 1e12)) * time.Millisecond
	}
	// A node whose disk was replaced has a row for each, and the fresher one counts.
	if at := slices.IndexFunc(*members, func(m snapshot.QuorumMember) bool { return m.ID == id }); at < 0 {
		*members = append(*members, member)
	} else if (*members)[at].Silent() {
		(*members)[at] = member
	}
	r.took(1, role, fromQuorum)
	return nil
}
