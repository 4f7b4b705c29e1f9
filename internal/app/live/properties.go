package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/magiconair/properties"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

const mostFileBytes = 4 << 20

// config is the file that Kafka's tools take with --command-config. A mistake in it can put
// a password anywhere, so messages repeat only paths, and words that [show] lets through.
type config struct {
	values map[string]string
	used   map[string]bool
}

func readConfig(path string) (*config, error) {
	c := &config{used: map[string]bool{}}
	if path == "" {
		return c, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	text, err := textfile.Read(file, mostFileBytes)
	if err != nil {
		return nil, err
	}
	loaded, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text + "\n"))
	if err != nil {
		return nil, fmt.Errorf(`it is not in Java's format for properties%s: write each backslash of a path twice`, strings.ToLower(lineNumber.FindString(err.Error())))
	}
	c.values = loaded.Map()
	return c, nil
}

var (
	lineNumber = regexp.MustCompile(`: Line \d+`)
	plainWord  = regexp.MustCompile(`^[\w.-]{1,24}$`)
	kafkaName  = regexp.MustCompile(`^(ssl|sasl|security|bootstrap|client|request|retry|reconnect|connections|socket|metadata|metrics?|group|session)(\.[a-z]+)+$`)
)

func show(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "not one plain word (quotes and comments count as part of a value)"
}

// get trims a value, as Kafka does.
func (c *config) get(name string) string {
	c.used[name] = true
	return strings.TrimSpace(c.values[name])
}

// options returns how to connect, and how long to wait for an answer.
func (c *config) options() (options []kgo.Opt, patience time.Duration, err error) {
	for _, name := range []string{
		"config.providers", "security.providers", "ssl.engine.factory.class", "sasl.login.class", "sasl.login.callback.handler.class", "sasl.client.callback.handler.class",
	} {
		if c.get(name) != "" {
			return nil, 0, fmt.Errorf("%s needs Java code, which isrsim cannot run: give it the output of Kafka's tools instead", name)
		}
	}
	ms, err := strconv.ParseUint(cmp.Or(c.get("request.timeout.ms"), "15000"), 10, 31)
	if err != nil || ms < 1000 {
		return nil, 0, errors.New("request.timeout.ms must be a whole number, and at least 1000")
	}
	options = []kgo.Opt{kgo.ClientID(cmp.Or(c.get("client.id"), "isrsim"))}
	protocol := c.protocol()
	if !slices.Contains([]string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}, protocol) {
		return nil, 0, fmt.Errorf("security.protocol is %s, and must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", show(protocol))
	}
	if strings.HasSuffix(protocol, "SSL") {
		secure, err := c.tls()
		if err != nil {
			return nil, 0, err
		}
		options = append(options, kgo.DialTLSConfig(secure))
	}
	if strings.HasPrefix(protocol, "SASL") {
		mechanism, err := c.sasl()
		if err != nil {
			return nil, 0, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, time.Duration(ms) * time.Millisecond, nil
}

func (c *config) protocol() string {
	return strings.ToUpper(cmp.Or(c.get("security.protocol"), "PLAINTEXT"))
}

func (c *config) sasl() (sasl.Mechanism, error) {
	name := strings.ToUpper(cmp.Or(c.get("sasl.mechanism"), "GSSAPI"))
	if name != "PLAIN" && name != "SCRAM-SHA-256" && name != "SCRAM-SHA-512" {
		if c.get("sasl.mechanism") == "" {
			name += " by default"
		} else {
			name = show(name)
		}
		return nil, fmt.Errorf("sasl.mechanism is %s, and isrsim has only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512: with any other, give it the output of Kafka's tools", name)
	}
	login, err := parseJAAS(c.get("sasl.jaas.config"))
	if err != nil {
		return nil, fmt.Errorf("sasl.jaas.config %w", err)
	}
	auth := scram.Auth{User: login["username"], Pass: login["password"], IsToken: strings.EqualFold(login["tokenauth"], "true")}
	switch name {
	case "PLAIN":
		return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism(), nil
	}
	return auth.AsSha512Mechanism(), nil
}

const jaasOptionText = `[\s\p{Zs}]+([\w.]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.$-]+)`

var (
	jaasEntry  = regexp.MustCompile(`^[\w.$]+[\s\p{Zs}]+(?i:required|requisite|sufficient|optional)((?:` + jaasOptionText + `)*)\s*;?$`)
	jaasOption = regexp.MustCompile(jaasOptionText)
	jaasEscape = regexp.MustCompile(`\\(.)`)
)

// parseJAAS returns the options of one login module.
func parseJAAS(text string) (map[string]string, error) {
	const example = `org.apache.kafka.common.security.plain.PlainLoginModule required username="NAME" password="SECRET";`
	if text == "" {
		return nil, errors.New("is missing, and a JAAS file that Java is given is not read: set it as in " + example)
	}
	entry := jaasEntry.FindStringSubmatch(text)
	if entry == nil {
		return nil, errors.New("is not like " + example + " with straight quotes")
	}
	options := map[string]string{}
	for _, m := range jaasOption.FindAllStringSubmatch(entry[1], -1) {
		if options[m[1]] = m[2]; strings.ContainsAny(m[2][:1], `"'`) {
			options[m[1]] = jaasEscape.ReplaceAllString(m[2][1:len(m[2])-1], "$1")
		}
	}
	if options["username"] == "" || options["password"] == "" {
		return nil, errors.New("has no username or no password: if it goes on in the next line, end this one with a backslash")
	}
	return options, nil
}

// account says which settings had no effect.
func (c *config) account(path string) snapshot.Input {
	var named []string
	others := 0
	for _, name := range slices.Sorted(maps.Keys(c.values)) {
		switch {
		case c.used[name]:
		case kafkaName.MatchString(name):
			named = append(named, name)
		default:
			others++
		}
	}
	in := snapshot.Input{Name: path, Read: []string{"how to connect, by " + c.protocol()}, PassedOver: []string{}}
	if named != nil {
		in.PassedOver = append(in.PassedOver, strings.Join(named, ", "))
	}
	if others > 0 {
		in.PassedOver = append(in.PassedOver, phrase.Count(others, "setting")+" that "+phrase.Pick(others, "is", "are")+" not about connecting")
	}
	return in
}
