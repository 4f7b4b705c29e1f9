// Package binfmt reads and writes the primitive types of Kafka's binary formats.
package binfmt

import (
	"bytes"
	"encoding/binary"
)

// Writer appends to Data.
type Writer struct {
	Data []byte
	// Flexible chooses the compact lengths and tagged fields of KIP-482.
	Flexible bool
}

// Int8 writes one byte.
func (w *Writer) Int8(n int8) { w.Data = append(w.Data, byte(n)) }

// Int16 writes two bytes.
func (w *Writer) Int16(n int16) { w.Data = binary.BigEndian.AppendUint16(w.Data, uint16(n)) }

// Int32 writes four bytes.
func (w *Writer) Int32(n int32) { w.Data = binary.BigEndian.AppendUint32(w.Data, uint32(n)) }

// Int64 writes eight bytes.
func (w *Writer) Int64(n int64) { w.Data = binary.BigEndian.AppendUint64(w.Data, uint64(n)) }

// uvarint writes a number in as few bytes as it needs.
func (w *Writer) uvarint(n int) { w.Data = binary.AppendUvarint(w.Data, uint64(n)) }

// Len writes the length of an array, or -1 for null.
func (w *Writer) Len(n int) {
	if w.Flexible {
		w.uvarint(n + 1)
	} else {
		w.Int32(int32(n))
	}
}

func (w *Writer) textLen(n int) {
	if w.Flexible {
		w.uvarint(n + 1)
	} else {
		w.Int16(int16(n))
	}
}

// Text writes a string.
func (w *Writer) Text(s string) {
	w.textLen(len(s))
	w.Data = append(w.Data, s...)
}

// TextOrNull writes a string, and null in place of an empty one.
func (w *Writer) TextOrNull(s string) {
	if s == "" {
		w.textLen(-1)
	} else {
		w.Text(s)
	}
}

// Bytes writes bytes after their length.
func (w *Writer) Bytes(b []byte) {
	w.Len(len(b))
	w.Data = append(w.Data, b...)
}

// End ends a struct that has no tagged field.
func (w *Writer) End() {
	if w.Flexible {
		w.uvarint(0)
	}
}

// EndWithTags ends a flexible struct with tagged fields, numbered from 0. One that is nil is left out.
func (w *Writer) EndWithTags(values ...func(*Writer)) {
	var fields Writer
	count := 0
	for tag, value := range values {
		if value != nil {
			field := Writer{Flexible: true}
			value(&field)
			fields.uvarint(tag)
			fields.uvarint(len(field.Data))
			fields.Data, count = append(fields.Data, field.Data...), count+1
		}
	}
	w.uvarint(count)
	w.Data = append(w.Data, fields.Data...)
}

// UUID writes sixteen bytes.
func (w *Writer) UUID(id [16]byte) { w.Data = append(w.Data, id[:]...) }

// Int32s writes an array.
func (w *Writer) Int32s(all []int32) {
	w.Len(len(all))
	for _, n := range all {
		w.Int32(n)
	}
}

// Reader takes from Data. After a mistake it returns zero values, and Failed is set.
type Reader struct {
	Data             []byte
	Flexible, Failed bool
}

func (r *Reader) take(n int) []byte {
	if n > len(r.Data) {
		r.Data, r.Failed = nil, true
		return nil
	}
	taken := r.Data[:n:n]
	r.Data = r.Data[n:]
	return taken
}

func (r *Reader) number(size int) (n int64) {
	for _, b := range r.take(size) {
		n = n<<8 | int64(b)
	}
	return n
}

// Int8 reads one byte.
func (r *Reader) Int8() int8 { return int8(r.number(1)) }

// Int16 reads two bytes.
func (r *Reader) Int16() int16 { return int16(r.number(2)) }

// Int32 reads four bytes.
func (r *Reader) Int32() int32 { return int32(r.number(4)) }

// Int64 reads eight bytes.
func (r *Reader) Int64() int64 { return r.number(8) }

func (r *Reader) uvarint() int {
	n, size := binary.Uvarint(r.Data)
	if size <= 0 || n > 1<<30 {
		r.Data, r.Failed = nil, true
		return 0
	}
	r.Data = r.Data[size:]
	return int(n)
}

// Len reads the length of an array. Null is 0, and none is longer than the bytes that are left.
func (r *Reader) Len() (n int) {
	if r.Flexible {
		n = r.uvarint() - 1
	} else {
		n = int(r.Int32())
	}
	if n > len(r.Data) {
		r.Data, r.Failed = nil, true
		return 0
	}
	return max(n, 0)
}

// Text reads a string. Null is empty.
func (r *Reader) Text() string {
	if r.Flexible {
		return string(r.take(r.Len()))
	}
	return string(r.take(max(int(r.Int16()), 0)))
}

// Bytes reads a copy of some bytes.
func (r *Reader) Bytes() []byte { return bytes.Clone(r.take(r.Len())) }

// UUID reads sixteen bytes.
func (r *Reader) UUID() (id [16]byte) {
	copy(id[:], r.take(len(id)))
	return id
}

// Int32s reads an array.
func (r *Reader) Int32s() (all []int32) {
	for range r.Len() {
		all = append(all, r.Int32())
	}
	return all
}

// End reads the tagged fields that end a struct. Each of fields that is not nil is handed the one of its number.
func (r *Reader) End(fields ...func(*Reader)) {
	if !r.Flexible {
		return
	}
	for count := r.uvarint(); count > 0 && !r.Failed; count-- {
		tag := r.uvarint()
		if value := r.take(r.uvarint()); tag >= 0 && tag < len(fields) && fields[tag] != nil {
			fields[tag](&Reader{Data: value, Flexible: true})
		}
	}
}
