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
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// The kubectl commands that a Job may run.
const (
	VerbAnnotate = "annotate"
	VerbCordon   = "cordon"
	VerbDrain    = "drain"
	VerbPatch    = "patch"
	VerbUncordon = "uncordon"
)

// A Command is one call of kubectl on one Node.
type Command struct {
	// Args are as the container gave them.
	Args []string
	Verb string
	Node string

	DryRun bool
	// These are annotate's and patch's.
	Annotations, Labels map[string]string
	Overwrite           bool
	// The rest are drain's.
	IgnoreDaemonSets, DeleteEmptyDirData, DisableEviction, Force bool
	Timeout, SkipWaitAfter                                       time.Duration
}

func runsKubectl(job *api.Job) bool { return RunsKubectl(&job.Spec.Template.Spec) }

// RunsKubectl reports whether each of a pod's containers is the entrypoint of an
// image with kubectl in its name.
func RunsKubectl(pod *corev1.PodSpec) bool {
	other := func(c corev1.Container) bool {
		return len(c.Command) > 0 || !strings.Contains(path.Base(c.Image), "kubectl")
	}
	return !slices.ContainsFunc(pod.InitContainers, other) && !slices.ContainsFunc(pod.Containers, other)
}

// Parse reads kubectl's arguments. It refuses any other command or flag than a
// drain needs, since the real kubectl runs outside any container here, where it
// could reach local files and other servers.
func Parse(args []string) (Command, error) {
	if len(args) == 0 || !slices.Contains([]string{VerbAnnotate, VerbCordon, VerbDrain, VerbPatch, VerbUncordon}, args[0]) {
		return Command{}, errors.New("the sandbox runs only kubectl annotate, cordon, drain, patch and uncordon")
	}
	c := Command{Args: args, Verb: args[0]}
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	dryRun := flags.String("dry-run", "none", "")
	flags.Lookup("dry-run").NoOptDefVal = "client"
	flags.IntP("v", "v", 0, "")
	timeout := flags.String("request-timeout", "", "")
	var skipWait int
	var patch, patchType string
	switch c.Verb {
	case VerbAnnotate:
		flags.BoolVar(&c.Overwrite, "overwrite", false, "")
	case VerbPatch:
		flags.StringVarP(&patch, "patch", "p", "", "")
		flags.StringVar(&patchType, "type", "", "")
	case VerbDrain:
		flags.BoolVar(&c.IgnoreDaemonSets, "ignore-daemonsets", false, "")
		flags.BoolVar(&c.DeleteEmptyDirData, "delete-emptydir-data", false, "")
		flags.BoolVar(&c.DisableEviction, "disable-eviction", false, "")
		flags.DurationVar(&c.Timeout, "timeout", 0, "")
		flags.IntVar(&skipWait, "skip-wait-for-delete-timeout", 0, "")
		flags.BoolVar(&c.Force, "force", false, "")
		flags.Int("grace-period", -1, "")
		flags.Int("chunk-size", 0, "")
		flags.String("pod-selector", "", "")
	}
	if err := flags.Parse(args[1:]); err != nil {
		return Command{}, fmt.Errorf("kubectl %s: %w", c.Verb, err)
	}
	c.DryRun, c.SkipWaitAfter = *dryRun != "none", time.Duration(skipWait)*time.Second

	var err error
	switch rest := flags.Args(); {
	case *timeout != "":
		err = errors.New("with --request-timeout it drops its in-cluster configuration, and finds no server")
	case c.Verb == VerbAnnotate:
		err = c.readAnnotations(rest)
	case c.Verb == VerbPatch:
		err = c.readPatch(rest, patchType, patch)
	case len(rest) != 1:
		err = errors.New("needs one Node")
	default:
		c.Node = rest[0]
	}
	if err != nil {
		return Command{}, fmt.Errorf("kubectl %s: %w", c.Verb, err)
	}
	return c, nil
}

func (c *Command) readAnnotations(args []string) error {
	if len(args) < 3 || args[0] != "node" {
		return errors.New("needs node NAME KEY=VALUE")
	}
	c.Node, c.Annotations = args[1], map[string]string{}
	for _, pair := range args[2:] {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("%q is not KEY=VALUE", pair)
		}
		c.Annotations[key] = value
	}
	return nil
}

func (c *Command) readPatch(args []string, patchType, text string) error {
	var patch struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
			Labels      map[string]string `json:"labels"`
		} `json:"metadata"`
	}
	if len(args) != 2 || args[0] != "node" || patchType != "merge" || yaml.UnmarshalStrict([]byte(text), &patch) != nil {
		return errors.New("needs node NAME, and a merge patch of labels and annotations")
	}
	c.Node, c.Annotations, c.Labels, c.Overwrite = args[1], patch.Metadata.Annotations, patch.Metadata.Labels, true
	return nil
}
