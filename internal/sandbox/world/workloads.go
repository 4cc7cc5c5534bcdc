package world

import (
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/pods"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/workload"
)

const (
	kindDemand = "MachineDemand"
	// workloadPeriod is how often pods are scheduled and summed up.
	workloadPeriod = 10 * time.Second
)

// workloads are a world's pods, and the workload controller.
type workloads struct {
	pods.Set
	// observer is nil while the controller does not run.
	observer *workload.Observer
	ticking  bool
}

// actOnWorkloads takes a step of pods or workloadController.
func (w *World) actOnWorkloads(s *scenario.Step) error {
	switch l := &w.workloads; {
	case s.Pods != nil:
		l.Scale(*s.Pods, w.now)
	case !*s.WorkloadController:
		l.observer = nil
	case l.observer == nil:
		l.observer = &workload.Observer{}
		w.define("apiextensions.k8s.io/v1", "CustomResourceDefinition", "machinedemands")
	}
	if w.changed = w.now; w.workloads.ticking {
		return nil
	}
	w.workloads.ticking = true
	return w.tickWorkloads()
}

func (w *World) tickWorkloads() error {
	w.later(workloadPeriod, w.tickWorkloads)
	if w.workloads.Schedule(w.fleet, w.now) {
		w.changed = w.now
	}
	if w.workloads.observer == nil {
		return nil
	}
	c, objects := w.workloads.Cluster(w.fleet.Nodes), w.crossplane.List(kindDemand)
	c.Demands = make([]v1beta1.MachineDemand, len(objects))
	for i, o := range objects {
		if err := structs.Decode(tree.With(o.Body, nil, "metadata"), &c.Demands[i]); err != nil {
			return err
		}
		c.Demands[i].Name = o.Name
	}
	summaries := w.workloads.observer.Summarize(c, w.now)
	for i, o := range objects {
		if summary := summaries[o.Name]; workload.Due(&c.Demands[i].Status, &summary, w.now) {
			w.putDemand(tree.With(o.Body, structpb.NewStructValue(structs.Encode(&summary)), "status"))
		}
	}
	return nil
}

// writeDemand is a write by Crossplane, which cannot change the status.
func (w *World) writeDemand(body *structpb.Struct) {
	if old := w.crossplane.Get(crossplane.KeyOf(body)); old != nil {
		body = tree.With(body, tree.Get(old.Body, "status"), "status")
	} else {
		body = w.created(body)
	}
	w.putDemand(body)
}

func (w *World) putDemand(body *structpb.Struct) {
	key := crossplane.KeyOf(body)
	var old *structpb.Struct
	if o := w.crossplane.Get(key); o != nil {
		old = o.Body
	}
	if !tree.Equal(old, body) {
		w.crossplane.Observe(w.now, key, w.stamp(old, body))
	}
}
