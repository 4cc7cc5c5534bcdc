package compose

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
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

// unrestored returns the allocations that a composite from a backup refers to, while none
// of them has been restored.
func (r *reading) unrestored(v *view.View) (missing []string) {
	// Without a status it has an identity of its own. With one, it has inherited another.
	own := stored.ID(v.Consumer.Name, v.Consumer.UID)
	copied := r.status.Selector == "" || (v.ID != own && r.status.ReadyReplicas > 0)
	if !copied || len(v.Awaited)+len(v.Allocations)+len(v.Namesakes) > 0 || v.Created.IsZero() {
		return nil
	}
	stem := own[:strings.LastIndex(own, "-")+1]
	for _, ref := range r.references {
		name := ref.GetStructValue().GetFields()["name"].GetStringValue()
		if kindOf(ref.GetStructValue()) == kindAllocation && strings.HasPrefix(name, stem) && stored.AllocationSeq(own, name) < 0 {
			missing = append(missing, name)
		}
	}
	return missing
}

// hideUnlisted clears the status of objects that no cache holds yet. Crossplane
// read those from the API server, so a later pass may see an older status, and
// no step may rest on one that can be taken back.
func hideUnlisted[T any](seen []view.Seen[T], hide func(*T)) {
	for _, s := range seen {
		if !s.Listed {
			hide(s.Object)
		}
	}
}

// poolID prefers the identity that the pool has been using. A composite that is
// restored from a backup has a new UID, and must still find its machines.
func (r *reading) poolID(observed map[string]*fnv1.Resource) string {
	id := stored.ID(r.composite.Meta.Name, r.composite.Meta.UID)
	stem := id[:strings.LastIndex(id, "-")+1]
	inherited := ""
	for name, o := range observed {
		s := o.GetResource()
		label := labelOf(s, v1beta1.LabelPool)
		if kindOf(s) != kindAllocation || !strings.HasPrefix(label, stem) || stored.AllocationSeq(label, name) < 0 {
			continue
		}
		if label == id {
			return id
		}
		inherited = max(inherited, label)
	}
	if reported, _ := stored.ParseSelector(r.status.Selector); inherited == "" && strings.HasPrefix(reported, stem) {
		return reported
	}
	return cmp.Or(inherited, id)
}

// composedAs returns the composition resource name under which the pool would
// desire the object, or "" if it is not the pool's. It goes by names, since
// anyone can remove a label.
func composedAs(s *structpb.Struct, id string) string {
	name := metaString(s, "name")
	switch kindOf(s) {
	case kindAllocation:
		if stored.AllocationSeq(id, name) >= 0 {
			return name
		}
	case kindOperation, kindJob:
		if strings.HasPrefix(name, id+"-") {
			return name
		}
	case kindNode:
		if labelOf(s, v1beta1.LabelPool) == id {
			return stored.NodeResourceName(name)
		}
	}
	return ""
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
		if class := lookup(a, []string{"spec", "classRef", "name"}).GetStringValue(); labelled && class != "" && !inUse[class] {
			inUse[class] = true
			n.byName(kindClass, class)
		}
		record := lookup(a, []string{"metadata", "annotations", v1beta1.AnnotationRecord}).GetStringValue()
		if !stored.MissesNode(record) {
			continue
		}
		named := func(ref string) string { return lookup(a, []string{"status", ref, "name"}).GetStringValue() }
		if node := cmp.Or(named("nodeRef"), named("machineRef")); node != "" {
			n.byName(kindNode, node)
		}
	}
	return n
}

// merge decodes the newest copy of each object, and sorts them by name.
func merge[T any](referenced, listed []*structpb.Struct, now time.Time) []view.Seen[T] {
	type copies struct {
		name, namespace    string
		newest             *structpb.Struct
		referenced, listed bool
	}
	all := make([]copies, 0, max(len(referenced), len(listed)))
	index := make(map[[2]string]int, cap(all))
	for i, s := range slices.Concat(referenced, listed) {
		key := [2]string{metaString(s, "name"), metaString(s, "namespace")}
		at, known := index[key]
		if !known {
			at, index[key] = len(all), len(all)
			all = append(all, copies{name: key[0], namespace: key[1], newest: s})
		}
		c := &all[at]
		if c.newest != s && versionOf(s) > versionOf(c.newest) {
			c.newest = s
		}
		c.referenced, c.listed = c.referenced || i < len(referenced), c.listed || i >= len(referenced)
	}
	all = slices.DeleteFunc(all, func(c copies) bool { return c.name == "" })
	slices.SortFunc(all, func(a, b copies) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.namespace, b.namespace))
	})

	decoded, seen := make([]T, len(all)), make([]view.Seen[T], len(all))
	for i, c := range all {
		// One bad field must not cost the pool the object.
		_ = structs.Decode(c.newest, &decoded[i])
		seen[i] = view.Seen[T]{Object: &decoded[i], Referenced: c.referenced, Listed: c.listed || olderThanLag(c.newest, now)}
	}
	return seen
}

// olderThanLag reports whether every cache has had time to learn of the object.
// If none lists it even so, it has lost its label.
func olderThanLag(s *structpb.Struct, now time.Time) bool {
	created, _ := time.Parse(time.RFC3339, metaString(s, "creationTimestamp"))
	return now.Sub(created) > view.CacheLag
}

func objects[T any](seen []view.Seen[T]) []*T {
	objects := make([]*T, len(seen))
	for i, s := range seen {
		objects[i] = s.Object
	}
	return objects
}

func metaString(s *structpb.Struct, name string) string {
	return lookup(s, []string{"metadata", name}).GetStringValue()
}

func labelOf(s *structpb.Struct, key string) string {
	return lookup(s, []string{"metadata", "labels", key}).GetStringValue()
}

func versionOf(s *structpb.Struct) uint64 {
	version, _ := strconv.ParseUint(metaString(s, "resourceVersion"), 10, 64)
	return version
}

func controllerOf(s *structpb.Struct) string {
	for _, owner := range lookup(s, []string{"metadata", "ownerReferences"}).GetListValue().GetValues() {
		if fields := owner.GetStructValue().GetFields(); fields["controller"].GetBoolValue() {
			return fields["uid"].GetStringValue()
		}
	}
	return ""
}
