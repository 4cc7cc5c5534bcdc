package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/sandbox/tree"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// succeed plays the rest of the cluster at its best: whatever the pool is
// waiting for happens at once. What had already failed stays failed.
func (c *cluster) succeed(status *v1beta1.MachinePoolStatus) {
	for _, m := range status.Machines {
		// Only the function can tell a Node that is not ready yet from one that
		// is not ready any more.
		if o := c.objects.get(unbounded.KindAllocation, m.Name); o != nil && m.Phase == "Joining" && !c.launched[m.Name] {
			c.launch(o, decode[unbounded.Allocation](o.body))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.composed)) {
		o := c.latest(c.composed[name])
		switch {
		case c.served[name] == o:
		case o.kind == unbounded.KindAllocation:
			c.serve(o)
		case o.kind == unbounded.KindOperation:
			c.operate(o)
		case o.kind == kube.KindJob:
			c.runJob(o)
		}
		c.served[name] = o
	}
}

func (c *cluster) serve(o *object) {
	a := decode[unbounded.Allocation](o.body)
	if _, held := a.Hold(); held || a.Released() {
		return
	}
	switch {
	case a.Spec.Lifecycle == unbounded.LifecycleReleased:
		c.write(o, c.withCondition(o.body, unbounded.ConditionReleased))
	case a.Meta.Flag(v1beta1.AnnotationDrainRequested):
		c.cordon(a.Status.NodeRef.Name, true)
		c.write(o, tree.With(o.body, text("true"), "metadata", "annotations", v1beta1.AnnotationDrained))
	case a.Meta.Flag(v1beta1.AnnotationDrained):
		c.cordon(a.Status.NodeRef.Name, false)
		c.write(o, tree.With(o.body, nil, "metadata", "annotations", v1beta1.AnnotationDrained))
	case a.Status.NodeRef.Name == "" && a.Status.FailureReason == "" && !a.Meta.Deleting():
		c.launch(o, a)
	}
}

// launch gives an allocation its host and a Node that is ready.
func (c *cluster) launch(o *object, a *unbounded.Allocation) {
	if a.Status.Snapshot == nil {
		class, offering := c.listed(a)
		if offering == nil {
			return
		}
		a.Status.Snapshot = &unbounded.Snapshot{
			ClassGeneration: class.Meta.Generation, ClassRevision: class.Status.ResolvedRevision,
			Provider: class.Spec.Provider, SiteName: class.Spec.SiteRef.Name, Offering: *offering,
		}
	}
	c.launched[o.name] = true
	name := cmp.Or(a.Status.NodeRef.Name, "ub-"+strings.ReplaceAll(a.Meta.UID, "-", ""))
	a.Status.ProviderID = cmp.Or(a.Status.ProviderID, "unbounded:///machineallocations/"+a.Meta.UID)
	a.Status.MachineRef, a.Status.NodeRef = unbounded.Ref{Name: name}, unbounded.Ref{Name: name, UID: uidFor(name)}
	a.Status.Conditions = nil
	body := tree.With(o.body, structpb.NewStructValue(structs.Encode(a.Status)), "status")
	c.write(o, c.withCondition(c.withCondition(body, unbounded.ConditionAllocated), unbounded.ConditionRegistered))

	offering := &a.Status.Snapshot.Offering
	node := kube.Node{
		Meta:   unbounded.Meta{Name: name, UID: uidFor(name), CreationTimestamp: c.now, Labels: map[string]string{}},
		Spec:   kube.NodeSpec{ProviderID: a.Status.ProviderID},
		Status: kube.NodeStatus{Allocatable: offering.Capacity},
	}
	if t := a.Spec.NodeTemplate; t != nil {
		maps.Copy(node.Meta.Labels, t.Labels)
		node.Spec.Taints = t.Taints
	}
	maps.Copy(node.Meta.Labels, offering.Labels)
	derived := tree.Texts(unbounded.LabelInstanceType, offering.InstanceType, unbounded.LabelZone, offering.Zone, unbounded.LabelCapacityType, offering.CapacityType)
	body = tree.Patch(structs.Encode(node), tree.With(tree.Texts("apiVersion", kube.NodeAPIVersion, "kind", kube.KindNode).GetStructValue(), derived, "metadata", "labels"))
	c.write(nil, c.withCondition(body, kube.ConditionReady))
}

