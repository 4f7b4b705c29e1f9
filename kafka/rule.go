package kafka

import (
	"slices"
	"strconv"
	"strings"
)

// Rule is one behaviour that some releases of Kafka have and others lack. Get one from
// [Rules] or [RuleByName]: its name is stable, and its number is not.
type Rule uint16

// RuleInfo is one row of the rule table.
type RuleInfo struct {
	Rule Rule
	// Name is what follows "rule." in a setting.
	Name string
	// Ref is the KIP or ticket, which also serves as a name. It may be empty.
	Ref string
	// Since is the first release with the rule, and Until the first without it
	// again. Empty means before the oldest release, or never.
	Since, Until string
	// Except is a release in between that lacks the rule, because it came out
	// before an older line got the fix. It is usually empty. Two are joined by " or ".
	Except string
	// Only limits the rule to one kind of metadata store.
	Only MetadataMode
	// Needs lists the rules without which this one makes no sense.
	Needs []Rule
	// Summary says what Kafka does while the rule is on.
	Summary string
}

var ruleTable = slices.Concat(replicationRules, cleanerRules, diskRules, zooKeeperRules, kraftRules, groupRules, transactionRules, clientRules, followerReadRules, toolRules)

// switchable is every rule that a setting can name.
var switchable = slices.Concat(ruleTable, cureTable)

// Rules returns the rule table: replication, then the two controllers, then clients and tools.
func Rules() []RuleInfo {
	rows := slices.Clone(ruleTable)
	for i := range rows {
		rows[i].Needs = slices.Clone(rows[i].Needs)
	}
	return rows
}

// RuleByName returns the first rule or cure that has this Name or Ref, in any case.
func RuleByName(name string) (RuleInfo, bool) {
	for _, row := range switchable {
		if row.isCalled(name) {
			row.Needs = slices.Clone(row.Needs)
			return row, true
		}
	}
	return RuleInfo{}, false
}

func (info RuleInfo) isCalled(name string) bool {
	return name != "" && (strings.EqualFold(name, info.Name) || strings.EqualFold(name, info.Ref))
}

// shippedIn reports whether a release has the rule, in the mode that it is limited to.
func (info RuleInfo) shippedIn(v Version) bool {
	return v.within(info.Since, info.Until) &&
		(info.Except == "" || !slices.ContainsFunc(strings.Split(info.Except, " or "), func(release string) bool { return v == bound(release) }))
}

// String returns the rule's name.
func (r Rule) String() string {
	for _, row := range switchable {
		if row.Rule == r {
			return row.Name
		}
	}
	return "rule " + strconv.Itoa(int(r))
}
