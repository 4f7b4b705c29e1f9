package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kerr"
)

// The codecs, by Kafka's numbers.
const (
	codecNone = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

const (
	// maxZstdWindow bounds what a frame's header can have allocated. It is enough for level 20.
	maxZstdWindow = 32 << 20
	// maxSnappyRatio is more than snappy can shrink anything, so a block that claims more is corrupt.
	maxSnappyRatio = 32
	// The Java client cuts snappy into blocks, each behind its length, after a header that starts with xerialMagic.
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeaderSize = 16
)

var errTooLarge = errors.New("too large")

// decompressors belong to one reader and are never pooled, because a zstd decoder
// holds a channel, which may not leave the synctest bubble in which it was made.
type decompressors struct {
	plain []byte
	gzip  gzip.Reader
	lz4   *lz4.Reader
	zstd  *zstd.Decoder
}

func (d *decompressors) decompress(codec int16, packed []byte, limit int) ([]byte, error) {
	if codec == codecNone {
		return packed, nil
	}
	var err error
	if d.plain = d.plain[:0]; codec == codecSnappy {
		err = d.unsnap(packed, limit)
	} else {
		err = d.stream(codec, bytes.NewReader(packed), limit)
	}
	switch {
	case errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("the batch decompresses to more than %d bytes: %w", limit, kerr.MessageTooLarge)
	case err != nil:
		return nil, fmt.Errorf("the batch does not decompress: %w: %w", err, kerr.InvalidRecord)
	}
	return d.plain, nil
}

func (d *decompressors) stream(codec int16, packed io.Reader, limit int) (err error) {
	var plain io.Reader
	switch codec {
	case codecGzip:
		plain, err = &d.gzip, d.gzip.Reset(packed)
	case codecLZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(packed)
		plain = d.lz4
	case codecZstd:
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
				return err
			}
		}
		plain, err = d.zstd, d.zstd.Reset(packed)
	default:
		err = fmt.Errorf("there is no codec %d", codec)
	}
	if err != nil {
		return err
	}
	buffer := bytes.NewBuffer(d.plain)
	_, err = buffer.ReadFrom(io.LimitReader(plain, int64(limit)+1))
	if d.plain = buffer.Bytes(); len(d.plain) > limit {
		return errTooLarge
	}
	return err
}

func (d *decompressors) unsnap(packed []byte, limit int) error {
	if len(packed) < xerialHeaderSize || !bytes.HasPrefix(packed, []byte(xerialMagic)) {
		return d.unsnapBlock(packed, limit)
	}
	for rest := packed[xerialHeaderSize:]; len(rest) > 0; {
		if len(rest) < 4 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-4) {
			return snappy.ErrCorrupt
		}
		end := 4 + int(binary.BigEndian.Uint32(rest))
		if err := d.unsnapBlock(rest[4:end], limit); err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
}

func (d *decompressors) unsnapBlock(block []byte, limit int) error {
	at := len(d.plain)
	size, err := snappy.DecodedLen(block)
	switch {
	case err != nil || size/maxSnappyRatio > len(block):
		return snappy.ErrCorrupt
	case size > limit-at:
		return errTooLarge
	}
	d.plain = slices.Grow(d.plain, size)[:at+size]
	_, err = snappy.Decode(d.plain[at:], block)
	return err
}

// compress packs a cleaned batch's records as its client packed them. Writing to memory cannot fail.
func compress(codec int16, plain []byte) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch codec {
	case codecGzip:
		w = gzip.NewWriter(&packed)
	case codecSnappy:
		return snappy.Encode(nil, plain)
	case codecLZ4:
		lz := lz4.NewWriter(&packed)
		w, _ = lz, lz.Apply(lz4.BlockSizeOption(lz4.Block64Kb))
	case codecZstd:
		w, _ = zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(64<<10))
	default:
		return plain
	}
	_, _ = w.Write(plain)
	_ = w.Close()
	return packed.Bytes()
}
