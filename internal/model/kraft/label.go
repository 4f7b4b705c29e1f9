package kraft

import "github.com/isrsim/isrsim/internal/sim/node"

func (*registration) Label(bool) node.Label { return node.Label{Text: "register"} }

func (*alterPartition) Label(bool) node.Label { return node.Label{Text: "change the ISR"} }

func (a *alterPartitionAnswer) Label(bool) node.Label {
	l := node.Label{Text: "ISR changed", Err: a.err}
	if len(a.results) > 0 {
		l.Err = a.results[0].err
	}
	return l
}

func (d *metadataDelta) Label(bool) node.Label {
	if len(d.records) == 0 && !d.snapshot {
		return node.Label{}
	}
	return node.Label{Text: "metadata"}
}
