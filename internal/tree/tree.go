// Package tree reads, compares and edits protobuf Structs without changing
// them. An edit returns a new Struct that shares whatever it left alone, and
// the same Struct when it changed nothing, so versions of an object are cheap
// to keep and to tell apart.
package tree

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
)

// Get returns the value at a path, or nil.
func Get(s *structpb.Struct, path ...string) *structpb.Value {
	var v *structpb.Value
	for _, name := range path {
		v = s.GetFields()[name]
		s = v.GetStructValue()
	}
	return v
}

// Text returns the string at a path, or "".
func Text(s *structpb.Struct, path ...string) string { return Get(s, path...).GetStringValue() }

// Sub returns the Struct at a path, or nil.
func Sub(s *structpb.Struct, path ...string) *structpb.Struct {
	if len(path) == 0 {
		return s
	}
	return Get(s, path...).GetStructValue()
}

// Items returns the list at a path, or nil.
func Items(s *structpb.Struct, path ...string) []*structpb.Value {
	return Get(s, path...).GetListValue().GetValues()
}

// Texts makes an object of alternating keys and string values. It leaves out
// empty values.
func Texts(pairs ...string) *structpb.Value {
	fields := make(map[string]*structpb.Value, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			fields[pairs[i]] = structpb.NewStringValue(pairs[i+1])
		}
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}

// List makes a list.
func List(items ...*structpb.Value) *structpb.Value {
	return structpb.NewListValue(&structpb.ListValue{Values: items})
}

// With returns s with a value at a path. A nil value removes the field.
func With(s *structpb.Struct, v *structpb.Value, path ...string) *structpb.Struct {
	if Same(Get(s, path...), v) {
		return s
	}
	if len(path) > 1 {
		v = structpb.NewStructValue(With(Sub(s, path[0]), v, path[1:]...))
	}
	e := editor{from: s}
	e.set(path[0], v)
	return e.result()
}

// Equal reports whether two Structs hold the same fields.
func Equal(a, b *structpb.Struct) bool {
	return a == b || maps.EqualFunc(a.GetFields(), b.GetFields(), Same)
}

// Same reports whether two values are equal. It is proto.Equal without the
// reflection, which would take most of a simulation's time.
func Same(a, b *structpb.Value) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil {
		return false
	}
	switch x := a.GetKind().(type) {
	case *structpb.Value_StringValue:
		y, ok := b.GetKind().(*structpb.Value_StringValue)
		return ok && x.StringValue == y.StringValue
	case *structpb.Value_NumberValue:
		y, ok := b.GetKind().(*structpb.Value_NumberValue)
		return ok && x.NumberValue == y.NumberValue
	case *structpb.Value_BoolValue:
		y, ok := b.GetKind().(*structpb.Value_BoolValue)
		return ok && x.BoolValue == y.BoolValue
	case *structpb.Value_StructValue:
		y, ok := b.GetKind().(*structpb.Value_StructValue)
		return ok && Equal(x.StructValue, y.StructValue)
	case *structpb.Value_ListValue:
		y, ok := b.GetKind().(*structpb.Value_ListValue)
		return ok && slices.EqualFunc(x.ListValue.GetValues(), y.ListValue.GetValues(), Same)
	default:
		return isNull(b)
	}
}

func isNull(v *structpb.Value) bool {
	_, null := v.GetKind().(*structpb.Value_NullValue)
	return null || v.GetKind() == nil
}

// Patch returns s after a JSON merge patch (RFC 7386): objects merge key by
// key, null removes a field, and anything else replaces it.
func Patch(s, patch *structpb.Struct) *structpb.Struct {
	e := editor{from: s}
	for name, v := range patch.GetFields() {
		switch {
		case isNull(v):
			e.set(name, nil)
		case v.GetStructValue() != nil:
			e.setSub(name, Patch(Sub(s, name), v.GetStructValue()))
		default:
			e.set(name, v)
		}
	}
	return e.result()
}

// Apply returns s after a server-side apply of next by a manager that last
// applied previous. A field that the manager no longer sends is removed,
// unless someone else has changed it since, which made it theirs. Lists are
// atomic.
func Apply(s, previous, next *structpb.Struct) *structpb.Struct {
	e := editor{from: s}
	for name, old := range previous.GetFields() {
		current := s.GetFields()[name]
		switch {
		case next.GetFields()[name] != nil:
		case Same(current, old):
			e.set(name, nil)
		case old.GetStructValue() != nil && current.GetStructValue() != nil:
			e.setSub(name, Apply(current.GetStructValue(), old.GetStructValue(), nil))
		}
	}
	for name, v := range next.GetFields() {
		if current := Sub(s, name); current != nil && v.GetStructValue() != nil {
			e.setSub(name, Apply(current, Sub(previous, name), v.GetStructValue()))
			continue
		}
		e.set(name, v)
	}
	return e.result()
}

// An editor copies a Struct on its first real change.
type editor struct {
	from   *structpb.Struct
	fields map[string]*structpb.Value
}

func (e *editor) set(name string, v *structpb.Value) {
	if Same(e.from.GetFields()[name], v) {
		return
	}
	if e.fields == nil {
		e.fields = make(map[string]*structpb.Value, len(e.from.GetFields())+1)
		maps.Copy(e.fields, e.from.GetFields())
	}
	if v == nil {
		delete(e.fields, name)
		return
	}
	e.fields[name] = v
}

func (e *editor) setSub(name string, s *structpb.Struct) {
	switch {
	case s == nil:
		e.set(name, structpb.NewStructValue(&structpb.Struct{}))
	case s != Sub(e.from, name):
		e.set(name, structpb.NewStructValue(s))
	}
}

func (e *editor) result() *structpb.Struct {
	if e.fields == nil {
		return e.from
	}
	return &structpb.Struct{Fields: e.fields}
}
