package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// commitPatience is how long a single commit looks for a coordinator that is ready, and then how long it waits for the answer.
	commitPatience = 30 * time.Second
	// lookupTimeout passes over a silent broker in time to ask the others. It allows for the longest latency.
	lookupTimeout = 5 * time.Second
	lookupBackoff = 100 * time.Millisecond
)

// singleCommit is one commit by a client that is not a member, as kafka-consumer-groups makes.
type singleCommit struct {
	*Node
	group    string
	offsets  []protocol.Offset
	deadline time.Duration
	asked    int
	done     func(kafka.Error)
}

// Commit finds a group's coordinator, and sends it one commit. It sends that again only if the broker turns out not to be ready to coordinate.
func (n *Node) Commit(group string, offsets []protocol.Offset, done func(kafka.Error)) {
	s := &singleCommit{Node: n, group: group, offsets: offsets, deadline: n.env.Now() + commitPatience, done: done}
	s.find()
}

func (s *singleCommit) find() {
	via := s.bootstrap[s.asked%len(s.bootstrap)]
	s.asked++
	request := &protocol.FindCoordinator{Group: s.group}
	s.Request(via, request, lookupTimeout, func(err kafka.Error) {
		if err != kafka.NoError || request.Err != kafka.NoError {
			s.retry(kafka.ErrCoordinatorNotAvailable)
			return
		}
		// A broker may name a coordinator that has died, which must not cost the one commit.
		s.Request(request.Coordinator, &protocol.Metadata{Handshake: true}, lookupTimeout, func(err kafka.Error) {
			if err != kafka.NoError {
				s.retry(kafka.ErrCoordinatorNotAvailable)
				return
			}
			s.send(request.Coordinator)
		})
	})
}

func (s *singleCommit) send(to kafka.BrokerID) {
	request := &protocol.OffsetCommit{Member: protocol.Member{Group: s.group, Generation: protocol.NoGeneration}, Offsets: slices.Clone(s.offsets)}
	s.Request(to, request, commitPatience, func(err kafka.Error) {
		switch {
		case err != kafka.NoError:
			s.done(err)
		case request.Err == kafka.ErrCoordinatorLoadInProgress || request.Err == kafka.ErrNotCoordinator:
			s.retry(request.Err)
		default:
			s.done(request.Err)
		}
	})
}

func (s *singleCommit) retry(err kafka.Error) {
	if s.env.Now() >= s.deadline {
		s.done(err)
		return
	}
	node.After(s.env, lookupBackoff, s.find)
}
