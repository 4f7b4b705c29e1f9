package kafka

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/base/rule"
)

func mustProfile(t testing.TB, version string, settings Settings) *Profile {
	t.Helper()
	p, err := NewProfile(version, "", settings)
	require.NoError(t, err)
	return p
}

// everyProfile returns each release on each metadata store that it can use.
func everyProfile(t *testing.T) []*Profile {
	var profiles []*Profile
	for _, v := range releases {
		for mode, offered := range map[MetadataMode]bool{ZooKeeper: v.within("", "4"), KRaft: v.within("2.8", "")} {
			p, err := NewProfile(v.String(), mode, nil)
			require.Equal(t, offered, err == nil, "%v on %s: %v", v, mode, err)
			if offered {
				profiles = append(profiles, p)
			}
		}
	}
	return profiles
}

func assertRelease(t *testing.T, version, where string) {
	t.Helper()
	if version != "" {
		assert.Contains(t, releases, bound(version), where)
		assert.Equal(t, version, bound(version).String(), where)
	}
}

func TestRuleTableIsWellFormed(t *testing.T) {
	seen := map[Rule]bool{}
	for _, row := range append(Rules(), Cures()...) {
		assert.False(t, seen[row.Rule], "%s reuses a constant", row.Name)
		seen[row.Rule] = true
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*$`, row.Name)
		assert.Regexp(t, `^((KIP|KAFKA)-\d+)?$`, row.Ref)
		assert.True(t, strings.HasSuffix(row.Summary, "."), row.Name)
		for _, version := range append(strings.Split(row.Except, " or "), row.Since, row.Until) {
			assertRelease(t, version, row.Name)
		}
		found, _ := RuleByName(strings.ToUpper(row.Name))
		assert.Equal(t, row, found, "names are unique")
		assert.Equal(t, row.Name, row.Rule.String())
	}
}

func TestNoReleaseHasARuleWithoutItsNeeds(t *testing.T) {
	for _, p := range everyProfile(t) {
		for _, row := range ruleTable {
			if want := row.shippedIn(p.version) && p.runs(row.Only); p.Has(row.Rule) != want {
				t.Errorf("%s in %v on %s lacks one of %v", row.Name, p.version, p.metadata, row.Needs)
			}
		}
	}
}

func TestCuresAreOffUntilSwitchedOn(t *testing.T) {
	for _, v := range ReferenceVersions() {
		plain := mustProfile(t, v.String(), nil)
		cured := mustProfile(t, v.String(), Settings{"rule.cures": "on", "rule.cure-skipped-epoch": "off"})
		for _, row := range Cures() {
			assert.False(t, plain.Has(row.Rule), row.Name)
			assert.Equal(t, row.Rule != rule.CureSkippedEpoch, cured.Has(row.Rule), row.Name)
		}
		for _, row := range Rules() {
			assert.Equal(t, plain.Has(row.Rule), cured.Has(row.Rule), row.Name)
		}
	}
}

func TestRuleByName(t *testing.T) {
	row, ok := RuleByName("kip-101")
	assert.True(t, ok)
	assert.Equal(t, Rule(rule.LeaderEpochs), row.Rule)
	_, ok = RuleByName("")
	assert.False(t, ok)
}

func TestCallersCannotChangeTheTable(t *testing.T) {
	for _, row := range Rules() {
		clear(row.Needs)
	}
	row, _ := RuleByName("fencing")
	clear(row.Needs)
	row, _ = RuleByName("fencing")
	assert.Equal(t, []Rule{rule.LeaderEpochs}, row.Needs)
}

func TestRulesChangeAtTheRightRelease(t *testing.T) {
	for _, c := range []struct {
		rule    Rule
		on, off string
	}{
		{rule.LagByMessages, "0.8.2.2", "0.9.0.0"},
		{rule.LeaderEpochs, "0.11.0.0", "0.10.2.2"},
		{rule.ReadAboveHWFails, "0.9.0.1", "0.10.0.0"},
		{rule.HWWakesFollowers, "2.4.0", "2.3.1"},
		{rule.HWWakesFollowers, "2.5.1", "2.6.0"},
		{rule.FetcherSleepsAfterFailure, "3.0.2", "3.1.0"},
		{rule.DivergingFetchKeepsHW, "3.4.1", "3.4.0"},
		{rule.FetchAnswerCheckedByEpoch, "3.9.1", "3.9.0"},
		{rule.FetchAnswerCheckedByEpoch, "4.0.1", "4.0.0"},
		{rule.NewerEpochBatchesRefused, "3.9.1", "4.0.0"},
		{rule.EligibleLeaderReplicas, "4.1.0", "4.0.1"},
	} {
		assert.True(t, mustProfile(t, c.on, nil).Has(c.rule), "%v in %s", c.rule, c.on)
		assert.False(t, mustProfile(t, c.off, nil).Has(c.rule), "%v in %s", c.rule, c.off)
	}
}

func TestDefaultVersionAndStore(t *testing.T) {
	assert.Equal(t, "4.4.0", mustProfile(t, "", nil).Version().String())
	assert.Equal(t, ZooKeeper, mustProfile(t, "3.2", nil).Metadata())
	assert.Equal(t, KRaft, mustProfile(t, "3.3.0", nil).Metadata())
}

func TestSwitchingOffTakesDependentsAlong(t *testing.T) {
	p := mustProfile(t, "4.4", Settings{"Rule.KIP-101": "OFF", "anything.else": "ignored"})
	for _, r := range []Rule{rule.LeaderEpochs, rule.Fencing, rule.TruncateOnFetch, rule.DivergingFetchKeepsHW} {
		assert.False(t, p.Has(r), r)
	}
	assert.True(t, p.Has(rule.AlterISR))
}

func TestSettingsThatSwitchARule(t *testing.T) {
	assert.True(t, mustProfile(t, "4.4", Settings{lagMaxMessages: "4"}).Has(rule.LagByMessages))
	assert.False(t, mustProfile(t, "4.4", Settings{lagMaxMessages: ""}).Has(rule.LagByMessages))
	assert.False(t, mustProfile(t, "4.4", Settings{lagMaxMessages: "4", "rule.lag-by-messages": "off"}).Has(rule.LagByMessages))
	assert.True(t, mustProfile(t, "4.0", Settings{elrVersion: "1"}).Has(rule.EligibleLeaderReplicas))
	assert.False(t, mustProfile(t, "4.4", Settings{elrVersion: "0"}).Has(rule.EligibleLeaderReplicas))
}

func TestSenselessProfiles(t *testing.T) {
	for _, c := range []struct {
		version  string
		mode     MetadataMode
		settings Settings
		want     string
	}{
		{"4.0", ZooKeeper, nil, "cannot run on ZooKeeper"},
		{"2.7", KRaft, nil, "has no KRaft"},
		{"", "etcd", nil, "must be zookeeper or kraft"},
		{"", "", Settings{"rule.fenceing": "on"}, "did you mean rule.fencing?"},
		{"", "", Settings{"rule.": "on"}, "there is no rule"},
		{"", "", Settings{"rule.fencing": "maybe"}, "must be on or off"},
		{"", "", Settings{elrVersion: "2"}, "must be 0 or 1"},
		{"", "", Settings{"rule.kip-101": "on", "rule.leader-epochs": "off"}, "switch the same rule"},
		{"", "", Settings{"rule.elr": "on", "RULE.elr": "off"}, "set twice"},
		{"", "", Settings{"rule.kip-101": "off", "rule.truncate-on-fetch": "on"}, "remove rule.kip-101=off"},
		{"", "", Settings{"rule.alter-isr": "off"}, "KRaft needs alter-isr: remove rule.alter-isr=off, or use metadata=zookeeper"},
		{"2.8", "", Settings{"rule.elr": "on"}, "rule.elr=on needs metadata=kraft"},
		{"3.6", "", Settings{elrVersion: "1"}, "add rule.hw-needs-min-isr=on"},
	} {
		_, err := NewProfile(c.version, c.mode, c.settings)
		assertInvalid(t, err, c.want)
	}
}

// Any rule can be switched on in any era by doing what the error says, once.
func TestTheAdviceOfARefusalWorks(t *testing.T) {
	advice := regexp.MustCompile(`add (rule\.[a-z0-9-]+)=on`)
	for _, v := range ReferenceVersions() {
		for _, row := range ruleTable {
			settings := Settings{rulePrefix + row.Name: "on"}
			p, err := NewProfile(v.String(), "", settings)
			if err != nil && strings.Contains(err.Error(), "metadata=") {
				continue
			}
			if err != nil {
				for _, match := range advice.FindAllStringSubmatch(err.Error(), -1) {
					settings[match[1]] = "on"
				}
				p = mustProfile(t, v.String(), settings)
			}
			assert.True(t, p.Has(row.Rule), "%s in %v", row.Name, v)
		}
	}
}
