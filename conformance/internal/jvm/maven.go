package jvm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Resolve returns the jars of some artifacts, each "group:artifact:version", and of all that they need.
// Maven keeps the jars, and dir keeps the list.
func Resolve(ctx context.Context, dir string, artifacts ...string) ([]string, error) {
	list, pom := filepath.Join(dir, "classpath"), filepath.Join(dir, "pom.xml")
	text := "<project><modelVersion>4.0.0</modelVersion><groupId>isrsim</groupId><artifactId>kafka</artifactId><version>1</version><dependencies>\n"
	for _, artifact := range artifacts {
		part := strings.Split(artifact, ":")
		text += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>\n", part[0], part[1], part[2])
	}
	text += "</dependencies></project>\n"
	if old, _ := os.ReadFile(pom); string(old) == text {
		if jars, err := readJars(list); err == nil {
			return jars, nil
		}
	}
	if _, err := exec.LookPath("mvn"); err != nil {
		return nil, fmt.Errorf("install Maven, which fetches Kafka: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(list); err != nil {
		return nil, err
	}
	if err := os.WriteFile(pom, []byte(text), 0o644); err != nil {
		return nil, err
	}
	if _, err := Output(ctx, "mvn", "-B", "-q", "-f", pom,
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath", "-Dmdep.outputFile="+list); err != nil {
		return nil, fmt.Errorf("resolve %s: %w", artifacts[0], err)
	}
	return readJars(list)
}

func readJars(list string) ([]string, error) {
	text, err := os.ReadFile(list)
	jars := filepath.SplitList(strings.TrimSpace(string(text)))
	if err == nil && slices.ContainsFunc(jars, func(jar string) bool { _, err := os.Stat(jar); return err != nil }) {
		err = fmt.Errorf("a jar in %s is missing", list)
	}
	return jars, err
}

var javaVersion = regexp.MustCompile(`version "((?:1\.)?(\d+)[^"]*)"`)

// Version returns the version of a java program, and its major number.
func Version(ctx context.Context, java string) (version string, major int, err error) {
	text, err := Output(ctx, java, "-version")
	if err != nil {
		return "", 0, fmt.Errorf("install Java, which runs Kafka: %w", err)
	}
	match := javaVersion.FindStringSubmatch(text)
	if match == nil {
		return "", 0, fmt.Errorf("%s printed no version: %q", java, text)
	}
	major, err = strconv.Atoi(match[2])
	return match[1], major, err
}
