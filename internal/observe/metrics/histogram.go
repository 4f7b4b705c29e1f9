package metrics

import (
	"math/bits"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/outcome"
)

// Each doubling of the latency is divided into 2^precision buckets.
const (
	precision = 6
	rowSize   = 1 << precision
)

// histogram has room for any duration, and takes memory only for the doublings that occur.
type histogram struct {
	acks          ack.Level
	count         int64
	sumHi, sumLo  uint64 // many long waits would overflow 64 bits
	least, utmost time.Duration
	rows          [64 - precision]*[rowSize]int64
}

func (h *histogram) add(d time.Duration) {
	d = max(d, 0)
	if h.count == 0 {
		h.least = d
	}
	h.count++
	h.least, h.utmost = min(h.least, d), max(h.utmost, d)
	var carry uint64
	h.sumLo, carry = bits.Add64(h.sumLo, uint64(d), 0)
	h.sumHi += carry
	i := bucketOf(d)
	if h.rows[i/rowSize] == nil {
		h.rows[i/rowSize] = new([rowSize]int64)
	}
	h.rows[i/rowSize][i%rowSize]++
}

func bucketOf(d time.Duration) int {
	shift := max(bits.Len64(uint64(d))-precision-1, 0)
	return shift<<precision + int(d>>shift)
}

func (h *histogram) bucket(i int) int64 {
	if row := h.rows[i/rowSize]; row != nil {
		return row[i%rowSize]
	}
	return 0
}

// quantile returns the least latency that at least the given thousandths of all do not exceed.
func (h *histogram) quantile(thousandths int64) time.Duration {
	rank := (h.count*thousandths + 999) / 1000
	i := bucketOf(h.least)
	for ; rank > h.bucket(i); i++ {
		rank -= h.bucket(i)
	}
	shift := max(i>>precision-1, 0)
	middle := time.Duration(i-shift<<precision)<<shift + time.Duration(1)<<shift/2
	return min(max(middle, h.least), h.utmost)
}

func (h *histogram) summary() outcome.Latency {
	mean, _ := bits.Div64(h.sumHi, h.sumLo, uint64(h.count))
	return outcome.Latency{
		Acks: h.acks, Count: h.count, Min: h.least, Mean: time.Duration(mean), Max: h.utmost,
		P50: h.quantile(500), P95: h.quantile(950), P99: h.quantile(990), P999: h.quantile(999),
	}
}
