package exchange

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
	"go.yaml.in/yaml/v3"
)

// Parse returns the tree of a request's or an answer's text.
func Parse(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	if len(document.Content) != 1 {
		return nil, fmt.Errorf("%q is not a list of fields, such as {}", text)
	}
	return document.Content[0], nil
}

// read sets the fields of a request from its text.
func (n *names) read(text string, request kmsg.Request) error {
	node, err := Parse(text)
	if err != nil {
		return err
	}
	return n.fill(reflect.ValueOf(request).Elem(), "", node)
}

func (n *names) fill(v reflect.Value, field string, node *yaml.Node) error {
	switch kind := v.Kind(); {
	case node.Tag == "!!null":
		v.SetZero()
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return n.fill(v.Elem(), field, node)
	case v.Type() == reflect.TypeFor[[]byte]():
		encoded, err := n.encode(field, node)
		v.SetBytes(encoded)
		return err
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		return n.fillStruct(v, node)
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		v.Set(reflect.MakeSlice(v.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			if err := n.fill(v.Index(i), field, item); err != nil {
				return err
			}
		}
	default:
		return n.fillScalar(v, field, node)
	}
	return nil
}

func (n *names) fillScalar(v reflect.Value, field string, node *yaml.Node) error {
	number, err := strconv.ParseInt(node.Value, 10, 64)
	switch value := n.resolve(field, node.Value); {
	case value != nil && reflect.TypeOf(value) == v.Type():
		v.Set(reflect.ValueOf(value))
	case v.Kind() == reflect.String && node.Kind == yaml.ScalarNode:
		v.SetString(node.Value)
	case v.CanInt() && err == nil && !v.OverflowInt(number):
		v.SetInt(number)
	default: // a truth value, or one of kmsg's names for a number
		if err := node.Decode(v.Addr().Interface()); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

func (n *names) fillStruct(v reflect.Value, node *yaml.Node) error {
	if defaulter, ok := v.Addr().Interface().(interface{ Default() }); ok {
		defaulter.Default()
	}
	for i := 0; i < len(node.Content); i += 2 {
		name := node.Content[i].Value
		field := v.FieldByName(name)
		if !field.CanSet() {
			return fmt.Errorf("%s has no field %s", v.Type().Name(), name)
		}
		if err := n.fill(field, name, node.Content[i+1]); err != nil {
			return err
		}
	}
	// Where a later version has an id in place of the name, one text serves both.
	if id, topic := v.FieldByName("TopicID"), v.FieldByName("Topic"); id.IsValid() && id.IsZero() && topic.Kind() == reflect.String {
		id.Set(reflect.ValueOf(n.latestID(topic.String())))
	}
	return nil
}

// encode returns a field of bytes. That is given as a string with a character for each byte, or as the structure that it holds.
func (n *names) encode(field string, node *yaml.Node) (encoded []byte, err error) {
	encoded = []byte{}
	var held interface{ AppendTo([]byte) []byte }
	switch {
	case node.Kind == yaml.ScalarNode:
		for _, r := range node.Value {
			encoded = append(encoded, byte(r))
		}
		return encoded, nil
	case field == "Records":
		held = new(batches)
	case field == "Metadata":
		held = new(kmsg.ConsumerMemberMetadata)
	case field == "MemberAssignment":
		held = new(kmsg.ConsumerMemberAssignment)
	default:
		return nil, fmt.Errorf("%s takes a string", field)
	}
	err = n.fill(reflect.ValueOf(held).Elem(), field, node)
	return held.AppendTo(encoded), err
}
