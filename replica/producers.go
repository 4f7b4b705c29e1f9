package replica

import "time"

// ExpireProducers makes the checks for idle producers that were due by now. Kafka has a timer for
// each log. Only an append can tell whether that has run, so each append catches up on it instead.
// Call this before a change to the [Host]'s ProducerExpiration, which must not reach into the past.
func (p *Partition) ExpireProducers(now time.Duration) {
	interval := p.host.ProducerCheckInterval
	if p.state == nil || now < p.nextProducerCheck || interval <= 0 {
		return
	}
	lastCheck := now - (now-p.nextProducerCheck)%interval
	p.log.ExpireProducers(lastCheck - p.host.ProducerExpiration)
	p.nextProducerCheck = lastCheck + interval
}

// startProducerChecks begins with one at once, because a broker that opens a log skips the producers that have expired.
func (p *Partition) startProducerChecks(now time.Duration) {
	if p.state == nil {
		p.nextProducerCheck = now
	}
}
