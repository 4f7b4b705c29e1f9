// Package kafka is the simulator's vocabulary: ids, error codes, settings,
// and what each release of Kafka does.
//
// # Versions are data
//
// One table lists each [Rule] with the release that brought or removed it, and
// another lists each setting with its defaults. [NewProfile] resolves a version
// through the first. The rest of the simulator asks [Profile.Has] for a rule by
// its meaning and never compares versions, so an old version keeps its real bugs,
// and a single rule can be switched to show what that one fix is worth.
//
// # Settings
//
// [Settings] use Kafka's own names and units. [Profile.BrokerConfig] and its
// siblings for topics, producers and consumers check them and fill in the
// version's defaults. [Profile.CheckSetting] also tells which will have no effect.
package kafka
