package controllers

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// The names of an allocation's two operations are its host's, with these.
const (
	allocateSuffix = "-allocate"
	releaseSuffix  = "-release"
)

func (c *Controllers) watchAllocations() {
	c.allocations = c.Queue("allocation", c.reconcileAllocation)
	garbage := c.Queue("remains of", c.collect)
	loop.On(c.Loop, func(old, a *api.MachineAllocation) {
		born := a != nil && (old == nil || old.UID != a.UID)
		if old != nil && (a == nil || born) {
			delete(c.allocationOf, old.HostName())
			delete(c.unlaunched, old.Name)
			if c.serves(old) {
				garbage.Add(old.HostName())
			}
		}
		if born {
			c.allocationOf[a.HostName()] = a.Name
		}
		if born || a != nil && (a.Generation != old.Generation || a.DeletionTimestamp != nil) {
			c.allocations.Add(a.Name)
		}
	})
	loop.On(c.Loop, func(_, _ *api.MachineClass) {
		for _, name := range slices.Sorted(maps.Keys(c.unlaunched)) {
			c.allocations.Add(name)
		}
	})

	wake := func(host string) {
		if name, ok := c.allocationOf[host]; ok {
			c.allocations.Add(name)
		}
	}
	loop.On(c.Loop, func(old, m *api.Machine) {
		if m == nil || m.DeletionTimestamp != nil {
			wake(cmp.Or(m, old).Name)
		}
	})
	loop.On(c.Loop, func(old, o *api.MachineOperation) {
		if last := cmp.Or(o, old); last.Spec.AllocationRef != nil && (o == nil || o.Finished()) {
			wake(last.Spec.MachineRef)
		}
	})
	loop.On(c.Loop, func(old, n *api.Node) {
		if old == nil || n == nil || old.UID != n.UID {
			wake(cmp.Or(n, old).Name)
		}
	})
}

func (c *Controllers) serves(a *api.MachineAllocation) bool {
	if a.Status.Snapshot != nil {
		return c.Providers(a.Status.Snapshot.Provider) != nil
	}
	class := cluster.Get[*api.MachineClass](c, a.Spec.ClassRef.Name)
	return c.served[a.Spec.ClassRef.UID] || class != nil && c.Providers(class.Spec.Provider) != nil
}

// An allocation is the controller's own copy of one, for the length of a
// reconcile.
type allocation struct {
	*api.MachineAllocation
	c    *Controllers
	host string
}

func (a *allocation) set(conditionType string, holds bool, reason, message string) {
	a.Status.Conditions = a.c.set(a.Status.Conditions, a.MachineAllocation, conditionType, holds, reason, message)
}

func (a *allocation) saveStatus() error {
	a.Status.ObservedGeneration = a.Generation
	return a.keep(cluster.UpdateStatus(a.c, a.MachineAllocation))
}

func (a *allocation) keep(stored *api.MachineAllocation, err error) error {
	if err == nil {
		a.MachineAllocation = api.Copy(stored)
	}
	return err
}

func (c *Controllers) reconcileAllocation(name string) (time.Time, error) {
	stored := cluster.Get[*api.MachineAllocation](c, name)
	if stored == nil {
		return loop.Never, nil
	}
	c.unlaunched[name] = true
	if !c.serves(stored) {
		return loop.Never, nil
	}
	a := &allocation{MachineAllocation: api.Copy(stored), c: c, host: stored.HostName()}

	next, err := loop.Never, error(nil)
	if a.Status.Snapshot == nil && !a.Released() {
		next = a.choose()
		if err = a.saveStatus(); err != nil {
			return loop.Never, err
		}
	}
	if a.Status.Snapshot != nil || a.Released() || a.Status.FailureReason != "" {
		delete(c.unlaunched, name)
	}
	if a.Status.Snapshot != nil && !a.Released() {
		if err = a.advance(); err != nil {
			return loop.Never, err
		}
	}
	if a.Released() {
		err = a.finish()
	}
	if err == nil && a.Hold() != stored.Hold() {
		c.Log.Warn("Allocation needs an operator", "allocation", name, "reason", a.Hold())
	}
	return next, err
}

