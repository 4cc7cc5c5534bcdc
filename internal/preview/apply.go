package preview

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/tree"
)

// lastApplied returns the object as kubectl apply last sent it, or nil.
func lastApplied(live *structpb.Struct) *structpb.Struct {
	last := &structpb.Struct{}
	if last.UnmarshalJSON([]byte(tree.Text(live, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"))) != nil {
		return nil
	}
	return last
}

// merged returns a part of a live object as kubectl apply of the edit would leave it. A field
// that was set in some other way, such as by kubectl scale, stays unless the edit has it too.
func merged(live, edit *structpb.Struct, path ...string) *structpb.Struct {
	next := tree.Sub(edit, path...)
	return tree.Patch(tree.Patch(tree.Sub(live, path...), removals(tree.Sub(lastApplied(live), path...), next)), next)
}

// applied returns an edit of a pool with the spec that would come of it. Where it is not
// known what was applied before, the edit is all of the spec but for a size that it lacks.
func applied(edit, live *structpb.Struct) *structpb.Struct {
	spec := tree.Sub(edit, "spec")
	if lastApplied(live) != nil {
		spec = merged(live, edit, "spec")
	} else if tree.Get(spec, "replicas") == nil && tree.Get(spec, "capacity") == nil && tree.Get(spec, "autoscaling") == nil {
		spec = tree.With(spec, tree.Get(live, "spec", "replicas"), "replicas")
	}
	return tree.With(edit, structpb.NewStructValue(spec), "spec")
}

// removals returns the merge patch that removes what last has and next lacks.
func removals(last, next *structpb.Struct) (patch *structpb.Struct) {
	for name, v := range last.GetFields() {
		if tree.Get(next, name) == nil {
			patch = tree.With(patch, structpb.NewNullValue(), name)
		} else if inner := removals(v.GetStructValue(), tree.Sub(next, name)); inner != nil {
			patch = tree.With(patch, structpb.NewStructValue(inner), name)
		}
	}
	return patch
}
