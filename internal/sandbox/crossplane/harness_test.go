package crossplane

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/tree"
)

type (
	request  = fnv1.RunFunctionRequest
	response = fnv1.RunFunctionResponse
)

const ttl = 100 * time.Second

var composite1 = Key{Kind: "XR", Name: "xr"}

func thing(name string) Key { return Key{Kind: "Thing", Name: name} }

// A rig is a Crossplane with one composite, a scripted function, and an API
// server that stores whatever it is sent.
type rig struct {
	*testing.T
	*Crossplane
	clock time.Time

	// What the function answers: a Thing of each name, with that spec, and a status.
	things map[string]string
	status string
	amend  func(*request, *response)

	requests []*request
	refusals map[Key]error
}

func newRig(t *testing.T, o Options) *rig {
	t.Helper()
	r := &rig{T: t, clock: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC), status: "{}"}
	o.Kind, o.Function, o.Rand = composite1.Kind, r.function, rand.New(rand.NewPCG(1, 1))
	r.Crossplane = New(rigServer{r}, o)
	r.put(r.parse(`{apiVersion: v1, kind: XR, metadata: {name: xr, uid: xr-uid}}`))
	return r
}

func (r *rig) parse(text string) *structpb.Struct {
	r.Helper()
	s := &structpb.Struct{}
	if err := yaml.Unmarshal([]byte(text), s); err != nil {
		r.Fatal(err)
	}
	return s
}

func (r *rig) put(body *structpb.Struct) { r.Observe(r.clock, KeyOf(body), NewObject(body)) }

// patch is someone else's write.
func (r *rig) patch(key Key, patch string) { r.put(tree.Patch(r.Get(key).Body, r.parse(patch))) }

func (r *rig) function(_ context.Context, req *request) (*response, error) {
	r.requests = append(r.requests, req)
	rsp := &response{
		Meta: &fnv1.ResponseMeta{Ttl: durationpb.New(ttl)}, Context: req.GetContext(),
		Desired: &fnv1.State{Composite: &fnv1.Resource{Resource: r.parse("status: " + r.status)}, Resources: map[string]*fnv1.Resource{}},
	}
	for name, spec := range r.things {
		rsp.Desired.Resources[name] = &fnv1.Resource{
			Ready: fnv1.Ready_READY_TRUE, Resource: r.parse(`{apiVersion: v1, kind: Thing, metadata: {name: ` + name + `}, spec: ` + spec + `}`),
		}
	}
	if r.amend != nil {
		r.amend(req, rsp)
	}
	return rsp, nil
}

// next moves the clock to the next pass, and runs it.
func (r *rig) next() *Pass {
	r.requests = nil
	for {
		if due := r.Next(); due.After(r.clock) {
			r.clock = due
		} else if due.IsZero() {
			r.Fatal("no pass is due")
		}
		if p := r.Step(r.Context(), r.clock); p != nil {
			return p
		}
	}
}

// rest runs passes until one writes nothing.
func (r *rig) rest() {
	for range 10 {
		if len(r.next().Writes) == 0 {
			return
		}
	}
	r.Fatal("the passes keep writing")
}

func (r *rig) expect(what string, want, got any) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectAt compares a part of an object with YAML.
func (r *rig) expectAt(want string, key Key, path ...string) {
	r.Helper()
	r.expect(key.String(), r.parse(want).AsMap(), tree.Sub(r.Get(key).Body, path...).AsMap())
}

func (r *rig) conditions() map[string]string {
	all := map[string]string{}
	for _, c := range Conditions(r.Get(composite1)) {
		all[c.Type] = c.Status
	}
	return all
}

func verbs(p *Pass) []Verb {
	var all []Verb
	for _, w := range p.Writes {
		all = append(all, w.Verb)
	}
	return all
}

type rigServer struct{ *rig }

func (s rigServer) Create(body *structpb.Struct) error { return s.Update(body) }

func (s rigServer) UpdateStatus(body *structpb.Struct) error { return s.Update(body) }

func (s rigServer) Update(body *structpb.Struct) error {
	if err := s.refusals[KeyOf(body)]; err != nil {
		return err
	}
	s.put(body)
	return nil
}

func (s rigServer) Delete(key Key) error {
	s.Observe(s.clock, key, nil)
	return nil
}
