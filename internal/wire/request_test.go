package wire

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/structs"
)

const (
	wholeNode = `{"apiVersion": "v1", "kind": "Node",
		"metadata": {"name": "n", "labels": {"managedFields": "kept"}, "managedFields": [{"manager": "kubelet"}]},
		"spec": {"unschedulable": true, "podCIDR": "10.0.0.0/24", "taints": null},
		"status": {"images": [{"sizeBytes": 1}], "allocatable": {"cpu": 4}, "conditions": [{"type": "Ready", "lastHeartbeatTime": "now"}]}}`
	leanNode = `{"apiVersion": "v1", "kind": "Node",
		"metadata": {"name": "n", "labels": {"managedFields": "kept"}},
		"spec": {"unschedulable": true, "taints": null},
		"status": {"allocatable": {"cpu": 4}, "conditions": [{"type": "Ready"}]}}`
	bucket = `{"apiVersion": "example.org/v1", "kind": "Node", "metadata": {"managedFields": [1]}, "spec": {"any": ["thing", {}, []]}}`
)

var examples = map[string]struct{ reason, sent, want string }{
	"Empty": {reason: "Every field is optional.", sent: `{}`},
	"Observed": {
		reason: "What the function's types leave out is skipped, in lists too.",
		sent:   `{"observed": {"resources": {"a": {"resource": ` + wholeNode + `, "connectionDetails": {"k": "dg=="}}}}}`,
		want:   `{"observed": {"resources": {"a": {"resource": ` + leanNode + `, "connectionDetails": {"k": "dg=="}}}}}`,
	},
	"Required": {
		reason: "Both names of required resources are filtered, and an empty answer stays an answer.",
		sent:   `{"requiredResources": {"a": {"items": [{"resource": ` + wholeNode + `}]}, "b": {}}, "extraResources": {"c": {"items": [{"resource": ` + wholeNode + `}, {}]}}}`,
		want:   `{"requiredResources": {"a": {"items": [{"resource": ` + leanNode + `}]}, "b": {}}, "extraResources": {"c": {"items": [{"resource": ` + leanNode + `}, {}]}}}`,
	},
	"Composite": {
		reason: "The pool may lie anywhere in a composite.",
		sent:   `{"observed": {"composite": {"resource": {"metadata": {"name": "p", "managedFields": [{"manager": "m", "fieldsV1": {}}]}, "spec": {"managedFields": 2}}}}}`,
		want:   `{"observed": {"composite": {"resource": {"metadata": {"name": "p", "managedFields": [{"manager": "m"}]}, "spec": {"managedFields": 2}}}}}`,
	},
	"UnknownKind": {
		reason: "Nothing is skipped in a kind that the function does not know.",
		sent:   `{"observed": {"resources": {"a": {"resource": ` + bucket + `}}}}`,
	},
	"PassedThrough": {
		reason: "Desired state, context and input arrive whole, whatever their kind.",
		sent: `{"meta": {"tag": "t", "capabilities": ["CAPABILITY_CONDITIONS"]}, "context": ` + wholeNode + `, "input": ` + wholeNode + `,
			"desired": {"composite": {"resource": ` + bucket + `}, "resources": {"a": {"resource": ` + wholeNode + `, "ready": "READY_TRUE"}}}}`,
	},
}

func parse(t testing.TB, text string) *fnv1.RunFunctionRequest {
	t.Helper()
	req := &fnv1.RunFunctionRequest{}
	if err := protojson.Unmarshal([]byte(text), req); err != nil {
		t.Fatal(err)
	}
	return req
}

func encode(t testing.TB, m proto.Message) []byte {
	t.Helper()
	data, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// receive decodes data from frames of that size, and then overwrites them, as
// gRPC's next use of its buffers would.
func receive(data []byte, frameSize int) (*fnv1.RunFunctionRequest, error) {
	data = bytes.Clone(data)
	defer clear(data)
	var frames mem.BufferSlice
	for frame := range slices.Chunk(data, frameSize) {
		frames = append(frames, mem.SliceBuffer(frame))
	}
	req := &fnv1.RunFunctionRequest{}
	return req, Codec{}.Unmarshal(frames, req)
}

func TestUnmarshal(t *testing.T) {
	for name, tc := range examples {
		t.Run(name, func(t *testing.T) {
			want := parse(t, tc.sent)
			data := encode(t, want)
			if tc.want != "" {
				want = parse(t, tc.want)
			}
			for _, frameSize := range []int{1, 7, 16 << 10} {
				got, err := receive(data, frameSize)
				if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" || err != nil {
					t.Errorf("%s\nin frames of %d: error %v, -want +got:\n%s", tc.reason, frameSize, err, diff)
				}
			}
		})
	}
}

