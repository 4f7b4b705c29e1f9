package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// A table lines up rows of cells, with two spaces before each row.
type table struct{ cells strings.Builder }

func (t *table) row(cells ...any) {
	for _, cell := range cells {
		if ids, ok := cell.([]kafka.BrokerID); ok {
			cell = kafka.FormatBrokers(ids)
		}
		fmt.Fprintf(&t.cells, "\t%v", cell)
	}
	t.cells.WriteByte('\n')
}

func (t *table) String() string {
	var padded, text strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, t.cells.String())
	_ = w.Flush() // a Builder does not fail
	for row := range strings.Lines(padded.String()) {
		text.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	return text.String()
}

func orNone(offset int64) any {
	if offset < 0 {
		return "-"
	}
	return offset
}

// Topics is a table of every partition, as the metadata store and its leader have it.
func Topics(c *isrsim.Cluster) string {
	var t table
	t.row("PARTITION", "LEADER", "EPOCH", "REPLICAS", "ISR", "START", "HW", "LEO", "")
	for _, topic := range c.Topics() {
		for _, p := range topic.Partitions {
			t.row(p.Partition, p.Leader, p.LeaderEpoch, p.Replicas, p.ISR, orNone(p.LogStart), orNone(p.HW), orNone(p.LEO), trouble(p))
		}
	}
	return t.String()
}

func trouble(p isrsim.PartitionState) string {
	switch {
	case p.Leader == kafka.NoBroker:
		return "offline"
	case len(p.Adding)+len(p.Removing) > 0:
		return "moving"
	case len(p.ISR) < len(p.Replicas):
		return "under-replicated"
	case p.LSO < p.HW:
		return fmt.Sprintf("open transaction from %d", p.LSO)
	}
	return ""
}

// Brokers is a table of every broker.
func Brokers(c *isrsim.Cluster) string {
	var t table
	t.row("BROKER", "STATE", "RACK", "FETCHERS", "")
	for _, b := range c.Brokers() {
		var note string
		switch {
		case !b.Registered:
			note = "not registered"
		case b.Fenced:
			note = "fenced"
		case b.Controller:
			note = "controller"
		}
		t.row(b.ID, b.Status, cmp.Or(b.Rack, "-"), b.Fetchers, note)
	}
	if status := c.StoreStatus(); status != isrsim.Running {
		t.row(kafka.Quorum, status, "-", "-", "so it notices no failure")
	}
	return t.String()
}

// Partition is a table of one partition's replicas.
func Partition(c *isrsim.Cluster, tp kafka.TopicPartition) string {
	p, err := c.Partition(tp).State()
	if err != nil {
		return fmt.Sprintf("  %v\n", err)
	}
	return fmt.Sprintf("  %v has leader %v in epoch %d, and ISR %s\n", tp, p.Leader, p.LeaderEpoch, kafka.FormatBrokers(p.ISR)) + replicas(c, p)
}

// Outcome is a table of the replicas at the end of a run. Of many partitions, it shows some, those in trouble first.
func Outcome(c *isrsim.Cluster) string {
	const most = 8
	var troubled, well []kafka.TopicPartition
	all, inTrouble := 0, 0
	for tp, state := range (*engine.Cluster)(c).ShownImage().Partitions() {
		list := &well
		if all++; trouble(isrsim.PartitionState{PartitionState: *state}) != "" {
			list, inTrouble = &troubled, inTrouble+1
		}
		if len(*list) < most {
			*list = append(*list, tp)
		}
	}
	if all == 0 {
		return ""
	}
	var shown []isrsim.PartitionState
	for _, tp := range slices.SortedFunc(slices.Values(append(troubled, well...)[:min(most, all)]), kafka.TopicPartition.Compare) {
		state, err := c.Partition(tp).State()
		if err != nil {
			return "" // a cluster that has closed does not show its replicas
		}
		shown = append(shown, state)
	}
	text := replicas(c, shown...)
	if all > most {
		text += fmt.Sprintf("  and %s, %d of them offline, moving or under-replicated: \"show topics\" lists all\n",
			phrase.Count(all-most, "more partition"), max(0, inTrouble-most))
	}
	return text + legend
}

const legend = `  ISR: the in-sync replicas. LEO: the log's end, where the next record goes.
  HW: the high watermark; as far as that replica knows, the records below it are committed.
`

