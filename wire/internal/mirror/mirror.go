// Package mirror refuses any request of Kafka's protocol, whole or in part.
//
// An answer mirrors its request: it has the same lists, of topics, partitions, groups or resources, and each item has
// the name that it was asked by and an error code. This package follows that by reflection, so a new request needs no code here.
package mirror

import (
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Item is an entry of a request's or an answer's list. One or two of its fields are set.
type Item struct {
	Topic   string
	TopicID [16]byte
	// Key is a group's name or a transactional id.
	Key string
	// Broker means that it stands for a broker's settings.
	Broker bool
	// emptyTopic and emptyKey tell an item whose name is empty from an entry that names nothing.
	emptyTopic, emptyKey bool
}

// IsTopic reports whether the item names a topic.
func (i Item) IsTopic() bool { return i.Topic != "" || i.TopicID != [16]byte{} || i.emptyTopic }

// Verdict returns the error code for an item, or 0 to let it pass.
type Verdict func(Item) int16

// The fields, by name.
var (
	// keys and identities say which item an answer is about.
	keys       = []string{"Group", "Key", "TransactionalID"}
	identities = append([]string{"Topic", "TopicID", "Partition", "ResourceType", "ResourceName", "MemberID", "InstanceID", "ProducerID"}, keys...)
	// unknowns are -1 in a refusal.
	unknowns = []string{
		"BaseOffset", "Offset", "EndOffset", "Timestamp", "HighWatermark", "LowWatermark", "ProducerID", "ProducerEpoch", "NodeID", "Port", "Generation",
	}
	// sources has the lists of a request that an answer's list may mirror, besides that of its own name.
	sources = map[string][]string{
		"Topics": {"TopicNames"}, "Coordinators": {"CoordinatorKeys"}, "TransactionStates": {"TransactionalIDs"}, "Results": {"Creations", "Filters"},
	}
	// ofNames has the lists of a request that are mere names, and whether those are topics.
	ofNames = map[string]bool{"TopicNames": true, "Groups": false, "CoordinatorKeys": false, "TransactionalIDs": false}
)

// Refuse returns the answer that gives an error for a request, and for each item that it lists.
func Refuse(request kmsg.Request, code int16) kmsg.Response {
	response := request.ResponseKind()
	answer := reflect.ValueOf(response).Elem()
	refuseLists(answer, reflect.ValueOf(request).Elem(), code)
	setError(answer, code)
	switch r := response.(type) {
	case *kmsg.LeaveGroupResponse:
		r.Members = nil
	case *kmsg.OffsetDeleteResponse:
		r.Topics = nil
	case *kmsg.OffsetFetchResponse:
		if r.Version >= 2 { // the first has no error for the group
			r.Topics = nil
		}
	// In these two, an error of the whole is about the connection's state, and clients look for any other among the topics.
	case *kmsg.FetchResponse:
		if code == sessionNotFound || code == badSessionEpoch || len(r.Topics) == 0 {
			r.Topics = nil
		} else {
			r.ErrorCode = 0
		}
	case *kmsg.MetadataResponse:
		if len(r.Topics) > 0 {
			r.ErrorCode = 0
		}
	}
	return response
}

const sessionNotFound, badSessionEpoch = 70, 71

// refuseLists appends to the answer's lists a refusal of each item in the request's.
func refuseLists(answer, asked reflect.Value, code int16) {
	for field, list := range answer.Fields() {
		if !isList(list) || !hasError(field.Type.Elem()) {
			continue
		}
		for _, name := range append([]string{field.Name}, sources[field.Name]...) {
			items := asked.FieldByName(name)
			for i := 0; items.IsValid() && i < items.Len(); i++ {
				list.Set(reflect.Append(list, refusal(field.Type.Elem(), items.Index(i), code)))
			}
		}
	}
}

// refusal returns the answer for one item, which is a struct, a name or a partition's number.
func refusal(kind reflect.Type, item reflect.Value, code int16) reflect.Value {
	made := reflect.New(kind)
	made.Interface().(interface{ Default() }).Default()
	answer := made.Elem()
	for _, name := range identities {
		to, from := answer.FieldByName(name), item
		if item.Kind() == reflect.Struct {
			from = item.FieldByName(name)
		}
		if assign(to, from) && item.Kind() != reflect.Struct {
			break
		}
	}
	if !setError(answer, code) && item.Kind() == reflect.Struct {
		refuseLists(answer, item, code)
	}
	return answer
}

// assign also makes a nullable string of a plain one.
func assign(to, from reflect.Value) bool {
	switch {
	case !to.IsValid() || !from.IsValid():
		return false
	case to.Type() == from.Type():
		to.Set(from)
	case to.Type() == reflect.TypeFor[*string]() && from.Kind() == reflect.String:
		to.Set(reflect.ValueOf(new(from.String())))
	default:
		return false
	}
	return true
}

// setError reports whether the answer has a code of its own.
func setError(answer reflect.Value, code int16) bool {
	field := answer.FieldByName("ErrorCode")
	if !field.IsValid() {
		return false
	}
	field.SetInt(int64(code))
	if message := answer.FieldByName("ErrorMessage"); message.IsValid() && code != 0 { // a client shows it in place of its own words
		assign(message, reflect.ValueOf(kerr.TypedErrorForCode(code).Description))
	}
	switch a := answer.Addr().Interface().(type) { // these may be null, and Kafka's are empty
	case *kmsg.FetchResponseTopicPartition:
		a.RecordBatches, a.AbortedTransactions = []byte{}, []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
	case *kmsg.OffsetFetchResponseTopicPartition:
		a.Metadata = new("")
	case *kmsg.OffsetFetchResponseGroupTopicPartition:
		a.Metadata = new("")
	case *kmsg.DescribeTransactionsResponseTransactionState:
		return true // Kafka leaves its numbers at 0
	case *kmsg.CreateTopicsResponseTopic:
		a.Configs = []kmsg.CreateTopicsResponseTopicConfig{}
	}
	for _, name := range unknowns {
		if number := answer.FieldByName(name); number.IsValid() {
			number.SetInt(-1)
		}
	}
	return true
}

func isList(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct
}

func hasError(kind reflect.Type) bool {
	for field := range kind.Fields() {
		if field.Name == "ErrorCode" || field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct && hasError(field.Type.Elem()) {
			return true
		}
	}
	return false
}

// itemOf returns what an entry of a list names, which may be nothing.
func itemOf(list string, entry reflect.Value) (item Item) {
	if entry.Kind() == reflect.String {
		if ofNames[list] {
			return Item{Topic: entry.String(), emptyTopic: entry.Len() == 0}
		}
		return Item{Key: entry.String(), emptyKey: entry.Len() == 0}
	}
	text := func(name string) string {
		if field := reflect.Indirect(entry.FieldByName(name)); field.Kind() == reflect.String {
			return field.String()
		}
		return ""
	}
	item.Topic = text("Topic")
	if id := entry.FieldByName("TopicID"); id.IsValid() {
		item.TopicID = id.Interface().([16]byte)
	}
	for _, name := range keys {
		item.Key += text(name)
	}
	if kind := entry.FieldByName("ResourceType"); kind.IsValid() {
		if item.Broker = kind.Interface() != kmsg.ConfigResourceTypeTopic; !item.Broker {
			item.Topic = text("ResourceName")
		}
	}
	if has := func(name string) bool { return entry.FieldByName(name).IsValid() }; item == (Item{}) {
		item.emptyTopic, item.emptyKey = has("Topic") || has("ResourceName"), slices.ContainsFunc(keys, has)
	}
	return item
}

// eachList calls f with each list of items in a request or an answer, but not with the lists within those.
func eachList(message reflect.Value, f func(name string, list reflect.Value)) {
	for field, list := range message.Fields() {
		if _, names := ofNames[field.Name]; (isList(list) || names && list.Kind() == reflect.Slice) && field.Name != "ForgottenTopics" {
			f(field.Name, list)
		}
	}
}

// walk visits the items of a message, and those within an item that is no topic. An item goes if keep is false for it.
func walk(message reflect.Value, keep func(item Item, entry reflect.Value) bool) {
	eachList(message, func(name string, list reflect.Value) {
		kept := 0
		for i := range list.Len() {
			entry := list.Index(i)
			item := itemOf(name, entry)
			if item != (Item{}) && !keep(item, entry) {
				continue
			}
			if !item.IsTopic() && entry.Kind() == reflect.Struct {
				walk(entry, keep)
			}
			if kept++; kept <= i {
				list.Index(kept - 1).Set(entry)
			}
		}
		if kept < list.Len() {
			list.SetLen(kept)
		}
	})
}

// Items returns those of a request or an answer. It changes nothing.
func Items(message any) (items []Item) {
	walk(reflect.ValueOf(message).Elem(), func(item Item, _ reflect.Value) bool {
		items = append(items, item)
		return true
	})
	return items
}

// Remove takes out of an answer the items that do not pass.
func Remove(response kmsg.Response, verdict Verdict) {
	walk(reflect.ValueOf(response).Elem(), func(item Item, _ reflect.Value) bool { return verdict(item) == 0 })
}

// Overwrite refuses the items of an answer that do not pass, where they stand.
func Overwrite(response kmsg.Response, verdict Verdict) {
	walk(reflect.ValueOf(response).Elem(), func(item Item, entry reflect.Value) bool {
		if code := verdict(item); code != 0 {
			entry.Set(refusal(entry.Type(), entry, code))
		}
		return true
	})
}

// Withheld is the items that were taken out of a request, with their refusals.
type Withheld struct {
	refusals reflect.Value // an answer
	// Count is how many there are, and Left is how many the request still has.
	Count, Left int
}

// Withhold takes the items that do not pass out of a request. It does not look within an item.
func Withhold(request kmsg.Request, verdict Verdict) Withheld {
	w := Withheld{refusals: reflect.ValueOf(request.ResponseKind()).Elem()}
	asked := reflect.ValueOf(request).Elem()
	eachList(asked, func(name string, list reflect.Value) {
		kept := reflect.MakeSlice(list.Type(), 0, list.Len())
		for i := range list.Len() {
			code := int16(0)
			if item := itemOf(name, list.Index(i)); item != (Item{}) {
				code = verdict(item)
			}
			if code == 0 {
				kept, w.Left = reflect.Append(kept, list.Index(i)), w.Left+1
				continue
			}
			alone := reflect.New(asked.Type()).Elem()
			alone.FieldByName(name).Set(list.Slice(i, i+1))
			refuseLists(w.refusals, alone, code)
			w.Count++
		}
		if kept.Len() < list.Len() {
			list.Set(kept)
		}
	})
	return w
}

// Answer returns the answer to a request that has no item left.
func (w Withheld) Answer() kmsg.Response { return w.refusals.Addr().Interface().(kmsg.Response) }

// AddTo completes the answer to what was left of the request.
func (w Withheld) AddTo(response kmsg.Response) {
	if w.Count == 0 {
		return
	}
	withheld := Items(w.Answer())
	// To some requests an empty list means all, and so the answer may have them.
	walk(reflect.ValueOf(response).Elem(), func(item Item, _ reflect.Value) bool {
		return !slices.ContainsFunc(withheld, func(other Item) bool { return item.Topic != "" && item.Topic == other.Topic })
	})
	for field, list := range reflect.ValueOf(response).Elem().Fields() {
		if isList(list) {
			list.Set(reflect.AppendSlice(list, w.refusals.FieldByIndex(field.Index)))
		}
	}
}

// Text returns the first of some fields that a request has, or nil if it has none or that is null.
func Text(request kmsg.Request, fields ...string) *string {
	for _, name := range fields {
		if field := reflect.Indirect(reflect.ValueOf(request).Elem().FieldByName(name)); field.Kind() == reflect.String {
			return new(field.String())
		}
	}
	return nil
}