// listed returns the allocation's offering as its class lists it now, or nil.
func (c *cluster) listed(a *unbounded.Allocation) (*unbounded.Class, *unbounded.Offering) {
	name := a.Meta.Annotations[v1beta1.AnnotationOffering]
	if a.Status.Snapshot != nil {
		name = a.Status.Snapshot.Offering.Name
	}
	class := c.classes[a.Spec.ClassRef.Name]
	if class == nil {
		return nil, nil
	}
	for i := range class.Status.Offerings {
		if class.Status.Offerings[i].Name == name {
			return class, &class.Status.Offerings[i]
		}
	}
	return class, nil
}

// operate completes an operation, which leaves its machine's Node ready.
func (c *cluster) operate(o *object) {
	operation := decode[unbounded.Operation](o.body)
	if operation.Finished() {
		return
	}
	c.write(o, tree.With(o.body, tree.Texts("phase", unbounded.PhaseComplete, "completedAt", c.timestamp()), "status"))
	if node := c.objects.get(kube.KindNode, operation.Spec.MachineRef); node != nil {
		c.write(node, c.withCondition(node.body, kube.ConditionReady))
	}
}

// runJob completes a Job, and does to its Node what kubectl would.
func (c *cluster) runJob(o *object) {
	job := decode[kube.Job](o.body)
	if job.Finished() {
		return
	}
	for _, container := range job.Spec.Template.Spec.Containers {
		if args := container.Args; len(args) > 1 {
			c.cordon(args[1], args[0] == "drain")
		}
	}
	c.write(o, c.withCondition(tree.With(o.body, nil, "status"), kube.ConditionComplete))
}

func (c *cluster) cordon(name string, cordoned bool) {
	if node := c.objects.get(kube.KindNode, name); node != nil {
		c.write(node, tree.With(node.body, structpb.NewBoolValue(cordoned), "spec", "unschedulable"))
	}
}

// withCondition returns the object with a condition that has just turned True.
func (c *cluster) withCondition(body *structpb.Struct, conditionType string) *structpb.Struct {
	others := slices.DeleteFunc(slices.Clone(tree.Items(body, "status", "conditions")), func(v *structpb.Value) bool {
		return tree.Text(v.GetStructValue(), "type") == conditionType
	})
	condition := tree.Texts("type", conditionType, "status", unbounded.True, "reason", conditionType, "lastTransitionTime", c.timestamp())
	return tree.With(body, tree.List(append(others, condition)...), "status", "conditions")
}

// renewOfferings keeps the offerings that are valid now from expiring while the
// play runs, as their class's controller would. It returns the last expiry, if
// there are offerings and all have expired.
func (c *cluster) renewOfferings(until time.Time) (expired time.Time) {
	renewed := text(until.UTC().Format(time.RFC3339))
	valid := false
	c.classes = map[string]*unbounded.Class{}
	for _, o := range c.objects.list(unbounded.KindClass) {
		c.classes[o.name] = decode[unbounded.Class](o.body)
		offerings := slices.Clone(tree.Items(o.body, "status", "offerings"))
		for i, v := range offerings {
			expires, err := time.Parse(time.RFC3339, tree.Text(v.GetStructValue(), "validUntil"))
			switch {
			case err != nil:
			case expires.After(c.now):
				offerings[i], valid = structpb.NewStructValue(tree.With(v.GetStructValue(), renewed, "validUntil")), true
			case expires.After(expired):
				expired = expires
			}
		}
		if len(offerings) > 0 {
			c.write(o, tree.With(o.body, tree.List(offerings...), "status", "offerings"))
		}
	}
	if valid {
		return time.Time{}
	}
	return expired
}
