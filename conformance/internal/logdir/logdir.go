// Package logdir reads a Kafka broker's log directory, in every record format, whether or not the broker runs.
package logdir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Log is one partition's directory.
type Log struct {
	// Start is the first segment's base offset, and Active the last one's.
	Start, Active, LEO int64
	Batches            []Batch
	Epochs             []log.EpochStart
}

// Batch is a record batch or, in the old formats, one message.
type Batch struct {
	Offset  int64
	Epoch   int32
	CRC     uint32
	Control bool
	// The producer counts only in a batch that is Transactional, as every marker is.
	Transactional bool
	ProducerID    int64
	ProducerEpoch int16
	// Records may have holes between them, and end before Next, once the cleaner has been there.
	Records []Record
	Next    int64

	file     string
	position int64
}

// Record is a record. A tombstone's Value is nil.
type Record struct {
	Offset     int64
	Key, Value []byte
}

// Read reads a partition's directory. If there is none, the error is [fs.ErrNotExist].
func Read(dir string) (l Log, err error) {
	// Retention, truncation and the cleaner can remove a file between the listing and the reading.
	for range 3 {
		if l, err = read(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return l, err
}

func read(dir string) (l Log, err error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return l, err
	}
	segments := 0
	for _, file := range files {
		name, isSegment := strings.CutSuffix(file.Name(), ".log")
		base, err := strconv.ParseInt(name, 10, 64)
		if !isSegment || err != nil {
			continue
		}
		if l.Active, l.LEO = base, base; segments == 0 {
			l.Start = base
		}
		segments++
		if err := l.readSegment(filepath.Join(dir, file.Name())); err != nil {
			return l, err
		}
	}
	l.Epochs, err = readEpochs(filepath.Join(dir, "leader-epoch-checkpoint"))
	return l, err
}

const (
	prefixBytes = 12 // the offset and the length
	magicAt     = 16
)

func (l *Log) readSegment(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	batches, err := Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, batch := range batches {
		batch.file = file
		l.Batches, l.LEO = append(l.Batches, batch), batch.Next
	}
	return nil
}

// Decode returns the whole batches of a segment, or of the answer to a fetch.
func Decode(data []byte) (batches []Batch, err error) {
	for position := 0; len(data)-position > magicAt; {
		size := prefixBytes + int(binary.BigEndian.Uint32(data[position+8:]))
		if size <= magicAt || size > len(data)-position {
			break // it is still being written
		}
		batch, err := decode(data[position : position+size])
		if err != nil {
			return nil, fmt.Errorf("at byte %d: %w", position, err)
		}
		batch.position = int64(position)
		batches = append(batches, batch)
		position += size
	}
	return batches, nil
}

func decode(data []byte) (Batch, error) {
	switch data[magicAt] {
	case 0:
		var m kmsg.MessageV0
		err := m.ReadFrom(data)
		return message(m.CRC, Record{m.Offset, m.Key, m.Value}), err
	case 1:
		var m kmsg.MessageV1
		err := m.ReadFrom(data)
		return message(m.CRC, Record{m.Offset, m.Key, m.Value}), err
	}
	const compressed, transactional, control = 0x07, 0x10, 0x20
	var b kmsg.RecordBatch
	if err := b.ReadFrom(data); err != nil {
		return Batch{}, err
	}
	if b.Attributes&compressed != 0 {
		return Batch{}, errors.New("the batch is compressed")
	}
	batch := Batch{Offset: b.FirstOffset, Epoch: b.PartitionLeaderEpoch, CRC: uint32(b.CRC), Control: b.Attributes&control != 0}
	batch.Transactional, batch.ProducerID, batch.ProducerEpoch = b.Attributes&transactional != 0, b.ProducerID, b.ProducerEpoch
	batch.Next = b.FirstOffset + int64(b.LastOffsetDelta) + 1
	for rest := b.Records; len(rest) > 0; {
		length, n := binary.Varint(rest)
		if n <= 0 || length < 0 || length > int64(len(rest)-n) {
			return batch, errors.New("a record runs past its batch")
		}
		var record kmsg.Record
		if err := record.ReadFrom(rest[:n+int(length)]); err != nil {
			return batch, err
		}
		batch.Records = append(batch.Records, Record{b.FirstOffset + int64(record.OffsetDelta), record.Key, record.Value})
		rest = rest[n+int(length):]
	}
	return batch, nil
}

func message(crc int32, r Record) Batch {
	return Batch{Offset: r.Offset, Next: r.Offset + 1, Epoch: kafka.NoEpoch, CRC: uint32(crc), Records: []Record{r}}
}

func readEpochs(file string) (epochs []log.EpochStart, err error) {
	rows, err := Checkpoint(file)
	for _, row := range rows {
		var e log.EpochStart
		if _, err := fmt.Sscan(row, &e.Epoch, &e.Offset); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		epochs = append(epochs, e)
	}
	return epochs, err
}

// Checkpoint returns the rows of a checkpoint file, without its version and count. A missing file has none.
func Checkpoint(file string) ([]string, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")
	return rows[min(2, len(rows)):], err
}

// CutBack removes from the files what was not on the disk itself, as power loss does. That is the part
// of the active segment which flushed, the log as it was at its last flush, does not have.
func (l Log) CutBack(flushed Log) error {
	type identity struct {
		offset int64
		epoch  int32
		crc    uint32
	}
	safe := map[identity]bool{}
	for _, b := range flushed.Batches {
		safe[identity{b.Offset, b.Epoch, b.CRC}] = true
	}
	for _, b := range l.Batches {
		if b.Offset >= l.Active && !safe[identity{b.Offset, b.Epoch, b.CRC}] {
			return os.Truncate(b.file, b.position)
		}
	}
	return nil
}
