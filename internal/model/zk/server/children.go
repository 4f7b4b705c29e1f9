package server

import "slices"

// children is the names under a znode. Changes wait until somebody asks for the
// list, so that creating a topic does not copy it once for each partition.
type children struct {
	listed  []string // sorted; replaced and never changed, because results share it
	toggled []string
}

// toggle adds a name that is absent, or removes one that is present.
func (c *children) toggle(name string) {
	if c.toggled = append(c.toggled, name); len(c.toggled) > len(c.listed) {
		c.list() // or a list that nobody asks for would keep every change
	}
}

func (c *children) list() []string {
	if len(c.toggled) == 0 {
		return c.listed
	}
	slices.Sort(c.toggled)
	names, rest := make([]string, 0, len(c.listed)+len(c.toggled)), c.listed
	for _, name := range c.toggled {
		for ; len(rest) > 0 && rest[0] <= name; rest = rest[1:] {
			names = append(names, rest[0])
		}
		if last := len(names) - 1; last >= 0 && names[last] == name {
			names = names[:last]
		} else {
			names = append(names, name)
		}
	}
	c.listed, c.toggled = append(names, rest...), nil
	return c.listed
}
