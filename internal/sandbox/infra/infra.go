// Package infra puts together everything below Crossplane: Unbounded's
// controllers, a cloud with its hosts, and a kubelet for Jobs, all of them
// stand-ins. It runs on any cluster.Cluster, on a clock that its caller moves.
package infra

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/controllers"
	"github.com/function-machines/function-machines/internal/sandbox/kubelet"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// SystemNode is the one Node that is in no pool. Drain pods run there.
const SystemNode = kubelet.SystemNode

// maxWork is far more than one instant needs, unless reconcilers are fighting.
const maxWork = 1_000_000

// Options configure the stand-ins. The zero value is usable.
type Options struct {
	// Latency is the cloud's. A class overrides it field by field.
	Latency cloud.Latency
	// OfferingTTL (15m) is how long offerings are valid. Classes are refreshed at
	// a third of it.
	OfferingTTL time.Duration
	// Provider is the only provider name served. Empty: all are.
	Provider string
	// Runner runs the containers of Jobs. Nil: their arguments are interpreted.
	Runner kubelet.Runner
	// ClusterRunsJobs leaves Jobs to the cluster's own controller and scheduler.
	ClusterRunsJobs bool
	// Log gets a line for each outcome. Nil: none.
	Log *slog.Logger
}

// Infra serves one goroutine. It has no randomness of its own.
type Infra struct {
	options     Options
	loop        *loop.Loop
	cloud       *cloud.Cloud
	controllers *controllers.Controllers
	kubelet     *kubelet.Kubelet
	providers   map[string]*provider.Provider
}

// New returns stand-ins that have done nothing yet.
func New(c cluster.Cluster, now time.Time, o Options) *Infra {
	return assemble(context.Background(), loop.New(c, now), o, cloud.Options{})
}

func assemble(ctx context.Context, l *loop.Loop, o Options, sky cloud.Options) *Infra {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	sky.Latency, sky.OfferingTTL = o.Latency, o.OfferingTTL
	i := &Infra{options: o, loop: l, cloud: cloud.New(l, sky), providers: map[string]*provider.Provider{}}
	// These watch first, so that they act before the controllers do.
	i.watchCatalogues()
	i.watchForMishaps()
	i.controllers = controllers.New(ctx, l, controllers.Options{Providers: i.provider, Overlook: i.overlooked, Log: o.Log})
	if o.ClusterRunsJobs {
		i.kubelet = kubelet.Follow(l, i.cloud)
	} else {
		i.kubelet = kubelet.New(l, i.cloud, o.Runner)
	}
	l.Queue("node", i.createSystemNode).Add(SystemNode)
	return i
}

func (i *Infra) provider(name string) *provider.Provider {
	p, known := i.providers[name]
	if !known && (i.options.Provider == "" || i.options.Provider == name) {
		// Only a blank name is refused, and then there is no such provider.
		p, _ = i.cloud.Provider(name)
		i.providers[name] = p
	}
	return p
}

func (i *Infra) overlooked(machine string) bool {
	h := i.Ledger().Host(machine)
	return h != nil && h.Has(cloud.IgnoresOperations)
}

func (i *Infra) createSystemNode(name string) (time.Time, error) {
	node := cluster.Get[*api.Node](i.loop, name)
	if node == nil {
		// With so much room, a real scheduler prefers it.
		ample := api.Resources{"cpu": intstr.FromString("100k"), "memory": intstr.FromString("1Pi"), "pods": intstr.FromString("10k")}
		var err error
		node, err = cluster.Create(i.loop, &api.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}},
			Status:     api.NodeStatus{Capacity: ample, Allocatable: ample, Conditions: []api.CoreCondition{{Type: api.ConditionReady, Status: api.True}}},
		})
		if err != nil {
			return loop.Never, err
		}
	}
	// An API server taints each new Node as not ready.
	node = api.Copy(node)
	node.Spec.Taints = nil
	_, err := i.loop.Update(node)
	return loop.Never, err
}

// Step takes in the cluster's changes and does all that is due by now. Call it
// at Next, and after writing to the cluster or calling Disturb.
func (i *Infra) Step(now time.Time) error {
	err := i.loop.Run(now, maxWork)
	if i.loop.Busy() {
		return errors.Join(err, errors.New("the stand-ins for Unbounded do not come to rest"))
	}
	return err
}

// Next returns when Step has more to do, or the zero time if only a change can
// bring that about.
func (i *Infra) Next() time.Time { return i.loop.Next() }

// Ledger returns the cloud's own ledger, which callers must not change.
func (i *Infra) Ledger() *cloud.Ledger { return i.cloud.Ledger() }
