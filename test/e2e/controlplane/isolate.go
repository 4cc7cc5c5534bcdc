//go:build e2e

package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolated = "FUNCTION_MACHINES_ISOLATED"

// Isolate runs this program again in a network of its own, which has only a
// loopback interface, and exits as that run does. In that run it returns.
//
// Crossplane's servers take ports, not addresses, and would otherwise listen on
// every interface. It also lets every server keep its usual port, and the
// function its Service's name.
func Isolate() error {
	if os.Getenv(isolated) != "" {
		// A program that this one starts may want a network of its own again.
		return errors.Join(os.Unsetenv(isolated), raiseLoopback(), resolveFunction())
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), namesProxy), isolated+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make a user namespace (see test/e2e/README.md): %w", err)
	}
	// That run decides what a signal means, and may have to clean up first.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // It may have ended already.
		}
	}()
	_ = cmd.Wait() // The exit code says the same.
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

func namesProxy(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasSuffix(strings.ToUpper(name), "_PROXY")
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		return fmt.Errorf("cannot bring up the loopback interface (see test/e2e/README.md): %w", err)
	}
	return nil
}

// resolveFunction stands in for cluster DNS. Only this namespace sees the mount.
func resolveFunction() error {
	entry := fmt.Sprintf("127.0.0.1 localhost %s.%s\n", FunctionName, Namespace)
	if current, _ := os.ReadFile("/etc/hosts"); string(current) == entry {
		// An outer run has mounted its own, over which nothing can be mounted.
		return nil
	}
	hosts, err := os.CreateTemp("", "hosts")
	if err != nil {
		return err
	}
	defer os.Remove(hosts.Name())
	defer hosts.Close()
	if _, err := hosts.WriteString(entry); err != nil {
		return err
	}
	if err := unix.Mount(hosts.Name(), "/etc/hosts", "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("cannot give the namespace its own /etc/hosts: %w", err)
	}
	return nil
}
