package exchange

import (
	"crypto/sha256"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// names has every normalisation of an answer: it gives a name to each value that is random, or that depends on the host.
// A name stands for the same value throughout a recording, so the comparison still sees which values are the same.
type names struct {
	addresses  []string
	clientHost string
	// origin is the time from which clients' timestamps count.
	origin time.Time
	// sequence counts them. Producers and members are numbered within theirs, so that a difference does not spread to the next.
	sequence int

	named  map[any]string
	values map[string]any
	counts map[string]int // by the stem of a name
}

// lead is how long before the first request the origin is, so that no client's timestamp is taken for a broker's.
const lead = time.Hour

func newNames(addresses []string) *names {
	return &names{
		addresses: addresses, origin: time.Now().Add(-lead),
		named: map[any]string{}, values: map[string]any{}, counts: map[string]int{},
	}
}

// name returns that of an id which a broker has chosen. They are numbered as they are first seen.
func (n *names) name(stem string, id any) string {
	if n.named[id] == "" {
		n.counts[stem]++
		n.bind(fmt.Sprint(stem, "/", n.counts[stem]), id)
	}
	return n.named[id]
}

func (n *names) bind(name string, id any) { n.named[id], n.values[name] = name, id }

// topicID makes one up for a name that no broker has given out.
func (n *names) topicID(name string) [16]byte {
	if _, known := n.values[name].([16]byte); !known {
		sum := sha256.Sum256([]byte(name))
		n.bind(name, [16]byte(sum[:16]))
	}
	return n.values[name].([16]byte)
}

// latestID returns the id that a topic was last seen to have.
func (n *names) latestID(topic string) [16]byte {
	return n.topicID(fmt.Sprint(topic, "/", n.counts[topic]))
}

func isTimestamp(field string) bool {
	return strings.HasSuffix(field, "Timestamp") || field == "LogAppendTime"
}

// resolve returns what a word in a request stands for, or nil if it stands for itself.
func (n *names) resolve(field, word string) any {
	number, err := strconv.ParseInt(strings.TrimPrefix(word, "t+"), 10, 64)
	switch {
	case field == "TopicID":
		return n.topicID(word)
	case isTimestamp(field) && strings.HasPrefix(word, "t+") && err == nil:
		return n.origin.UnixMilli() + number
	case field != "MemberID" && !strings.HasPrefix(field, "ProducerID"):
		return nil
	case n.values[word] != nil:
		return n.values[word]
	case field == "MemberID": // the client has chosen it
		n.named[word] = quote(word)
	case err == nil:
		n.named[number] = word
	case strings.Contains(word, "/"): // this cluster has not given out as many as the recorded one
		return int64(1 << 40)
	}
	return nil
}

// normal returns the name of a field of an answer, or "" if its value is compared as it is. Its value is not the default.
func (n *names) normal(parent reflect.Value, field string, v reflect.Value) string {
	switch field {
	case "ErrorCode":
		if known := kerr.TypedErrorForCode(int16(v.Int())); known != nil && known.Code == int16(v.Int()) {
			return known.Message
		}
	case "TopicID":
		stem := "topic"
		if topic := parent.FieldByName("Topic"); topic.IsValid() && !topic.IsZero() {
			stem = reflect.Indirect(topic).String()
		}
		return quote(n.name(stem, v.Interface()))
	case "MemberID", "LeaderID":
		if v.Kind() == reflect.String && v.Len() > 0 {
			return n.name(fmt.Sprint("member", n.sequence), v.String())
		}
	case "ProducerID":
		if v.Int() > 0 {
			return n.name(fmt.Sprint("producer", n.sequence), v.Int())
		}
	default:
		return n.local(parent, field, v)
	}
	return ""
}

// local is the part of [names.normal] for what depends on the host and its clock.
func (n *names) local(parent reflect.Value, field string, v reflect.Value) string {
	switch {
	case (field == "Host" || field == "Port") && parent.FieldByName("Port").IsValid():
		address := net.JoinHostPort(parent.FieldByName("Host").String(), fmt.Sprint(parent.FieldByName("Port")))
		if at := slices.Index(n.addresses, address); at >= 0 {
			return fmt.Sprint("broker/", at+1)
		}
	case field == "ClientHost" && v.String() == "/"+n.clientHost:
		return "client"
	case field == "ControllerID" && v.Int() >= 1 && int(v.Int()) <= len(n.addresses):
		return "some"
	case (field == "ClusterID" || field == "Dir") && v.Len() > 0,
		(field == "TotalBytes" || field == "UsableBytes" || field == "FinalizedFeaturesEpoch" || field == "SessionID") && v.Int() > 0:
		return "some"
	case isTimestamp(field) && v.Int() > 0:
		if t := time.UnixMilli(v.Int()); t.After(n.origin.Add(lead-time.Second)) && time.Until(t) < time.Minute {
			return "recent"
		} else if t.After(n.origin.Add(-time.Second)) {
			return fmt.Sprint("t+", v.Int()-n.origin.UnixMilli())
		}
	}
	return ""
}
