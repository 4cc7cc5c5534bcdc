package controllers

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
	"github.com/function-machines/function-machines/internal/sandbox/provider"
)

const kubernetesVersion = "v1.34.0"

func (a *allocation) fail(reason, message string) time.Time {
	if !slices.Contains(api.FailureReasons(), reason) {
		reason = api.ProviderFailed
	}
	a.Status.FailureReason, a.Status.FailureMessage = reason, message
	a.set(api.ConditionAllocated, false, reason, message)
	return loop.Never
}

// wait says why there is no host yet.
func (a *allocation) wait(reason, message string) time.Time {
	a.set(api.ConditionAllocated, false, reason, message)
	return loop.Never
}

// choose gives an allocation its snapshot, or says why not and when to try again.
func (a *allocation) choose() time.Time {
	class := cluster.Get[*api.MachineClass](a.c, a.Spec.ClassRef.Name)
	switch {
	case a.Labels[api.LabelAllocationUID] != "":
		// The label follows the snapshot, so this status has been lost, and with
		// it the record of what the allocation owns.
		return a.wait(api.SnapshotMissing, "the allocation was begun, but its status has no snapshot")
	case a.Spec.Lifecycle == api.LifecycleReleased:
		if a.Status.FailureReason == "" {
			a.fail(api.InvalidRequest, "the allocation was released before its launch began")
		}
		a.set(api.ConditionReleased, true, "Released", "nothing was created")
		return loop.Never
	case a.Status.FailureReason != "", a.DeletionTimestamp != nil:
		return loop.Never
	case len(a.Spec.ClassRef.Name) > validation.LabelValueMaxLength:
		return a.fail(api.InvalidRequest, "the class's name is longer than 63 characters")
	case class != nil && string(class.UID) != a.Spec.ClassRef.UID:
		return a.fail(api.InvalidRequest, "class "+class.Name+" has another UID than classRef")
	case class == nil || class.Status.ObservedGeneration != class.Generation || !class.Status.Conditions.IsTrue(api.ConditionReady):
		return a.wait("ClassNotReady", "class "+a.Spec.ClassRef.Name+" is not Ready")
	}

	resolved := &class.Status
	capacity, sells := a.c.Providers(class.Spec.Provider).Capacity()
	credential, _, err := a.c.authenticate(class.Spec.SiteRef.Name, class.Spec.Provider)
	if !sells || err != nil || resolved.Credential == nil || *credential != *resolved.Credential ||
		resolved.ProviderConfig == nil || resolved.Site == nil || resolved.Configuration == nil {
		return a.wait("ClassInputsChanged", "class "+class.Name+" has yet to be resolved again")
	}
	config, err := a.c.configuration(resolved.ProviderConfig)
	if err != nil {
		return a.wait("ClassInputsChanged", err.Error())
	}

	candidates, err := Candidates(resolved.Offerings, a.Spec.Resources, a.Spec.Requirements, a.c.Now())
	switch {
	case errors.Is(err, ErrTooFewValues):
		return a.fail(api.InsufficientCapacity, err.Error())
	case err != nil:
		return a.fail(api.InvalidRequest, err.Error())
	case len(candidates) == 0:
		return a.fail(api.InsufficientCapacity, "no current offering of class "+class.Name+" satisfies the request")
	}
	offering := candidates[0]

	plan, err := capacity.PlanAllocation(a.c.ctx, provider.AllocationPlanRequest{
		AllocationName: a.Name, AllocationUID: a.UID, HostName: a.host, ProviderConfig: config, Offering: offering,
	})
	switch reason, final := permanent(err, api.InvalidRequest); {
	case final:
		return a.fail(reason, err.Error())
	case err != nil:
		a.wait("Launching", err.Error())
		return a.c.Now().Add(requeue)
	case plan.ProviderID == "":
		return a.fail(api.ProviderFailed, "the provider planned a host with no ID")
	}

	s := &a.Status
	s.Snapshot = &api.Snapshot{
		ClassUID: string(class.UID), ClassGeneration: class.Generation, ClassRevision: resolved.ResolvedRevision,
		Provider: class.Spec.Provider, SiteName: resolved.Site.Name, SiteUID: resolved.Site.UID, Credential: *credential,
		Offering: offering, ProviderConfig: *resolved.ProviderConfig, Configuration: *resolved.Configuration,
		ConfigurationTemplate: api.ConfigurationTemplate{Kubernetes: api.KubernetesConfiguration{Version: kubernetesVersion}},
		HostImage:             plan.HostImage, HostProviderID: plan.ProviderID,
	}
	s.ProviderID = "unbounded:///machineallocations/" + string(a.UID)
	s.InstanceType, s.Zone, s.CapacityType, s.Capacity = offering.InstanceType, offering.Zone, offering.CapacityType, offering.Capacity
	s.Labels = nodeLabels(a.Spec.NodeTemplate, &offering)
	return a.wait("Launching", "waiting for the host")
}

