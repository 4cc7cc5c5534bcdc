package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// maxJobName is the length of the label value in which a Job's pods name it.
const maxJobName = 63

func setDefaults(o api.Object) {
	if a, ok := o.(*api.MachineAllocation); ok && a.Spec.Lifecycle == "" {
		a.Spec.Lifecycle = api.LifecycleActive
	}
}

// refusals collects what an API server would say of a write.
type refusals field.ErrorList

func (r *refusals) unless(ok bool, path, detail string) {
	if !ok {
		*r = append(*r, &field.Error{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: detail})
	}
}

func (r *refusals) err(o api.Object) error {
	if len(*r) == 0 {
		return nil
	}
	kind := schema.GroupKind{Group: o.KindOf().Resource().Group, Kind: o.KindOf().String()}
	return kerrors.NewInvalid(kind, o.Meta().Name, field.ErrorList(*r))
}

// validate refuses what an API server would. For a creation, old is nil.
func validate(old, o api.Object) error {
	var r refusals
	r.metadata(old, o)
	switch o := o.(type) {
	case *api.MachineAllocation:
		was, _ := old.(*api.MachineAllocation)
		r.allocation(was, o)
	case *api.MachineOperation:
		was, _ := old.(*api.MachineOperation)
		r.operation(was, o)
	case *api.Job:
		was, _ := old.(*api.Job)
		r.job(was, o)
	case *api.MachineClass:
		r.unless(o.Spec.Provider != "", "spec.provider", "is required")
		r.unless(o.Spec.SiteRef.Name != "", "spec.siteRef.name", "is required")
		if was, ok := old.(*api.MachineClass); ok {
			r.unless(was.Spec.Provider == o.Spec.Provider, "spec.provider", "provider is immutable")
			r.unless(was.Spec.SiteRef == o.Spec.SiteRef, "spec.siteRef", "siteRef is immutable")
		}
	}
	return r.err(o)
}

func (r *refusals) metadata(old, o api.Object) {
	m := o.Meta()
	if old == nil {
		for _, detail := range validation.NameIsDNSSubdomain(m.Name, false) {
			r.unless(false, "metadata.name", detail)
		}
		r.unless(m.Namespace != "" || !o.KindOf().Namespaced(), "metadata.namespace", "is required")
		r.unless(m.Namespace == "" || o.KindOf().Namespaced(), "metadata.namespace", "is not allowed on this kind")
	}

	// Label syntax takes regular expressions to check, so only new labels are.
	var known map[string]string
	if old != nil {
		known = old.Meta().Labels
	}
	if !maps.Equal(known, m.Labels) {
		fresh := maps.Clone(m.Labels)
		maps.DeleteFunc(fresh, func(k, v string) bool { was, ok := known[k]; return ok && was == v })
		*r = append(*r, metavalidation.ValidateLabels(fresh, field.NewPath("metadata", "labels"))...)
	}
	r.unless(validation.ValidateAnnotationsSize(m.Annotations) == nil, "metadata.annotations", "may not be more than 262144 bytes")

	if old != nil && old.Meta().DeletionTimestamp != nil {
		for _, f := range m.Finalizers {
			r.unless(slices.Contains(old.Meta().Finalizers, f), "metadata.finalizers", "no new finalizers can be added if the object is being deleted")
		}
	}
}

func (r *refusals) allocation(old, a *api.MachineAllocation) {
	s := &a.Spec
	r.unless(s.Lifecycle == api.LifecycleActive || s.Lifecycle == api.LifecycleReleased, "spec.lifecycle", "must be Active or Released")
	if old != nil {
		was := &old.Spec
		r.unless(was.ConsumerRef == s.ConsumerRef, "spec.consumerRef", "consumerRef is immutable")
		r.unless(was.ClassRef == s.ClassRef, "spec.classRef", "classRef is immutable")
		r.unless(maps.Equal(was.Resources, s.Resources), "spec.resources", "resources is immutable")
		r.unless(same(was.Requirements, s.Requirements), "spec.requirements", "requirements is immutable")
		r.unless(same(was.NodeTemplate, s.NodeTemplate), "spec.nodeTemplate", "nodeTemplate is immutable")
		r.unless(was.Lifecycle == api.LifecycleActive || s.Lifecycle != api.LifecycleActive, "spec.lifecycle", "lifecycle cannot return to Active")
		return
	}

	r.unless(s.ClassRef.Name != "" && s.ClassRef.UID != "", "spec.classRef", "needs a name and a uid")
	r.unless(s.ConsumerRef.Kind != "" && s.ConsumerRef.Name != "" && s.ConsumerRef.UID != "", "spec.consumerRef", "needs a kind, a name and a uid")
	for _, amount := range s.Resources {
		_, err := resource.ParseQuantity(amount.String())
		r.unless(err == nil, "spec.resources", "must hold quantities")
	}
	for _, q := range s.Requirements {
		known := slices.Contains([]string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}, q.Operator)
		r.unless(q.Key != "" && known, "spec.requirements", "each needs a key, and the operator In, NotIn, Exists, DoesNotExist, Gt or Lt")
	}
}

func (r *refusals) operation(old, o *api.MachineOperation) {
	s, kind := &o.Spec, o.Spec.OperationKind
	hostKinds := []api.OperationKind{api.HostHardReboot, api.HostPowerOff, api.HostPowerOn, api.HostReplace}
	r.unless(kind.RunByAgent() || kind.ForAllocation() || slices.Contains(hostKinds, kind), "spec.operationKind", "is not a kind of operation")
	r.unless(s.MachineRef != "", "spec.machineRef", "is required")
	r.unless(kind.ForAllocation() == (s.AllocationRef != nil), "spec.allocationRef", "HostAllocate and HostRelease, and no other kind, have an allocationRef")
	if old != nil {
		r.unless(old.Spec.MachineRef == s.MachineRef, "spec.machineRef", "machineRef is immutable")
		free := old.Spec.AllocationRef == nil && s.AllocationRef == nil
		r.unless(free || same(&old.Spec, s), "spec", "the spec of HostAllocate and HostRelease is immutable")
	}
}

func (r *refusals) job(old, j *api.Job) {
	if old != nil {
		r.unless(same(&old.Spec.Template, &j.Spec.Template), "spec.template", "field is immutable")
		return
	}
	pod := &j.Spec.Template.Spec
	r.unless(len(j.Name) <= maxJobName, "metadata.name", "must be no more than 63 characters")
	r.unless(len(pod.Containers) > 0, "spec.template.spec.containers", "is required")
	r.unless(pod.RestartPolicy == corev1.RestartPolicyNever || pod.RestartPolicy == corev1.RestartPolicyOnFailure,
		"spec.template.spec.restartPolicy", "must be Never or OnFailure")
}

func validateStatus(old, o api.Object) error {
	var r refusals
	switch o := o.(type) {
	case *api.MachineAllocation:
		if was, ok := old.(*api.MachineAllocation); ok {
			r.unless(was.Status.Snapshot == nil || same(was.Status.Snapshot, o.Status.Snapshot), "status.snapshot", "snapshot is immutable")
			r.unless(was.Status.ProviderID == "" || was.Status.ProviderID == o.Status.ProviderID, "status.providerID", "providerID is immutable")
		}
	case *api.MachineOperation:
		if was, ok := old.(*api.MachineOperation); ok {
			r.unless(was.Status.Allocation == nil || same(was.Status.Allocation, o.Status.Allocation), "status.allocation", "allocation is immutable")
		}
	}
	return r.err(o)
}
