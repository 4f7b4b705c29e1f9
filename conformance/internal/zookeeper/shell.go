package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// shell carries out a zk command, and lays its answer out as the ZooKeeper shell does.
func (d *deployment) shell(ctx context.Context, c *script.ZK) (answer release.Answer, err error) {
	err = d.open(ctx, func(t *tree) { answer.Output, t.err = perform(t.conn, c) })
	if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNotEmpty) {
		return release.Answer{Error: kafka.ErrInvalidRequest}, nil
	}
	if err == nil && c.JSON != "" && strings.HasSuffix(c.Path, "/admin/reassign_partitions") {
		d.tools.Plan = c.JSON
	}
	return answer, err
}

func perform(conn *zk.Conn, c *script.ZK) (string, error) {
	switch c.Op {
	case script.ZKGet:
		data, _, err := conn.Get(c.Path)
		return cmp.Or(string(data), "null"), err
	case script.ZKList:
		children, _, err := conn.Children(c.Path)
		slices.Sort(children)
		return "[" + strings.Join(children, ", ") + "]", err
	case script.ZKCreate:
		_, err := conn.Create(c.Path, []byte(c.JSON), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		return "", err
	case script.ZKSet:
		_, err := conn.Set(c.Path, []byte(c.JSON), -1)
		return "", err
	case script.ZKDelete:
		return "", conn.Delete(c.Path, -1)
	}
	return "", cannot
}
