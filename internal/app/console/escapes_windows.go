package console

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks a console to act on escape sequences, which it otherwise prints.
func enableEscapes(f *os.File) bool {
	if f == os.Stdin {
		return true // term.MakeRaw does the same for input
	}
	handle := windows.Handle(f.Fd())
	var mode uint32
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
