package structs

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Decode fills the value that into points to from s, which it does not alter.
//
// It ignores unknown fields and decodes all that it can. A bad field or list
// item stays zero and a bad map entry is left out; the error names the first of
// them by path. A null is absent. A number goes into a string as its decimal
// text, and any number goes into an IntOrString.
func Decode(s *structpb.Struct, into any) error {
	d := decoder{}
	if errs := d.run(s, into, nil); len(errs) > 0 {
		return errs[0]
	}
	return nil
}

// DecodeStrict is Decode for what users write. It reports every unknown field
// and every bad value below path, which may be nil, sorted by path. A number
// that goes into an IntOrString must be an integer.
func DecodeStrict(s *structpb.Struct, into any, path *field.Path) field.ErrorList {
	d := decoder{strict: true}
	return d.run(s, into, path)
}

// A decoder gathers faults. A fault learns its path as the decoder returns from
// the value that holds it, so that good input pays nothing for paths.
type decoder struct {
	strict bool
	depth  int
	faults []fault
}

func (d *decoder) run(s *structpb.Struct, into any, path *field.Path) field.ErrorList {
	to := reflect.ValueOf(into)
	if to.Kind() != reflect.Pointer || to.IsNil() {
		return field.ErrorList{field.InternalError(path, fmt.Errorf("cannot decode into %T: it must be a pointer that is not nil", into))}
	}
	if s == nil {
		return nil
	}
	to = to.Elem()
	if p := planOf(to.Type()); p.form == formStruct {
		d.members(s.GetFields(), p, to)
	} else {
		d.value(structpb.NewStructValue(s), p, to)
	}
	return report(d.faults, path)
}

func absent(v *structpb.Value) bool {
	switch v.GetKind().(type) {
	case nil, *structpb.Value_NullValue:
		return true
	}
	return false
}

// value reports whether it stored anything. The value must not be absent.
func (d *decoder) value(v *structpb.Value, p *plan, to reflect.Value) bool {
	switch p.form { //nolint:exhaustive // The other forms are scalars.
	case formPointer:
		target := to
		if to.IsNil() {
			target = reflect.New(p.elem.typ)
		}
		if !d.value(v, p.elem, target.Elem()) {
			return false
		}
		to.Set(target)
		return true
	case formSlice, formMap, formStringMap, formStruct:
		if d.depth >= MaxDepth {
			return d.refuse(v, wantShallower)
		}
		d.depth++
		ok := d.container(v, p, to)
		d.depth--
		return ok
	case formJSON, formAny:
		return d.opaque(v, p, to)
	}
	if want := d.scalar(v, p, to); want != "" {
		return d.refuse(v, want)
	}
	return true
}

func (d *decoder) container(v *structpb.Value, p *plan, to reflect.Value) bool {
	if p.form == formSlice {
		list, ok := v.GetKind().(*structpb.Value_ListValue)
		if !ok {
			return d.refuse(v, "must be a list")
		}
		d.items(list.ListValue.GetValues(), p, to)
		return true
	}
	_, ok := v.GetKind().(*structpb.Value_StructValue)
	switch fields := v.GetStructValue().GetFields(); {
	case !ok:
		return d.refuse(v, "must be an object")
	case p.form == formStruct:
		d.members(fields, p, to)
	case p.form == formStringMap:
		d.stringEntries(fields, to)
	default:
		d.entries(fields, p, to)
	}
	return true
}

func (d *decoder) items(values []*structpb.Value, p *plan, to reflect.Value) {
	if len(values) == 0 {
		to.Set(reflect.MakeSlice(p.typ, 0, 0))
		return
	}
	to.SetZero()
	to.Grow(len(values))
	to.SetLen(len(values))
	to.SetCap(len(values))
	for i, v := range values {
		if absent(v) {
			continue
		}
		before := len(d.faults)
		d.value(v, p.elem, to.Index(i))
		d.locate(before, step{kind: stepIndex, index: i})
	}
}

func (d *decoder) members(fields map[string]*structpb.Value, p *plan, to reflect.Value) {
	known := 0
	for i := 0; i < len(p.members) && known < len(fields); i++ {
		m := &p.members[i]
		v, ok := fields[m.name]
		if !ok {
			continue
		}
		known++
		if absent(v) {
			continue
		}
		before := len(d.faults)
		d.value(v, m.plan, reach(to, m.index))
		d.locate(before, step{kind: stepField, name: m.name})
	}
	if !d.strict || known == len(fields) {
		return
	}
	for name := range fields {
		if _, ok := slices.BinarySearch(p.names, name); !ok {
			d.faults = append(d.faults, fault{steps: []step{{kind: stepField, name: name}}, known: p.names})
		}
	}
}

// reach returns a member of a struct, making any embedded struct on the way.
func reach(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

// stringEntries spares labels and annotations the cost of reflection.
func (d *decoder) stringEntries(fields map[string]*structpb.Value, to reflect.Value) {
	entries := make(map[string]string, len(fields))
	for name, v := range fields {
		if s, ok := text(v); ok {
			entries[name] = s
		} else if !absent(v) {
			d.refuse(v, wantString(v))
			d.locate(len(d.faults)-1, step{kind: stepKey, name: name})
		}
	}
	to.Set(reflect.ValueOf(entries))
}

func (d *decoder) entries(fields map[string]*structpb.Value, p *plan, to reflect.Value) {
	to.Set(reflect.MakeMapWithSize(p.typ, len(fields)))
	key, entry := reflect.New(p.typ.Key()).Elem(), reflect.New(p.elem.typ).Elem()
	for name, v := range fields {
		if absent(v) {
			continue
		}
		before := len(d.faults)
		entry.SetZero()
		if d.value(v, p.elem, entry) {
			key.SetString(name)
			to.SetMapIndex(key, entry)
		}
		d.locate(before, step{kind: stepKey, name: name})
	}
}

// opaque decodes a value whose inside the plan knows nothing about.
func (d *decoder) opaque(v *structpb.Value, p *plan, to reflect.Value) bool {
	if deeperThan(v, MaxDepth-d.depth) {
		return d.refuse(v, wantShallower)
	}
	if p.form == formAny {
		to.Set(reflect.ValueOf(v.AsInterface()))
		return true
	}
	target := reflect.New(p.typ)
	data, err := json.Marshal(v.AsInterface())
	if err == nil {
		err = json.Unmarshal(data, target.Interface())
	}
	if err != nil {
		return d.refuse(v, "must be a valid "+p.typ.String()+": "+printable(err.Error(), maxCause))
	}
	to.Set(target.Elem())
	return true
}

func deeperThan(v *structpb.Value, levels int) bool {
	if levels <= 0 {
		return v.GetStructValue() != nil || v.GetListValue() != nil
	}
	for _, inner := range v.GetStructValue().GetFields() {
		if deeperThan(inner, levels-1) {
			return true
		}
	}
	return slices.ContainsFunc(v.GetListValue().GetValues(), func(inner *structpb.Value) bool { return deeperThan(inner, levels-1) })
}

// refuse records a fault and returns false.
func (d *decoder) refuse(given *structpb.Value, want string) bool {
	d.faults = append(d.faults, fault{given: given, want: want})
	return false
}

// locate tells the faults from that index on that they lie below a step.
func (d *decoder) locate(from int, s step) {
	for i := from; i < len(d.faults); i++ {
		d.faults[i].steps = append(d.faults[i].steps, s)
	}
}
