// Package kraft runs Kafka 3.9 and 4 with one dedicated KRaft controller.
package kraft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/proxy"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/tools"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Release is one version of Kafka.
type Release struct {
	version string
	dir     string
	classes jvm.Classes
}

// New returns a release that is not installed yet.
func New(version string) release.Release { return &Release{version: version} }

// Install implements [release.Release].
func (r *Release) Install(ctx context.Context, dir string) (string, error) {
	java, major, err := jvm.Version(ctx, "java")
	if err != nil {
		return "", err
	}
	if major < 17 {
		return "", fmt.Errorf("KRaft is run on Java 17 or later, and java is %s", java)
	}
	jars, err := jvm.Resolve(ctx, dir,
		"org.apache.kafka:kafka_2.13:"+r.version, "org.apache.kafka:kafka-tools:"+r.version, "org.slf4j:slf4j-simple:1.7.36")
	// 3.9's tools bring a second logger, of which every tool would print a warning.
	jars = slices.DeleteFunc(jars, func(jar string) bool { return strings.HasPrefix(filepath.Base(jar), "slf4j-reload4j-") })
	r.dir = dir
	r.classes = jvm.Classes{Java: "java", Major: major, Path: strings.Join(jars, ":"), Archive: filepath.Join(dir, "classes-"+java+".jsa")}
	if err == nil && !exists(r.classes.Archive) {
		err = r.share(ctx)
	}
	return java, err
}

// Short implements [release.Release].
func (r *Release) Short() kafka.Settings {
	return kafka.Settings{
		"broker.session.timeout.ms":    "4000",
		"broker.heartbeat.interval.ms": "500",
		"replica.lag.time.max.ms":      "4000",
		"replica.fetch.wait.max.ms":    "200",
		"replica.fetch.backoff.ms":     "300",
		// These two run on the controller's own clock, so they would strike a scenario at any point.
		"auto.leader.rebalance.enable":        "false",
		"unclean.leader.election.interval.ms": "86400000",
	}
}

// Deploy implements [release.Release].
func (r *Release) Deploy(site *release.Site) release.Deployment {
	return &deployment{Release: r, site: site, dynamic: kafka.Settings{}, tools: tools.Tools{
		Site: site, Topics: "org.apache.kafka.tools", Reassign: "org.apache.kafka.tools.reassign",
		Command: func(class string, args ...string) []string { return r.command("off", class, args...) },
	}}
}

// command returns the command line that runs a class.
func (r *Release) command(logLevel, class string, args ...string) []string {
	return slices.Concat(r.launcher(logLevel), []string{"-cp", r.classes.Path, class}, args)
}

// Client is for [release.Deployment].
func (r *Release) Client() (release.Java, error) {
	return release.Java{Command: r.launcher("info"), Classpath: r.classes.Path, Dir: r.dir}, nil
}

func (r *Release) launcher(logLevel string) []string {
	return append(r.classes.Launcher(),
		"-Dorg.slf4j.simpleLogger.defaultLogLevel="+logLevel, "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
	)
}

// share makes the class-data archive, which saves much of each JVM's start. It lists the
// classes that a node loads when it starts as both broker and controller.
func (r *Release) share(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "realkafka-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary
	network := proxy.New()
	defer network.Close()
	quorum, broker := release.Node{ID: kafka.Quorum, Dir: filepath.Join(dir, "data")}, release.Node{}
	for _, node := range []*release.Node{&quorum, &broker} {
		if node.Port, _, err = network.Add(node.ID); err != nil {
			return err
		}
		node.Advertised = node.Port
	}
	d := &deployment{Release: r, site: &release.Site{Dir: dir, Quorum: quorum, Cluster: &script.Cluster{Settings: kafka.Settings{}}}}
	args, err := d.launch(ctx, quorum, kafka.Settings{
		"process.roles": "broker,controller", "listeners": "PLAINTEXT://" + broker.Direct() + ",CONTROLLER://" + quorum.Direct(),
	})
	if err != nil {
		return err
	}
	list, logFile := filepath.Join(dir, "classes"), filepath.Join(dir, "log")
	process, err := jvm.StartLogged(jvm.Listing(args, list), logFile)
	if err != nil {
		return err
	}
	defer process.Kill()
	err = release.Await(ctx, 3*time.Minute, "a first broker", func() (bool, error) {
		if process.Ended() {
			text, _ := os.ReadFile(logFile)
			return false, fmt.Errorf("it ended:\n%s", text[max(0, len(text)-2000):])
		}
		return d.Serving(ctx, broker), nil
	})
	if err == nil {
		_, err = d.Administer(ctx, &script.Topic{Name: "t", Partitions: 1, ReplicationFactor: 1})
	}
	if err = errors.Join(err, process.Signal(syscall.SIGTERM), process.Wait(ctx)); err != nil {
		return err
	}
	return r.classes.Dump(ctx, list)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
