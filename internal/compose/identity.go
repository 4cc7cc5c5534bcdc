package compose

import (
	"cmp"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// unrestored returns the allocations that a composite from a backup refers to, while none
// of them has been restored.
func (r *reading) unrestored(v *view.View) (missing []string) {
	// Without a status it has an identity of its own. With one, it has inherited another.
	own := stored.ID(v.Consumer.Name, v.Consumer.UID)
	copied := r.status.Selector == "" || (v.ID != own && r.status.ReadyReplicas > 0)
	if !copied || len(v.Awaited)+len(v.Allocations)+len(v.Namesakes) > 0 || v.Created.IsZero() {
		return nil
	}
	stem := stored.Stem(own)
	for _, ref := range r.references {
		name := ref.GetStructValue().GetFields()["name"].GetStringValue()
		if kindOf(ref.GetStructValue()) == kindAllocation && strings.HasPrefix(name, stem) && stored.AllocationSeq(own, name) < 0 {
			missing = append(missing, name)
		}
	}
	return missing
}

// poolID prefers the identity that the pool has been using. A composite that is
// restored from a backup has a new UID, and must still find its machines.
func (r *reading) poolID(observed map[string]*fnv1.Resource) string {
	id := stored.ID(r.composite.Meta.Name, r.composite.Meta.UID)
	stem := stored.Stem(id)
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
