package forecast

import (
	"fmt"
	"math"
	"slices"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// Framing is the bytes a second that a leader counts for answering one idle follower. A rate below it stays shut.
const Framing = 36

// Place names one of a broker's two throttles by its setting, or else its disk or one direction of its link.
type Place struct {
	Broker  kafka.BrokerID
	Setting string
	Inward  bool
	Disk    bool
}

// Meter is a rate, and all that counts against it. A nil one is no limit.
type Meter struct {
	Place
	Rate int64
	// Load is the new writes that pass it. Steady is those to replicas in sync, which are never held back.
	Load, Steady int64
	LoadUnknown  bool
	// Discarded is what the writes cost on top of Load, in partial batches, while their replicas are behind.
	Discarded int64
	// Backlog is what it must still let through, for so many replicas.
	Backlog  int64
	Replicas int
}

// Starved reports whether it is a throttle that the writes alone use up.
func (m *Meter) Starved() bool { return m != nil && m.Setting != "" && m.Rate <= max(m.Load, Framing) }

// Doubtful reports whether it might be starved, since the write rate is unknown.
func (m *Meter) Doubtful() bool { return m != nil && m.LoadUnknown && !m.Starved() }

// Ample reports whether its rate is known to be above the writes.
func (m *Meter) Ample() bool { return m != nil && !m.LoadUnknown && !m.Starved() }

// Marginal reports whether it is a throttle so little above the writes that only a run can tell whether a replica gains.
func (m *Meter) Marginal() bool {
	return m.Ample() && m.Setting != "" && float64(m.Load+m.Discarded) > 0.75*float64(m.Rate)
}

func (m *Meter) String() string {
	text := fmt.Sprintf("Broker %v has %s=%d (%s/s)", m.Broker, m.Setting, m.Rate, phrase.Size(m.Rate))
	if m.Setting == "" {
		part := "link"
		if m.Disk {
			part = "disk"
		}
		text = fmt.Sprintf("No throttle holds it below the %s of broker %v, %s/s", part, m.Broker, phrase.Size(m.Rate))
	}
	if m.Load > 0 {
		text += fmt.Sprintf(", and new writes take %s/s", phrase.Size(m.Load))
	}
	if others := m.Replicas - 1; others > 0 {
		text += "; it is shared with " + phrase.Count(others, "other replica")
	}
	return text + "."
}

// seconds returns roughly how long its backlog takes, which is only for choosing the size of a miniature.
// A throttle delivers about nine tenths of its rate.
func (m *Meter) seconds() float64 {
	rate := float64(max(m.Rate, 1))
	gain := rate - float64(m.Load+m.Discarded)
	if m.Setting != "" {
		gain -= (rate - float64(m.Steady)) / 10
	}
	return float64(m.Backlog+1) / max(gain, rate/20)
}

func (m *Meter) add(p *snapshot.Partition, follower kafka.BrokerID, fetchBytes float64) {
	writes := writeRate(p)
	if m.Load = Plus(m.Load, writes); slices.Contains(p.ISR, follower) {
		m.Steady = Plus(m.Steady, writes)
		return
	}
	m.LoadUnknown = m.LoadUnknown || p.WriteRate == nil
	m.Discarded = Plus(m.Discarded, int64(float64(writes)*max(fetchBytes/wholeBatches(float64(p.WriteUnit), fetchBytes)-1, 0)))
	if backlog, known := toSend(p, follower); known {
		m.Backlog, m.Replicas = Plus(m.Backlog, backlog), m.Replicas+1
	}
}

// Plus adds two sizes, and stops far short of overflow.
func Plus(a, b int64) int64 {
	const most = 1 << 60
	return min(min(a, most)+min(b, most), most)
}

func writeRate(p *snapshot.Partition) int64 {
	if p.WriteRate == nil {
		return 0
	}
	return *p.WriteRate
}

// Backlog returns what a follower lacks of its leader's log.
func Backlog(p *snapshot.Partition, follower kafka.BrokerID) (bytes int64, known bool) {
	bytes, known = p.Bytes()
	return max(bytes-p.Logs[follower].Bytes, 0), known
}

// toSend returns a follower's backlog as throttles and links count it.
func toSend(p *snapshot.Partition, follower kafka.BrokerID) (bytes int64, known bool) {
	if bytes, known = Backlog(p, follower); p.Logs[follower].ToSend > 0 {
		bytes = p.Logs[follower].ToSend
	}
	return bytes, known
}

// wholeBatches returns what a follower keeps of a fetch that is cut off after so many bytes.
func wholeBatches(batch, bytes float64) float64 {
	batch = max(batch, 1)
	return max(math.Floor(bytes/batch), 1) * batch
}
