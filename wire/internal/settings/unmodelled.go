package settings

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// row is a topic's setting that has no effect here.
type row struct {
	name, brokers string // the second is the broker's names for the default
	values
	initial      string
	since, until string
}

type values struct {
	kind    kmsg.ConfigType
	allowed string
	accepts func(string) bool
}

func longs(least int64) values      { return number(kmsg.ConfigTypeLong, least, math.MaxInt64) }
func ints(least, most int64) values { return number(kmsg.ConfigTypeInt, least, most) }

func matching(kind kmsg.ConfigType, allowed, pattern string) values {
	return values{kind, allowed, regexp.MustCompile("^(" + pattern + ")$").MatchString}
}

var (
	boolean   = matching(kmsg.ConfigTypeBoolean, "true or false", "(?i)true|false")
	untiered  = matching(kmsg.ConfigTypeBoolean, "false, unless the brokers have remote.log.storage.system.enable=true", "(?i)false")
	codec     = matching(kmsg.ConfigTypeString, "producer, uncompressed, gzip, snappy, lz4 or zstd", "producer|uncompressed|gzip|snappy|lz4|zstd")
	gzipLevel = matching(kmsg.ConfigTypeInt, "-1, or a whole number from 1 to 9", "-1|[1-9]")
	format    = matching(kmsg.ConfigTypeString, "a release of Kafka, such as 2.8", `\d+(\.\d+){1,3}(-IV\d+)?`)
)

var unmodelled = []row{
	{"compression.gzip.level", "compression.gzip.level", gzipLevel, "-1", "3.8.0", ""},
	{"compression.lz4.level", "compression.lz4.level", ints(1, 17), "9", "3.8.0", ""},
	{"compression.type", "compression.type", codec, "producer", "0.9.0.0", ""},
	{"compression.zstd.level", "compression.zstd.level", ints(-1<<17, 22), "3", "3.8.0", ""},
	{"errors.deadletterqueue.group.enable", "", boolean, "false", "4.4.0", ""},
	{"local.retention.bytes", "log.local.retention.bytes", longs(-2), "-2", "3.0.0", ""},
	{"local.retention.ms", "log.local.retention.ms", longs(-2), "-2", "3.0.0", ""},
	{"max.decompressed.message.bytes", "max.decompressed.message.bytes", ints(1, math.MaxInt32-8), "2147483639", "4.4.0", ""},
	{"message.downconversion.enable", "log.message.downconversion.enable", boolean, "true", "2.0.0", "4.0.0"},
	{"message.format.version", "log.message.format.version", format, "", "0.10.0.0", "4.0.0"},
	{"preallocate", "log.preallocate", boolean, "false", "0.9.0.0", ""},
	{"remote.copy.lag.bytes", "log.remote.copy.lag.bytes", longs(-1), "-1", "4.4.0", ""},
	{"remote.copy.lag.ms", "log.remote.copy.lag.ms", longs(-1), "0", "4.4.0", ""},
	{"remote.log.copy.disable", "", boolean, "false", "3.9.0", ""},
	{"remote.log.delete.on.disable", "", boolean, "false", "3.9.0", ""},
	{"remote.storage.enable", "", boolean, "false", "3.0.0", "3.6.0"},
	{"remote.storage.enable", "", untiered, "false", "3.6.0", ""},
	{"segment.jitter.ms", "log.roll.jitter.ms log.roll.jitter.hours", longs(0), "0", "", ""},
}

func (r row) shippedIn(v kafka.Version) bool {
	reached := func(release string) bool {
		bound, err := kafka.ParseBound(release)
		return err == nil && v.Compare(bound) >= 0
	}
	return (r.since == "" || reached(r.since)) && (r.until == "" || !reached(r.until))
}

func (r row) setting(v kafka.Version) Setting {
	info := kafka.SettingInfo{Name: r.name, Scope: kafka.TopicScope, Synonyms: strings.Fields(r.brokers), Default: r.initial, Allowed: r.allowed, Dynamic: true}
	if info.Default == "" { // the format is the release's own
		info.Default = v.String()
	}
	return Setting{info, r.kind, r.accepts}
}

// dynamic has the beginnings of the names of a broker's other settings that can change while it runs.
var dynamic = strings.Fields(`
	advertised.listeners background.threads config.providers cordoned.log.dirs errors.deadletterqueue. follower.fetch.last.tiered.
	group.consumer.assignment. group.consumer.assignor.offload. group.coordinator.cached. group.share.assign group.streams.assign listener
	log.cleaner. max.connection metric.reporters num.io.threads num.network.threads num.recovery.threads.per.data.dir
	principal.builder.class remote.fetch. remote.list. remote.log.index. remote.log.manager. remote.log.reader.threads
	replica.alter.log.dirs.io.max.bytes.per.second sasl. share.coordinator.cached. ssl. transaction.partition.verification.enable`)

func isDynamic(name string) bool {
	return slices.ContainsFunc(dynamic, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