func TestEqualObjectsShareMemory(t *testing.T) {
	got, err := receive(encode(t, parse(t, `{
		"observed": {"resources": {"a": {"resource": `+wholeNode+`}}},
		"requiredResources": {"b": {"items": [{"resource": `+wholeNode+`}]}}}`)), 100)
	if err != nil {
		t.Fatal(err)
	}
	if got.GetObserved().GetResources()["a"].GetResource() != got.GetRequiredResources()["b"].GetItems()[0].GetResource() {
		t.Error("an object that was both observed and required was built twice")
	}
}

func field(tag byte, parts ...[]byte) []byte {
	return protowire.AppendBytes([]byte{tag}, slices.Concat(parts...))
}

func entry(tag byte, key string, value ...[]byte) []byte {
	return field(tag, field(tagKey, []byte(key)), field(tagValue, value...))
}

func member(name, text string) []byte { return entry(tagItem, name, field(tagString, []byte(text))) }

func observed(name string, resource ...[]byte) []byte {
	return field(tagObserved, entry(tagResources, name, resource...))
}

func nestedLists(levels int) []byte {
	value := field(tagString)
	for range levels {
		value = field(tagList, field(tagItem, value))
	}
	return field(tagResource, entry(tagItem, "deep", value))
}

// irregular holds encodings that no usual encoder writes, and whether protobuf
// allows them.
var irregular = map[string]struct {
	data  []byte
	valid bool
}{
	"ObservedTwice":   {slices.Concat(observed("a"), observed("b")), true},
	"CompositeTwice":  {field(tagObserved, field(tagComposite, field(tagResource, member("a", "1"))), field(tagComposite, field(tagResource, member("b", "2")))), true},
	"ObjectContinued": {field(tagObserved, entry(tagResources, "a", field(tagResource, member("x", "1"))), entry(tagResources, "b", field(tagResource, member("x", "1")), field(tagResource, member("y", "2")))), true},
	"NameTwice":       {observed("a", field(tagResource, member("y", "1"), member("x", "2"), member("x", "1"))), true},
	"KindTwice":       {observed("a", field(tagResource, member("apiVersion", "v1"), member("kind", "Node"), member("kind", "Pod"), member("x", "1"))), true},
	"KeyTwice":        {slices.Concat(entry(tagRequiredResources, "a", field(tagItem)), entry(tagRequiredResources, "a")), true},
	"ValueBeforeKey":  {field(tagRequiredResources, field(tagValue, field(tagItem)), field(tagKey, []byte("a"))), true},
	"NoKey":           {observed("a", field(tagResource, field(tagItem, field(tagValue, field(tagString))))), true},
	"NoKindOfValue":   {observed("a", field(tagResource, entry(tagItem, "x"))), true},
	"TwoKindsOfValue": {observed("a", field(tagResource, entry(tagItem, "x", field(tagString, []byte("s")), []byte{tagBool, 1}))), true},
	"LargeBool":       {observed("a", field(tagResource, entry(tagItem, "x", []byte{tagBool, 2}))), true},
	"PaddedTag":       {slices.Concat([]byte{tagObserved | 0x80, 0}, observed("a")[1:]), true},
	"LaterProtocol":   {slices.Concat(field(15<<3|delimited, []byte("new")), field(tagObserved, []byte{14 << 3, 1}), []byte{13<<3 | 5, 0, 0, 0, 0}), true},
	"PastTheTable":    {observed("a", nestedLists(maxTableDepth+1)), true},
	"AtMaxNesting":    {observed("a", nestedLists(496)), true},
	"PastMaxNesting":  {observed("a", nestedLists(497)), false},
	"Truncated":       {observed("a", field(tagResource, member("x", "1")))[:12], false},
	"HugeLength":      {protowire.AppendVarint([]byte{tagObserved}, math.MaxUint64), false},
	"BadText":         {observed("a", field(tagResource, member("x", "\xff"))), false},
	"BadName":         {observed("a", field(tagResource, member("\xff", "x"))), false},
	"BadKey":          {observed("\xff"), false},
}

func TestIrregularEncodings(t *testing.T) {
	for name, tc := range irregular {
		t.Run(name, func(t *testing.T) {
			if _, err := receive(tc.data, 5); (err == nil) != tc.valid {
				t.Errorf("got error %v; want valid = %t", err, tc.valid)
			}
			agree(t, tc.data, 5)
		})
	}
}

func TestRandomRequests(t *testing.T) {
	for seed := range uint64(500) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		if agree(t, encode(t, g.request()), 1+g.IntN(300)); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, tc := range examples {
		f.Add(encode(f, parse(f, tc.sent)), uint8(16))
	}
	for _, tc := range irregular {
		f.Add(tc.data, uint8(3))
	}
	f.Fuzz(func(t *testing.T, data []byte, frameSize uint8) { agree(t, data, 1+int(frameSize)) })
}

