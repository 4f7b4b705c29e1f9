package kafka

// The rules of the KRaft controller. Their rows in the table say what each means.
const (
	EligibleLeaderReplicas Rule = firstKRaftRule + iota
)

var kraftRules = []RuleInfo{
	{
		Rule: EligibleLeaderReplicas, Name: "elr", Ref: "KIP-966", Since: "4.1.0", Only: KRaft, Needs: []Rule{HWNeedsMinISR},
		Summary: "Replicas that left an ISR below min.insync.replicas may still lead, and one that restarted uncleanly may not.",
	},
}
