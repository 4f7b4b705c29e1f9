package zk

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// The errors of the ZooKeeper shell. They come wrapped, along with [kafka.ErrInvalidRequest].
var (
	ErrNoNode     = server.ErrNoNode
	ErrNodeExists = server.ErrNodeExists
)

// Path returns the full path of one of Kafka's znodes, such as [PlanPath]. The shell's paths include the chroot.
func (a *Admin) Path(p string) string { return path.Join("/", a.config.Chroot, p) }

// Get returns a znode's value in Kafka's JSON, or "" if it has none.
func (a *Admin) Get(p string, done func(json string, err error)) {
	var text string
	a.run(func(err error) { done(text, err) }, func(t *tool) {
		t.look(p, server.Get, func(r server.Result) {
			var err error
			if text, err = render(a.config.Profile, r.Node); err != nil {
				t.fail(err)
			}
		})
	})
}

// List returns the names of a znode's children, sorted.
func (a *Admin) List(p string, done func(children []string, err error)) {
	var children []string
	a.run(func(err error) { done(children, err) }, func(t *tool) {
		t.look(p, server.Children, func(r server.Result) { children = r.Children() })
	})
}

// Delete removes the plan, /controller, a broker's registration or a topic's mark for deletion, with whatever effects that has in Kafka.
func (a *Admin) Delete(p string, done func(error)) {
	a.run(done, func(t *tool) {
		t.look(p, server.Get, func(server.Result) {
			inner, _ := a.inside(p)
			if inner != PlanPath && inner != controllerPath && path.Dir(inner) != brokersPath && path.Dir(inner) != deletionsPath {
				t.refuse(p, fmt.Errorf("only %s, %s, %s/ID and %s/TOPIC can be deleted by hand",
					a.Path(PlanPath), a.Path(controllerPath), a.Path(brokersPath), a.Path(deletionsPath)))
				return
			}
			t.do(server.Delete(inner))
		})
	})
}

// Create makes the plan's znode from Kafka's JSON, or an empty znode that asks for a topic's deletion.
func (a *Admin) Create(p, json string, done func(error)) {
	a.run(done, func(t *tool) {
		var data any
		inner, err := a.inside(p)
		switch {
		case err == nil && inner == PlanPath:
			data, err = parsePlan(json)
		case err == nil && path.Dir(inner) == deletionsPath:
			err = kafka.CheckTopicName(path.Base(inner))
		case err == nil || errors.Is(err, ErrNoNode):
			err = fmt.Errorf("only %s and %s/TOPIC can be created by hand", a.Path(PlanPath), a.Path(deletionsPath))
		}
		if err != nil {
			t.refuse(p, err)
			return
		}
		t.ask(server.Create(inner, data), func(r server.Result) {
			if r.Err != nil {
				t.refuse(p, r.Err)
			}
		})
	})
}

// inside returns a path as Kafka sees it, without the chroot.
func (a *Admin) inside(p string) (string, error) {
	if !path.IsAbs(p) || path.Clean(p) != p {
		return "", errors.New("a path starts with a slash, and has no empty part, as in " + a.Path(brokersPath))
	}
	root := strings.TrimSuffix(a.Path("/"), "/")
	if p != root && !strings.HasPrefix(p, root+"/") {
		return "", fmt.Errorf("%w; Kafka's znodes are under %s", ErrNoNode, root)
	}
	return cmp.Or(p[len(root):], "/"), nil
}

// look reads a znode that must exist. Those above the chroot are empty, and have one child each.
func (t *tool) look(p string, read func(path string) server.Op, use func(server.Result)) {
	inner, err := t.inside(p)
	below, above := strings.CutPrefix(t.Path("/"), strings.TrimSuffix(p, "/")+"/")
	switch {
	case errors.Is(err, ErrNoNode) && above:
		child, _, _ := strings.Cut(below, "/")
		t.ask(server.Get("/"), func(server.Result) {
			use(server.Result{Node: server.Node{Data: server.Listing{Names: []string{child}}}})
		})
	case err != nil:
		t.refuse(p, err)
	default:
		t.ask(read(inner), func(r server.Result) {
			if r.Err != nil {
				t.refuse(p, r.Err)
			} else {
				use(r)
			}
		})
	}
}

func (t *tool) refuse(p string, why error) {
	t.fail(fmt.Errorf("%w: %.260q: %w", kafka.ErrInvalidRequest, p, why))
}
