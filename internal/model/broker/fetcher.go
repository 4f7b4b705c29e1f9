package broker

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// fetcher is the follower's side of replication: one thread that copies all the
// partitions that one source broker leads, with one request outstanding. A driver
// runs its loop of [fetcher.Next], send, await and [fetcher.Done].
type fetcher struct {
	b      *Broker
	source kafka.BrokerID
	number int
	thread node.Thread
	alarm  node.Timer

	slots    partmap.Map[slot]
	assigned int // slots that have a partition
	fetching int // slots that the leader's session has
	// review has the slots whose part of the next request may differ from the last.
	review, spare []*slot
	// delayed has the slots that are backing off, soonest first.
	delayed []delay

	fetch      *followerFetch // reused while answers come back
	repeat     repeat
	sentAt     time.Duration
	sleepUntil time.Duration
	asking     bool // a request is outstanding
	writing    bool // at a slow disk
	// dead is a thread that an exception has ended. It keeps its partitions, and takes new ones, until it has none.
	dead    bool
	failure kafka.Error
}

// slot is one partition's place in a fetcher.
type slot struct {
	name kafka.TopicPartition
	// partition is nil once it is removed. The slot stays until the leader has been told.
	partition *partition
	// sent is the request that the leader's session has, if inSession.
	sent                replica.FetchRequest
	inSession, inReview bool
	// added is set from when the partition is assigned until its next request is built.
	added   bool
	failure kafka.Error
	retryAt time.Duration
}

// shortList is the room for partitions that a quiet fetcher keeps. A large cluster cannot afford the most that each has needed.
const shortList = 8

type delay struct {
	slot  *slot
	until time.Duration
}

func startFetcher(b *Broker, source kafka.BrokerID, number int) *fetcher {
	f := &fetcher{b: b, source: source, number: number}
	f.thread = b.env.Go(source, f)
	f.alarm = b.env.NewTimer(f.thread.Wake)
	return f
}

func (f *fetcher) stop() {
	f.thread.Stop()
	f.alarm.Stop()
	f.b.env.Emit(&event.FetcherChanged{Broker: f.b.id, Source: f.source})
}

// add assigns a partition. If a fetch is parked at the leader, it joins the one after.
func (f *fetcher) add(p *partition) {
	f.thread.WakeConn()
	f.stopRepeating()
	s := f.slots.Get(p.Name())
	if s == nil {
		s = &slot{name: p.Name()}
		f.slots.Set(s.name, s)
	}
	s.partition, s.added, s.retryAt, s.failure = p, true, 0, kafka.NoError
	f.assigned++
	f.reconsider(s)
	f.sleepUntil = 0
	f.thread.Wake()
}

func (f *fetcher) remove(p *partition) {
	f.thread.WakeConn()
	f.stopRepeating()
	s := f.slots.Get(p.Name())
	s.partition = nil
	f.assigned--
	f.reconsider(s)
}

func (f *fetcher) reconsider(s *slot) {
	if !s.inReview {
		s.inReview = true
		f.review = append(f.review, s)
	}
}

// Next implements [node.Worker]. Partitions that must first find where to truncate go before any fetch.
func (f *fetcher) Next() (node.Message, time.Duration) {
	now := f.b.env.Now()
	if f.writing || f.dead {
		return nil, 0
	}
	if now < f.sleepUntil {
		f.alarm.Reset(f.sleepUntil - now)
		return nil, 0
	}
	for len(f.delayed) > 0 && f.delayed[0].until <= now {
		f.reconsider(f.delayed[0].slot)
		f.delayed = f.delayed[1:]
	}
	request := f.buildQuestion(now)
	if request == nil {
		request = f.buildFetch(now)
	}
	if request == nil {
		f.sleep(now)
	}
	f.sentAt, f.asking = now, request != nil
	return request, f.b.config.ReplicaSocketTimeout
}

// sleep waits for a backoff to end or, if only a throttle is in the way, for one backoff.
func (f *fetcher) sleep(now time.Duration) {
	switch {
	case len(f.delayed) > 0:
		f.alarm.Reset(f.delayed[0].until - now)
	case len(f.review) > 0:
		f.alarm.Reset(f.backoff())
	}
}

