package phrase

import "regexp"

// secretName is that of one of Kafka's settings with a password or a key.
const secretName = `(?i)[\w.-]+\.(?:password|secret|secret\.key|master\.key|jaas\.config|keystore\.key)`

var (
	secret      = regexp.MustCompile(`^` + secretName + `$`)
	secretWords = regexp.MustCompile(`( ` + secretName + `)=(?:"(?:[^"\\]|\\.)*"|\S+)`)
)

// IsSecret reports whether a setting's value must never be shown or saved.
func IsSecret(setting string) bool { return secret.MatchString(setting) }

// HideSecrets returns a command without the values of such settings.
func HideSecrets(command string) string { return secretWords.ReplaceAllString(command, "$1=[hidden]") }
