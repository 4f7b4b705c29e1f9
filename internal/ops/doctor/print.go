package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const width = 100

// Text returns the diagnosis for a person. Findings with one cause and one fix are told together,
// and unless all is set only the first few of them.
func (d Diagnosis) Text(all bool) string {
	var out strings.Builder
	if len(d.Findings) == 0 {
		out.WriteString("No findings.\n")
	}
	const mostGroups = 5 // of one cause
	groups := groupFindings(d.Findings)
	told, untold := map[string]int{}, map[string]int{}
	for i, group := range groups {
		cause := group[0].Cause
		if told[cause]++; all || told[cause] <= mostGroups {
			writeGroup(&out, group, all)
		} else {
			untold[cause] += len(group)
		}
		if untold[cause] > 0 && (i == len(groups)-1 || groups[i+1][0].Cause != cause) {
			fmt.Fprintf(&out, "\n%s: %s, with other brokers or fixes (--all shows them)\n", cause, phrase.Count(untold[cause], "more partition"))
		}
	}
	if len(d.Gaps) > 0 {
		out.WriteString("\nNot checked:\n")
	}
	for _, gap := range d.Gaps {
		wrap(&out, "  ", gap.What)
		writeScript(&out, "", gap.Commands)
	}
	text := out.String()
	for _, variable := range [][2]string{{"$BOOTSTRAP", "a live broker"}, {"$ZOOKEEPER", "ZooKeeper"}, {"$LEADER", "the leader's inter-broker listener"}} {
		if strings.Contains(text, variable[0]) {
			text += fmt.Sprintf("\nSet %s to the host:port of %s.", variable[0][1:], variable[1])
		}
	}
	return phrase.Printable(strings.Trim(text, "\n") + "\n")
}

func groupFindings(findings []Finding) (groups [][]*Finding) {
	type key struct{ cause, brokers, fix, confirm string }
	places := map[key]int{}
	for i := range findings {
		f := &findings[i]
		k := key{f.Cause, list(f.Brokers), f.Fix, f.Confirm}
		if f.Cause == Undecided {
			k.brokers = "" // the question is the same whoever is waited for
		}
		at, seen := places[k]
		if !seen {
			at, places[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], f)
	}
	return groups
}

func writeGroup(out *strings.Builder, group []*Finding, all bool) {
	first := group[0]
	title := first.Cause
	if len(group) > 1 {
		title += ": " + phrase.Count(len(group), "partition")
	} else if first.Partition.Topic != "" {
		title += ": " + first.Partition.String()
	}
	var ids []kafka.BrokerID
	for _, f := range group {
		ids = append(ids, brokers.Without(f.Brokers, ids...)...)
	}
	if ids != nil {
		title += " (" + phrase.Brokers(brokers.Sorted(ids)) + ")"
	}
	fmt.Fprintf(out, "\n%s\n", title)

	// Of many, the one that will take longest stands for the rest.
	example, others := first, []string(nil)
	for _, f := range group {
		if f.TimeLeft > example.TimeLeft {
			example = f
		}
	}
	for _, f := range group {
		if all || f.Partition == example.Partition {
			wrap(out, "  ", f.Evidence)
		} else {
			others = append(others, f.Partition.String())
		}
	}
	if others != nil {
		wrap(out, "  ", "Likewise "+Some(others)+".")
	}

	candidates := strings.Join(first.Candidates, ", ")
	switch {
	case first.Cause != Undecided:
		writeScript(out, "Fix:", first.Fix)
	case candidates != "":
		writeScript(out, "It could be "+candidates+". To decide, give the doctor this output too:", first.Confirm)
	default:
		writeScript(out, "To decide, give the doctor this output too:", first.Confirm)
	}
	switch {
	case first.Cause == Undecided:
	case candidates != "":
		writeScript(out, "Not ruled out: "+candidates+". To be sure, give the doctor this output too:", first.Confirm)
	default:
		writeScript(out, "To be sure first:", first.Confirm)
	}
	for _, f := range group {
		if len(group) == 1 && f.Cause == Undecided {
			writeScript(out, "Then:", f.LastResort)
		} else if len(group) == 1 {
			writeScript(out, "Last resort:", f.LastResort)
		} else if all || f.Partition == example.Partition {
			writeScript(out, fmt.Sprintf("Last resort, for %v:", f.Partition), f.LastResort)
		}
	}
}

// writeScript wraps a script's comments, and never its commands, so that it can be pasted whole.
func writeScript(out *strings.Builder, heading, script string) {
	if script == "" {
		return
	}
	if heading != "" {
		wrap(out, "  ", heading)
	}
	for line := range strings.SplitSeq(script, "\n") {
		if comment, ok := strings.CutPrefix(line, "# "); ok && !strings.HasPrefix(line, disarmed) {
			wrap(out, "    # ", comment)
		} else {
			out.WriteString("    " + line + "\n")
		}
	}
}

func wrap(out *strings.Builder, indent, text string) {
	for _, line := range phrase.Wrap(indent, text, width) {
		out.WriteString(line + "\n")
	}
}

// Summary says what a snapshot holds, so that a reader can see whether the pastes were understood.
func Summary(s *snapshot.Snapshot) string {
	topics := map[string]bool{}
	for _, p := range s.Partitions {
		topics[p.ID.Topic] = true
	}
	text := fmt.Sprintf("Read %s of %s.", phrase.Count(len(s.Partitions), "partition"), phrase.Count(len(topics), "topic"))
	if moves := s.Moves(); moves != nil {
		text += fmt.Sprintf(" Moving: %d.", len(moves))
	}
	ids := slices.Sorted(maps.Keys(s.Brokers))
	for _, state := range []struct {
		up   snapshot.Answer
		name string
	}{{snapshot.Yes, "Up"}, {snapshot.No, "Down"}, {snapshot.Unknown, "Not known to be up or down"}} {
		const most = 20
		if those := those(s, ids, state.up); len(those) > most {
			text += fmt.Sprintf(" %s: %d brokers.", state.name, len(those))
		} else if those != nil {
			text += fmt.Sprintf(" %s: %s.", state.name, phrase.Brokers(those))
		}
	}
	var out strings.Builder
	wrap(&out, "", text)
	if len(s.Releases) > 0 && s.Releases[0].Version() != s.Releases[len(s.Releases)-1].Version() {
		wrap(&out, "", fmt.Sprintf("The format fits %v; --kafka says which.", s.Releases))
	}
	return out.String()
}
