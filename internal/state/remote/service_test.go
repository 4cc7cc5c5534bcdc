package remote

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/function-machines/function-machines/internal/state"
	cosi "github.com/function-machines/function-machines/proto/cosi/v1alpha1"
)

func onWire(id, version, phase string) *cosi.Resource {
	return &cosi.Resource{
		Metadata: &cosi.Metadata{Namespace: things.Namespace, Type: things.Type, Id: id, Version: version, Phase: phase},
		Spec:     &cosi.Spec{},
	}
}

func labelled(term *cosi.LabelTerm) []*cosi.LabelQuery {
	return []*cosi.LabelQuery{{Terms: []*cosi.LabelTerm{term}}}
}

func listing(o *cosi.ListOptions) *cosi.ListRequest {
	return &cosi.ListRequest{Namespace: things.Namespace, Type: things.Type, Options: o}
}

func watching(version int32, o *cosi.WatchOptions) *cosi.WatchRequest {
	return &cosi.WatchRequest{Namespace: things.Namespace, Type: things.Type, ApiVersion: version, Options: o}
}

func destroying(owner string) *cosi.DestroyRequest {
	return &cosi.DestroyRequest{Namespace: things.Namespace, Type: things.Type, Id: "a", Options: &cosi.DestroyOptions{Owner: owner}}
}

// heldStore holds the thing a, with a label and a finalizer.
func heldStore(t testing.TB) *state.Store {
	t.Helper()
	store, r := newStore(), thing("a", "cpu", "4")
	r.Finalizers = []string{"x"}
	if _, err := store.Create(r, ""); err != nil {
		t.Fatal(err)
	}
	return store
}

// first sends any request and returns the status of the first response.
func first(ctx context.Context, conn *grpc.ClientConn, method string, req proto.Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/cosi.resource.State/"+method)
	if err != nil {
		return err
	}
	// If the server has answered already, RecvMsg says with what.
	_ = stream.SendMsg(req)
	return stream.RecvMsg(&emptypb.Empty{})
}

// COSI's clients go by the code alone.
var statusCases = map[string]struct {
	method string
	req    proto.Message
	want   codes.Code
}{
	"GetNothing":        {"Get", &cosi.GetRequest{}, codes.NotFound},
	"CreateNothing":     {"Create", &cosi.CreateRequest{}, codes.Unknown},
	"CreateNoSpec":      {"Create", &cosi.CreateRequest{Resource: &cosi.Resource{Metadata: onWire("b", "1", "running").GetMetadata()}}, codes.Unknown},
	"CreateNoVersion":   {"Create", &cosi.CreateRequest{Resource: onWire("b", "", "running")}, codes.Unknown},
	"CreateNoPhase":     {"Create", &cosi.CreateRequest{Resource: onWire("b", "undefined", "")}, codes.Unknown},
	"CreateDuplicate":   {"Create", &cosi.CreateRequest{Resource: onWire("a", "undefined", "running")}, codes.AlreadyExists},
	"CreateNoOptions":   {"Create", &cosi.CreateRequest{Resource: onWire("b", "undefined", "tearingDown")}, codes.OK},
	"UpdateNothing":     {"Update", &cosi.UpdateRequest{}, codes.Unknown},
	"UpdateNoOptions":   {"Update", &cosi.UpdateRequest{NewResource: onWire("a", "1", "running")}, codes.OK},
	"UpdateMissing":     {"Update", &cosi.UpdateRequest{NewResource: onWire("b", "1", "running")}, codes.NotFound},
	"UpdateOwner":       {"Update", &cosi.UpdateRequest{NewResource: onWire("a", "1", "running"), Options: &cosi.UpdateOptions{Owner: "me"}}, codes.PermissionDenied},
	"UpdateVersion":     {"Update", &cosi.UpdateRequest{NewResource: onWire("a", "2", "running")}, codes.FailedPrecondition},
	"UpdatePhase":       {"Update", &cosi.UpdateRequest{NewResource: onWire("a", "1", "running"), Options: &cosi.UpdateOptions{ExpectedPhase: new("tearingDown")}}, codes.InvalidArgument},
	"UpdateBadPhase":    {"Update", &cosi.UpdateRequest{NewResource: onWire("a", "1", "running"), Options: &cosi.UpdateOptions{ExpectedPhase: new("")}}, codes.Unknown},
	"DestroyNothing":    {"Destroy", &cosi.DestroyRequest{}, codes.NotFound},
	"DestroyOwner":      {"Destroy", destroying("me"), codes.PermissionDenied},
	"DestroyFinalizers": {"Destroy", destroying(""), codes.FailedPrecondition},
	"ListRegexp":        {"List", listing(&cosi.ListOptions{IdQuery: &cosi.IDQuery{Regexp: "("}}), codes.InvalidArgument},
	"ListOperator":      {"List", listing(&cosi.ListOptions{LabelQuery: labelled(&cosi.LabelTerm{Op: 99})}), codes.Unimplemented},
	"ListNoValues":      {"List", listing(&cosi.ListOptions{LabelQuery: labelled(&cosi.LabelTerm{Key: "cpu", Op: cosi.LabelTerm_LT_NUMERIC, Invert: true})}), codes.OK},
	"ListNotExists":     {"List", listing(&cosi.ListOptions{LabelQuery: labelled(&cosi.LabelTerm{Key: "gpu", Op: 2, Invert: true})}), codes.OK},
	"WatchNothing":      {"Watch", &cosi.WatchRequest{}, codes.OK},
	"WatchNegativeTail": {"Watch", watching(1, &cosi.WatchOptions{TailEvents: -1}), codes.OK},
	"WatchRegexp":       {"Watch", watching(1, &cosi.WatchOptions{IdQuery: &cosi.IDQuery{Regexp: "("}}), codes.InvalidArgument},
	"WatchOperator":     {"Watch", watching(1, &cosi.WatchOptions{LabelQuery: labelled(&cosi.LabelTerm{Op: -1})}), codes.Unimplemented},
	"WatchBookmark":     {"Watch", watching(1, &cosi.WatchOptions{StartFromBookmark: []byte("x")}), codes.FailedPrecondition},
	"WatchTwoStarts":    {"Watch", watching(1, &cosi.WatchOptions{BootstrapContents: true, TailEvents: 1}), codes.Unknown},
	"WatchBootstrapOne": {"Watch", &cosi.WatchRequest{Id: new("a"), Options: &cosi.WatchOptions{BootstrapContents: true}}, codes.Unimplemented},
	// On this code, newer clients fall back on the six calls that there are.
	"Teardown": {"Teardown", destroying(""), codes.Unimplemented},
}

