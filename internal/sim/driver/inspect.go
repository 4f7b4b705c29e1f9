package driver

// Inspect is [Driver.Do] for a function that only reads. After Close it lends the
// world as it ended, and then the caller must keep its own calls apart.
func (d *Driver) Inspect(f func(w *World)) {
	if d.Do(f) != nil {
		d.mode.awaitIdle()
		f(&d.world)
	}
}