func replicas(c *isrsim.Cluster, partitions ...isrsim.PartitionState) string {
	var t table
	t.row("REPLICA", "ROLE", "BROKER", "START", "HW", "LEO", "")
	for _, p := range partitions {
		for _, id := range p.Replicas {
			name := fmt.Sprintf("%v@%v", p.Partition, id)
			broker, _ := c.Broker(id)
			if r, err := c.Partition(p.Partition).Replica(id); err != nil {
				t.row(name, role(p, id), broker.Status, "-", "-", "-", "has no log")
			} else {
				t.row(name, role(p, id), broker.Status, r.LogStart, r.HW, r.LEO, cmp.Or(diskTrouble(c, p, r), staleBelief(p, r), contents(r)))
			}
		}
	}
	return t.String()
}

func role(p isrsim.PartitionState, id kafka.BrokerID) string {
	switch {
	case id == p.Leader:
		return "leader"
	case slices.Contains(p.ISR, id):
		return "in ISR"
	case slices.Contains(p.ELR, id):
		return "eligible"
	case slices.Contains(p.Adding, id):
		return "being added"
	}
	return "out of ISR"
}

func staleBelief(p isrsim.PartitionState, r isrsim.ReplicaState) string {
	if r.Believes == nil || r.Believes.Leader == p.Leader {
		return ""
	}
	return fmt.Sprintf("believes that the leader is %v", r.Believes.Leader)
}

func contents(r isrsim.ReplicaState) string {
	var notes []string
	if left, markers := r.Len(), countMarkers(r); markers > 0 {
		notes = append(notes, "holds "+phrase.Count(left, "record")+" and "+phrase.Count(markers, "marker"))
	} else if left < r.LEO-r.LogStart {
		notes = append(notes, "holds "+phrase.Count(left, "record"))
	}
	if r.LSO < r.HW {
		notes = append(notes, fmt.Sprintf("has a transaction open from offset %d", r.LSO))
	}
	return strings.Join(notes, ", and ")
}

// Replica shows one replica: its offsets, epochs, files and, on a leader, its followers.
func Replica(c *isrsim.Cluster, tp kafka.TopicPartition, id kafka.BrokerID) string {
	r, err := c.Partition(tp).Replica(id)
	if err != nil {
		return fmt.Sprintf("  %v\n", err)
	}
	text := fmt.Sprintf("  %v@%v has start %d, HW %d and LEO %d, and is flushed below %d\n", tp, id, r.LogStart, r.HW, r.LEO, r.Flushed)
	if left := contents(r); left != "" {
		if r.Len()+countMarkers(r) < r.LEO-r.LogStart {
			left += ", and its other offsets are holes"
		}
		text += "  it " + left + "\n"
	}
	if b := r.Believes; b != nil {
		text += fmt.Sprintf("  it believes in leader %v, epoch %d and ISR %s\n", b.Leader, b.LeaderEpoch, kafka.FormatBrokers(b.ISR))
	}
	for _, e := range r.Epochs {
		text += fmt.Sprintf("  epoch %d starts at offset %d\n", e.Epoch, e.Offset)
	}
	if r.WaitingProduces > 0 {
		text += fmt.Sprintf("  its purgatory holds %s\n", phrase.Count(r.WaitingProduces, "produce"))
	}
	var files, followers table
	for _, s := range r.Segments {
		files.row(s.LogName(), phrase.Count(s.Bytes, "byte"))
		files.row(s.IndexName(), phrase.Count(len(s.Index), "indexed offset"))
	}
	if len(r.Followers) > 0 {
		followers.row("FOLLOWER", "LEO", "LAST FETCH", "LAST CAUGHT UP")
	}
	for _, f := range r.Followers {
		followers.row(f.Follower, orNone(f.LEO), phrase.Time(max(0, f.LastFetch)), phrase.Time(max(0, f.LastCaughtUp)))
	}
	return text + files.String() + followers.String()
}

// Metrics is a table of Kafka's metrics, by their own names.
func Metrics(c *isrsim.Cluster) string {
	var cluster, brokers table
	names, rows := []string{"BROKER"}, map[string][]any{}
	for _, m := range c.Metrics() {
		name, value := strings.TrimSuffix(m.Name+","+m.Tags, ","), strconv.FormatFloat(m.Value, 'f', -1, 64)
		if m.Broker == kafka.NoBroker {
			cluster.row(name, value)
			continue
		}
		if rows[name] == nil {
			names = append(names, name)
		}
		if rows[name] = append(rows[name], value); name == names[1] {
			rows[names[0]] = append(rows[names[0]], m.Broker)
		}
	}
	for _, name := range names {
		brokers.row(append([]any{name}, rows[name]...)...)
	}
	return cluster.String() + "\n" + brokers.String()
}
