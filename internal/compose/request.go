package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/request"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// noUID stands in for the UID of a composite that is only being rendered.
const noUID = "00000000-0000-0000-0000-000000000000"

// A reading is what a request says before any required resource is looked at.
type reading struct {
	now        time.Time
	composite  composite
	spec       *view.Spec
	status     v1beta1.MachinePoolStatus
	statusPath []string
	// These are the view's.
	generationKept, expiryKept, rolloutKept bool
	// references are the composite's resourceRefs.
	references []*structpb.Value
}

// composite is the part of a composite that is the same for every XRD.
type composite struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Meta       unbounded.Meta `json:"metadata"`
	Status     struct {
		Conditions unbounded.Conditions `json:"conditions"`
	} `json:"status"`
}

func (c *composite) group() string {
	group, _, _ := strings.Cut(c.APIVersion, "/")
	return group
}

// read lists every fault of the request, not only the first.
func read(req *fnv1.RunFunctionRequest, now time.Time) (*reading, field.ErrorList) {
	r := &reading{now: now}
	xr := req.GetObserved().GetComposite().GetResource()
	// What Crossplane and the function wrote is read as far as it can be.
	_ = structs.Decode(xr, &r.composite)

	in, errs := request.ReadInput(req.GetInput())
	errs = slices.Concat(errs, r.checkComposite(req), r.readClock(req.GetContext()))
	r.statusPath = in.StatusPath
	status := tree.Get(xr, in.StatusPath...).GetStructValue()
	_ = structs.Decode(status, &r.status)
	// An API server refuses the whole status for one field that the XRD lacks, and no condition
	// says so. An XRD shows by a default that it has this one, which an earlier release's did not.
	unstored := tree.Get(xr, "metadata", "managedFields") == nil
	r.generationKept = status.GetFields()["observedGeneration"] != nil || (unstored && r.composite.group() == v1beta1.Group)
	asks := func(path ...string) bool { return tree.Get(xr, slices.Concat(in.SpecPath, path)...) != nil }
	r.expiryKept, r.rolloutKept = r.generationKept || asks("lifetime"), r.generationKept || asks("disruption", "rollout")
	r.references = cmp.Or(tree.Get(xr, "spec", "crossplane", "resourceRefs"), tree.Get(xr, "spec", "resourceRefs")).GetListValue().GetValues()

	var specErrs field.ErrorList
	switch {
	case in.SpecContextKey != "":
		path := field.NewPath("context").Key(in.SpecContextKey)
		r.spec, specErrs = in.ReadSpec(req.GetContext().GetFields()[in.SpecContextKey], path, false)
	case len(in.SpecPath) > 0:
		shipped := r.composite.group() == v1beta1.Group
		r.spec, specErrs = in.ReadSpec(tree.Get(xr, in.SpecPath...), field.NewPath(in.SpecPath[0], in.SpecPath[1:]...), shipped)
	}
	r.underTenant()
	return r, append(errs, specErrs...)
}

func (r *reading) checkComposite(req *fnv1.RunFunctionRequest) field.ErrorList {
	var errs field.ErrorList
	meta, path := &r.composite.Meta, field.NewPath("metadata")
	if meta.UID == "" {
		meta.UID = noUID
	}
	if len(validation.IsDNS1123Subdomain(meta.Name)) > 0 {
		errs = append(errs, field.Invalid(path.Child("name"), text.Clip(meta.Name, 64),
			"must be lower-case letters, digits, - and ., since machines are named after it"))
	}
	if meta.Namespace != "" {
		errs = append(errs, field.Forbidden(path.Child("namespace"),
			"a namespaced composite cannot compose MachineAllocations, which are cluster-scoped; give the XRD scope Cluster, or use a claim"))
	}
	if holdsPool(tree.Sub(req.GetDesired().GetComposite().GetResource(), "status")) {
		errs = append(errs, field.Forbidden(field.NewPath("pipeline"),
			"a composite holds one pool, and an earlier step already runs this function; for several pools, compose MachinePools"))
	}
	return errs
}

// holdsPool reports whether this function has written a pool's status anywhere
// in the object.
func holdsPool(s *structpb.Struct) bool {
	fields := s.GetFields()
	if _, ok := stored.ParseSelector(fields["selector"].GetStringValue()); ok && fields["terminatingReplicas"] != nil {
		return true
	}
	for v := range maps.Values(fields) {
		if holdsPool(v.GetStructValue()) {
			return true
		}
	}
	return false
}

func (r *reading) readClock(context *structpb.Struct) field.ErrorList {
	v, ok := context.GetFields()[v1beta1.ContextKeyNow]
	if !ok {
		return nil
	}
	now, err := time.Parse(time.RFC3339, v.GetStringValue())
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("context").Key(v1beta1.ContextKeyNow),
			text.Clip(v.GetStringValue(), 64), "must be a time in RFC 3339, such as 2026-01-02T15:04:05Z")}
	}
	r.now = now
	return nil
}
