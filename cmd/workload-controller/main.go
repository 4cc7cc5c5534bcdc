// Command workload-controller tells each pool what the cluster's pods need of it. It only observes.
package main

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/function-machines/function-machines/internal/version"
	"github.com/function-machines/function-machines/internal/workload/controller"
)

type cli struct {
	Version        kong.VersionFlag `help:"Print the version and exit."`
	Namespace      string           `default:"function-machines-workloads" help:"Namespace of the Lease by which replicas elect a leader."`
	MetricsAddress string           `default:":8080" help:"TCP address to serve Prometheus metrics on. 0 turns them off."`
	HealthAddress  string           `default:":8081" help:"TCP address to serve /healthz and /readyz on. 0 turns them off."`
}

func main() {
	ctx := kong.Parse(&cli{}, kong.Vars{"version": version.String()},
		kong.Description("Sum up the cluster's pods in the status of each MachineDemand. Outside a cluster, it reads KUBECONFIG."))
	ctx.FatalIfErrorf(ctx.Run())
}

// Run works until SIGTERM or SIGINT, or until it loses the Lease.
func (c *cli) Run() error {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	m, err := manager.New(cluster, manager.Options{
		Cache: controller.Cache(), Metrics: server.Options{BindAddress: c.MetricsAddress}, HealthProbeBindAddress: c.HealthAddress,
		LeaderElection: true, LeaderElectionID: "workload-controller", LeaderElectionNamespace: c.Namespace, LeaderElectionReleaseOnCancel: true,
		// A summary is good for minutes, so a slow API server need not cost the Lease.
		LeaseDuration: new(time.Minute), RenewDeadline: new(50 * time.Second), RetryPeriod: new(5 * time.Second),
	})
	if err != nil {
		return err
	}
	if err := errors.Join(controller.Add(m), m.AddHealthzCheck("ping", healthz.Ping), m.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return m.Start(signals.SetupSignalHandler())
}
