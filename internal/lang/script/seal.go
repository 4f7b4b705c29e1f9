package script

// Seal and Unseal convert to and from the *Scenario of the public package scenario, which
// sets them. They let other public packages take and return one, without it exporting a way in.
var (
	Seal   func(*Scenario) any
	Unseal func(any) *Scenario
)
