package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/proxy"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// patience is how long a JVM may take to start or stop.
const patience = 3 * time.Minute

// cluster is the processes, disks and network of one real cluster.
type cluster struct {
	line, java string
	site       *release.Site
	config     *kafka.BrokerConfig
	kafka      release.Deployment
	network    *proxy.Network
	quorum     *machine
	brokers    []*machine
	// sized has the brokers whose disks will be given a size.
	sized []kafka.BrokerID
	// lastStored is what the store held when it was last read.
	lastStored release.Store
}

type machine struct {
	release.Node
	process *jvm.Process
	paused  bool
	failed  bool // its disk has
	mounted []string
	// flushed has each log as it was when it was last written out.
	flushed map[kafka.TopicPartition]logdir.Log
	// starts has each log start that this process last told. Kafka writes them to disk only once a minute.
	starts map[kafka.TopicPartition]int64
}

func (m *machine) status() isrsim.Status {
	switch {
	case m.process.Ended():
		return isrsim.Down
	case m.paused:
		return isrsim.Paused
	}
	return isrsim.Running
}

func newCluster(plan *Plan, java string) (*cluster, error) {
	config, err := plan.Profile.BrokerConfig(plan.cluster.Settings)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "realkafka-")
	if err != nil {
		return nil, err
	}
	c := &cluster{line: plan.Cluster(), java: java, config: config, network: proxy.New(), sized: plan.sized()}
	if c.sized != nil {
		c.line = "" // no other scenario may have these disks
	}
	c.site = &release.Site{Dir: dir, Cluster: plan.cluster, Profile: plan.Profile, Reachable: c.reachable, Tool: c.tool}
	if latency := plan.cluster.Latency; latency != nil {
		c.network.SetLatency(*latency)
	}
	c.kafka = plan.release.Deploy(c.site)
	return c, nil
}

func (c *cluster) add(id kafka.BrokerID, rack string) (m *machine, err error) {
	m = &machine{Node: release.Node{ID: id, Rack: rack, Dir: filepath.Join(c.site.Dir, id.String())}}
	m.Dirs = []string{m.Dir}
	for n := 2; n <= c.site.Cluster.Dirs && id != kafka.Quorum; n++ {
		m.Dirs = append(m.Dirs, fmt.Sprint(m.Dir, "-dir-", n))
	}
	if m.Port, m.Advertised, err = c.network.Add(id); id == kafka.Quorum {
		c.quorum, c.site.Quorum = m, m.Node
	} else {
		c.brokers, c.site.Brokers = append(c.brokers, m), append(c.site.Brokers, m.Node)
	}
	if bytes := c.site.Cluster.Bandwidth; bytes > 0 && id != kafka.Quorum {
		c.network.SetBandwidth(id, bytes)
	}
	if err == nil && slices.Contains(c.sized, id) {
		err = m.mount()
	}
	return m, err
}

// boot starts the store, then under ZooKeeper the broker that is to be the controller, and then the rest.
func (c *cluster) boot(ctx context.Context) error {
	wanted := c.site.Cluster
	ids := slices.Clone(wanted.IDs)
	for id := 1; len(wanted.IDs) == 0 && id <= cmp.Or(wanted.Brokers, 3); id++ {
		ids = append(ids, kafka.BrokerID(id))
	}
	_, err := c.add(kafka.Quorum, "")
	for i, id := range ids {
		rack := ""
		if i < len(wanted.Racks) {
			rack = wanted.Racks[i]
		}
		_, added := c.add(id, rack)
		err = errors.Join(err, added)
	}
	if err == nil {
		err = c.bringUp(ctx, c.quorum)
	}
	if err == nil && c.site.Profile.Metadata() == kafka.ZooKeeper {
		err = c.bringUp(ctx, c.broker(*cmp.Or(wanted.Controller, new(slices.Min(ids)))))
	}
	if err != nil {
		return err
	}
	return c.bringUp(ctx, c.brokers...)
}

