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
	version   string
	artifacts []string
	// ancient is before 0.11: it needs Java 8, has no admin requests, and its tools write ZooKeeper themselves.
	ancient bool
	// topicTools and reassignTools are the Java packages of its command-line tools.
	topicTools, reassignTools string

	dir, java, classpath string
}

// Ancient returns a release from 0.8.2 to 0.10.
func Ancient(version string) release.Release {
	return &Release{version: version, ancient: true, topicTools: "kafka.admin", reassignTools: "kafka.admin", artifacts: []string{
		"org.apache.kafka:kafka_2.11:" + version,
	}}
}

// Classic returns a release from 2.6 whose tools are in Kafka's core jar.
func Classic(version string) release.Release {
	return &Release{version: version, topicTools: "kafka.admin", reassignTools: "kafka.admin", artifacts: []string{
		"org.apache.kafka:kafka_2.13:" + version, "org.slf4j:slf4j-log4j12:1.7.30",
	}}
}

// Last returns a release of the 3.9 line, the last that has ZooKeeper.
func Last(version string) release.Release {
	return &Release{version: version, topicTools: "org.apache.kafka.tools", reassignTools: "org.apache.kafka.tools.reassign", artifacts: []string{
		"org.apache.kafka:kafka_2.13:" + version, "org.apache.kafka:kafka-tools:" + version, "org.slf4j:slf4j-reload4j:1.7.36",
	}}
}

// Install implements [release.Release].
func (r *Release) Install(ctx context.Context, dir string) (string, error) {
	r.dir, r.java = dir, "java"
	if home := os.Getenv("JAVA8_HOME"); r.ancient && home != "" {
		r.java = filepath.Join(home, "bin", "java")
	}
	java, major, err := jvm.Version(ctx, r.java)
	if err != nil {
		return "", err
	}
	if r.ancient && major != 8 {
		return "", fmt.Errorf("version %s needs Java 8, and %s is %s: set JAVA8_HOME", r.version, r.java, java)
	}
	jars, err := jvm.Resolve(ctx, dir, r.artifacts...)
	if err != nil {
		return "", err
	}
	r.classpath = strings.Join(jars, ":")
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
	return java, nil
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
	if !r.ancient {
		settings["replica.fetch.backoff.ms"] = "300"
	}
	return settings
}

// Deploy implements [release.Release].
func (r *Release) Deploy(site *release.Site) release.Deployment {
	return &deployment{Release: r, site: site, tools: tools.Tools{
		Site: site, Topics: r.topicTools, Reassign: r.reassignTools,
		Command: func(class string, args ...string) []string { return r.command("OFF", class, args...) },
	}}
}

// command returns the command line that runs a class.
func (r *Release) command(logLevel, class string, args ...string) []string {
	return slices.Concat(r.launcher(logLevel), []string{"-cp", r.classpath, class}, args)
}

// Client is for [release.Deployment].
func (r *Release) Client() (release.Java, error) {
	if r.ancient {
		return release.Java{}, release.Skip("the runner has no client for the groups of Kafka " + r.version)
	}
	return release.Java{Command: r.launcher("INFO"), Classpath: r.classpath, Dir: r.dir}, nil
}

func (r *Release) launcher(logLevel string) []string {
	return slices.Concat([]string{r.java}, jvm.Small, []string{"-Dlog4j.configuration=file:" + r.logging(logLevel), "-Dzookeeper.jmx.log4j.disable=true"})
}
