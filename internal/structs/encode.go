package structs

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Encode returns v as a Struct that shares no memory with it, or nil if v is
// not an object.
//
// The result can always be marshalled. Bytes that are not UTF-8 become U+FFFD,
// and whatever JSON cannot hold, or lies deeper than MaxDepth, becomes null.
// Times are written in UTC.
func Encode(v any) *structpb.Struct {
	if v == nil {
		return nil
	}
	from := reflect.ValueOf(v)
	return encode(from, planOf(from.Type()), 0).GetStructValue()
}

func encode(v reflect.Value, p *plan, depth int) *structpb.Value {
	switch p.form { //nolint:exhaustive // The other forms are scalars.
	case formPointer:
		if v.IsNil() {
			return structpb.NewNullValue()
		}
		return encode(v.Elem(), p.elem, depth)
	case formAny:
		if v.IsNil() {
			return structpb.NewNullValue()
		}
		return encode(v.Elem(), planOf(v.Elem().Type()), depth)
	case formSlice, formMap, formStringMap, formStruct:
		if depth > MaxDepth || p.form != formStruct && v.IsNil() {
			return structpb.NewNullValue()
		}
		return encodeContainer(v, p, depth+1)
	}
	return encodeScalar(v, p)
}

func encodeContainer(v reflect.Value, p *plan, depth int) *structpb.Value {
	switch p.form { //nolint:exhaustive // Only a struct is left.
	case formSlice:
		items := make([]*structpb.Value, v.Len())
		for i := range items {
			items[i] = encode(v.Index(i), p.elem, depth)
		}
		return listValue(items)
	case formStringMap:
		entries, ok := reflect.TypeAssert[map[string]string](v)
		if !ok {
			entries, _ = reflect.TypeAssert[map[string]string](v.Convert(reflect.TypeFor[map[string]string]()))
		}
		fields := make(map[string]*structpb.Value, len(entries))
		for name, s := range entries {
			fields[valid(name)] = stringValue(s)
		}
		return objectValue(fields)
	case formMap:
		fields := make(map[string]*structpb.Value, v.Len())
		key, entry := reflect.New(p.typ.Key()).Elem(), reflect.New(p.elem.typ).Elem()
		for it := v.MapRange(); it.Next(); {
			key.SetIterKey(it)
			entry.SetIterValue(it)
			fields[valid(key.String())] = encode(entry, p.elem, depth)
		}
		return objectValue(fields)
	}
	// No size is given: most members are left out, and a small map is cheapest.
	fields := map[string]*structpb.Value{}
	for i := range p.members {
		m := &p.members[i]
		if f, err := v.FieldByIndexErr(m.index); err == nil && !m.omits(f) {
			fields[m.name] = encode(f, m.plan, depth)
		}
	}
	return objectValue(fields)
}

func (m *member) omits(v reflect.Value) bool {
	if m.omitZero && (v.IsZero() || m.hasIsZero && saysZero(v)) {
		return true
	}
	if !m.omitEmpty {
		return false
	}
	switch v.Kind() { //nolint:exhaustive // The other kinds are empty when they are zero.
	case reflect.Array, reflect.Map, reflect.Slice:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

func saysZero(v reflect.Value) bool {
	z, ok := pointerTo(v).(zeroer)
	return ok && z.IsZero()
}

func encodeScalar(v reflect.Value, p *plan) *structpb.Value {
	switch p.form { //nolint:exhaustive // Only formJSON is left.
	case formString:
		return stringValue(v.String())
	case formBool:
		return structpb.NewBoolValue(v.Bool())
	case formInt:
		return numberValue(float64(v.Int()))
	case formUint:
		return numberValue(float64(v.Uint()))
	case formFloat:
		return numberValue(v.Float())
	case formTime:
		t, _ := reflect.TypeAssert[time.Time](v)
		return stringValue(t.UTC().Format(time.RFC3339Nano))
	case formMetaTime:
		t, _ := reflect.TypeAssert[metav1.Time](v)
		if t.IsZero() {
			return structpb.NewNullValue()
		}
		return stringValue(t.UTC().Format(time.RFC3339))
	case formIntOrString:
		x, _ := reflect.TypeAssert[intstr.IntOrString](v)
		if x.Type == intstr.Int {
			return numberValue(float64(x.IntVal))
		}
		return stringValue(x.StrVal)
	case formQuantity:
		// String caches its result in the Quantity, so it gets a copy.
		q, _ := reflect.TypeAssert[resource.Quantity](v)
		return stringValue(q.String())
	}
	var plain any
	if data, err := json.Marshal(pointerTo(v)); err != nil || json.Unmarshal(data, &plain) != nil || plain == nil {
		return structpb.NewNullValue()
	}
	return encode(reflect.ValueOf(plain), planOf(reflect.TypeOf(plain)), 0)
}

func valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// The constructors below allocate a Value together with its parts.

func stringValue(s string) *structpb.Value {
	b := &struct {
		value structpb.Value
		kind  structpb.Value_StringValue
	}{}
	b.kind.StringValue, b.value.Kind = valid(s), &b.kind
	return &b.value
}

func numberValue(n float64) *structpb.Value {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return structpb.NewNullValue()
	}
	b := &struct {
		value structpb.Value
		kind  structpb.Value_NumberValue
	}{}
	b.kind.NumberValue, b.value.Kind = n, &b.kind
	return &b.value
}

func listValue(items []*structpb.Value) *structpb.Value {
	b := &struct {
		value structpb.Value
		kind  structpb.Value_ListValue
		list  structpb.ListValue
	}{}
	b.list.Values, b.kind.ListValue, b.value.Kind = items, &b.list, &b.kind
	return &b.value
}

func objectValue(fields map[string]*structpb.Value) *structpb.Value {
	b := &struct {
		value  structpb.Value
		kind   structpb.Value_StructValue
		object structpb.Struct
	}{}
	b.object.Fields, b.kind.StructValue, b.value.Kind = fields, &b.object, &b.kind
	return &b.value
}
