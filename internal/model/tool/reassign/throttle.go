package reassign

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// A throttle is four settings: two rates on each broker, and two lists on each topic that say whom the rates bind.
const (
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
)

var (
	noRates = kafka.Settings{leaderRate: "", followerRate: ""}
	noLists = kafka.Settings{leaderReplicas: "", followerReplicas: ""}
)

// transfer is who sends a partition and who receives it. Any of the sources may come to lead, so all are throttled.
type transfer struct{ sources, destinations []kafka.BrokerID }

type transfers map[kafka.TopicPartition]transfer

// throttle replaces the lists of the transfers' topics, and then sets the rate on some brokers.
func (r *run) throttle(all transfers, brokers []kafka.BrokerID, then func()) {
	leaders, followers := map[string][]string{}, map[string][]string{}
	for tp, t := range all {
		leaders[tp.Topic] = appendReplicas(leaders[tp.Topic], tp, t.sources)
		followers[tp.Topic] = appendReplicas(followers[tp.Topic], tp, t.destinations)
	}
	r.alterTopics(slices.Sorted(maps.Keys(leaders)), func(topic string) kafka.Settings {
		return kafka.Settings{leaderReplicas: commas(set(leaders[topic])), followerReplicas: commas(set(followers[topic]))}
	}, func() {
		r.limit(brokers, func() {
			if r.has(rule.ReassignToolNamesThrottle) {
				r.say("The inter-broker throttle limit was set to %d B/s", r.Throttle)
			} else {
				r.say("The throttle limit was set to %d B/s", r.Throttle)
			}
			then()
		})
	})
}

func appendReplicas(list []string, tp kafka.TopicPartition, ids []kafka.BrokerID) []string {
	for _, id := range ids {
		list = append(list, fmt.Sprintf("%d:%d", tp.Partition, id))
	}
	return list
}

func (r *run) limit(brokers []kafka.BrokerID, then func()) {
	rate := strconv.FormatInt(r.Throttle, 10)
	r.alterBrokers(brokers, kafka.Settings{leaderRate: rate, followerRate: rate}, then)
}

func (r *run) clearLists(topics []string, then func()) {
	r.alterTopics(topics, func(string) kafka.Settings { return noLists }, then)
}

func (r *run) alterTopics(topics []string, changes func(string) kafka.Settings, then func()) {
	r.all(len(topics), func(i int, done func(error)) { r.Admin.AlterTopicSettings(topics[i], changes(topics[i]), done) }, then)
}

// alterBrokers changes brokers' settings. The newer tool sends each change to that very broker, so a dead one fails the run.
func (r *run) alterBrokers(ids []kafka.BrokerID, changes kafka.Settings, then func()) {
	r.all(len(ids), func(i int, done func(error)) {
		alter := func() { r.Admin.AlterBrokerSettings(ids[i], changes, done) }
		if !r.has(rule.ReassignToolUsesAPI) {
			alter()
			return
		}
		r.reach(ids[i], r.Admin.Env().Now()+control.AdminTimeout, alter, func() { done(errNoNode) })
	}, then)
}

var errNoNode = fmt.Errorf("%w: org.apache.kafka.common.errors.TimeoutException: Timed out waiting for a node assignment. Call: incrementalAlterConfigs",
	kafka.ErrRequestTimedOut)

const reconnectBackoff = time.Second

// reach calls on a broker until it answers, or until a deadline.
func (r *run) reach(id kafka.BrokerID, deadline time.Duration, reached, missed func()) {
	env := r.Admin.Env()
	if env.Now() >= deadline {
		missed()
		return
	}
	caller := node.NewCaller(env, id)
	caller.Call(&protocol.Metadata{Handshake: true}, deadline-env.Now(), func(_ node.Message, err kafka.Error) {
		if caller.Close(); err == kafka.NoError {
			reached()
			return
		}
		node.After(env, max(0, min(reconnectBackoff, deadline-env.Now())), func() { r.reach(id, deadline, reached, missed) })
	})
}

// all makes n calls at once. When all have ended it goes on, or fails the run with the first one's error.
func (r *run) all(n int, call func(i int, done func(error)), then func()) {
	if n == 0 {
		then()
		return
	}
	errs, left := make([]error, n), n
	for i := range n {
		call(i, func(err error) {
			errs[i] = err
			if left--; left > 0 {
				return
			}
			if err := firstOf(errs...); err != nil {
				r.fail(kafka.CodeOf(err), "%s", message(err))
				return
			}
			then()
		})
	}
}
