package kraft

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const fetchMaxWait = 500 * time.Millisecond // fixed in Kafka's Raft client

// nothingNew gives the broker nothing to act on, and it fetches again at once.
var nothingNew = &metadataDelta{}

// poll is the controller's end of the connection on which a broker long-polls the metadata log.
type poll struct {
	log    *metadataLog
	conn   node.Conn
	timer  node.Timer
	parked bool
}

func (l *metadataLog) newPoll(conn node.Conn) *poll {
	p := &poll{log: l, conn: conn}
	p.timer = l.env.NewTimer(p.release)
	l.polls = append(l.polls, p)
	return p
}

func (p *poll) fetch(offset int64) {
	if offset < p.log.committed {
		p.conn.Send(p.log.delta(p.conn.Peer(), offset))
		return
	}
	p.parked = true
	p.timer.Reset(fetchMaxWait)
	p.conn.Idle(node.Answering{Hold: fetchMaxWait, Patience: kafka.Never, Timer: p.timer})
}

func (p *poll) release() {
	if p.parked {
		p.parked = false
		p.timer.Stop()
		p.conn.Send(nothingNew)
	}
}

func (p *poll) end() {
	p.timer.Stop()
	p.log.polls = slices.DeleteFunc(p.log.polls, func(other *poll) bool { return other == p })
}

// answerPolls comes just before a commit. In Raft a parked fetch gets the records before they are
// committed, and only the next fetch says that they are. So the answer to a request normally comes first.
func (l *metadataLog) answerPolls() {
	for _, p := range l.polls {
		p.conn.Wake()
		p.release()
	}
}
