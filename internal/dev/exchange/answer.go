package exchange

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// words stands for a message or a setting's documentation. Those are Kafka's own sentences, which isrsim does not repeat.
const words = "words"

// speller writes an answer in YAML. It leaves out each field that has kmsg's default.
type speller struct {
	*names
	heard func(message string)
}

func (n *names) spell(response kmsg.Response, heard func(string)) string {
	return speller{n, heard}.value(nil, "", reflect.ValueOf(response))
}

func (s speller) value(parent *reflect.Value, field string, v reflect.Value) string {
	if (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice) && v.IsNil() {
		return "null"
	}
	if v = reflect.Indirect(v); parent != nil {
		if name := s.normal(*parent, field, v); name != "" {
			return name
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		return s.fields(v)
	case field == "RecordBatches":
		return s.value(nil, "", reflect.ValueOf(decodeBatches(v.Bytes())))
	case v.Type() == reflect.TypeFor[[]byte]():
		return quoteBytes(v.Bytes())
	case kind == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = s.value(nil, "", v.Index(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case (field == "ErrorMessage" || field == "Documentation") && v.Len() > 0:
		if s.heard != nil && field == "ErrorMessage" {
			s.heard(v.String())
		}
		return words
	case kind == reflect.String:
		return quote(v.String())
	case v.CanInt() && fmt.Sprint(v) == "UNKNOWN": // which kmsg calls every number that it has no name for
		return fmt.Sprint(v.Int())
	}
	return fmt.Sprint(v)
}

func (s speller) fields(v reflect.Value) string {
	initial := reflect.New(v.Type())
	if defaulter, ok := initial.Interface().(interface{ Default() }); ok {
		defaulter.Default()
	}
	var shown []string
	for field, value := range v.Fields() {
		switch tags, isTags := value.Interface().(kmsg.Tags); {
		case isTags && tags.Len() > 0:
			shown = append(shown, "UnknownTags: "+quoteBytes(tags.AppendEach(nil)))
		case isTags, field.Name == "Version", reflect.DeepEqual(value.Interface(), initial.Elem().Field(field.Index[0]).Interface()):
		default:
			shown = append(shown, field.Name+": "+s.value(&v, field.Name, value))
		}
	}
	return "{" + strings.Join(shown, ", ") + "}"
}

var plain = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)

func quote(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// quoteBytes has a character for each byte.
func quoteBytes(b []byte) string {
	var text strings.Builder
	for _, c := range b {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&text, `\x%02x`, c)
		} else {
			text.WriteByte(c)
		}
	}
	if plain.Match(b) {
		return quote(text.String())
	}
	return `"` + strings.ReplaceAll(text.String(), `\x00`, `\0`) + `"`
}