// advance moves an allocation that has its snapshot as far as it can go.
func (a *allocation) advance() error {
	machine := cluster.Get[*api.Machine](a.c, a.host)
	releasing := a.Spec.Lifecycle == api.LifecycleReleased
	fenced := releasing || a.DeletionTimestamp != nil ||
		a.Status.MachineRef != nil && (machine == nil || machine.DeletionTimestamp != nil)

	if !fenced && a.Status.Operations.Allocate == nil {
		if err := a.launch(); err != nil {
			return err
		}
	}
	if fenced {
		if machine != nil && !machine.Spec.Fenced {
			machine = api.Copy(machine)
			machine.Spec.Fenced = true
			if _, err := a.c.Update(machine); err != nil {
				return err
			}
		}
		a.set(api.ConditionFenced, true, "Fenced", "the host may no longer join the cluster")
	}

	launch := a.observeLaunch()
	a.observeNode()
	switch {
	case a.Hold() != "":
	case releasing:
		if err := a.release(launch, machine); err != nil {
			return err
		}
	case fenced:
		a.set(api.ConditionReleased, false, "AwaitingRelease", "the host runs until spec.lifecycle is Released")
	}
	return a.saveStatus()
}

// observeNode reports whether a Node object exists. Its health is nobody's
// business here.
func (a *allocation) observeNode() {
	s := &a.Status
	switch node := cluster.Get[*api.Node](a.c, a.host); {
	case node != nil && node.Spec.ProviderID == s.ProviderID:
		s.NodeRef, s.Allocatable = api.RefTo(node), node.Status.Allocatable
		a.set(api.ConditionRegistered, true, "NodeRegistered", "Node "+a.host+" registered")
	case s.Conditions.IsTrue(api.ConditionAllocated):
		s.NodeRef = nil
		a.set(api.ConditionRegistered, false, "NodeNotRegistered", "waiting for Node "+a.host)
	}
}

// release removes the host, given the HostAllocate operation and the Machine,
// either of which may be nil.
func (a *allocation) release(launch *api.MachineOperation, machine *api.Machine) error {
	report := func(reason, message string) error {
		a.set(api.ConditionReleased, reason == "Released", reason, message)
		return nil
	}
	if launch != nil {
		switch outcome := launch.Status.Conditions.Get(api.ConditionCompleted).Reason; {
		case !launch.Finished() && machine == nil:
			return report(api.MachineMissing, "Machine "+a.host+" is gone")
		case !launch.Finished():
			return report("AwaitingAllocateOperation", "the launch must end first")
		case outcome == api.OwnershipUnknown, outcome == api.BeginOutcomeUnknown:
			return report(outcome, launch.Status.Message)
		}
	}
	if len(a.Status.OwnedResources) == 0 {
		return report("Released", "nothing was created")
	}

	o := cluster.Get[*api.MachineOperation](a.c, a.host+releaseSuffix)
	switch {
	case o == nil && a.Status.Operations.Release != nil:
		return report(api.ReleaseOperationMissing, "MachineOperation "+a.host+releaseSuffix+" is gone")
	case machine == nil && (o == nil || !o.Finished()):
		return report(api.MachineMissing, "Machine "+a.host+" is gone")
	case o == nil:
		var err error
		if o, err = a.startOperation(api.HostRelease, releaseSuffix); err != nil {
			return err
		}
	}
	a.Status.Operations.Release = api.RefTo(o)
	switch {
	case !o.Finished():
		return report("Releasing", "waiting for MachineOperation "+o.Name)
	case o.Status.Phase == api.PhaseComplete:
		return report("Released", "the host is gone")
	case o.Status.Conditions.Get(api.ConditionCompleted).Reason == api.ProviderConflict:
		return report(api.ProviderConflict, o.Status.Message)
	}
	return report(api.ReleaseFailed, o.Status.Message)
}

// finish clears up after a release, and lets a deleted allocation go.
func (a *allocation) finish() error {
	if err := errors.Join(a.c.Remove(api.KindMachine, a.host), a.c.Remove(api.KindSecret, tokenKey(a.host))); err != nil {
		return err
	}
	if a.DeletionTimestamp == nil {
		return nil
	}
	// Once the allocation is gone, a restart would not know of its operations.
	if _, err := a.c.collect(a.host); err != nil {
		return err
	}
	a.Finalizers = slices.DeleteFunc(slices.Clone(a.Finalizers), func(f string) bool { return f == api.FinalizerAllocation })
	_, err := a.c.Update(a.MachineAllocation)
	return err
}

// collect removes the objects of an allocation that is gone, but not its host.
func (c *Controllers) collect(host string) (time.Time, error) {
	return loop.Never, errors.Join(
		c.Remove(api.KindOperation, host+allocateSuffix), c.Remove(api.KindOperation, host+releaseSuffix),
		c.Remove(api.KindMachine, host), c.Remove(api.KindSecret, tokenKey(host)),
	)
}
