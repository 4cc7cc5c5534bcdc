// Package controller keeps the status of every MachineDemand up to date. It writes nothing else.
package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/workload"
)

const (
	// gather is how long news waits for more, so that pods which come together are packed together.
	gather = 2 * time.Second
	// period is how often the cluster is summed up without news.
	period = 10 * time.Second
)

var demandKind = schema.GroupVersionKind{Group: v1beta1.Group, Version: "v1alpha1", Kind: "MachineDemand"}

var (
	needed   = gauge("machines_workload_needed_machines", "Machines that pending pods and headroom need, beyond those on their way.")
	spare    = gauge("machines_workload_removable_nodes", "Nodes whose pods fit on the rest.")
	unhelped = gauge("machines_workload_unhelped_pods", "Pending pods that new machines do not help.")
)

func gauge(name, help string) *prometheus.GaugeVec {
	return promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"pool"})
}

// Cache returns the options of a cache that holds only what summaries need.
func Cache() cache.Options {
	strip := cache.TransformStripManagedFields()
	return cache.Options{DefaultUnsafeDisableDeepCopy: new(true), DefaultTransform: func(o any) (any, error) {
		switch o := o.(type) {
		case *corev1.Pod:
			return workload.TrimPod(o), nil
		case *corev1.Node:
			return workload.TrimNode(o), nil
		}
		return strip(o)
	}}
}

type reconciler struct {
	reader   client.Reader
	writer   client.SubResourceWriter
	observer workload.Observer
	// written has the last summaries, which the cache may not show yet.
	written map[types.UID]v1beta1.MachineDemandStatus
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Add has the manager run the controller. Pools compete for pods, so there is one request for the whole cluster.
func Add(m manager.Manager) error {
	soon := handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { q.AddAfter(reconcile.Request{}, gather) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, q queue) { q.AddAfter(reconcile.Request{}, gather) },
	}
	demand := &unstructured.Unstructured{}
	demand.SetGroupVersionKind(demandKind)
	return builder.ControllerManagedBy(m).Named("workloads").
		Watches(demand, soon, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, soon, builder.WithPredicates(predicate.NewPredicateFuncs(func(o client.Object) bool {
			pod, ok := o.(*corev1.Pod)
			return ok && workload.Unschedulable(pod)
		}))).
		Complete(&reconciler{reader: m.GetCache(), writer: m.GetClient().Status()})
}

// Reconcile sums the cluster up. It returns no error, since a back-off would leave every pool without a summary.
func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if err := r.sumUp(ctx, time.Now()); err != nil {
		log.FromContext(ctx).Error(err, "Cannot keep every summary up to date")
	}
	return reconcile.Result{RequeueAfter: period}, nil
}

func (r *reconciler) read(ctx context.Context) (*workload.Cluster, error) {
	var (
		demands unstructured.UnstructuredList
		nodes   corev1.NodeList
		pods    corev1.PodList
		daemons appsv1.DaemonSetList
		volumes corev1.PersistentVolumeList
	)
	demands.SetGroupVersionKind(demandKind.GroupVersion().WithKind(demandKind.Kind + "List"))
	for _, list := range []client.ObjectList{&daemons, &volumes, &demands, &nodes, &pods} {
		if err := r.reader.List(ctx, list); err != nil {
			return nil, err
		}
	}
	c := &workload.Cluster{Nodes: nodes.Items, Pods: pods.Items, DaemonSets: daemons.Items, Volumes: volumes.Items}
	for _, item := range demands.Items {
		var d v1beta1.MachineDemand
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &d); err != nil {
			return nil, fmt.Errorf("cannot read MachineDemand %s: %w", item.GetName(), err)
		}
		if status, ok := r.written[d.UID]; ok {
			d.Status = status
		}
		c.Demands = append(c.Demands, d)
	}
	return c, nil
}

func (r *reconciler) sumUp(ctx context.Context, now time.Time) error {
	c, err := r.read(ctx)
	if err != nil {
		return err
	}
	summaries := r.observer.Summarize(c, now)
	r.written = map[types.UID]v1beta1.MachineDemandStatus{}
	for _, g := range []*prometheus.GaugeVec{needed, spare, unhelped} {
		g.Reset()
	}
	var errs []error
	for _, d := range c.Demands {
		summary := summaries[d.Name]
		measure(d.Spec.Pool, &summary)
		if r.written[d.UID] = d.Status; !workload.Due(&d.Status, &summary, now) {
			continue
		}
		if err := r.write(ctx, d.Name, &summary); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("cannot write the status of MachineDemand %s: %w", d.Name, err))
			continue
		}
		r.written[d.UID] = summary
	}
	return errors.Join(errs...)
}

func measure(pool string, s *v1beta1.MachineDemandStatus) {
	machines, pods := needed.WithLabelValues(pool), unhelped.WithLabelValues(pool)
	for _, need := range s.Needed {
		machines.Add(float64(need.Machines))
	}
	if s.Unhelped != nil {
		pods.Set(float64(s.Unhelped.Count))
	}
	spare.WithLabelValues(pool).Set(float64(len(s.Removable)))
}

// write replaces the whole status, whatever has happened to the spec: status.next says which one it answers.
func (r *reconciler) write(ctx context.Context, name string, summary *v1beta1.MachineDemandStatus) error {
	status, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	demand := &unstructured.Unstructured{}
	demand.SetGroupVersionKind(demandKind)
	demand.SetName(name)
	return r.writer.Patch(ctx, demand, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/status","value":%s}]`, status)))
}
