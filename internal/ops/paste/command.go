package paste

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	toolName   = regexp.MustCompile(`\b(kafka-(?:topics|configs|log-dirs|reassign-partitions|broker-api-versions|consumer-groups|metadata-quorum)|zookeeper-shell)(\.sh|\.bat)? `)
	toolOption = regexp.MustCompile(`(--bootstrap-server|--zookeeper|zookeeper-shell(?:\.sh|\.bat)?|\[zk:|^Connecting to)[ =]+["']?([^ "'(]+)`)
	hosts      = regexp.MustCompile(`^[\w.,:\[\]-]+$`)
	// filter makes kafka-topics leave out partitions, and the lines that count them.
	filter = regexp.MustCompile(`--(under-replicated|unavailable|under-min-isr|at-min-isr)-partitions\b`)
)

// readCommand takes from a command line how the tools reach the cluster, so that the commands printed can be run as they are.
func (r *reader) readCommand(line string) (known bool) {
	if !mentions(line, " ", "=") || !mentions(line, "kafka-", "--", "zookeeper-shell", "[zk:", "Connecting to") {
		return false // nothing below could match
	}
	address := &r.snapshot.Address
	if m := toolName.FindStringSubmatch(line); m != nil {
		known, address.BareNames = true, m[2] == ""
		r.viaZooKeeper, r.section, r.listing, r.group, r.columns = false, nil, false, "", nil
		r.disks.someTopics = r.disks.someTopics || m[1] == "kafka-log-dirs" && strings.Contains(line, "--topic-list")
	}
	if flag := filter.FindString(line); flag != "" {
		r.snapshot.Incomplete = true
		r.warn("%s:%d has %s, so the partitions that are well are not shown.", r.name, r.line, flag)
	}
	for _, m := range toolOption.FindAllStringSubmatch(line, -1) {
		host, chroot, _ := strings.Cut(m[2], "/")
		switch known = true; {
		case m[1] == "--bootstrap-server":
			if hosts.MatchString(m[2]) {
				address.Bootstrap = m[2]
			}
		case m[1] == "Connecting to" && !strings.Contains(host, ":"):
		default:
			r.note(&zooKeeper)
			r.viaZooKeeper = r.viaZooKeeper || m[1] == "--zookeeper"
			if hosts.MatchString(host) {
				address.ZooKeeper = host
			}
			if r.connectedAt = strings.TrimSuffix("/"+chroot, "/"); chroot != "" {
				address.Chroot = r.connectedAt
			}
		}
	}
	if file, given, plain := flagValue(line, "--command-config"); plain {
		known, address.CommandConfig = true, file
	} else if given {
		known = true
		r.warn("%s:%d: the file of --command-config is not a plain path, so the commands that are printed lack it.", r.name, r.line)
	}
	if group, _, plain := flagValue(line, "--group"); plain {
		r.group = strings.TrimPrefix(group, "./")
	}
	return known
}

// flagValue returns the word after a flag, as a shell would split it. A leading ~/ or variable stays as it was typed,
// and a ~ or $ that was quoted there gets "./" before it. The word is not plain if it needs any other expansion.
func flagValue(line, flag string) (value string, given, plain bool) {
	const longest = 4096
	_, rest, _ := strings.Cut(line, flag)
	if !strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, "=") {
		return "", false, false
	}
	rest = strings.TrimRight(rest[1:min(len(rest), longest)], decoration)
	if strings.Contains(line, ".bat ") {
		rest = strings.ReplaceAll(rest, `\`, `\\`)
	}
	// The whole command may itself be in quotes, as after ssh or bash -c.
	for _, text := range []string{rest, strings.TrimRight(rest, `"'`)} {
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
			if err != nil {
				break
			}
			value, plain = unquote(word.Parts, false, true)
			return value, true, plain && value != ""
		}
	}
	return "", true, false
}

var (
	escaped       = regexp.MustCompile(`\\(.)`)
	escapedQuoted = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func unquote(parts []syntax.WordPart, quoted, leading bool) (value string, plain bool) {
	for _, part := range parts {
		first, expands, text := leading && value == "", false, ""
		switch part := part.(type) {
		case *syntax.Lit:
			if text, expands = escaped.ReplaceAllString(part.Value, "$1"), !quoted && strings.HasPrefix(part.Value, "~"); quoted {
				text = escapedQuoted.ReplaceAllString(part.Value, "$1")
			}
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			if text, expands = unquote(part.Parts, true, first); !expands {
				return "", false
			}
		case *syntax.ParamExp:
			if !first || part.Param == nil || !part.Short && int(part.End().Offset()-part.Pos().Offset()) != len("${}"+part.Param.Value) {
				return "", false
			}
			if text, expands = "${"+part.Param.Value+"}", true; part.Short {
				text = "$" + part.Param.Value
			}
		default:
			return "", false
		}
		if first && !expands && strings.IndexAny(text, "~$") == 0 {
			text = "./" + text
		}
		value += text
	}
	return value, true
}
