package recorded

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Fix is a bug of Kafka's past, with a scenario that was recorded on a release before its fix and on one after.
type Fix struct {
	Ref, Scenario, Before, After string
	// Story says what goes wrong.
	Story string
}

// Fixes has those of conformance/scenarios/history.
var Fixes = []Fix{
	{"KIP-101", "kip-101-loss", "0.10.2.2", "0.11.0.3", "A follower truncates to its stale HW, and is elected"},
	{"KIP-101", "kip-101-divergence", "0.10.2.2", "0.11.0.3", "After a power cut, a replica keeps a record that its new leader has replaced"},
	{"KIP-279", "kip-279", "1.1.1", "2.0.0", "A follower asks about an epoch that its leader never saw"},
	{"KAFKA-7128", "kafka-7128", "2.0.0", "2.0.1", "A replica joins the ISR at a new leader's stale HW, and is elected"},
	{"KIP-320", "kip-320", "2.0.1", "2.1.1", "A follower that has missed two elections fetches on top of a stale record"},
}

var damageCount = regexp.MustCompile(`(lost|diverged)=[1-9]\d*`)

// Damage returns what real Kafka had lost or let diverge at the last check, as in "lost=1", or "none".
func (r *Recording) Damage() string {
	for _, step := range slices.Backward(r.Steps) {
		if step.Facts != nil {
			return list(damageCount.FindAllString(step.Facts["run"], -1))
		}
	}
	return "not checked"
}

func fixTable(all []replayed) string {
	damage := map[[2]string]string{}
	for _, r := range all {
		damage[[2]string{r.Kafka, r.Name}] = r.Damage()
	}
	var text strings.Builder
	text.WriteString(`
## Famous bugs, before and after their fixes

Each scenario ran on two releases, with the same commands. The damage is counted in the real brokers' log files.

| Fix | What goes wrong | Damage before | Damage after |
|---|---|---|---|
`)
	for _, f := range Fixes {
		fmt.Fprintf(&text, "| [%s](../../conformance/scenarios/history/%s.isr) | %s | %s: %s | %s: %s |\n", f.Ref, f.Scenario, f.Story,
			f.Before, damage[[2]string{f.Before, f.Scenario}], f.After, damage[[2]string{f.After, f.Scenario}])
	}
	return text.String() + `
Two scenarios lose a record on every release: one by its power cut, and KIP-279's by an unclean election. There the fix ends the divergence.
`
}
