package request

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"k8s.io/utils/ptr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/text"
)

const maxTargets = 8

var (
	specFields = structs.ShapeOf(reflect.TypeFor[v1beta1.MachinePoolSpec]())
	// crossplaneFields are those that Crossplane adds to a composite's spec.
	crossplaneFields = []string{
		"crossplane", "claimRef", "compositionRef", "compositionRevisionRef", "compositionRevisionSelector", "compositionSelector",
		"compositionUpdatePolicy", "environmentConfigRefs", "publishConnectionDetailsTo", "resourceRefs", "writeConnectionSecretToRef",
	}
)

// Own returns a copy of a composite's spec without Crossplane's fields.
func Own(spec *structpb.Struct) *structpb.Struct {
	own := &structpb.Struct{Fields: maps.Clone(spec.GetFields())}
	maps.DeleteFunc(own.GetFields(), func(name string, _ *structpb.Value) bool { return slices.Contains(crossplaneFields, name) })
	return own
}

// ReadSpec reads the request that lies at path, over the Input's defaults.
//
// An object that is not exclusively the pool's may hold other fields beside the
// pool's. Within the pool's fields, an unknown one is always a fault.
func (in *Input) ReadSpec(v *structpb.Value, path *field.Path, exclusive bool) (*view.Spec, field.ErrorList) {
	written := v.GetStructValue()
	if written == nil {
		return nil, field.ErrorList{field.Required(path, "an object with classes, and with replicas, capacity or autoscaling")}
	}
	own := Own(written)
	maps.DeleteFunc(own.GetFields(), func(name string, _ *structpb.Value) bool {
		_, known := specFields[name]
		return !known && !exclusive
	})
	defaults := &structpb.Struct{Fields: maps.Clone(in.defaults.GetFields())}
	// A size is refused there, and must not stand in for a missing one here.
	delete(defaults.GetFields(), "replicas")
	delete(defaults.GetFields(), "capacity")
	delete(defaults.GetFields(), "autoscaling")

	var raw v1beta1.MachinePoolSpec
	c := &checker{unreadable: structs.DecodeStrict(Overlay(defaults, own), &raw, path)}
	spec := &view.Spec{MaxReplicas: in.maxReplicas, DrainJob: in.drainJob}
	if raw.Autoscaling != nil {
		c.autoscaling(path, &raw, spec)
	} else {
		spec.Target = c.target(path, &raw, written)
	}
	if len(raw.Classes) == 0 {
		c.add(field.Required(path.Child("classes"), "at least one entry with name, matchLabels or query"+misspelt("classes", written)))
	}
	c.settings(path, &raw.Settings, spec)
	spec.Policy.Caps, spec.Policy.Prices = append(spec.Policy.Caps, in.caps...), in.prices

	inherited := func(e *field.Error) bool {
		there := defaultsPath.String() + strings.TrimPrefix(e.Field, path.String())
		return in.defaultFaults[[2]string{there, e.ErrorBody()}]
	}
	return spec, slices.DeleteFunc(c.all(), inherited)
}

// Overlay merges objects key by key. Anything else, a list included, replaces
// its default whole.
func Overlay(defaults, written *structpb.Struct) *structpb.Struct {
	if len(defaults.GetFields()) == 0 {
		return written
	}
	merged := &structpb.Struct{Fields: maps.Clone(defaults.GetFields())}
	for name, v := range written.GetFields() {
		switch v.GetKind().(type) {
		case nil, *structpb.Value_NullValue:
		case *structpb.Value_StructValue:
			merged.Fields[name] = structpb.NewStructValue(Overlay(merged.Fields[name].GetStructValue(), v.GetStructValue()))
		default:
			merged.Fields[name] = v
		}
	}
	return merged
}

// misspelt points to the field that was probably meant for a missing one.
func misspelt(missing string, written *structpb.Struct) string {
	if near := structs.Suggest(missing, slices.Collect(maps.Keys(written.GetFields()))); near != "" && near != missing {
		return fmt.Sprintf(" (is %q a misspelling of %q?)", near, missing)
	}
	return ""
}

