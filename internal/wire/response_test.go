package wire

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"
)

// arrives checks that the standard decoder reads back what the codec sends,
// and that sending alters nothing.
func arrives(t *testing.T, rsp *fnv1.RunFunctionResponse) {
	t.Helper()
	want, got := proto.CloneOf(rsp), &fnv1.RunFunctionResponse{}
	data, err := Codec{}.Marshal(rsp)
	if err == nil {
		err = proto.Unmarshal(data.Materialize(), got)
	}
	if err != nil || !proto.Equal(want, got) || !proto.Equal(want, rsp) {
		t.Errorf("error %v, -sent +received:\n%s", err, cmp.Diff(want, got, protocmp.Transform()))
	}
}

func desiring(r *fnv1.Resource) *fnv1.RunFunctionResponse {
	return &fnv1.RunFunctionResponse{Desired: &fnv1.State{Resources: map[string]*fnv1.Resource{"a": r}}}
}

func holding(name string, v *structpb.Value) *fnv1.Resource {
	return &fnv1.Resource{Resource: &structpb.Struct{Fields: map[string]*structpb.Value{name: v}}}
}

func TestMarshal(t *testing.T) {
	later := func(m proto.Message) { m.ProtoReflect().SetUnknown(field(15<<3|delimited, []byte("new"))) }
	fromLaterProtocol := desiring(holding("x", structpb.NewNullValue()))
	later(fromLaterProtocol)
	later(fromLaterProtocol.GetDesired())
	later(fromLaterProtocol.GetDesired().GetResources()["a"])

	for name, rsp := range map[string]*fnv1.RunFunctionResponse{
		"Empty":             {},
		"NoObject":          desiring(&fnv1.Resource{Ready: fnv1.Ready_READY_TRUE}),
		"EmptyObject":       desiring(&fnv1.Resource{Resource: &structpb.Struct{}, ConnectionDetails: map[string][]byte{"k": {0xff}}}),
		"NoKindOfValue":     desiring(holding("x", &structpb.Value{})),
		"LengthOfFourBytes": desiring(holding("x", structpb.NewStringValue(strings.Repeat("x", 3<<20)))),
		"LaterProtocol":     fromLaterProtocol,
	} {
		t.Run(name, func(t *testing.T) { arrives(t, rsp) })
	}
}

func TestMarshalRefusesBadText(t *testing.T) {
	for _, r := range []*fnv1.Resource{holding("\xff", structpb.NewNullValue()), holding("x", structpb.NewStringValue("\xff"))} {
		if _, err := (Codec{}).Marshal(desiring(r)); !errors.Is(err, errNotUTF8) {
			t.Errorf("got %v, want %v: Crossplane could not read the response", err, errNotUTF8)
		}
	}
}

func TestRandomResponses(t *testing.T) {
	for seed := range uint64(500) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		if arrives(t, &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: "t"}, Desired: g.state(), Context: g.object(3)}); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

// FuzzPassThrough sends back whatever desired state and context arrive.
func FuzzPassThrough(f *testing.F) {
	f.Add(encode(f, parse(f, examples["PassedThrough"].sent)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if req, err := receive(data, 64); err == nil {
			arrives(t, &fnv1.RunFunctionResponse{Desired: req.GetDesired(), Context: req.GetContext()})
		}
	})
}
