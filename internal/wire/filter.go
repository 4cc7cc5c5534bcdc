package wire

import (
	"reflect"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// typeMeta is read from every object, to tell its kind.
type typeMeta struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// kinds gives the type into which the function decodes each kind. A field that
// is added to one of these types is kept from then on.
var kinds = map[typeMeta]reflect.Type{
	{unbounded.APIVersion, unbounded.KindAllocation}: reflect.TypeFor[unbounded.Allocation](),
	{unbounded.APIVersion, unbounded.KindClass}:      reflect.TypeFor[unbounded.Class](),
	{unbounded.APIVersion, unbounded.KindCredential}: reflect.TypeFor[unbounded.Credential](),
	{unbounded.APIVersion, unbounded.KindOperation}:  reflect.TypeFor[unbounded.Operation](),
	{kube.NodeAPIVersion, kube.KindNode}:             reflect.TypeFor[kube.Node](),
	{kube.JobAPIVersion, kube.KindJob}:               reflect.TypeFor[kube.Job](),

	{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}:           reflect.TypeFor[definition](),
	{"apiextensions.crossplane.io/v1", "CompositeResourceDefinition"}: reflect.TypeFor[definition](),
}

// A definition is what a tenant reads of a CRD or an XRD.
type definition struct {
	Meta   unbounded.Meta `json:"metadata"`
	Status struct {
		Conditions unbounded.Conditions `json:"conditions"`
	} `json:"status"`
}

// A filter says which fields to keep of an object, or of each object in a list.
// A nil filter drops the field that it is given for.
type filter struct {
	fields map[string]*filter
	rest   *filter // For the fields that are not listed.
}

func (f *filter) of(name []byte) *filter {
	if inner, ok := f.fields[string(name)]; ok {
		return inner
	}
	return f.rest
}

var everything = func() *filter {
	f := &filter{}
	f.rest = f
	return f
}()

// The pool may lie anywhere in a composite, so all of it is kept but the bulk of its
// managedFields. That it has any shows that an API server stores it.
var compositeFilter = &filter{rest: everything, fields: map[string]*filter{
	"metadata": {rest: everything, fields: map[string]*filter{
		"managedFields": {fields: map[string]*filter{"manager": everything}},
	}},
}}

var kindFilters = func() map[typeMeta]*filter {
	filters := make(map[typeMeta]*filter, len(kinds))
	for kind, t := range kinds {
		filters[kind] = filterOf(structs.ShapeOf(t, reflect.TypeFor[typeMeta]()))
	}
	return filters
}()

func filterOf(shape structs.Shape) *filter {
	if shape == nil {
		return everything
	}
	f := &filter{fields: make(map[string]*filter, len(shape))}
	for name, inner := range shape {
		f.fields[name] = filterOf(inner)
	}
	return f
}

// filterByKind picks the filter for an encoded Struct.
func filterByKind(object []byte) *filter {
	var apiVersion, kind []byte
	for len(object) > 0 {
		name, value, rest, ok := cutEntry(object)
		if !ok {
			return everything
		}
		switch string(name) {
		case "apiVersion":
			apiVersion, _, _ = cut(value, tagString)
		case "kind":
			kind, _, _ = cut(value, tagString)
		}
		object = rest
	}
	if f, ok := kindFilters[typeMeta{string(apiVersion), string(kind)}]; ok {
		return f
	}
	return everything
}
