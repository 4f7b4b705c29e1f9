package script

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/model/tool/describe"
)

func init() {
	addVerb(func() Command { return &Show{} }, strings.Join(viewNames(), "|")+"|P|P@ID",
		"Prints a table. describe prints as this version's kafka-topics --describe.")
}

// views has what show prints of a whole cluster.
var views = map[string]view{
	"topics":  table(narrate.Topics),
	"brokers": table(narrate.Brokers),
	"disks":   table(narrate.Disks),
	"groups":  table(narrate.Groups),
	"moves":   table(narrate.Moves),
	"metrics": table(narrate.Metrics),
	"describe": table(func(c *isrsim.Cluster) string {
		return describe.Topics(c.Profile(), c.Settings(), (*engine.Cluster)(c).ShownImage())
	}),
	"doctor": showDoctor,
	"report": table(narrate.Report),

	"transactions": table(narrate.Transactions),
}

type view func(context.Context, *isrsim.Cluster) (string, error)

// table is a view that takes no time, and cannot fail.
func table(text func(*isrsim.Cluster) string) view {
	return func(_ context.Context, c *isrsim.Cluster) (string, error) { return text(c), nil }
}

func viewNames() []string { return slices.Sorted(maps.Keys(views)) }

// Show prints a table.
type Show struct {
	// What is a word such as "topics", a partition such as "orders-0", or a replica such as "orders-0@2".
	What string
}

func (c *Show) form() form {
	return form{verb: "show", args: []part{arg(aView, value(&c.What, spelling[string]{
		parse:   readView,
		format:  func(what string) string { return what },
		choices: viewNames(),
	}))}}
}

func readView(word string) (string, error) {
	if name := strings.ToLower(word); views[name] != nil {
		return name, nil
	}
	place, err := readPlace(word)
	if err != nil && !strings.ContainsAny(word, "-@") {
		err = fmt.Errorf("%s is unknown: %s", shown(word), hint(word, append(viewNames(), "a partition", "a replica")))
	}
	return place.String(), err
}

func (c *Show) check(sc *scope) {
	if views[c.What] != nil {
		return
	}
	if place, err := readPlace(c.What); sc.ok(err) {
		findSubject(place.Kind).check(sc, place)
	}
}

func (c *Show) run(ctx context.Context, s *Session) error {
	if s.options.Output == nil {
		return nil
	}
	switch place, _ := readPlace(c.What); {
	case views[c.What] != nil:
		text, err := views[c.What](ctx, s.cluster)
		if err != nil {
			return err
		}
		s.print(text)
	case place.Kind == OfReplica:
		s.print(narrate.Replica(s.cluster, place.Partition, place.Broker))
	default:
		s.print(narrate.Partition(s.cluster, place.Partition))
	}
	return nil
}
