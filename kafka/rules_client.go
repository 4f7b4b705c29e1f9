package kafka

// The rules of producers, consumers and tools. Their rows in the table say what each means.
const (
	AutoCommitTimer Rule = firstClientRule + iota
)

var clientRules = []RuleInfo{
	{
		Rule: AutoCommitTimer, Name: "auto-commit-timer", Until: "0.9.0.0",
		Summary: "A timer thread commits the consumer's position, even while a record is being processed.",
	},
}
