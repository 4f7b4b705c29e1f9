package script

import (
	"fmt"
	"strings"
)

const syntaxHelp = `A scenario has one command a line, and # starts a comment. P is a partition (orders-0),
P@2 its replica on broker 2, ID a broker, D a duration (500ms, 2m), SIZE bytes (100, 1KiB, 5MB),
and SETTING a Kafka setting by its own name. A line that begins with a guard, such as
[<0.11] or [>=2.1 <3.7], runs only on those versions.

`

const checkHelp = `A CHECK is a subject and one or more key=value, as in "orders-0 leader=2 isr=2,3".
Every key also takes !=, and numbers take >=, <=, > and <. An empty list is none.
`

// Help describes the commands that begin with a word, or the whole language for "".
// It is empty if no command begins so.
func Help(word string) string {
	var text strings.Builder
	if word == "" {
		text.WriteString(syntaxHelp)
	}
	for _, v := range verbs {
		if strings.HasPrefix(v.Name, strings.ToLower(word)) {
			fmt.Fprintf(&text, "%s\n    %s\n", v.Usage, v.Summary)
		}
	}
	if strings.Contains(text.String(), "CHECK") {
		text.WriteString("\n" + checkHelp)
		for _, row := range subjects {
			fmt.Fprintf(&text, "  Of %s:\n    %s\n", row.noun, strings.Join(keyNames(row.kind), " "))
		}
	}
	return text.String()
}
