// Package structs converts between Go values and protobuf Structs, as
// encoding/json would by way of text, but directly.
//
// It follows json tags, with omitempty, omitzero and embedded structs. Names
// match exactly, as they do in Kubernetes. Each type is inspected once.
package structs

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// MaxDepth is how many objects and lists deep a value may lie.
const MaxDepth = 100

// A form is a way of converting a type.
type form uint8

const (
	formJSON form = iota // Whatever has no form of its own goes through encoding/json.
	formString
	formBool
	formInt
	formUint
	formFloat
	formTime
	formMetaTime
	formIntOrString
	formQuantity
	formPointer
	formSlice
	formMap
	formStringMap
	formStruct
	formAny
)

// A plan says how to convert one type.
type plan struct {
	typ     reflect.Type
	form    form
	elem    *plan    // Of a pointer, slice or map.
	members []member // Of a struct.
	names   []string // Of the members, sorted.
}

// A member is a struct's field, or a field of a struct that it embeds.
type member struct {
	name      string
	index     []int
	plan      *plan
	omitEmpty bool
	omitZero  bool
	hasIsZero bool
}

type zeroer interface{ IsZero() bool }

var plans sync.Map // reflect.Type to *plan.

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan) //nolint:forcetypeassert // The map holds nothing else.
	}
	p := build(t, map[reflect.Type]*plan{})
	plans.Store(t, p)
	return p
}

// build plans a type. Seen lets a type refer to itself.
func build(t reflect.Type, seen map[reflect.Type]*plan) *plan {
	if p, ok := seen[t]; ok {
		return p
	}
	p := &plan{typ: t, form: formOf(t)}
	seen[t] = p
	switch p.form { //nolint:exhaustive // The other forms have no parts.
	case formPointer, formSlice, formMap, formStringMap:
		p.elem = build(t.Elem(), seen)
	case formStruct:
		p.members = unshadowed(membersOf(t, nil, seen))
		for _, m := range p.members {
			p.names = append(p.names, m.name)
		}
		slices.Sort(p.names)
	}
	return p
}

var namedForms = map[reflect.Type]form{
	reflect.TypeFor[time.Time]():          formTime,
	reflect.TypeFor[metav1.Time]():        formMetaTime,
	reflect.TypeFor[intstr.IntOrString](): formIntOrString,
	reflect.TypeFor[resource.Quantity]():  formQuantity,
	reflect.TypeFor[any]():                formAny,
}

var kindForms = map[reflect.Kind]form{
	reflect.String: formString, reflect.Bool: formBool,
	reflect.Int: formInt, reflect.Int8: formInt, reflect.Int16: formInt, reflect.Int32: formInt, reflect.Int64: formInt,
	reflect.Uint: formUint, reflect.Uint8: formUint, reflect.Uint16: formUint, reflect.Uint32: formUint, reflect.Uint64: formUint,
	reflect.Float32: formFloat, reflect.Float64: formFloat,
	reflect.Pointer: formPointer, reflect.Slice: formSlice, reflect.Map: formMap, reflect.Struct: formStruct,
}

func formOf(t reflect.Type) form {
	if f, ok := namedForms[t]; ok {
		return f
	}
	f := kindForms[t.Kind()]
	switch {
	case convertsItself(t),
		f == formSlice && t.Elem().Kind() == reflect.Uint8,
		f == formMap && t.Key().Kind() != reflect.String:
		return formJSON
	case f == formMap && t.AssignableTo(reflect.TypeFor[map[string]string]()):
		return formStringMap
	}
	return f
}

func convertsItself(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler](),
		reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
	}, reflect.PointerTo(t).Implements)
}

func membersOf(t reflect.Type, prefix []int, seen map[reflect.Type]*plan) []member {
	var members []member
	for i := range t.NumField() {
		f := t.Field(i)
		tag := f.Tag.Get("json")
		options := strings.Split(tag, ",")
		name, index := options[0], append(slices.Clone(prefix), i)
		switch {
		case tag == "-":
			continue
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			members = append(members, membersOf(f.Type, index, seen)...)
			continue
		case !f.IsExported():
			continue
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct:
			members = append(members, membersOf(f.Type.Elem(), index, seen)...)
			continue
		case name == "":
			name = f.Name
		}
		members = append(members, member{
			name:      name,
			index:     index,
			plan:      build(f.Type, seen),
			omitEmpty: slices.Contains(options[1:], "omitempty"),
			omitZero:  slices.Contains(options[1:], "omitzero"),
			hasIsZero: reflect.PointerTo(f.Type).Implements(reflect.TypeFor[zeroer]()),
		})
	}
	return members
}

// unshadowed drops the members that a less deeply embedded one hides.
func unshadowed(members []member) []member {
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		return slices.ContainsFunc(members, func(o member) bool { return o.name == m.name && len(o.index) < len(m.index) })
	})
}

// pointerTo returns the address of a value, or of a copy if it has none.
func pointerTo(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.Interface()
}
