package infra

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/controllers"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// watchForMishaps brings about the holds that no cloud can cause. It damages the
// cluster as a bad restore or a careless hand would, and leaves the controllers
// to find out.
func (i *Infra) watchForMishaps() {
	mishaps := i.loop.Queue("mishap of", i.mishap)
	loop.On(i.loop, func(old, a *api.MachineAllocation) {
		if a == nil {
			return
		}
		if old == nil || slices.Contains([]string{api.MachineMissing, api.AllocateOperationMissing, api.ReleaseOperationMissing}, i.fate(a)) {
			mishaps.Add(a.Name)
		}
	})
	loop.On(i.loop, func(_, o *api.MachineOperation) {
		if o != nil && o.Spec.OperationKind == api.HostAllocate && len(o.Status.Targets) > 0 {
			mishaps.Add(o.Spec.AllocationRef.Name)
		}
	})
}

// fate returns the launch fault that an allocation has met, or is about to.
func (i *Infra) fate(a *api.MachineAllocation) string {
	if a.Status.Snapshot != nil {
		if h := i.Ledger().Host(a.HostName()); h != nil {
			return h.Fail
		}
		return ""
	}
	class := cluster.Get[*api.MachineClass](i.loop, a.Spec.ClassRef.Name)
	if class == nil || !slices.ContainsFunc(class.Status.Offerings, func(o api.Offering) bool { return i.cloud.Fate(class.Name, o.Name) == api.SnapshotMissing }) {
		return ""
	}
	if candidates, _ := controllers.Candidates(class.Status.Offerings, a.Spec.Resources, a.Spec.Requirements, i.loop.Now()); len(candidates) > 0 {
		return i.cloud.Fate(class.Name, candidates[0].Name)
	}
	return ""
}

func (i *Infra) mishap(name string) (time.Time, error) {
	a := cluster.Get[*api.MachineAllocation](i.loop, name)
	if a == nil {
		return loop.Never, nil
	}
	var err error
	switch fate, s := i.fate(a), &a.Status; {
	case fate == api.SnapshotMissing && s.Snapshot == nil && a.DeletionTimestamp == nil && a.Labels[api.LabelAllocationUID] == "":
		// This is how a backup without statuses restores a begun allocation.
		a = api.Copy(a)
		a.Labels, a.Finalizers = api.With(a.Labels, api.LabelAllocationUID, string(a.UID)), append(slices.Clip(a.Finalizers), api.FinalizerAllocation)
		_, err = i.loop.Update(a)
	case fate == api.MachineMissing && s.Conditions.IsTrue(api.ConditionAllocated):
		err = i.loop.Remove(api.KindMachine, a.HostName())
	case fate == api.AllocateOperationMissing && s.Operations.Allocate != nil:
		err = i.loop.Remove(api.KindOperation, s.Operations.Allocate.Name)
	case fate == api.ReleaseOperationMissing && s.Operations.Release != nil:
		err = i.loop.Remove(api.KindOperation, s.Operations.Release.Name)
	}
	return loop.Never, err
}
