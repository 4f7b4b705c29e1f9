package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/proxy"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// share archives the classes that a cluster of one broker loads, when it starts, gets a topic and stops.
func (r *Release) share(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "realkafka-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary
	network := proxy.New()
	defer network.Close()
	nodes := []release.Node{{ID: kafka.Quorum}, {ID: 1}}
	for i := range nodes {
		node := &nodes[i]
		if node.Port, _, err = network.Add(node.ID); err != nil {
			return err
		}
		node.Dir = filepath.Join(dir, node.ID.String())
		node.Advertised, node.Dirs = node.Port, []string{node.Dir}
	}
	var lists []string
	listing := func(command []string) []string {
		lists = append(lists, filepath.Join(dir, fmt.Sprint("classes-", len(lists))))
		return jvm.Listing(command, lists[len(lists)-1])
	}
	d := r.Deploy(&release.Site{
		Dir: dir, Quorum: nodes[0], Brokers: nodes[1:], Cluster: &script.Cluster{},
		Tool: func(ctx context.Context, args []string) (string, string, error) {
			return jvm.Run(ctx, listing(args), nil)
		},
	})
	var running []*jvm.Process
	for _, node := range nodes {
		command, err := d.Launch(ctx, node)
		if err != nil {
			return err
		}
		process, err := jvm.StartLogged(listing(command), node.Dir+".log")
		if err != nil {
			return err
		}
		defer process.Kill()
		if err := awaitStart(ctx, d, node, process); err != nil {
			return err
		}
		running = append(running, process)
	}
	_, err = d.Administer(ctx, &script.Topic{Name: "t", Replicas: [][]kafka.BrokerID{{1}}})
	for _, process := range []*jvm.Process{running[1], running[0]} { // a JVM that is killed leaves its list unfinished
		err = errors.Join(err, process.Signal(syscall.SIGTERM), process.Wait(ctx))
	}
	if err != nil {
		return err
	}
	return r.classes.Dump(ctx, lists...)
}

func awaitStart(ctx context.Context, d release.Deployment, node release.Node, process *jvm.Process) error {
	return release.Await(ctx, 3*time.Minute, "a first cluster", func() (bool, error) {
		if process.Ended() {
			text, _ := os.ReadFile(node.Dir + ".log")
			return false, fmt.Errorf("node %v ended as it started, with: %s", node.ID, text[max(0, len(text)-2000):])
		}
		if !d.Serving(ctx, node) {
			return false, nil
		}
		store, err := d.Store(ctx)
		return node.ID == kafka.Quorum || store.Live[node.ID] && store.Controller == node.ID, err
	})
}