// buildFetch returns the differences from the last fetch, or nil if no partition is ready.
func (f *fetcher) buildFetch(now time.Duration) node.Message {
	if f.fetch == nil {
		f.fetch = &followerFetch{changed: make([]fetchChange, 0, len(f.review))}
	}
	config, request := f.b.config, f.fetch
	review := f.review
	f.review, f.spare = f.spare[:0], review
	for _, s := range review {
		s.inReview = false
		ready := s.at(replica.Fetch, now)
		if ready && f.throttleApplies(s) {
			f.reconsider(s) // the meter can change its mind before any fetch
			ready = !f.b.followerQuota.exceeded(now)
		}
		if ready {
			f.include(s, s.partition.NextFetch(config.ReplicaFetchMaxBytes))
		} else {
			f.exclude(s)
		}
	}
	clear(review)
	if f.fetching == 0 {
		return nil // what is forgotten goes with the next fetch
	}
	f.noteSent(request, len(review) > 0)
	f.noteIdle(request, len(review) > 0)
	request.maxWait, request.minBytes, request.maxBytes = config.ReplicaFetchWaitMax, config.ReplicaFetchMinBytes, config.ReplicaFetchResponseMaxBytes
	request.brokerEpoch = kafka.NoEpoch
	if f.b.profile.Has(rule.BrokerEpochInISR) {
		request.brokerEpoch = f.b.agent.BrokerEpoch()
	}
	return request
}

// at reports whether the slot has a partition that is due to take that step.
func (s *slot) at(step replica.Step, now time.Duration) bool {
	return s.partition != nil && s.partition.Step() == step && s.retryAt <= now
}

// throttleApplies reports whether the follower's throttle may hold a partition back. It spares one that has caught up.
func (f *fetcher) throttleApplies(s *slot) bool {
	return s.partition.Lag() != 0 && s.partition.Config().FollowerThrottled.Contains(s.name.Partition, f.b.id)
}

func (f *fetcher) include(s *slot, request replica.FetchRequest) {
	if s.inSession && !s.added && request == s.sent {
		return
	}
	if !s.inSession {
		f.fetching++
	}
	s.sent, s.inSession, s.added = request, true, false
	f.fetch.changed = append(f.fetch.changed, fetchChange{s.name, s.partition.topicID, request})
}

func (f *fetcher) exclude(s *slot) {
	if s.inSession {
		s.inSession = false
		f.fetching--
		f.fetch.forgotten = append(f.fetch.forgotten, s.name)
	}
	if s.partition == nil && f.slots.Get(s.name) == s {
		f.slots.Delete(s.name)
	}
}

// Done implements [node.Worker].
func (f *fetcher) Done(answer node.Message, err kafka.Error) {
	if f.holdsUp() {
		f.b.idleFetchers.Reset(0)
	}
	if f.asking = false; err != kafka.NoError {
		f.disconnected(err)
		return
	}
	f.failure = kafka.NoError
	switch answer := answer.(type) {
	case *followerFetch:
		if answer.sessionLost {
			f.resetSession() // the connection was replaced while the thread slept
		} else if f.b.io.slow() && answer.bytes > 0 {
			f.writing = true
			f.b.io.add(f.apply, func() {
				f.writing = false
				f.thread.Wake()
			})
		} else {
			f.apply()
		}
	case *protocol.OffsetForLeaderEpoch:
		f.applyEpochEnds(answer)
	case *rangeRequest:
		f.applyRanges(answer)
	}
}

// apply appends what the last fetch brought, and returns how many bytes that was.
func (f *fetcher) apply() (written int) {
	b, now, request := f.b, f.b.env.Now(), f.fetch
	for i := range request.answers {
		answer := &request.answers[i]
		s := f.slots.Get(answer.name)
		if s == nil || s.partition == nil {
			continue
		}
		p := s.partition
		size, start := p.Log().Size(), p.Log().Start()
		err := p.ApplyFetch(now, s.sent, answer.response)
		if p.Log().Start() > start {
			b.noteStart(p, start)
		}
		written += int(max(p.Log().Size()-size, 0))
		if p.Config().FollowerThrottled.Contains(s.name.Partition, b.id) {
			b.followerQuota.record(now, answer.response.Bytes)
		}
		appendFailed := err == kafka.ErrUnknownServerError && p.Step() == replica.Stopped
		f.dead = appendFailed && !b.profile.Has(rule.FetcherSurvivesFailedAppend)
		if f.finishPartition(s, err); f.dead {
			break
		}
	}
	if written == 0 {
		f.sleepUntil = f.sentAt + node.MinRetry
	}
	clear(request.answers)
	if !request.incremental {
		request.changed, request.answers, f.repeat = nil, nil, repeat{} // they list everything, and a failed fetch may share one
	} else if cap(request.answers) > shortList && now-f.sentAt >= request.maxWait {
		request.changed, request.answers = nil, nil
	}
	request.changed, request.forgotten, request.answers = request.changed[:0], request.forgotten[:0], request.answers[:0]
	request.incremental, request.bytes = true, 0
	return written
}