// bringUp starts those that are down, and waits until all serve and the store has them.
func (c *cluster) bringUp(ctx context.Context, machines ...*machine) error {
	for _, m := range machines {
		if m.process.Ended() {
			if err := c.launch(ctx, m); err != nil {
				return err
			}
		}
	}
	for _, m := range machines {
		err := release.Await(ctx, patience, "node "+m.ID.String()+" to start", func() (bool, error) {
			if m.process.Ended() {
				text, _ := os.ReadFile(m.Dir + ".log")
				return false, fmt.Errorf("node %v ended as it started, with: %s", m.ID, text[max(0, len(text)-1500):])
			}
			if !c.kafka.Serving(ctx, m.Node) {
				return false, nil
			}
			store, err := c.kafka.Store(ctx)
			return m.ID == kafka.Quorum || store.Live[m.ID], err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) launch(ctx context.Context, m *machine) error {
	args, err := c.kafka.Launch(ctx, m.Node)
	if err != nil {
		return err
	}
	if m.process, err = jvm.StartLogged(args, m.Dir+".log"); err == nil {
		m.paused, m.starts = false, map[kafka.TopicPartition]int64{}
		c.network.Own(m.process.PID(), m.ID)
	}
	return err
}

// reset makes a used cluster as good as new, or says why it cannot.
func (c *cluster) reset(ctx context.Context) error {
	reusable, ok := c.kafka.(release.Reusable)
	if !ok || c.line == "" {
		return release.Skip("the cluster cannot be reused")
	}
	if c.quorum.status() != isrsim.Running {
		return release.Skip("the quorum does not run")
	}
	if err := reusable.Empty(ctx); err != nil {
		return err
	}
	c.network.Heal()
	for _, m := range c.brokers {
		if m.failed, m.flushed = false, nil; m.status() == isrsim.Paused {
			if err := m.resume(); err != nil {
				return err
			}
		}
	}
	if err := c.bringUp(ctx, c.brokers...); err != nil {
		return err
	}
	// A broker ends its idle fetchers only when it is next given a role, so each gets one for a moment.
	sweep := &script.Topic{Name: "realkafka-sweep"}
	for _, m := range c.brokers {
		sweep.Replicas = append(sweep.Replicas, []kafka.BrokerID{m.ID})
	}
	if _, err := c.kafka.Administer(ctx, sweep); err != nil {
		return err
	}
	if err := c.awaitAll(ctx, func(m *machine) bool {
		logs := m.partitions()
		return len(logs) == 1 && logs[0].Topic == sweep.Name && m.fetchers() == 0
	}); err != nil {
		return err
	}
	if err := reusable.Empty(ctx); err != nil {
		return err
	}
	return c.awaitAll(ctx, func(m *machine) bool { return len(m.partitions()) == 0 })
}

func (c *cluster) awaitAll(ctx context.Context, done func(*machine) bool) error {
	return release.Await(ctx, 20*time.Second, "the brokers to drop their logs", func() (bool, error) {
		return !slices.ContainsFunc(c.brokers, func(m *machine) bool { return !done(m) }), nil
	})
}

func (c *cluster) close(keep bool) {
	for _, m := range append(c.brokers, c.quorum) {
		if m != nil {
			m.process.Kill()
			m.unmount()
		}
	}
	if c.network.Close(); !keep {
		_ = os.RemoveAll(c.site.Dir)
	}
}

// broker returns a broker that the scenario's check has found to exist.
func (c *cluster) broker(id kafka.BrokerID) *machine {
	return c.brokers[slices.IndexFunc(c.brokers, func(m *machine) bool { return m.ID == id })]
}

func (c *cluster) reachable() (nodes []release.Node) {
	for _, m := range c.brokers {
		if m.status() == isrsim.Running && !c.network.IsCut(m.ID, kafka.Clients) && !c.network.IsCut(m.ID, kafka.Quorum) {
			nodes = append(nodes, m.Node)
		}
	}
	return nodes
}

// servers returns a client's bootstrap.servers.
func (c *cluster) servers() string {
	var addresses []string
	for _, m := range c.brokers {
		addresses = append(addresses, m.Address())
	}
	return strings.Join(addresses, ",")
}

func (c *cluster) tool(ctx context.Context, args []string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return jvm.Run(ctx, args, func(p *jvm.Process) { c.network.Own(p.PID(), kafka.Clients) })
}

func (m *machine) fetchers() int { return m.process.Threads("ReplicaFetcherT") }

// partitions lists the logs on the disk, but not the metadata log or those that await deletion.
func (m *machine) partitions() (all []kafka.TopicPartition) {
	for _, dir := range m.Dirs {
		files, _ := os.ReadDir(dir) // the disk may have failed
		for _, file := range files {
			if tp, err := kafka.ParseTopicPartition(file.Name()); err == nil && file.IsDir() && tp.Topic != "__cluster_metadata" {
				all = append(all, tp)
			}
		}
	}
	return all
}

func (m *machine) log(tp kafka.TopicPartition) (logdir.Log, error) {
	n, err := m.dirOf(tp)
	if err != nil {
		return logdir.Log{}, err
	}
	l, err := logdir.Read(filepath.Join(m.Dirs[n-1], tp.String()))
	if err != nil {
		return l, err
	}
	// Deleting records can move the start into a segment.
	rows, err := logdir.Checkpoint(filepath.Join(m.Dirs[n-1], "log-start-offset-checkpoint"))
	for _, row := range rows {
		var of kafka.TopicPartition
		var start int64
		if _, err := fmt.Sscan(row, &of.Topic, &of.Partition, &start); err == nil && of == tp && m.process.Ended() {
			l.Start = max(l.Start, start)
		}
	}
	return l, err
}