func TestStatusCodes(t *testing.T) {
	for name, tc := range statusCases {
		t.Run(name, func(t *testing.T) {
			err := first(bounded(t), serve(t, heldStore(t)), tc.method, tc.req)
			if _, isStatus := status.FromError(err); !isStatus || status.Code(err) != tc.want {
				t.Errorf("want %v, got %v", tc.want, err)
			}
		})
	}
}

// FuzzService sends any bytes to any method. A panic would end the process.
func FuzzService(f *testing.F) {
	methods := []string{"Get", "List", "Create", "Update", "Destroy", "Watch"}
	for _, tc := range statusCases {
		wire, err := proto.Marshal(tc.req)
		if err != nil {
			f.Fatal(err)
		}
		for i := range methods {
			f.Add(uint8(i), wire)
		}
	}
	conn := serve(f, heldStore(f))
	f.Fuzz(func(t *testing.T, method uint8, wire []byte) {
		req := &emptypb.Empty{}
		req.ProtoReflect().SetUnknown(wire)
		err := first(bounded(t), conn, methods[int(method)%len(methods)], req)
		// Bytes that are no message at all are gRPC's to refuse, as Internal.
		if code := status.Code(err); code == codes.Unavailable || code == codes.DeadlineExceeded ||
			(code == codes.Internal && !strings.Contains(err.Error(), "unmarshal")) {
			t.Fatal(err)
		}
	})
}

