package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

// jsonField is a key and its value, which may be a [jsonList].
type jsonField struct {
	key   string
	value any
}

// jsonList makes its items only as they are written.
type jsonList struct {
	length int
	item   func(i int) any
}

func lazily[From, To any](items []From, convert func(From) To) jsonList {
	return jsonList{len(items), func(i int) any { return convert(items[i]) }}
}

// writeJSONObject prints what [writeJSON] would, but never holds more than one item. The whole may be gigabytes.
func writeJSONObject(w io.Writer, fields []jsonField) (err error) {
	out := bufio.NewWriter(jsonOutput{w})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	write := func(before, indent string, value any) {
		text.Reset()
		text.WriteString(before)
		if encoder.SetIndent(indent, "  "); err == nil && value != nil {
			err = encoder.Encode(value)
		}
		_, _ = out.Write(bytes.TrimSuffix(text.Bytes(), []byte("\n"))) // Flush has the error
	}
	opener := "{"
	for _, field := range fields {
		write(opener+"\n  ", "", field.key)
		opener = ","
		switch list, ok := field.value.(jsonList); {
		case !ok:
			write(": ", "  ", field.value)
		case list.length == 0:
			write(": []", "", nil)
		default:
			write(": [\n    ", "    ", list.item(0))
			for i := 1; i < list.length; i++ {
				write(",\n    ", "    ", list.item(i))
			}
			write("\n  ]", "", nil)
		}
	}
	_, _ = out.WriteString("\n}\n")
	return cmp.Or(err, out.Flush())
}
