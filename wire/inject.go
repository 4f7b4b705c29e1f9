package wire

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

// injected is the part of an exchange through which an injection reaches a real client. The broker
// decides, delays, drops and spares itself the work. What is left for here is the work that is done here, and the words of the answer.
type injected struct {
	// asked is nil for an exchange that no client asked for, or that is refused before it reaches the broker.
	asked    kmsg.Request
	envelope protocol.Relayed
}

// Name implements the Real of a [protocol.Relayed].
func (i *injected) Name() string { return requestName(kmsg.Key(i.asked.Key())) }

// requestName has Kafka's spelling, from which kmsg's differs in a few places.
func requestName(key kmsg.Key) string {
	if key == kmsg.AlterPartitionAssignments {
		return "AlterPartitionReassignments"
	}
	request, _ := protocol.FindRequest(key.Name())
	return request.Name
}

// NamesTopic implements the Real of a [protocol.Relayed]. A request for the metadata of all topics names each.
func (i *injected) NamesTopic(topic string, believes *metadata.Image) bool {
	if r, ok := i.asked.(*kmsg.MetadataRequest); ok && r.Topics == nil {
		return believes.Topic(topic) != nil
	}
	return slices.ContainsFunc(mirror.Items(i.asked), func(item mirror.Item) bool { return isTopic(item, topic, believes) })
}

func isTopic(item mirror.Item, name string, image *metadata.Image) bool {
	topic := image.Topic(name)
	return item.Topic == name || item.Topic == "" && topic != nil && item.TopicID == uuid(topic)
}

// wrap returns what the link sends in place of a message.
func (x *exchange) wrap(message node.Message) node.Message {
	x.envelope.Message, x.envelope.Visit, x.envelope.Unfinished = message, x.request == nil, x.done != nil
	if x.asked != nil {
		x.envelope.Real = &x.injected
	}
	return &x.envelope
}

// unwrap returns the message, once the broker has sent it back.
func (x *exchange) unwrap() node.Message { return x.envelope.Message }

// respond returns the answer to an exchange that has come back from the broker, or nil to close the connection.
func (c *conn) respond(x *exchange) kmsg.Response {
	response := c.respondAsInjected(x)
	if response != nil && x.amend != nil {
		x.amend(response)
	}
	return response
}

func (c *conn) respondAsInjected(x *exchange) (response kmsg.Response) {
	struck := x.envelope.Struck
	if struck == nil {
		return x.respond(x)
	}
	if struck.Err == kafka.NoError {
		response = x.respond(x)
	} else {
		response = x.fail(struck)
	}
	if rest := (kafka.Injection{Drop: struck.Drop, Delay: struck.Delay}); struck.After && x.envelope.Unfinished {
		if !c.call(&exchange{injected: injected{envelope: protocol.Relayed{Struck: &rest}}}) {
			return nil
		}
	}
	return response
}

// fail does as much of the work as an injected error spares, and returns the answer.
func (x *exchange) fail(struck *kafka.Injection) kmsg.Response {
	code := int16(struck.Err)
	// An answer about metadata lists the brokers, whatever has gone wrong with its topics.
	if _, keepsBrokers := x.asked.(*kmsg.MetadataRequest); struck.Topic == "" && !keepsBrokers {
		refusal := mirror.Refuse(x.asked, code)
		if struck.After && x.respond(x) == nil {
			return nil
		}
		return refusal
	}
	verdict := func(item mirror.Item) int16 {
		if item.IsTopic() && (struck.Topic == "" || isTopic(item, struck.Topic, x.image)) {
			return code
		}
		return 0
	}
	var withheld mirror.Withheld
	if x.envelope.Visit && !struck.After {
		withheld = mirror.Withhold(x.asked, verdict)
	}
	response := x.respond(x)
	if response != nil {
		mirror.Overwrite(response, verdict)
		withheld.AddTo(response)
	}
	return response
}