func TestWatchMessages(t *testing.T) {
	cases := map[string]struct {
		reason string
		req    *cosi.WatchRequest
		want   []string
	}{
		"OneByOne": {
			"An empty message says that the watch is in place.",
			watching(1, &cosi.WatchOptions{BootstrapContents: true}), []string{"[]", "[CREATED]", "[CREATED]", "[BOOTSTRAPPED]", "[DESTROYED]"},
		},
		"Aggregated": {
			"The whole bootstrap is one message.",
			watching(1, &cosi.WatchOptions{BootstrapContents: true, Aggregated: true}), []string{"[]", "[CREATED CREATED BOOTSTRAPPED]", "[DESTROYED]"},
		},
		"VersionZero": {
			"An old client gets NOOP, but not BOOTSTRAPPED.",
			watching(0, &cosi.WatchOptions{BootstrapContents: true, BootstrapBookmark: true}), []string{"[]", "[CREATED]", "[CREATED]", "[NOOP]", "[DESTROYED]"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			store := heldStore(t)
			if _, err := store.Create(thing("b"), ""); err != nil {
				t.Fatal(err)
			}
			stream, err := cosi.NewStateClient(serve(t, store)).Watch(bounded(t), tc.req)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for range tc.want {
				rsp, err := stream.Recv()
				if err == nil && got == nil {
					err = store.Destroy(things.Key("b"), "")
				}
				if err != nil {
					t.Fatal(err)
				}
				var types []cosi.EventType
				for _, e := range rsp.GetEvent() {
					types = append(types, e.GetEventType())
				}
				got = append(got, fmt.Sprint(types))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

// A recordingStream keeps what is sent on it.
type recordingStream struct {
	grpc.ServerStream
	sent []*cosi.WatchResponse
	ctx  context.Context
}

func (s *recordingStream) Send(rsp *cosi.WatchResponse) error {
	s.sent = append(s.sent, rsp)
	return nil
}

func (s *recordingStream) Context() context.Context { return s.ctx }

func TestOverrunIsReportedOnlyToNewerClients(t *testing.T) {
	errored := &cosi.WatchResponse{Event: []*cosi.Event{{EventType: cosi.EventType_ERRORED, Error: new(state.ErrOverrun.Error())}}}
	for version, want := range [][]*cosi.WatchResponse{nil, {errored}} {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		stream := &recordingStream{ctx: ctx}
		if err := reportOverrun(watching(int32(version), nil), stream); status.Code(err) != codes.Canceled {
			t.Errorf("version %d: the stream must stay open until its client leaves, got: %v", version, err)
		}
		if diff := cmp.Diff(want, stream.sent, protocmp.Transform()); diff != "" {
			t.Errorf("version %d: -want, +got:\n%s", version, diff)
		}
	}
}

func TestTombstoneCanBeDecoded(t *testing.T) {
	got, err := encodeResource(&state.Resource{Key: things.Key("a")})
	if err != nil {
		t.Fatal(err)
	}
	want := onWire("a", "undefined", "running")
	if diff := cmp.Diff(want, got, protocmp.Transform(), protocmp.IgnoreMessages(&timestamppb.Timestamp{})); diff != "" {
		t.Errorf("Clients refuse a resource without a version, a phase or a spec: -want, +got:\n%s", diff)
	}
}

func TestGoValueIsServedInBothForms(t *testing.T) {
	got, err := Encode(struct {
		Size int `json:"size"`
	}{3})
	if err != nil {
		t.Fatal(err)
	}
	object := &structpb.Struct{}
	if err := proto.Unmarshal(got.Proto, object); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{"size: 3\n", map[string]any{"size": 3.0}}, []any{got.YAML, object.AsMap()}); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestDefinitions(t *testing.T) {
	store := newStore()
	columns := []state.PrintColumn{{Name: "Size", JSONPath: "{.size}"}}
	if err := store.Define(state.Definition{Type: "MachineClasses.example.org", DefaultNamespace: "default", Aliases: []string{"cls"}, PrintColumns: columns, Sensitive: true}); err != nil {
		t.Fatal(err)
	}
	if err := store.Define(state.Definition{Type: "machineclass"}); err == nil {
		t.Error("a type that is not PluralCamelCase.lowercase.suffix was defined")
	}
	got, err := NewClient(serve(t, store)).Definitions(bounded(t))
	if err != nil {
		t.Fatal(err)
	}
	want := []state.Definition{{
		Type: "MachineClasses.example.org", DisplayType: "MachineClass", DefaultNamespace: "default", PrintColumns: columns, Sensitive: true,
		Aliases:    []string{"cls", "machineclass", "mc", "mcs"},
		AllAliases: []string{"machineclasses", "machineclasses.example", "cls", "machineclass", "mc", "mcs"},
	}, {
		Type: "Namespaces.meta.cosi.dev", DisplayType: "Namespace", DefaultNamespace: "meta",
		Aliases:    []string{"ns", "namespace"},
		AllAliases: []string{"namespaces", "namespaces.meta", "namespaces.meta.cosi", "ns", "namespace"},
	}, {
		Type: "ResourceDefinitions.meta.cosi.dev", DisplayType: "ResourceDefinition", DefaultNamespace: "meta",
		PrintColumns: []state.PrintColumn{{Name: "Aliases", JSONPath: "{.aliases[:]}"}},
		Aliases:      []string{"api-resources", "resourcedefinition", "rd", "rds"},
		AllAliases:   []string{"resourcedefinitions", "resourcedefinitions.meta", "resourcedefinitions.meta.cosi", "api-resources", "resourcedefinition", "rd", "rds"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
