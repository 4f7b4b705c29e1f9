package script

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

// ZKOp is a command of the ZooKeeper shell.
type ZKOp string

// The commands of the ZooKeeper shell.
const (
	ZKGet    ZKOp = "get"
	ZKList   ZKOp = "ls"
	ZKDelete ZKOp = "delete"
	ZKCreate ZKOp = "create"
	ZKSet    ZKOp = "set"
)

func init() {
	add := func(op ZKOp, usage, summary string) { addVerb(func() Command { return &ZK{Op: op} }, usage, summary) }
	add(ZKGet, "PATH", "Prints a znode, in this version's JSON. The path includes the chroot.")
	add(ZKList, "PATH", "Prints the names of a znode's children.")
	add(ZKDelete, "PATH", "Deletes /admin/reassign_partitions, /controller or /brokers/ids/ID, with the real effects.")
	add(ZKCreate, "PATH [JSON]", "Creates /admin/reassign_partitions from a plan, or /admin/delete_topics/TOPIC.")
	add(ZKSet, "PATH JSON", "Replaces the plan, a topic's replicas or settings, or a partition's state. The controller may not notice.")
}

// ZK is a command of the ZooKeeper shell. What ZooKeeper refuses counts as INVALID_REQUEST.
type ZK struct {
	Op   ZKOp
	Path string
	// JSON is the value for [ZKCreate] and [ZKSet].
	JSON string
}

func (c *ZK) writes() bool { return c.Op == ZKCreate || c.Op == ZKSet }

func (c *ZK) form() form {
	f := form{verb: "zk " + string(c.Op), args: []part{arg("a path", value(&c.Path, anyText))}}
	if c.writes() {
		f.tail = (*jsonWords)(&c.JSON)
	}
	return f
}

// jsonWords is JSON at the end of a line: bare, in a shell's single quotes, or as one quoted word.
type jsonWords string

func (j *jsonWords) read(words []string) []error {
	text := strings.Join(words, " ")
	if len(words) == 1 && strings.HasPrefix(text, `"`) {
		text = unquote(text)
	} else if len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
		text = text[1 : len(text)-1]
	}
	*j = jsonWords(text)
	return nil
}

func (j *jsonWords) String() string {
	text := string(*j)
	words, _, err := splitWords(text)
	if text == "" || err == nil && slices.Equal(words, []string{text}) && text[0] == '{' && !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return strconv.Quote(text)
}

func (c *ZK) check(sc *scope) {
	sc.needVerb(c)
	if sc.profile != nil && sc.profile.Metadata() != kafka.ZooKeeper {
		sc.failf("this cluster keeps its metadata in KRaft, and has no ZooKeeper: give it metadata=zookeeper, which needs a Kafka before 4.0")
	}
	if !path.IsAbs(c.Path) || path.Clean(c.Path) != c.Path {
		sc.failf("%s is not a path: it starts with a slash and has no empty part, as in /brokers/ids", shown(c.Path))
	}
	isPlan := strings.HasSuffix(c.Path, "/admin/reassign_partitions")
	if sc.edited = sc.edited || c.Op == ZKSet; c.Op == ZKSet && !isPlan && !json.Valid([]byte(c.JSON)) {
		sc.failf("zk set needs JSON after the path, in the form that zk get shows")
	}
	if c.writes() && isPlan {
		p, err := plan.Parse(c.JSON)
		sc.ok(cmp.Or(err, plan.Check(p.Moves)))
		for _, warning := range p.Warnings() {
			sc.warn(warning)
		}
		sc.planned = true
	}
}

func (c *ZK) run(ctx context.Context, s *Session) (err error) {
	shell, output := s.cluster.ZooKeeper(), ""
	switch c.Op {
	case ZKGet:
		output, err = shell.Get(ctx, c.Path)
		output = cmp.Or(output, "null")
	case ZKList:
		var children []string
		children, err = shell.List(ctx, c.Path)
		output = fmt.Sprintf("[%s]", strings.Join(children, ", "))
	case ZKDelete:
		err = shell.Delete(ctx, c.Path)
	case ZKCreate:
		err = shell.Create(ctx, c.Path, c.JSON)
	case ZKSet:
		err = shell.Set(ctx, c.Path, c.JSON)
	}
	if p, notPlan := plan.Parse(c.JSON); c.writes() && err == nil && notPlan == nil {
		s.plan = p.Moves
	}
	if err == nil && output != "" {
		s.print(output + "\n")
	}
	return s.adminOutcome(err)
}