// agree checks that the function cannot tell the codec from the standard
// decoder.
func agree(t *testing.T, data []byte, frameSize int) {
	t.Helper()
	standard, want := proto.UnmarshalOptions{RecursionLimit: MaxNesting}, &fnv1.RunFunctionRequest{}
	wantErr := standard.Unmarshal(data, want)
	got, err := receive(data, frameSize)
	switch {
	case err != nil && wantErr == nil:
		t.Fatalf("refused what the standard decoder accepts: %v", err)
	case err != nil:
		return
	case wantErr != nil:
		// The fault may only lie in what was skipped.
		if err := standard.Unmarshal(withoutResources(data), want); err != nil {
			t.Fatalf("accepted a fault outside observed and required resources: %v", err)
		}
		if err := standard.Unmarshal(withoutResources(encode(t, got)), got); err != nil {
			t.Fatal(err)
		}
	}
	if want, got := asRead(want), asRead(got); !proto.Equal(want, got) {
		t.Errorf("-standard +codec:\n%s", cmp.Diff(want, got, protocmp.Transform()))
	}
}

func withoutResources(data []byte) []byte {
	var kept []byte
	for len(data) > 0 {
		number, _, n := protowire.ConsumeField(data)
		if n < 0 {
			return append(kept, data...)
		}
		if number != 2 && number != 6 && number != 8 {
			kept = append(kept, data[:n]...)
		}
		data = data[n:]
	}
	return kept
}

// asRead replaces each observed and required object of a known kind with what
// decoding it gives, faults included.
func asRead(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionRequest {
	req = proto.CloneOf(req)
	flagManagedFields(req.GetObserved().GetComposite().GetResource().GetFields()["metadata"])
	var all []*fnv1.Resource
	for _, r := range req.GetObserved().GetResources() {
		all = append(all, r)
	}
	for _, answers := range []map[string]*fnv1.Resources{req.GetRequiredResources(), req.GetExtraResources()} { //nolint:staticcheck // Crossplane 1.x answers there.
		for _, list := range answers {
			all = append(all, list.GetItems()...)
		}
	}
	for _, r := range all {
		fields := r.GetResource().GetFields()
		kind := typeMeta{fields["apiVersion"].GetStringValue(), fields["kind"].GetStringValue()}
		if typ, ok := kinds[kind]; ok {
			object, fault := reflect.New(typ).Interface(), ""
			if err := structs.Decode(r.GetResource(), object); err != nil {
				fault = err.Error()
			}
			r.Resource = structs.Encode(map[string]any{"kind": kind, "object": object, "fault": fault})
		}
	}
	return req
}

// flagManagedFields leaves only whether there are any, which is all that the function reads.
func flagManagedFields(metadata *structpb.Value) {
	if fields := metadata.GetStructValue().GetFields(); fields["managedFields"] != nil {
		fields["managedFields"] = structpb.NewBoolValue(true)
	}
	for _, item := range metadata.GetListValue().GetValues() {
		flagManagedFields(item)
	}
}

// A generator draws on few names and values, so that objects often are equal,
// or nearly.
type generator struct{ *rand.Rand }

func (g generator) pick(words ...string) string { return words[g.IntN(len(words))] }

func (g generator) object(depth int) *structpb.Struct {
	s := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for range g.IntN(5) {
		s.Fields[g.pick("metadata", "spec", "status", "name", "labels", "conditions", "type", "managedFields", "", "é")] = g.value(depth - 1)
	}
	return s
}

func (g generator) value(depth int) *structpb.Value {
	switch n := g.IntN(9); {
	case n == 0:
		return structpb.NewNullValue()
	case n == 1:
		return structpb.NewBoolValue(g.IntN(2) == 0)
	case n == 2:
		return structpb.NewNumberValue([]float64{0, 1, -2.5, math.NaN()}[g.IntN(4)])
	case n == 3, depth <= 0:
		return structpb.NewStringValue(g.pick("", "1", "name", string(make([]byte, 120+g.IntN(10)))))
	case n <= 5:
		list := &structpb.ListValue{}
		for range g.IntN(3) {
			list.Values = append(list.Values, g.value(depth-1))
		}
		return structpb.NewListValue(list)
	}
	return structpb.NewStructValue(g.object(depth))
}

func (g generator) resource() *fnv1.Resource {
	s := g.object(4)
	s.Fields["apiVersion"] = structpb.NewStringValue(g.pick("v1", "batch/v1", "unbounded-cloud.io/v1alpha3"))
	s.Fields["kind"] = structpb.NewStringValue(g.pick("Node", "Job", "MachineAllocation"))
	return &fnv1.Resource{Resource: s, Ready: fnv1.Ready(g.IntN(3))}
}

func (g generator) state() *fnv1.State {
	s := &fnv1.State{Composite: g.resource(), Resources: map[string]*fnv1.Resource{}}
	for range g.IntN(6) {
		s.Resources[g.pick("", "a", "b", "c")] = g.resource()
	}
	return s
}

func (g generator) request() *fnv1.RunFunctionRequest {
	return &fnv1.RunFunctionRequest{
		Observed: g.state(), Desired: g.state(), Context: g.object(3), Input: g.object(3),
		RequiredResources: map[string]*fnv1.Resources{"a": {Items: []*fnv1.Resource{g.resource(), g.resource(), g.resource()}}},
	}
}
