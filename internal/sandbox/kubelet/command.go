package kubelet

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// The kubectl commands that a Job may run.
const (
	VerbAnnotate = "annotate"
	VerbCordon   = "cordon"
	VerbDrain    = "drain"
	VerbUncordon = "uncordon"
)

// A Command is one call of kubectl on one Node.
type Command struct {
	// Args are as the container gave them.
	Args []string
	Verb string
	Node string

	DryRun bool
	// Annotations and Overwrite are annotate's.
	Annotations map[string]string
	Overwrite   bool
	// The rest are drain's.
	IgnoreDaemonSets, DeleteEmptyDirData, DisableEviction bool
	Timeout, SkipWaitAfter                                time.Duration
}

// runsKubectl reports whether each of a Job's containers is the entrypoint of an
// image with kubectl in its name.
func runsKubectl(job *api.Job) bool {
	other := func(c corev1.Container) bool {
		return len(c.Command) > 0 || !strings.Contains(path.Base(c.Image), "kubectl")
	}
	pod := &job.Spec.Template.Spec
	return !slices.ContainsFunc(pod.InitContainers, other) && !slices.ContainsFunc(pod.Containers, other)
}

// Parse reads kubectl's arguments. It refuses any other command or flag than a
// drain needs, since the real kubectl runs outside any container here, where it
// could reach local files and other servers.
func Parse(args []string) (Command, error) {
	if len(args) == 0 || !slices.Contains([]string{VerbAnnotate, VerbCordon, VerbDrain, VerbUncordon}, args[0]) {
		return Command{}, errors.New("the sandbox runs only kubectl annotate, cordon, drain and uncordon")
	}
	c := Command{Args: args, Verb: args[0]}
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	dryRun := flags.String("dry-run", "none", "")
	flags.Lookup("dry-run").NoOptDefVal = "client"
	flags.IntP("v", "v", 0, "")
	flags.String("request-timeout", "", "")
	var skipWait int
	switch c.Verb {
	case VerbAnnotate:
		flags.BoolVar(&c.Overwrite, "overwrite", false, "")
	case VerbDrain:
		flags.BoolVar(&c.IgnoreDaemonSets, "ignore-daemonsets", false, "")
		flags.BoolVar(&c.DeleteEmptyDirData, "delete-emptydir-data", false, "")
		flags.BoolVar(&c.DisableEviction, "disable-eviction", false, "")
		flags.DurationVar(&c.Timeout, "timeout", 0, "")
		flags.IntVar(&skipWait, "skip-wait-for-delete-timeout", 0, "")
		flags.Bool("force", false, "")
		flags.Int("grace-period", -1, "")
		flags.Int("chunk-size", 0, "")
		flags.String("pod-selector", "", "")
	}
	if err := flags.Parse(args[1:]); err != nil {
		return Command{}, fmt.Errorf("kubectl %s: %w", c.Verb, err)
	}
	c.DryRun, c.SkipWaitAfter = *dryRun != "none", time.Duration(skipWait)*time.Second

	rest := flags.Args()
	if c.Verb != VerbAnnotate {
		if len(rest) != 1 {
			return Command{}, fmt.Errorf("kubectl %s: needs one Node", c.Verb)
		}
		c.Node = rest[0]
		return c, nil
	}
	if len(rest) < 3 || rest[0] != "node" {
		return Command{}, errors.New("kubectl annotate: needs node NAME KEY=VALUE")
	}
	c.Node, c.Annotations = rest[1], map[string]string{}
	for _, pair := range rest[2:] {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return Command{}, fmt.Errorf("kubectl annotate: %q is not KEY=VALUE", pair)
		}
		c.Annotations[key] = value
	}
	return c, nil
}
