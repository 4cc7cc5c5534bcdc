package compose

import (
	"cmp"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// labelComposite is Crossplane's, and names the outermost composite of an object.
const labelComposite = "crossplane.io/composite"

// observe gathers all that the planner may know, and what must be required for
// that. The latter depends on no answer but in namesakeNodes, so it is the same in
// every call of one reconcile.
func (r *reading) observe(req *fnv1.RunFunctionRequest) (*view.View, needs) {
	xr, observed := &r.composite, req.GetObserved().GetResources()
	v := &view.View{
		Now:         r.now,
		ID:          r.poolID(observed),
		Consumer:    unbounded.ConsumerRef{APIGroup: xr.group(), Kind: xr.Kind, Name: xr.Meta.Name, UID: xr.Meta.UID},
		Created:     xr.Meta.CreationTimestamp,
		Generation:  xr.Meta.Generation,
		Spec:        r.spec,
		Retry:       xr.Meta.Annotations[v1beta1.AnnotationRetry],
		Status:      r.status,
		Ready:       xr.Status.Conditions.IsTrue("Ready"),
		Interrupted: xr.Status.Conditions.Get("Synced").Status == unbounded.False,
	}
	v.Settled = xr.Status.Conditions.IsTrue(v1beta1.ConditionSettled)
	v.GenerationKept, v.ExpiryKept, v.RolloutKept = r.generationKept, r.expiryKept, r.rolloutKept
	if c := xr.Status.Conditions.Get(v1beta1.ConditionMachinesUpToDate); c.Status != "" && c.Status != unbounded.Unknown {
		v.Reported = true
	}

	referenced := map[kind][]*structpb.Struct{}
	for name, o := range observed {
		if s := o.GetResource(); composedAs(s, v.ID) == name {
			referenced[kindOf(s)] = append(referenced[kindOf(s)], s)
		}
	}
	n := require(v, referenced[kindAllocation])
	found, awaited := n.answers(req)
	v.Awaited, v.ScalingReported = awaited, xr.Status.Conditions.Get(v1beta1.ConditionScalingActive).Status != ""
	observeDemand(req, n, v)

	var others []*structpb.Struct
	for _, k := range []kind{kindAllocation, kindOperation, kindJob} {
		found[k] = slices.DeleteFunc(found[k], func(s *structpb.Struct) bool {
			owner := controllerOf(s)
			another := composedAs(s, v.ID) == "" || (owner != "" && owner != xr.Meta.UID)
			if another && k == kindAllocation && labelOf(s, v1beta1.LabelPool) != "" {
				others = append(others, s)
			}
			return another
		})
	}
	if len(referenced[kindAllocation])+len(found[kindAllocation]) == 0 {
		v.Namesakes = objects(merge[unbounded.Allocation](nil, others, r.now))
		v.NamesakeNodes = namesakeNodes(req, n, v)
	}
	// Anyone who may create a Job in some namespace can give it the pool's labels,
	// and a drain Job is taken as proof that its machine is to leave.
	found[kindJob] = slices.DeleteFunc(found[kindJob], func(s *structpb.Struct) bool {
		return metaString(s, "namespace") != v.Spec.DrainJob.Namespace
	})
	v.Classes = objects(merge[unbounded.Class](nil, found[kindClass], r.now))
	v.Credentials = objects(merge[unbounded.Credential](nil, found[kindCredential], r.now))
	v.Allocations = merge[unbounded.Allocation](referenced[kindAllocation], found[kindAllocation], r.now)
	v.Operations = merge[unbounded.Operation](referenced[kindOperation], found[kindOperation], r.now)
	v.Jobs = merge[kube.Job](referenced[kindJob], found[kindJob], r.now)
	v.Nodes = merge[kube.Node](referenced[kindNode], found[kindNode], r.now)
	hideUnlisted(v.Allocations, func(a *unbounded.Allocation) { a.Status = unbounded.AllocationStatus{} })
	hideUnlisted(v.Operations, func(o *unbounded.Operation) { o.Status = unbounded.OperationStatus{} })
	hideUnlisted(v.Jobs, func(j *kube.Job) { j.Status = kube.JobStatus{} })
	return v, n
}

// namesakeNodes requires the Nodes of an earlier pool whose allocations have lost their status.
// That alone depends on an answer, and so takes one more call.
func namesakeNodes(req *fnv1.RunFunctionRequest, n needs, v *view.View) []*kube.Node {
	more := needs{}
	for _, a := range v.Namesakes {
		if a.Status.ProviderID == "" {
			more.byLabels(kindNode, map[string]string{v1beta1.LabelPool: a.Meta.Labels[v1beta1.LabelPool]})
		}
	}
	maps.Copy(n, more)
	found, _ := more.answers(req)
	return objects(merge[kube.Node](nil, found[kindNode], v.Now))
}

func require(v *view.View, allocations []*structpb.Struct) needs {
	n := needs{}
	n.byLabels(kindCredential, nil)
	for _, k := range []kind{kindAllocation, kindOperation, kindJob, kindNode} {
		n.byLabels(k, map[string]string{v1beta1.LabelPool: v.ID})
	}

	if len(allocations) == 0 {
		// Only then, since the pool's own would be sent once more for each. Crossplane's
		// label finds those of a release that did not set ours.
		for _, key := range []string{v1beta1.LabelPoolName, labelComposite} {
			n.byLabels(kindAllocation, map[string]string{key: stored.NameLabel(v.Consumer.Name)})
		}
	}

	classes := v.Spec.Policy.Classes
	everyClass := slices.ContainsFunc(classes, func(s placement.Selector) bool { return s.Name == "" && len(s.MatchLabels) == 0 })
	labelled := false
	for _, s := range classes {
		switch {
		case everyClass:
			n.byLabels(kindClass, nil)
		case s.Name != "":
			n.byName(kindClass, s.Name)
		default:
			n.byLabels(kindClass, s.MatchLabels)
			labelled = true
		}
	}

	inUse := map[string]bool{}
	for _, a := range allocations {
		// Only its name tells a class that lost a label from one that is missing.
		if class := tree.Text(a, "spec", "classRef", "name"); labelled && class != "" && !inUse[class] {
			inUse[class] = true
			n.byName(kindClass, class)
		}
		record := tree.Text(a, "metadata", "annotations", v1beta1.AnnotationRecord)
		if !stored.MissesNode(record) {
			continue
		}
		named := func(ref string) string { return tree.Text(a, "status", ref, "name") }
		if node := cmp.Or(named("nodeRef"), named("machineRef")); node != "" {
			n.byName(kindNode, node)
		}
	}
	return n
}
