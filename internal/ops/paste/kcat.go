package paste

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

const (
	fromKcat  = "from kcat -L"
	notInKcat = "is not among the brokers that kcat -L lists"
)

// kcatRun is where the reader is in one run of kcat -L.
type kcatRun struct {
	topic string
	// brokers is a full list once it is as long as announced.
	brokers   []kafka.BrokerID
	announced int
}

var (
	kcatHeading   = regexp.MustCompile(`^(Metadata for .* \(from broker .*|(\d{1,9}) (brokers|topics)):$`)
	kcatBroker    = regexp.MustCompile(`^broker +(\d+) +at +\S+:\d+( +\(controller\))?$`)
	kcatTopic     = regexp.MustCompile(`^topic +"(.*)" +with +(\d{1,9}) +partitions: *(.*)$`)
	kcatStart     = regexp.MustCompile(`^partition +\S+, +leader\b`)
	kcatPartition = regexp.MustCompile(`^partition +(\d+), +leader +(-1|\d+), +replicas: *((?:\d+(?:, *\d+)*)?), +isrs: *((?:\d+(?:, *\d+)*)?)(?:, +((?:Broker|Local): .*))?$`)
)

// readKcat reads the lines of kcat -L, which was once kafkacat.
func (r *reader) readKcat(line string) (known bool, err error) {
	if kcatStart.MatchString(line) {
		m := kcatPartition.FindStringSubmatch(line)
		if m == nil {
			return true, fmt.Errorf("this looks like a partition of kcat -L, but is not like %q: is the line cut short?", "partition 0, leader 1, replicas: 1,2, isrs: 1,2")
		}
		state := kafka.PartitionState{Leader: kafka.NoBroker}
		var errs [3]error
		if m[2] != "-1" {
			state.Leader, errs[0] = parseID(m[2])
		}
		state.Replicas, errs[1] = ParseIDs(m[3])
		state.ISR, errs[2] = ParseIDs(m[4])
		if err := cmp.Or(errs[:]...); err != nil {
			return true, err
		}
		r.afterPartition = true
		return true, r.kcatShows(m[1], state, m[5])
	}
	if m := kcatTopic.FindStringSubmatch(line); m != nil {
		count, _ := strconv.Atoi(m[2]) // it is nine digits at most
		return true, r.kcatNames(m[1], count, m[3])
	}
	if m := kcatBroker.FindStringSubmatch(line); m != nil {
		id, err := parseID(m[1])
		if err != nil {
			return true, err
		}
		return true, r.kcatLists(id, m[2] != "")
	}
	m := kcatHeading.FindStringSubmatch(line)
	if m != nil {
		if r.kcat = (kcatRun{}); m[3] == "brokers" {
			r.kcat.announced, _ = strconv.Atoi(m[2])
		}
	}
	return m != nil, nil
}

func (r *reader) kcatLists(id kafka.BrokerID, controller bool) error {
	if len(r.kcat.brokers) == limit.Brokers {
		return errTooManyBrokers
	}
	r.took(1, "broker", fromKcat)
	r.answered[id] = "is listed by kcat -L"
	if r.kcat.brokers = append(r.kcat.brokers, id); len(r.kcat.brokers) == r.kcat.announced {
		r.live, r.absent = r.kcat.brokers, notInKcat
	}
	if controller {
		r.namedController = &id
	}
	return nil
}

func (r *reader) kcatNames(topic string, partitions int, problem string) error {
	if err := kafka.CheckTopicName(topic); err != nil {
		return err
	}
	if r.kcat.topic = topic; problem != "" {
		r.snapshot.Incomplete = true
		r.warn("kcat could not describe topic %s: %.80s.", topic, problem)
	} else {
		r.topic(topic).Partitions = partitions
	}
	return nil
}

// kcatShows takes a partition's state. Metadata has neither moves nor an ELR, so those that another tool showed stay.
func (r *reader) kcatShows(number string, state kafka.PartitionState, problem string) error {
	if r.kcat.topic == "" {
		return errors.New(`this is a partition of kcat -L, but nothing says whose: keep the line "topic ... with ... partitions:" above it`)
	}
	p, err := r.numbered(r.kcat.topic, number)
	if err != nil {
		return err
	}
	if state.Replicas == nil || strings.Contains(problem, "Replica not available") {
		r.snapshot.Incomplete = true
		r.warn("Brokers of that release leave replicas that are down out of what they tell kcat, so its lists are short. kafka-topics --describe shows them all.")
		if state.Replicas == nil || p.Replicas != nil && brokers.Subset(state.Replicas, p.Replicas) {
			state.Replicas = p.Replicas
		}
	}
	r.took(1, "partition", fromKcat)
	for _, id := range state.Replicas {
		r.kcatKnows[id] = true
	}
	if brokers.Same(p.ISR, state.ISR) {
		state.ELR, state.LastKnownELR = p.ELR, p.LastKnownELR
	}
	described := p.described && slices.Equal(p.Replicas, state.Replicas)
	p.moveListed = p.moveListed || len(p.Adding)+len(p.Removing) > 0
	r.describes(p, state)
	p.described = described
	return nil
}

// kcatJSON is what kcat -L -J prints.
type kcatJSON struct {
	ControllerID *kafka.BrokerID
	Brokers      kcatIDs
	Topics       []struct {
		Topic, Error string
		Partitions   []struct {
			Partition      uint32
			Error          string
			Leader         kafka.BrokerID
			Replicas, ISRs kcatIDs
		}
	}
}

type kcatIDs []struct{ ID kafka.BrokerID }

func (list kcatIDs) ids() (ids []kafka.BrokerID) {
	for _, item := range list {
		ids = append(ids, item.ID)
	}
	return ids
}

func (r *reader) readKcatJSON(all kcatJSON) error {
	if err := checkIDs(all.Brokers.ids()); err != nil {
		return err
	}
	r.kcat = kcatRun{announced: len(all.Brokers)}
	for _, id := range all.Brokers.ids() {
		if err := r.kcatLists(id, all.ControllerID != nil && *all.ControllerID == id); err != nil {
			return err
		}
	}
	for _, t := range all.Topics {
		if err := r.kcatNames(t.Topic, len(t.Partitions), t.Error); err != nil {
			return err
		}
		for _, p := range t.Partitions {
			state := kafka.PartitionState{Leader: max(p.Leader, kafka.NoBroker), Replicas: p.Replicas.ids(), ISR: p.ISRs.ids()}
			if err := cmp.Or(checkIDs(state.Replicas, state.ISR), r.kcatShows(fmt.Sprint(p.Partition), state, p.Error)); err != nil {
				return err
			}
		}
	}
	return nil
}

// spareStrangers keeps up a leader of which kcat knows nothing at all, since the outputs are then more likely of two clusters.
func (r *reader) spareStrangers() {
	for _, p := range r.snapshot.Partitions {
		if r.absent != notInKcat || p.Leader == kafka.NoBroker || slices.Contains(r.live, p.Leader) || r.kcatKnows[p.Leader] {
			continue
		}
		r.warn("Broker %v leads %v, but kcat -L does not know it. Are these outputs of one cluster, at one time? It is taken to be up.", p.Leader, p.ID)
		r.live = append(r.live, p.Leader)
	}
}
