package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster/apiserver"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/sandbox/kubelet/kubectl"
	"github.com/function-machines/function-machines/internal/terminal"
)

// providerCmd runs the simulated Unbounded against a real API server.
type providerCmd struct {
	Kubeconfig string        `required:"" placeholder:"FILE" help:"The scratch cluster, with admin rights. KUBECONFIG and ~/.kube/config are never read."`
	Name       string        `default:"Simulated" help:"Serve only the classes of this provider."`
	Classes    string        `placeholder:"FILE" help:"Create these classes: one YAML document each, written as in a scenario."`
	Latency    time.Duration `default:"5s" help:"How long a launch, join, reboot or release takes, unless its class says."`
	Kubectl    string        `default:"kubectl" placeholder:"PATH" help:"The kubectl that runs drain Jobs."`
	Pods       bool          `help:"Leave Jobs to the cluster's own controller and scheduler, and run their pods."`
}

// Validate is called by kong.
func (c *providerCmd) Validate() error {
	switch {
	case strings.TrimSpace(c.Name) == "":
		return errors.New("--name must not be blank")
	case c.Latency <= 0:
		return errors.New("--latency must be more than zero")
	}
	return nil
}

func (c *providerCmd) Run(ctx context.Context, s *streams) error {
	classes, err := c.readClasses(s)
	if err != nil {
		return err
	}
	config, err := readKubeconfig(c.Kubeconfig)
	if err != nil {
		return fmt.Errorf("cannot use --kubeconfig %q: %w", c.Kubeconfig, err)
	}
	runner, err := kubectl.NewRunner(c.Kubectl, config)
	if err != nil {
		return err
	}
	if err := apiserver.Install(ctx, config); err != nil {
		return err
	}

	// The connection outlasts an interrupt, for the ledger's last write.
	connection, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	interruptible := context.AfterFunc(ctx, disconnect)
	cluster, err := apiserver.Connect(connection, config)
	if err != nil {
		return err
	}
	for _, class := range classes {
		if err := infra.SetClass(cluster, class); err != nil {
			return err
		}
	}
	interruptible()

	go runner.KeepPods(ctx, cluster, c.Pods)
	fmt.Fprintf(s.Out, "Serving provider %s on %s\n", terminal.Line(c.Name), terminal.Line(config.Host))
	return infra.Serve(ctx, cluster, infra.Options{
		Provider: c.Name, Latency: cloud.Uniform(c.Latency), Runner: runner, ClusterRunsJobs: c.Pods, Log: slog.New(slog.NewTextHandler(s.Err, nil)),
	})
}

// readKubeconfig reads one file. Unlike client-go's usual loaders, it never falls
// back on the environment or on the cluster that it runs in.
func readKubeconfig(path string) (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return nil, err
	}
	if file.Contexts[file.CurrentContext] == nil {
		return nil, errors.New("it has no current context")
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

func (c *providerCmd) readClasses(s *streams) ([]cloud.Class, error) {
	if c.Classes == "" {
		return nil, nil
	}
	documents, err := manifest.Read(s.In, c.Classes)
	if err != nil {
		return nil, err
	}
	classes := make([]cloud.Class, len(documents))
	for i, d := range documents {
		class := &classes[i]
		class.Provider = c.Name
		if err := d.Decode(class); err != nil {
			return nil, err
		}
		if err := class.Validate(); err != nil {
			return nil, d.Errorf("%w", err)
		}
		if class.Provider != c.Name {
			return nil, d.Errorf("provider: %q would not be served; leave it out, or pass it as --name", class.Provider)
		}
	}
	return classes, nil
}
