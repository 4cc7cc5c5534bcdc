package controllers

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

// The reasons with which the controller itself fails an operation.
const (
	ReasonExecutionFailed = "ExecutionFailed"
	ReasonUnsupported     = "UnsupportedOperation"
	ReasonMachineFenced   = "MachineFenced"
)

var errAuthorityReplaced = errors.New("AuthorityReplaced: the credential is not the one that launched the host")

// WakeOperations looks again at the operation that is next on a Machine.
func (c *Controllers) WakeOperations(machine string) {
	if line := c.lines[machine]; len(line) > 0 {
		c.operations.Add(line[0].Name)
	}
}

func (c *Controllers) watchOperations() {
	c.operations = c.Queue("operation", c.reconcileOperation)
	loop.On(c.Loop, func(old, o *api.MachineOperation) {
		born := o != nil && (old == nil || old.UID != o.UID)
		if old != nil && (o == nil || born || o.Finished()) {
			c.leaveLine(old)
		}
		switch {
		case o == nil:
		case o.Finished():
			if o.Spec.TTLSecondsAfterFinished != nil {
				c.operations.Add(o.Name)
			}
		case born && !o.Spec.OperationKind.RunByAgent():
			// Creation times are whole seconds, so order of arrival breaks ties.
			line := append(c.lines[o.Spec.MachineRef], o) //nolint:gocritic // Stored back below.
			slices.SortStableFunc(line, func(a, b *api.MachineOperation) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
			c.lines[o.Spec.MachineRef] = line
			c.operations.Add(o.Name)
		}
	})
	loop.On(c.Loop, func(old, m *api.Machine) {
		if m != nil && (old == nil || old.Spec.Fenced != m.Spec.Fenced) {
			c.WakeOperations(m.Name)
		}
	})
}

func (c *Controllers) leaveLine(o *api.MachineOperation) {
	machine := o.Spec.MachineRef
	i := slices.IndexFunc(c.lines[machine], func(waiting *api.MachineOperation) bool { return waiting.UID == o.UID })
	if i < 0 {
		return
	}
	if c.lines[machine] = slices.Delete(c.lines[machine], i, i+1); len(c.lines[machine]) == 0 {
		delete(c.lines, machine)
	}
	if i == 0 {
		c.WakeOperations(machine)
	}
}

func (c *Controllers) reconcileOperation(name string) (time.Time, error) {
	stored := cluster.Get[*api.MachineOperation](c, name)
	if stored == nil {
		return loop.Never, nil
	}
	machine := cluster.Get[*api.Machine](c, stored.Spec.MachineRef)
	if machine == nil {
		return loop.Never, nil
	}
	p := c.Providers(machine.Spec.Host.External.Provider)
	kind, started := stored.Spec.OperationKind, stored.Status.Phase == api.PhaseInProgress
	switch {
	case p == nil:
		return loop.Never, nil
	case stored.Finished():
		return c.expire(stored)
	case !started && !kind.ForAllocation() && !machine.Spec.Fenced && c.Overlook != nil && c.Overlook(machine.Name):
		return loop.Never, nil
	}

	o := &operation{MachineOperation: api.Copy(stored), c: c, machine: machine, provider: p}
	if line := c.lines[machine.Name]; !started && len(line) > 0 && line[0].Name != name {
		o.Status.Phase = api.PhasePending
		return loop.Never, o.report("waiting for MachineOperation " + line[0].Name)
	}
	if reason, message := o.refusal(); reason != "" {
		return o.fail(reason, message)
	}
	if err := o.prepare(); err != nil {
		// Failing would strand what has begun. Under another credential than its launch's,
		// a release waits for ever.
		if started || errors.Is(err, errAuthorityReplaced) {
			return o.retry(err)
		}
		reason, final := permanent(err, "")
		if !final {
			return loop.Never, err
		}
		return o.fail(reason, err.Error())
	}

	if !started {
		o.Status.Phase, o.Status.StartedAt = api.PhaseInProgress, api.Time(c.Now())
		if err := o.report(""); err != nil {
			return loop.Never, err
		}
	}
	switch {
	case o.strategy.Mode() == provider.OperationModeImmediate:
		return o.execute(started)
	case o.handle() == nil:
		return o.begin()
	}
	return o.poll()
}

// expire deletes a finished operation once its time to live has passed.
func (c *Controllers) expire(o *api.MachineOperation) (time.Time, error) {
	ttl := o.Spec.TTLSecondsAfterFinished
	if ttl == nil {
		return loop.Never, nil
	}
	if due := cmp.Or(o.Status.CompletedAt, &o.CreationTimestamp).Add(time.Duration(*ttl) * time.Second); due.After(c.Now()) {
		return due, nil
	}
	return loop.Never, c.Delete(api.KindOperation, o.Name)
}

// refusal returns the reason why the operation may not run, if there is one.
func (o *operation) refusal() (reason, message string) {
	kind, spec := o.Spec.OperationKind, &o.machine.Spec
	var supported bool
	o.strategy, supported = o.provider.Operation(kind)
	accepted, _ := o.provider.ProviderMachineKind()
	ref := spec.Host.External.MachineRef
	stopped := spec.Fenced && kind != api.HostRelease && o.handle() == nil

	switch {
	case stopped && kind == api.HostAllocate && o.Status.Phase == api.PhaseInProgress:
		return api.BeginOutcomeUnknown, "the Machine was fenced before the provider said whether the launch had begun"
	case stopped:
		return ReasonMachineFenced, "Machine " + o.machine.Name + " is fenced"
	case !supported:
		return ReasonUnsupported, "provider " + o.provider.Name() + " does not support " + string(kind)
	case spec.AllocationRef != nil && !kind.ForAllocation() && kind != api.HostHardReboot:
		return ReasonUnsupported, string(kind) + " is not supported on an allocated Machine"
	case kind.ForAllocation() && (spec.AllocationRef == nil || *spec.AllocationRef != *o.Spec.AllocationRef):
		return api.InvalidRequest, "Machine " + o.machine.Name + " does not belong to the allocation"
	case ref != nil && (ref.APIGroup != accepted.Group || ref.Kind != accepted.Kind):
		return api.InvalidRequest, "provider " + o.provider.Name() + " does not accept a machineRef of kind " + ref.Kind
	}
	return "", ""
}

// prepare builds the provider's request. Launch inputs go only to a call that
// may start something.
func (o *operation) prepare() error {
	m := o.machine
	credential, auth, err := o.c.authenticate(m.Spec.SiteName, o.provider.Name())
	if err != nil {
		return &provider.PermanentError{Reason: api.AuthFailed, Err: err}
	}
	o.request = provider.OperationRequest{
		MachineName: m.Name, MachineUID: m.UID, MachineGeneration: m.Generation, OperationName: o.Name, OperationUID: o.UID,
		ProviderRef: m.Spec.Host.External.MachineRef, ProviderID: m.Spec.Host.External.ProviderID, HostImage: m.Spec.Host.Image,
		Operation: o.Spec.OperationKind, Parameters: o.Spec.Parameters, Auth: auth,
	}
	starting := o.handle() == nil
	var firstBoot provider.Secret
	if starting && (o.Spec.OperationKind == api.HostAllocate || o.strategy.RequiresReplaceUserData()) {
		token, err := o.c.ensureToken(m.Name)
		if err != nil {
			return err
		}
		firstBoot = userData(m.Name, token)
	}

	ref := o.Spec.AllocationRef
	if ref == nil {
		o.request.ReplaceUserData = firstBoot
		return nil
	}
	a := cluster.Get[*api.MachineAllocation](o.c, ref.Name)
	if a == nil || string(a.UID) != ref.UID || a.Status.Snapshot == nil {
		return provider.Permanent(api.InvalidRequest, "allocation %s does not exist", ref.Name)
	}
	if o.Spec.OperationKind == api.HostRelease && starting && *credential != a.Status.Snapshot.Credential {
		return errAuthorityReplaced
	}
	o.request.Allocation = &provider.AllocationRequest{
		Name: a.Name, UID: a.UID, ClassName: a.Spec.ClassRef.Name, ClassUID: types.UID(a.Spec.ClassRef.UID), HostName: m.Name,
		Offering: a.Status.Snapshot.Offering, OwnedResources: a.Status.OwnedResources, UserData: firstBoot,
	}
	if firstBoot != "" {
		if o.request.Allocation.ProviderConfig, err = o.c.configuration(&a.Status.Snapshot.ProviderConfig); err != nil {
			return &provider.PermanentError{Reason: api.InvalidRequest, Err: err}
		}
	}
	return nil
}