func (c *checker) target(path *field.Path, raw *v1beta1.MachinePoolSpec, written *structpb.Struct) placement.Resources {
	at := path.Child("capacity")
	capacity := c.resources(at, raw.Capacity, maxTargets)
	for name, amount := range capacity {
		if amount == 0 {
			c.invalid(at.Key(name), "0", "must be more than zero; to empty the pool, set replicas to 0")
		}
	}
	replicas := c.atLeast(path.Child("replicas"), raw.Replicas, 0, 0)
	unreadable := func(e *field.Error) bool { return strings.HasPrefix(e.Field, at.String()) }
	switch {
	case raw.Replicas == nil && len(raw.Capacity) == 0 && !slices.ContainsFunc(c.unreadable, unreadable):
		c.add(field.Required(path.Child("replicas"), "a number of machines, unless capacity is given"+misspelt("replicas", written)+misspelt("capacity", written)+misspelt("autoscaling", written)))
	case raw.Replicas == nil:
		return capacity
	case replicas > 0 && len(raw.Capacity) > 0:
		c.add(field.Invalid(path.Child("replicas"), replicas, "with capacity, replicas may only be 0, which empties the pool"))
	}
	return placement.Resources{placement.Machines: int64(replicas)}
}

// settings fills in all of the spec but its size and the platform's part.
func (c *checker) settings(path *field.Path, raw *v1beta1.Settings, spec *view.Spec) {
	spec.Policy.Classes = c.selectors(path.Child("classes"), raw.Classes)
	c.limits(path.Child("limits"), valueOf(raw.Limits), spec)
	c.template(path.Child("template"), valueOf(raw.Template), spec)
	c.placement(path.Child("placement"), valueOf(raw.Placement), spec)
	spec.Lifetime = c.duration(path.Child("lifetime"), raw.Lifetime, time.Minute, 0)
	c.disruption(path.Child("disruption"), valueOf(raw.Disruption), spec)
	if spec.Within > 0 && spec.Within <= spec.MinReady {
		c.invalid(path.Child("placement", "allOrNothing", "within"), text.Duration(spec.Within), "must be longer than disruption.minReady, or all growth would be given back")
	}
	c.repair(path.Child("repair"), valueOf(raw.Repair), spec)
	spec.Operations = c.operations(path.Child("operations"), bounded(c, path.Child("operations"), raw.Operations, maxOperations))
	spec.DeletionPolicy = oneOf(c, path.Child("deletionPolicy"), raw.DeletionPolicy, v1beta1.DeletionProtect, v1beta1.DeletionReleaseWithoutDrain)
}

// limits keeps the platform's maxReplicas where that is the tighter.
func (c *checker) limits(path *field.Path, l v1beta1.PoolLimits, spec *view.Spec) {
	if l.MaxReplicas != nil {
		most := c.atLeast(path.Child("maxReplicas"), l.MaxReplicas, 0, 0)
		spec.MaxReplicas = new(min(most, ptr.Deref(spec.MaxReplicas, most)))
	}
	if l.Classes != nil && len(l.Classes) == 0 {
		c.add(field.Required(path.Child("classes"), "at least one entry; leave the field out to allow every class"))
	}
	spec.Policy.Allowed = c.selectors(path.Child("classes"), l.Classes)
}

func (c *checker) selectors(path *field.Path, written []v1beta1.ClassSelector) (all []placement.Selector) {
	for i, s := range bounded(c, path, written, maxItems) {
		all = append(all, c.selector(path.Index(i), s))
	}
	return all
}

func (c *checker) selector(path *field.Path, s v1beta1.ClassSelector) placement.Selector {
	if s.Name == "" && len(s.MatchLabels) == 0 && strings.TrimSpace(s.Query) == "" {
		c.add(field.Required(path, "name, matchLabels or query; an entry with none would select every class"))
	}
	if len(s.Name) > validation.LabelValueMaxLength {
		c.add(field.TooLong(path.Child("name"), "", validation.LabelValueMaxLength))
	} else if s.Name != "" {
		c.rule(path.Child("name"), s.Name, validation.IsDNS1123Subdomain)
	}
	c.labels(path.Child("matchLabels"), s.MatchLabels)
	return placement.Selector{Name: s.Name, MatchLabels: s.MatchLabels, Query: c.query(path.Child("query"), s.Query)}
}
