// Package zookeeper runs the releases of Kafka that keep their metadata in ZooKeeper, each with the ZooKeeper that it ships.
package zookeeper

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/tools"
	"github.com/isrsim/isrsim/kafka"
)

// Release is one version of Kafka.
type Release struct {
	version kafka.Version
	dir     string
	classes jvm.Classes
}

// New returns a release that is not installed yet.
func New(version string) release.Release {
	parsed, _ := kafka.ParseVersion(version) // the runner has checked it
	return &Release{version: parsed}
}

// before reports whether the release is older than a bound. The runner keeps its own account of what each
// release can be asked, because the model's rules are what it tests.
func (r *Release) before(bound string) bool {
	v, _ := kafka.ParseBound(bound)
	return r.version.Compare(v) < 0
}

// hasAdminRequests reports whether brokers take those of package rpc. Before, Kafka's tools write ZooKeeper themselves.
func (r *Release) hasAdminRequests() bool { return !r.before("2.4") }

// needsJava8 reports whether the release is too old for Java 17. Scala 2.11 was built for all of those.
func (r *Release) needsJava8() bool { return r.before("2.5") }

func (r *Release) artifacts() []string {
	v := r.version.String()
	switch {
	case r.before("1.1"): // it brings a logger of its own
		return []string{"org.apache.kafka:kafka_2.11:" + v}
	case r.needsJava8():
		return []string{"org.apache.kafka:kafka_2.11:" + v, "org.slf4j:slf4j-log4j12:1.7.30"}
	case r.before("3.9"):
		return []string{"org.apache.kafka:kafka_2.13:" + v, "org.slf4j:slf4j-log4j12:1.7.30"}
	}
	return []string{"org.apache.kafka:kafka_2.13:" + v, "org.apache.kafka:kafka-tools:" + v, "org.slf4j:slf4j-reload4j:1.7.36"}
}

// Install implements [release.Release].
func (r *Release) Install(ctx context.Context, dir string) (string, error) {
	program := "java"
	if home := os.Getenv("JAVA8_HOME"); r.needsJava8() && home != "" {
		program = filepath.Join(home, "bin", "java")
	}
	java, major, err := jvm.Version(ctx, program)
	if err != nil {
		return "", err
	}
	if r.needsJava8() && major != 8 {
		return "", fmt.Errorf("version %v needs Java 8, and %s is %s: set JAVA8_HOME", r.version, program, java)
	}
	jars, err := jvm.Resolve(ctx, dir, r.artifacts()...)
	if err != nil {
		return "", err
	}
	r.dir = dir
	r.classes = jvm.Classes{Java: program, Major: major, Path: strings.Join(jars, ":"), Archive: filepath.Join(dir, "classes-"+java+".jsa")}
	if _, err := os.Stat(r.classes.Archive); err == nil {
		return java, nil
	}
	for _, level := range []string{"INFO", "OFF"} {
		err := os.WriteFile(r.logging(level), release.Properties(kafka.Settings{
			"log4j.rootLogger":                            level + ", out",
			"log4j.appender.out":                          "org.apache.log4j.ConsoleAppender",
			"log4j.appender.out.layout":                   "org.apache.log4j.PatternLayout",
			"log4j.appender.out.layout.ConversionPattern": "%d{HH:mm:ss.SSS} %p %m%n",
		}), 0o644)
		if err != nil {
			return "", err
		}
	}
	return java, r.share(ctx)
}

func (r *Release) logging(level string) string {
	return filepath.Join(r.dir, "log4j-"+level+".properties")
}

// Short implements [release.Release].
func (r *Release) Short() kafka.Settings {
	settings := kafka.Settings{
		"zookeeper.session.timeout.ms": "6000",
		"replica.lag.time.max.ms":      "4000",
		"replica.fetch.wait.max.ms":    "200",
		// This runs on the controller's own clock, so it would strike a scenario at any point.
		"auto.leader.rebalance.enable": "false",
	}
	if !r.before("0.9") {
		settings["replica.fetch.backoff.ms"] = "300"
	}
	return settings
}

// Deploy implements [release.Release].
func (r *Release) Deploy(site *release.Site) release.Deployment {
	d := &deployment{Release: r, site: site, tools: tools.Tools{
		Site: site, Topics: "org.apache.kafka.tools", Reassign: "org.apache.kafka.tools.reassign",
		Command: func(class string, args ...string) []string { return r.command("OFF", class, args...) },
	}}
	if r.before("3.9") {
		d.tools.Topics, d.tools.Reassign = "kafka.admin", "kafka.admin"
	}
	if r.before("2.6") {
		d.tools.ZooKeeper = d.connectString
	}
	return d
}

// command returns the command line that runs a class.
func (r *Release) command(logLevel, class string, args ...string) []string {
	return slices.Concat(r.launcher(logLevel), []string{"-cp", r.classes.Path, class}, args)
}

// Client is for [release.Deployment].
func (r *Release) Client() (release.Java, error) {
	if r.needsJava8() {
		return release.Java{}, release.Skip(fmt.Sprint("the runner has no client for the groups and transactions of Kafka ", r.version))
	}
	return release.Java{Command: r.launcher("INFO"), Classpath: r.classes.Path, Dir: r.dir}, nil
}

func (r *Release) launcher(logLevel string) []string {
	return append(r.classes.Launcher(), "-Dlog4j.configuration=file:"+r.logging(logLevel), "-Dzookeeper.jmx.log4j.disable=true")
}
