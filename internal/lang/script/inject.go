package script

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Inject{} }, "REQUEST error=CODE|drop|delay=D [after] [broker=LIST] [topic=NAME] [count=1|all]",
		"Makes the next of the clients' requests of one kind fail or be late, instead of the work or after it.")
}

// Inject makes some of the clients' requests go wrong.
type Inject struct{ kafka.Injection }

var requestName = spelling[string]{
	parse:   func(word string) (string, error) { return strings.ToLower(unquote(word)), nil },
	format:  func(name string) string { return quote(strings.ToLower(name)) },
	choices: strings.Fields(strings.ToLower(strings.Join(protocol.RequestNames(), " "))),
}

// errorCode also takes a number, for a code that is newer than this program.
var errorCode = spelling[kafka.Error]{
	parse: func(word string) (kafka.Error, error) {
		if n, err := whole(-1, math.MaxInt16).parse(word); err == nil {
			return kafka.Error(n), nil
		}
		_, err := errorName.parse(word)
		code, _ := kafka.ErrorByName(unquote(word))
		return code, err
	},
	format: func(code kafka.Error) string {
		if _, named := kafka.ErrorByName(code.Error()); named {
			return code.Error()
		}
		return strconv.Itoa(int(code))
	},
	choices: errorNames(),
}

var countOrAll = spelling[int]{
	parse: func(word string) (int, error) {
		if strings.EqualFold(unquote(word), "all") {
			return kafka.UntilHealed, nil
		}
		n, err := whole(1, limit.Requests).parse(word)
		if err != nil {
			return 0, fmt.Errorf("%w, or all", err)
		}
		return n, nil
	},
	format: func(n int) string {
		if n == kafka.UntilHealed {
			return "all"
		}
		return strconv.Itoa(n)
	},
	choices: []string{"all"},
}

func (c *Inject) form() form {
	return form{
		verb: "inject",
		args: []part{arg("a request", value(&c.Request, requestName))},
		options: []part{
			option("error", value(&c.Err, errorCode)),
			option("delay", value(&c.Delay, duration(time.Nanosecond, limit.Timeout))),
			option("broker", list(&c.Brokers, brokerIDs)),
			option("topic", value(&c.Topic, topicName)),
			option("count", value(&c.Count, countOrAll)),
		},
		flags: []flag{{"drop", &c.Drop}, {"after", &c.After}},
	}
}

func (c *Inject) check(sc *scope) {
	if _, err := engine.CheckInjection(c.Injection); !sc.ok(err) {
		return
	}
	sc.needBrokers(c.Brokers...)
	// A real client may yet create the topic.
	if c.Topic != "" && !kafka.IsInternalTopic(c.Topic) && sc.topic(c.Topic) == nil {
		sc.warn(fmt.Sprintf("there is no topic %s yet", shown(c.Topic)))
	}
}

func (c *Inject) run(_ context.Context, s *Session) error { return s.cluster.Inject(c.Injection) }
