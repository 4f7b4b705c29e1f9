package kafka

// Rule is one behaviour that some releases of Kafka have and others lack.
// Code asks a [Profile] for a rule by its meaning, and never compares versions.
type Rule uint8

// Each part of the table numbers its own rules, so that it can grow.
const (
	firstReplicationRule Rule = 0
	firstZooKeeperRule   Rule = 96
	firstKRaftRule       Rule = 144
	firstClientRule      Rule = 192
)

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
	// Only limits the rule to one kind of metadata store.
	Only MetadataMode
	// Needs lists the rules without which this one makes no sense.
	Needs []Rule
	// Summary says what Kafka does while the rule is on.
	Summary string
}

// MetadataMode is where a cluster keeps its metadata.
type MetadataMode string

// The zero MetadataMode means the version's default.
const (
	ZooKeeper MetadataMode = "zookeeper"
	KRaft     MetadataMode = "kraft"
)

// Profile is one release of Kafka with its rules resolved. It is immutable.
type Profile struct {
	version  Version
	metadata MetadataMode
	rules    [256]bool
}

// Has reports whether the rule is on.
func (p *Profile) Has(r Rule) bool { return p.rules[r] }

// Version returns the release.
func (p *Profile) Version() Version { return p.version }

// Metadata returns [ZooKeeper] or [KRaft].
func (p *Profile) Metadata() MetadataMode { return p.metadata }

// Version is a release of Kafka.
type Version struct{ parts [4]int }
