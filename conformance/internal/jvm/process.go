// Package jvm fetches jars with Maven, and runs Java programs as children that die with their parent. It needs Linux.
package jvm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// Small makes a JVM start quickly and take little. It opens no JMX port, and uses IPv4 alone.
var Small = []string{
	"-Xms64m", "-Xmx256m", "-Xss512k", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
	"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-Djava.net.preferIPv4Stack=true",
}

// Process is a child process.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start starts a command. The kernel kills it if this process dies, and Ctrl-C does not reach it.
// It has a session of its own, because Linux shares a busy CPU out by sessions before it looks at priorities.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
	p, started := &Process{cmd: cmd, done: make(chan struct{})}, make(chan error)
	go func() {
		runtime.LockOSThread() // Pdeathsig fires when the thread that forked ends
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// StartLogged starts a command line, and appends all that it prints to a file.
func StartLogged(args []string, logFile string) (*Process, error) {
	log, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // only the child writes to it
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Dir = log, log, filepath.Dir(logFile)
	return Start(cmd)
}

// Run runs a command line to its end, and returns its standard output and error.
// An exit status other than 0 is an [exec.ExitError]. started may be nil.
func Run(ctx context.Context, args []string, started func(*Process)) (stdout, stderr string, err error) {
	var out, errs bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	p, err := Start(cmd)
	if err != nil {
		return "", "", err
	}
	if started != nil {
		started(p)
	}
	if err := p.Wait(ctx); err != nil {
		p.Kill()
		return "", "", err
	}
	return out.String(), errs.String(), p.err
}

// Output is [Run] for a program that must succeed.
func Output(ctx context.Context, args ...string) (string, error) {
	stdout, stderr, err := Run(ctx, args, nil)
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", filepath.Base(args[0]), err, stdout, stderr)
	}
	return stdout + stderr, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ended reports whether the process is gone. A nil Process is.
func (p *Process) Ended() bool {
	if p == nil {
		return true
	}
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait returns when the process is gone, however it ended.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Kill ends the process, if there is one, and waits for that.
func (p *Process) Kill() {
	if !p.Ended() {
		_ = p.Signal(syscall.SIGKILL) // it may just have ended
		<-p.done
	}
}

// Threads counts the threads whose names begin so. The kernel keeps 15 bytes of a name.
func (p *Process) Threads(prefix string) (n int) {
	names, _ := filepath.Glob("/proc/" + strconv.Itoa(p.PID()) + "/task/*/comm")
	for _, path := range names {
		if name, err := os.ReadFile(path); err == nil && strings.HasPrefix(string(name), prefix) {
			n++
		}
	}
	return n
}