// nodeLabels merges the template's labels and the offering's, which win.
func nodeLabels(template *api.NodeTemplate, o *api.Offering) map[string]string {
	labels := map[string]string{}
	if template != nil {
		maps.Copy(labels, template.Labels)
	}
	maps.Copy(labels, o.Labels)
	for _, key := range derivedKeys {
		if value, ok := label(o, key); ok {
			labels[key] = value
		}
	}
	maps.DeleteFunc(labels, func(key, _ string) bool { return !kubeletMaySet(key) })
	return labels
}

// kubeletMaySet is the rule of Kubernetes' NodeRestriction admission plugin.
func kubeletMaySet(key string) bool {
	domain, _, prefixed := strings.Cut(key, "/")
	under := func(parent string) bool { return domain == parent || strings.HasSuffix(domain, "."+parent) }
	if !prefixed || !under("kubernetes.io") && !under("k8s.io") || under("kubelet.kubernetes.io") || under("node.kubernetes.io") {
		return true
	}
	return slices.Contains([]string{
		"kubernetes.io/hostname", "kubernetes.io/arch", "kubernetes.io/os", api.LabelZone, "topology.kubernetes.io/region",
		"beta.kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/instance-type",
		"failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region",
	}, key)
}

// launch makes, in Unbounded's order, whatever is missing of the finalizer, the
// token, the Machine and the HostAllocate operation.
func (a *allocation) launch() error {
	if !slices.Contains(a.Finalizers, api.FinalizerAllocation) {
		a.Finalizers = append(slices.Clip(a.Finalizers), api.FinalizerAllocation)
		a.Labels = api.With(a.Labels, api.LabelAllocationUID, string(a.UID))
		a.Labels[api.LabelConsumerUID], a.Labels[api.LabelMachineClass] = a.Spec.ConsumerRef.UID, a.Spec.ClassRef.Name
		if err := a.keep(cluster.Update(a.c, a.MachineAllocation)); err != nil {
			return err
		}
	}
	if _, err := a.c.ensureToken(a.host); err != nil {
		return err
	}

	s := &a.Status
	machine := cluster.Get[*api.Machine](a.c, a.host)
	if machine == nil {
		kubelet := api.Kubelet{ProviderID: s.ProviderID}
		if a.Spec.NodeTemplate != nil {
			kubelet.NodeTemplate = *a.Spec.NodeTemplate
		}
		kubelet.Labels = s.Labels
		var err error
		machine, err = cluster.Create(a.c, &api.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: a.host, Finalizers: []string{api.FinalizerAllocation}},
			Spec: api.MachineSpec{
				SiteName: s.Snapshot.SiteName, AllocationRef: api.RefTo(a.MachineAllocation), Kubelet: kubelet,
				Host: api.Host{Image: s.Snapshot.HostImage, External: api.ExternalHost{Provider: s.Snapshot.Provider, ProviderID: s.Snapshot.HostProviderID}},
			},
		})
		if err != nil {
			return err
		}
	}
	s.MachineRef = api.RefTo(machine)

	if a.c.Get(api.KindOperation, a.host+allocateSuffix) != nil {
		return nil
	}
	_, err := a.startOperation(api.HostAllocate, allocateSuffix)
	return err
}

func (a *allocation) startOperation(kind api.OperationKind, suffix string) (*api.MachineOperation, error) {
	return cluster.Create(a.c, &api.MachineOperation{
		ObjectMeta: metav1.ObjectMeta{Name: a.host + suffix},
		Spec:       api.OperationSpec{MachineRef: a.host, OperationKind: kind, AllocationRef: api.RefTo(a.MachineAllocation)},
	})
}

// observeLaunch copies in the outcome of the HostAllocate operation, which it
// returns if it exists.
func (a *allocation) observeLaunch() *api.MachineOperation {
	s := &a.Status
	o := cluster.Get[*api.MachineOperation](a.c, a.host+allocateSuffix)
	switch {
	case s.FailureReason != "" || s.Conditions.IsTrue(api.ConditionAllocated):
		return o
	case o == nil && s.Operations.Allocate != nil:
		a.set(api.ConditionReleased, false, api.AllocateOperationMissing, "MachineOperation "+a.host+allocateSuffix+" is gone")
		return nil
	case o == nil:
		return nil
	}

	s.Operations.Allocate = api.RefTo(o)
	if r := o.Status.Allocation; r != nil {
		s.ProviderResourceID, s.Image, s.OwnedResources = r.ProviderResourceID, r.Image, r.OwnedResources
	}
	switch o.Status.Phase {
	case api.PhaseComplete:
		a.set(api.ConditionAllocated, true, "Allocated", "MachineOperation "+o.Name+" completed")
	case api.PhaseFailed:
		a.fail(o.Status.Conditions.Get(api.ConditionCompleted).Reason, o.Status.Message)
	}
	return o
}
