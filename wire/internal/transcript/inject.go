package transcript

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// A replay sends each batch in a request of its own, and leaves out the requests that came to nothing. An injection into
// produces would therefore meet other requests there. So it is written where it struck, once for each batch.

// strike is an injection that has met a batch which the broker may yet append.
type strike struct {
	at        time.Duration
	injection kafka.Injection
}

// replayed reports whether a replay sends requests that an injection applies to.
func replayed(i kafka.Injection) bool { return i.Request == "Produce" || i.Request == "DeleteRecords" }

func (t *Transcript) injected(e *event.Injected) {
	if !replayed(e.Injection) {
		t.add(step{at: e.Time, command: &script.Inject{Injection: e.Injection}})
	}
}

func (t *Transcript) struck(e *event.RequestStruck) {
	s := strike{at: e.Time - t.flight, injection: e.Injection}
	s.injection.Count, s.injection.Brokers = 0, []kafka.BrokerID{e.Broker}
	for _, batch := range e.Batches {
		id := batchID{batch.Partition, batch.First}
		sent, ok := t.sent[id]
		if s.injection.Topic = batch.Partition.Topic; !ok {
			continue
		}
		if s.injection.After || s.injection.Err == kafka.NoError && !s.injection.Drop {
			sent.strike = new(s)
			t.sent[id] = sent
		} else {
			t.addStruck(s, step{batchID: id, sending: sent, via: e.Broker})
		}
	}
}

func (t *Transcript) addStruck(s strike, produce step) {
	produce.at, t.written[produce.batchID] = s.at, true
	t.add(step{at: s.at, command: &script.Inject{Injection: s.injection}})
	t.add(produce)
}

// forgetStrike follows the end of an attempt.
func (t *Transcript) forgetStrike(id batchID) {
	delete(t.written, id)
	if sent, ok := t.sent[id]; ok {
		sent.strike = nil
		t.sent[id] = sent
	}
}

// unspent returns the injections that are written only where they strike, and have yet to.
func (t *Transcript) unspent() (steps []step) {
	for _, i := range t.engine.Injections() {
		if replayed(i) {
			steps = append(steps, step{at: t.env.Now(), command: &script.Inject{Injection: i}})
		}
	}
	return steps
}
