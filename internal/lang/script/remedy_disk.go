package script

import (
	"time"

	"github.com/isrsim/isrsim/event"
)

// LinuxWriteback is the age at which Linux writes a page out by default: vm.dirty_expire_centisecs.
const LinuxWriteback = 30 * time.Second

// diskChanges returns the better machines that a scenario could have had: a system that writes back, and disks with room.
func diskChanges(commands []Command) (changes []change) {
	var writesBack, losesPower, sized bool
	for _, command := range commands {
		switch c := command.(type) {
		case *Cluster:
			writesBack = c.Writeback > 0 && c.Writeback <= LinuxWriteback
		case *Fault:
			losesPower = losesPower || c.Kind == event.PowerOff
		case *Disk:
			sized = sized || c.Size != nil && *c.Size > 0
		}
	}
	if losesPower && !writesBack {
		changes = append(changes, change{[]string{"writeback=" + formatDuration(LinuxWriteback)}, func(command Command) Command {
			if c, ok := command.(*Cluster); ok {
				return edited(c, func(c *Cluster) { c.Writeback = LinuxWriteback })
			}
			return command
		}})
	}
	if sized {
		changes = append(changes, change{[]string{"disk size=none"}, func(command Command) Command {
			if c, ok := command.(*Disk); ok && c.Size != nil {
				return edited(c, func(c *Disk) { c.Size = new(int64) })
			}
			return command
		}})
	}
	return changes
}
