package shipping

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// books record what customers were promised and what the warehouse did.
type books struct {
	mu       sync.Mutex // never held across a sleep or a call to Kafka, which would stop the bubble's clock
	accepted []string
	printed  map[string]bool
	stray    error
}

func newBooks() *books { return &books{printed: map[string]bool{}} }

func (b *books) accept(order string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accepted = append(b.accepted, order)
}

func (b *books) allShipped() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, order := range b.accepted {
		if !b.printed[order] {
			return fmt.Errorf("%s was accepted, and has no label", order)
		}
	}
	return nil
}

func (b *books) noStrayLabel() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.stray
}

// printers is the warehouse as one shipper has it.
type printers struct {
	*books
	shipper string
	held    map[int32]bool
}

func (b *books) warehouse(shipper string) warehouse {
	return &printers{b, shipper, map[int32]bool{}}
}

func (w *printers) Take(partitions []int32)     { w.hold(partitions, true) }
func (w *printers) HandBack(partitions []int32) { w.hold(partitions, false) }

func (w *printers) hold(partitions []int32, held bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, partition := range partitions {
		w.held[partition] = held
	}
}

// Print takes a second.
func (w *printers) Print(ctx context.Context, partition int32, order string) error {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return ctx.Err()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.printed[order] = true; !w.held[partition] && w.stray == nil {
		w.stray = fmt.Errorf("%s prints %s on printer %d, which it has handed back", w.shipper, order, partition)
	}
	return nil
}
