//go:build e2e

// Command demo opens a shell on a real Crossplane and API server, with the function
// installed and one pool on the sandbox's simulated cloud. It is run by make demo, from the
// root of the checkout. All of it lives in a network and a folder of its own, which go when
// the shell ends.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

var (
	//go:embed install.sh
	install string
	//go:embed bashrc
	bashrc []byte
)

func main() {
	err := controlplane.Isolate()
	if err == nil {
		err = run()
	}
	if exit, ok := errors.AsType[*shellError](err); ok {
		os.Exit(exit.code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// A shellError is the exit code of commands that were piped in.
type shellError struct{ code int }

func (e *shellError) Error() string { return fmt.Sprint("the shell ended with ", e.code) }

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	checkout, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "function-machines-demo-")
	if err != nil {
		return err
	}
	cp := controlplane.New(dir)
	cp.Workloads = true
	cluster, stopCluster := context.WithCancel(context.Background())
	defer func() {
		stopCluster()
		cp.Stop()
		if err := os.RemoveAll(dir); err != nil {
			fmt.Fprintln(os.Stderr, "demo:", err)
			return
		}
		fmt.Fprintln(os.Stderr, "The demo's cluster and files are gone.")
	}()

	started := make(chan error, 1)
	go func() { started <- start(cluster, cp, checkout) }()
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case err := <-started:
		if err != nil {
			return err
		}
	}
	return shell(ctx, cp)
}

func start(ctx context.Context, cp *controlplane.ControlPlane, checkout string) error {
	if err := errors.Join(
		os.Setenv("PATH", filepath.Join(checkout, "bin")+string(os.PathListSeparator)+os.Getenv("PATH")),
		os.CopyFS(cp.Path("work"), os.DirFS("example/demo")), os.CopyFS(cp.Path("deploy"), os.DirFS("deploy")),
		os.WriteFile(cp.Path("bashrc"), bashrc, 0o600),
	); err != nil {
		return err
	}
	for _, step := range []struct {
		what string
		run  func() error
	}{
		{"Starting Kubernetes", cp.StartKubernetes},
		{"Starting the simulated cloud", func() error {
			return cp.StartProvider("machines", "--latency", "2s", "--classes", cp.Path("work/classes.yaml"))
		}},
		{"Starting Crossplane", func() error {
			// Machines come and go in seconds here, which would open the watch breaker.
			return cp.StartCrossplane(filepath.Join(os.Getenv("TOOLS"), "crossplane"), "--circuit-breaker-burst=5000")
		}},
		{"Installing the function, and launching a pool", func() error {
			if _, err := cp.StartRuntime(ctx); err != nil {
				return err
			}
			cmd := cp.Command("bash", "-c", install)
			cmd.Dir, cmd.SysProcAttr = cp.Path(""), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
			cmd.Env = append(cmd.Env, "PACKAGE="+controlplane.Registry+"/function-machines:v0.0.0",
				"XPKG="+filepath.Join(checkout, "dist/function-machines-"+runtime.GOARCH+".xpkg"))
			_, err := controlplane.Run(cmd)
			return err
		}},
	} {
		fmt.Fprintln(os.Stderr, step.what+"...")
		if err := step.run(); err != nil {
			return err
		}
	}
	return nil
}

// shell runs until its user leaves, or its input ends.
func shell(ctx context.Context, cp *controlplane.ControlPlane) error {
	template := cp.Command("bash", "--rcfile", cp.Path("bashrc"))
	cmd := exec.CommandContext(ctx, template.Path, template.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = cp.Path("work"), template.Env, os.Stdin, os.Stdout, os.Stderr
	// On SIGHUP, bash ends its jobs too.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGHUP) }, 5*time.Second
	err := cmd.Run()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			// That is only the code of the last command that was typed.
			return nil
		}
		return &shellError{exit.ExitCode()}
	}
	return err
}
