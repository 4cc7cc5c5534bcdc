//go:build e2e

package controlplane

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Process is a program that runs until it is stopped. Its output goes to a
// log in the control plane's folder.
type Process struct {
	log  string
	argv []string
	env  []string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
	// crashes holds the moments at which Crash sent its signal.
	crashes []time.Time
}

// Start runs a program until the control plane stops. env adds to the
// environment.
func (c *ControlPlane) Start(name string, env []string, argv ...string) (*Process, error) {
	p := &Process{log: c.Path(name + ".log"), argv: argv, env: env}
	if err := p.start(); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

// CPU returns the processor time that each program has used, and apart from that its
// children. It leaves out those that have ended.
func (c *ControlPlane) CPU() map[string]time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	used := map[string]time.Duration{}
	for _, p := range c.processes {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
		_, rest, _ := strings.Cut(string(stat), ") ")
		name := strings.TrimSuffix(filepath.Base(p.log), ".log")
		// These are utime, stime, cutime and cstime, in hundredths of a second.
		for i, field := range strings.Fields(rest) {
			if ticks, err := strconv.Atoi(field); err == nil && i >= 11 && i <= 14 {
				used[[]string{name, name + "'s children"}[(i-11)/2]] += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return used
}

func (p *Process) start() error {
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Env = append(os.Environ(), p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	// A test that times out runs no clean-up. A Ctrl-C in the demo's shell is not for these.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start %s (make e2e installs the tools): %w", p.argv[0], err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The log says why it ended.
		close(exited)
	}()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.cmd, p.exited = cmd, exited
	return nil
}

// Stop sends the signal and waits for the process to end.
func (p *Process) Stop(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	<-p.exited
}

// Crash kills the process with no warning and starts it again.
func (p *Process) Crash() error {
	p.mu.Lock()
	p.crashes = append(p.crashes, time.Now())
	p.mu.Unlock()
	p.Stop(syscall.SIGKILL)
	return p.start()
}

// Crashes returns when Crash was called.
func (p *Process) Crashes() []time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.crashes)
}

// PID returns the id of the process.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd.Process.Pid
}

// Await returns once ready does not fail, or as soon as the process ends.
func (p *Process) Await(ready func() error) error {
	p.mu.Lock()
	exited := p.exited
	p.mu.Unlock()

	deadline := time.After(5 * time.Minute)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("%s ended:\n%s", filepath.Base(p.argv[0]), p.tail())
		case <-deadline:
			return fmt.Errorf("%s is not ready: %w\n%s", filepath.Base(p.argv[0]), err, p.tail())
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// AwaitListening returns once the process accepts connections at the address.
func (p *Process) AwaitListening(address string) error {
	return p.Await(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (p *Process) tail() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-2000):])
}

// Run runs a command to its end and returns its standard output. An error
// carries its standard error.
func Run(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}
