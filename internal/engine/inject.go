package engine

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// Inject arranges for some of the clients' requests to go wrong.
func (c *Cluster) Inject(given kafka.Injection) error {
	i, invalid := CheckInjection(given)
	return c.act(func(c *Cluster) error {
		if invalid != nil {
			return invalid
		}
		for _, id := range i.Brokers {
			if _, err := c.Machine(id); err != nil {
				return err
			}
		}
		if c.injections.count.Load() == limit.Injections {
			return Invalid("at most %d injections can wait at a time: raise the count of one, or heal", limit.Injections)
		}
		c.clients.Env().WakeAll() // a fetch that sleeps would never meet it
		c.world.Emit(&event.Injected{Injection: i})
		c.injections.add(i)
		return nil
	})
}

// CheckInjection finds what is wrong with an injection on any cluster. It returns a copy, with the request spelt as in the protocol.
func CheckInjection(i kafka.Injection) (kafka.Injection, error) {
	request, known := protocol.FindRequest(i.Request)
	switch {
	case !known:
		if nearest := suggest.Nearest(strings.ToLower(i.Request), lowerCase(protocol.RequestNames())); nearest != "" {
			return i, Invalid("there is no request %.60q: did you mean %s?", i.Request, nearest)
		}
		return i, Invalid("there is no request %.60q: use one of %s", i.Request, strings.Join(protocol.RequestNames(), ", "))
	case i.Err == kafka.NoError && !i.Drop && i.Delay == 0:
		return i, Invalid("an injection needs an error, a drop or a delay")
	case i.Err != kafka.NoError && i.Drop:
		return i, Invalid("an injection cannot have both an error and a drop, since a dropped request has no answer")
	case i.Count < kafka.UntilHealed || i.Count > limit.Requests:
		return i, Invalid("an injection's count must be from 1 to %d, or kafka.UntilHealed, not %d", limit.Requests, i.Count)
	case i.Topic != "" && !request.NamesTopics:
		return i, Invalid("%s has no answer for each topic, so an injection into it cannot name one", request.Name)
	case i.Topic != "" && kafka.CheckTopicName(i.Topic) != nil:
		return i, asInvalid(kafka.CheckTopicName(i.Topic))
	}
	i.Request, i.Brokers = request.Name, slices.Compact(slices.Sorted(slices.Values(i.Brokers)))
	return i, checkDuration("an injection's delay", i.Delay)
}

func lowerCase(names []string) []string {
	for i := range names {
		names[i] = strings.ToLower(names[i])
	}
	return names
}

// injections implements broker.Injections. It has a lock because the brokers of a live cluster run side by side.
type injections struct {
	count   atomic.Int32 // of waiting
	mu      sync.Mutex
	waiting []kafka.Injection // oldest first, each with what is left of its count
}

func (all *injections) add(i kafka.Injection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.waiting = append(all.waiting, i)
	all.count.Add(1)
}

func (all *injections) clear() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.waiting = nil
	all.count.Store(0)
}

func (all *injections) Pending() bool { return all.count.Load() > 0 }

func (all *injections) Take(at kafka.BrokerID, request string, namesTopic func(string) bool) *kafka.Injection {
	all.mu.Lock()
	defer all.mu.Unlock()
	n := slices.IndexFunc(all.waiting, func(i kafka.Injection) bool {
		return i.Request == request && (len(i.Brokers) == 0 || slices.Contains(i.Brokers, at)) && (i.Topic == "" || namesTopic(i.Topic))
	})
	if n < 0 {
		return nil
	}
	taken := all.waiting[n]
	if taken.Count > 1 {
		all.waiting[n].Count--
	} else if taken.Count != kafka.UntilHealed {
		all.waiting = slices.Delete(all.waiting, n, n+1)
		all.count.Add(-1)
	}
	return &taken
}

// Injections returns those that are waiting, each with what is left of its count.
func (c *Cluster) Injections() []kafka.Injection {
	c.injections.mu.Lock()
	defer c.injections.mu.Unlock()
	return slices.Clone(c.injections.waiting)
}
