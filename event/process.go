package event

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// FaultKind is a way of breaking or mending a cluster. Its value is the scenario's verb.
type FaultKind string

// The kinds of fault.
const (
	Crash    FaultKind = "crash"
	Start    FaultKind = "start"
	Stop     FaultKind = "stop"
	Pause    FaultKind = "pause"
	Resume   FaultKind = "resume"
	PowerOff FaultKind = "poweroff"
	Flush    FaultKind = "flush"
	Disk     FaultKind = "disk"
	Cut      FaultKind = "cut"
	Link     FaultKind = "link"
	Heal     FaultKind = "heal"
	// Detach and Attach are words of the verb "disk".
	Detach FaultKind = "detach"
	Attach FaultKind = "attach"
)

// Fault is the user breaking or mending something. It comes before its effects.
type Fault struct {
	At
	Kind   FaultKind
	Broker kafka.BrokerID   // NoBroker for Heal. It may be [kafka.Quorum]
	Peers  []kafka.BrokerID // of a Cut or a Link
	// Loss, Delay and OneWay are a Link's. Rate is a Link's or a Disk's, in bytes a second, and 0 is no limit.
	Loss   float64
	Delay  time.Duration
	Rate   int64
	OneWay bool
	// Failed and Wiped say that a Disk was destroyed or replaced, and not given a Rate.
	Failed, Wiped bool
	// Resized says that a Disk was given a Size in bytes, of which 0 is no limit.
	Resized bool
	Size    int64
	// Dir is the one log directory that a Disk, Detach or Attach concerns, or 0 for all.
	Dir int
	// Text is the whole sentence, such as "broker 1 is cut from 2,3".
	Text string
}

func (e *Fault) String() string { return e.Text }

// BrokerExited is a broker's process ending of its own accord, and not by a [Crash] or a [PowerOff].
type BrokerExited struct {
	At
	Broker kafka.BrokerID
	// Reason completes "because".
	Reason string
}

func (e *BrokerExited) String() string { return fmt.Sprintf("broker %v exits: %s", e.Broker, e.Reason) }
