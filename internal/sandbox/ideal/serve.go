package ideal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Serve does at once whatever an allocation, an operation or a Job waits for.
// What had already failed stays failed.
func (c *Cluster) Serve(key crossplane.Key) {
	switch o := c.Get(key); {
	case o == nil:
	case o.Kind == unbounded.KindAllocation:
		c.allocate(o)
	case o.Kind == unbounded.KindOperation:
		c.operate(o)
	case o.Kind == kube.KindJob:
		c.runJob(o)
	}
}

// allocate plays Unbounded, and whoever answers an External drain.
func (c *Cluster) allocate(o *crossplane.Object) {
	a := Read[unbounded.Allocation](o)
	if _, held := a.Hold(); held || a.Released() {
		return
	}
	switch {
	case a.Spec.Lifecycle == unbounded.LifecycleReleased:
		c.Put(c.withCondition(o.Body, unbounded.ConditionReleased))
	case a.Meta.Flag(v1beta1.AnnotationDrainRequested):
		c.cordon(a.Status.NodeRef.Name, true)
		c.Put(tree.With(o.Body, structpb.NewStringValue("true"), "metadata", "annotations", v1beta1.AnnotationDrained))
	case a.Meta.Flag(v1beta1.AnnotationDrained):
		c.cordon(a.Status.NodeRef.Name, false)
		c.Put(tree.With(o.Body, nil, "metadata", "annotations", v1beta1.AnnotationDrained))
	case a.Status.NodeRef.Name == "" && a.Status.FailureReason == "" && !a.Meta.Deleting():
		c.Launch(o)
	}
}

// Launch gives an allocation its host and a Node that is ready, in place of any
// Node that it has. It does nothing if the class no longer lists the offering.
func (c *Cluster) Launch(o *crossplane.Object) {
	a := Read[unbounded.Allocation](o)
	status := a.Status
	if status.Snapshot == nil {
		class, offering := c.Listed(a)
		if offering == nil {
			return
		}
		status.Snapshot = &unbounded.Snapshot{
			ClassGeneration: class.Meta.Generation, ClassRevision: class.Status.ResolvedRevision,
			Provider: class.Spec.Provider, SiteName: class.Spec.SiteRef.Name, Offering: *offering,
		}
	}
	name := cmp.Or(status.NodeRef.Name, "ub-"+strings.ReplaceAll(o.UID, "-", ""))
	status.ProviderID = cmp.Or(status.ProviderID, "unbounded:///machineallocations/"+o.UID)
	status.MachineRef, status.NodeRef = unbounded.Ref{Name: name}, unbounded.Ref{Name: name, UID: UID(name)}
	status.Conditions = nil
	body := tree.With(o.Body, structpb.NewStructValue(structs.Encode(status)), "status")
	c.Put(c.withCondition(c.withCondition(body, unbounded.ConditionAllocated), unbounded.ConditionRegistered))

	offering := &status.Snapshot.Offering
	node := kube.Node{
		Meta:   unbounded.Meta{Name: name, UID: UID(name), CreationTimestamp: c.Now, Labels: map[string]string{}},
		Spec:   kube.NodeSpec{ProviderID: status.ProviderID},
		Status: kube.NodeStatus{Allocatable: offering.Capacity},
	}
	if t := a.Spec.NodeTemplate; t != nil {
		maps.Copy(node.Meta.Labels, t.Labels)
		node.Spec.Taints = t.Taints
	}
	maps.Copy(node.Meta.Labels, offering.Labels)
	derived := tree.Texts(unbounded.LabelInstanceType, offering.InstanceType, unbounded.LabelZone, offering.Zone, unbounded.LabelCapacityType, offering.CapacityType)
	body = tree.Patch(structs.Encode(node), tree.With(tree.Texts("apiVersion", kube.NodeAPIVersion, "kind", kube.KindNode).GetStructValue(), derived, "metadata", "labels"))
	c.Put(c.withCondition(body, kube.ConditionReady))
}

// Listed returns an allocation's class, and its offering as the class lists it
// now. Either may be nil.
func (c *Cluster) Listed(a *unbounded.Allocation) (*unbounded.Class, *unbounded.Offering) {
	name := a.Meta.Annotations[v1beta1.AnnotationOffering]
	if a.Status.Snapshot != nil {
		name = a.Status.Snapshot.Offering.Name
	}
	o := c.Get(crossplane.Key{Kind: unbounded.KindClass, Name: a.Spec.ClassRef.Name})
	if o == nil {
		return nil, nil
	}
	class := Read[unbounded.Class](o)
	for i := range class.Status.Offerings {
		if class.Status.Offerings[i].Name == name {
			return class, &class.Status.Offerings[i]
		}
	}
	return class, nil
}

// operate completes an operation, which leaves its machine's Node ready.
func (c *Cluster) operate(o *crossplane.Object) {
	operation := Read[unbounded.Operation](o)
	if operation.Finished() {
		return
	}
	c.Put(tree.With(o.Body, tree.Texts("phase", unbounded.PhaseComplete, "completedAt", c.timestamp()), "status"))
	if node := c.node(operation.Spec.MachineRef); node != nil {
		c.Put(c.withCondition(node.Body, kube.ConditionReady))
	}
}

// runJob completes a Job, and does what its kubectl would to a Node with no pods.
func (c *Cluster) runJob(o *crossplane.Object) {
	job := Read[kube.Job](o)
	if job.Finished() {
		return
	}
	pod := job.Spec.Template.Spec
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		switch args := container.Args; {
		case len(args) > 3 && args[0] == "annotate":
			if node := c.node(args[2]); node != nil {
				key, value, _ := strings.Cut(args[len(args)-1], "=")
				c.Put(tree.With(node.Body, structpb.NewStringValue(value), "metadata", "annotations", key))
			}
		case len(args) > 1:
			c.cordon(args[1], args[0] == "drain")
		}
	}
	c.Put(c.withCondition(tree.With(o.Body, nil, "status"), kube.ConditionComplete))
}

func (c *Cluster) node(name string) *crossplane.Object {
	return c.Get(crossplane.Key{Kind: kube.KindNode, Name: name})
}

func (c *Cluster) cordon(name string, cordoned bool) {
	if node := c.node(name); node != nil {
		c.Put(tree.With(node.Body, structpb.NewBoolValue(cordoned), "spec", "unschedulable"))
	}
}

// withCondition returns the object with a condition that has just turned True.
func (c *Cluster) withCondition(body *structpb.Struct, conditionType string) *structpb.Struct {
	others := slices.DeleteFunc(slices.Clone(tree.Items(body, "status", "conditions")), func(v *structpb.Value) bool {
		return tree.Text(v.GetStructValue(), "type") == conditionType
	})
	condition := tree.Texts("type", conditionType, "status", unbounded.True, "reason", conditionType, "lastTransitionTime", c.timestamp())
	return tree.With(body, tree.List(append(others, condition)...), "status", "conditions")
}
