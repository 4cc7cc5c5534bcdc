package wire

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"
)

// maxTableDepth is how many objects and lists deep a table goes. A deeper
// resource is left to the standard decoder, which enforces MaxNesting.
const maxTableDepth = 32

// A table decodes Structs, and builds each distinct value only once.
//
// A pool's machines are much alike, and each allocation arrives twice, observed
// and required. The copies differ on the wire, because maps are encoded in
// random order. So an object is known by its signature: the numbers that the
// table gave its names and values, sorted.
type table struct {
	names    []string
	nameIDs  map[string]id
	values   []*structpb.Value
	valueIDs map[string]id // By a scalar's encoding, or by a signature.

	parts     []part // Of the objects and lists being decoded, outermost first.
	signature []byte
}

// An id is an index into a table's names or values.
type id uint32

// A part is an entry of an object or an item of a list. Parts sort by name.
type part uint64

func newPart(name, value id) part { return part(name)<<32 | part(value) }
func (p part) name() id           { return id(p >> 32) }
func (p part) value() id          { return id(p & math.MaxUint32) }

func newTable() *table {
	return &table{nameIDs: map[string]id{}, valueIDs: map[string]id{}}
}

// decode returns what f keeps of an encoded Struct, or false if the encoding is
// irregular.
func (t *table) decode(b []byte, f *filter) (*structpb.Struct, bool) {
	t.parts = t.parts[:0]
	v, ok := t.object(b, f, 1)
	if !ok {
		return nil, false
	}
	return t.values[v].GetStructValue(), true
}

func (t *table) value(b []byte, f *filter, depth int) (id, bool) {
	if len(b) == 0 || b[0] != tagObject && b[0] != tagList {
		return t.scalar(b)
	}
	body, rest, ok := cut(b, b[0])
	switch {
	case !ok, len(rest) > 0, depth >= maxTableDepth:
		return 0, false
	case b[0] == tagObject:
		return t.object(body, f, depth+1)
	}
	return t.list(body, f, depth+1)
}

func (t *table) object(b []byte, f *filter, depth int) (id, bool) {
	first := len(t.parts)
	for len(b) > 0 {
		name, value, rest, ok := cutEntry(b)
		if !ok {
			return 0, false
		}
		b = rest
		inner := f.of(name)
		if inner == nil {
			continue
		}
		n, nameOK := t.name(name)
		v, valueOK := t.value(value, inner, depth)
		if !nameOK || !valueOK {
			return 0, false
		}
		t.parts = append(t.parts, newPart(n, v))
	}
	parts := t.parts[first:]
	t.parts = t.parts[:first]
	slices.Sort(parts)
	if v, ok := t.find(tagObject, parts); ok {
		return v, true
	}
	fields := make(map[string]*structpb.Value, len(parts))
	for _, p := range parts {
		fields[t.names[p.name()]] = t.values[p.value()]
	}
	if len(fields) < len(parts) {
		// A name came twice, and sorting lost which came last.
		return 0, false
	}
	return t.add(string(t.signature), structpb.NewStructValue(&structpb.Struct{Fields: fields})), true
}

func (t *table) list(b []byte, f *filter, depth int) (id, bool) {
	first := len(t.parts)
	for len(b) > 0 {
		item, rest, ok := cut(b, tagItem)
		if !ok {
			return 0, false
		}
		b = rest
		v, ok := t.value(item, f, depth)
		if !ok {
			return 0, false
		}
		t.parts = append(t.parts, newPart(0, v))
	}
	parts := t.parts[first:]
	t.parts = t.parts[:first]
	if v, ok := t.find(tagList, parts); ok {
		return v, true
	}
	items := make([]*structpb.Value, len(parts))
	for i, p := range parts {
		items[i] = t.values[p.value()]
	}
	return t.add(string(t.signature), structpb.NewListValue(&structpb.ListValue{Values: items})), true
}

func (t *table) scalar(b []byte) (id, bool) {
	if v, ok := t.valueIDs[string(b)]; ok {
		return v, true
	}
	encoded := string(b)
	if text, rest, ok := cut(b, tagString); ok && len(rest) == 0 && utf8.Valid(text) {
		return t.add(encoded, structpb.NewStringValue(encoded[len(b)-len(text):])), true
	}
	switch {
	case len(b) == 9 && b[0] == tagNumber:
		return t.add(encoded, structpb.NewNumberValue(math.Float64frombits(binary.LittleEndian.Uint64(b[1:])))), true
	case len(b) == 2 && b[0] == tagBool && b[1] <= 1:
		return t.add(encoded, structpb.NewBoolValue(b[1] == 1)), true
	case len(b) == 2 && b[0] == tagNull && b[1] == 0:
		return t.add(encoded, structpb.NewNullValue()), true
	}
	return 0, false
}

func (t *table) name(b []byte) (id, bool) {
	if n, ok := t.nameIDs[string(b)]; ok {
		return n, true
	}
	if !utf8.Valid(b) {
		return 0, false
	}
	name, n := string(b), id(len(t.names)) //nolint:gosec // A gRPC message is under 4 GiB.
	t.names, t.nameIDs[name] = append(t.names, name), n
	return n, true
}

// find looks for an object or list, and leaves its signature in t.signature.
// The tag keeps signatures apart from each other and from scalars.
func (t *table) find(tag byte, parts []part) (id, bool) {
	t.signature = append(t.signature[:0], tag)
	for _, p := range parts {
		t.signature = binary.LittleEndian.AppendUint64(t.signature, uint64(p))
	}
	v, ok := t.valueIDs[string(t.signature)]
	return v, ok
}

func (t *table) add(key string, value *structpb.Value) id {
	v := id(len(t.values)) //nolint:gosec // A gRPC message is under 4 GiB.
	t.values, t.valueIDs[key] = append(t.values, value), v
	return v
}
