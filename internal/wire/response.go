package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

// typicalResourceSize is a little more than a desired allocation takes.
const typicalResourceSize = 1536

var errNotUTF8 = errors.New("a string is not valid UTF-8")

// marshalResponse writes the desired resources itself, since the standard
// encoder walks every map twice, by reflection. They follow the rest of the
// response as a second desired state, which decoders merge into the first.
func marshalResponse(rsp *fnv1.RunFunctionResponse) ([]byte, error) {
	resources := rsp.GetDesired().GetResources()
	rest := shallowCopy(rsp)
	rest.Desired = shallowCopy(rsp.GetDesired())
	rest.Desired.Resources = nil

	w := writer{data: make([]byte, 0, typicalResourceSize*(len(resources)+4))}
	if w.message(rest); w.err != nil {
		return nil, w.err
	}
	state := w.open(tagResponseDesired)
	for name, r := range resources {
		entry := w.open(tagResources)
		w.text(tagKey, name)
		w.resource(r)
		w.close(entry)
		if w.err != nil {
			return nil, fmt.Errorf("cannot encode desired resource %q: %w", name, w.err)
		}
	}
	w.close(state)
	return w.data, nil
}

// shallowCopy keeps the fields that a later protocol may add, too.
func shallowCopy[M proto.Message](m M) M {
	from := m.ProtoReflect()
	to := from.New()
	from.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		to.Set(field, v)
		return true
	})
	to.SetUnknown(from.GetUnknown())
	return to.Interface().(M) //nolint:forcetypeassert // New returns the same type.
}

// A writer appends fields, and remembers that one failed.
type writer struct {
	data []byte
	err  error
}

// open begins a delimited field, and returns where its body starts.
func (w *writer) open(tag byte) int {
	w.data = append(w.data, tag, 0)
	return len(w.data)
}

// close fills in a field's length, moving its body if one byte is too few.
func (w *writer) close(body int) {
	var buffer [binary.MaxVarintLen64]byte
	length := protowire.AppendVarint(buffer[:0], uint64(len(w.data)-body)) //nolint:gosec // The body starts within data.
	if len(length) == 1 {
		w.data[body-1] = length[0]
		return
	}
	w.data = slices.Replace(w.data, body-1, body, length...)
}

func (w *writer) text(tag byte, s string) {
	if !utf8.ValidString(s) {
		w.err = errNotUTF8
	}
	w.data = protowire.AppendString(append(w.data, tag), s)
}

func (w *writer) message(m proto.Message) {
	data, err := proto.MarshalOptions{}.MarshalAppend(w.data, m)
	if err != nil {
		w.err = err
		return
	}
	w.data = data
}

func (w *writer) resource(r *fnv1.Resource) {
	defer w.close(w.open(tagValue))
	if r.GetResource() == nil {
		w.message(r)
		return
	}
	w.object(tagResource, r.GetResource())
	rest := shallowCopy(r)
	rest.Resource = nil
	w.message(rest)
}

func (w *writer) object(tag byte, s *structpb.Struct) {
	body := w.open(tag)
	for name, v := range s.GetFields() {
		entry := w.open(tagItem)
		w.text(tagKey, name)
		w.value(tagValue, v)
		w.close(entry)
	}
	w.close(body)
}

func (w *writer) value(tag byte, v *structpb.Value) {
	body := w.open(tag)
	switch kind := v.GetKind().(type) {
	case *structpb.Value_StringValue:
		w.text(tagString, kind.StringValue)
	case *structpb.Value_NumberValue:
		w.data = protowire.AppendFixed64(append(w.data, tagNumber), math.Float64bits(kind.NumberValue))
	case *structpb.Value_StructValue:
		w.object(tagObject, kind.StructValue)
	case *structpb.Value_ListValue:
		list := w.open(tagList)
		for _, item := range kind.ListValue.GetValues() {
			w.value(tagItem, item)
		}
		w.close(list)
	default:
		w.message(v)
	}
	w.close(body)
}
