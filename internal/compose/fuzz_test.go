package compose_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// badValues are put in place of good ones, as JSON. Null is an absent field.
var badValues = []string{
	`null`, `""`, `"junk"`, `"1e999999999"`, `"-1"`, `"{\"uid\":7}"`, `"\u0000\n$(x)"`,
	`-1`, `0.5`, `1e300`, `true`, `[]`, `[null, 1]`, `{}`, `{"a": {"b": []}}`,
}

var reboot = fixture.Object{"operations": []any{fixture.Object{"id": "kernel", "kind": "HostSoftReboot"}}}

func smallPool(t testing.TB) *fixture.Pool {
	t.Helper()
	return settledPool(t, fixture.Options{Machines: 3, Classes: 4})
}

// passesAfter returns the passes of a small pool from an edit until it is
// quiet again, less those that wrote nothing.
func passesAfter(t testing.TB, spec fixture.Object) []*crossplane.Pass {
	t.Helper()
	var passes []*crossplane.Pass
	pool := smallPool(t)
	pool.OnPass = func(p *crossplane.Pass) {
		if len(p.Writes) > 0 {
			passes = append(passes, p)
		}
	}
	pool.Edit(spec)
	settle(t, pool)
	return passes
}

// A site is a value inside an object: field names and list indices lead to it.
type site struct {
	key  crossplane.Key
	path []any
}

func (s site) String() string { return fmt.Sprint(s.key, " ", s.path) }

// sitesIn lists what can go bad in the objects of a pass. That leaves out the
// identity of an object, which the API server guards.
func sitesIn(p *crossplane.Pass) []site {
	var sites []site
	var walk func(at site, v *structpb.Value)
	walk = func(at site, v *structpb.Value) {
		switch fmt.Sprint(at.path) {
		case "[apiVersion]", "[kind]", "[metadata name]", "[metadata uid]", "[metadata managedFields]", "[status images]":
			return
		case "[]", "[metadata]":
		default:
			sites = append(sites, at)
		}
		fields := v.GetStructValue().GetFields()
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			walk(site{at.key, append(slices.Clip(at.path), name)}, fields[name])
		}
		for i, item := range v.GetListValue().GetValues() {
			walk(site{at.key, append(slices.Clip(at.path), i)}, item)
		}
	}
	walk(site{key: p.Composite.Key}, structpb.NewStructValue(p.Composite.Body))
	for _, key := range slices.SortedFunc(maps.Keys(p.Seen), crossplane.Key.Compare) {
		walk(site{key: key}, structpb.NewStructValue(p.Seen[key].Body))
	}
	return sites
}

// replaced returns v with another value at a path, sharing the rest.
func replaced(v *structpb.Value, path []any, with *structpb.Value) *structpb.Value {
	if len(path) == 0 {
		return with
	}
	if name, ok := path[0].(string); ok {
		s := v.GetStructValue()
		return structpb.NewStructValue(tree.With(s, replaced(s.GetFields()[name], path[1:], with), name))
	}
	items := slices.Clone(v.GetListValue().GetValues())
	if i := path[0].(int); i < len(items) {
		items[i] = replaced(items[i], path[1:], with)
	}
	return tree.List(items...)
}

// spoil returns the request with some JSON at a site, in every copy of the
// object. Text that is not JSON goes in as a string.
func spoil(req *fnv1.RunFunctionRequest, at site, text string) *fnv1.RunFunctionRequest {
	with := &structpb.Value{}
	if protojson.Unmarshal([]byte(text), with) != nil {
		with = structpb.NewStringValue(strings.ToValidUTF8(text, "?"))
	}
	edit := func(r *fnv1.Resource) *fnv1.Resource {
		if crossplane.KeyOf(r.GetResource()) != at.key {
			return r
		}
		return &fnv1.Resource{Resource: replaced(structpb.NewStructValue(r.GetResource()), at.path, with).GetStructValue()}
	}
	out := &fnv1.RunFunctionRequest{
		Meta: req.GetMeta(), Input: req.GetInput(), Context: req.GetContext(),
		Observed:          &fnv1.State{Composite: edit(req.GetObserved().GetComposite()), Resources: map[string]*fnv1.Resource{}},
		RequiredResources: map[string]*fnv1.Resources{},
	}
	for name, r := range req.GetObserved().GetResources() {
		out.Observed.Resources[name] = edit(r)
	}
	for name, list := range req.GetRequiredResources() {
		out.RequiredResources[name] = &fnv1.Resources{}
		for _, r := range list.GetItems() {
			out.RequiredResources[name].Items = append(out.RequiredResources[name].Items, edit(r))
		}
	}
	return out
}

func isFatal(rsp *fnv1.RunFunctionResponse) bool {
	return slices.ContainsFunc(rsp.GetResults(), func(r *fnv1.Result) bool { return r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL })
}

// answer runs the function, and checks what must hold for any request at all.
func answer(t *testing.T, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	t.Helper()
	rsp := compose.Run(req, time.Unix(0, 0))
	if _, err := proto.Marshal(rsp); err != nil {
		t.Fatalf("the response cannot be sent: %v", err)
	}
	if rsp.GetMeta().GetTag() != req.GetMeta().GetTag() {
		t.Fatal("the tag was not echoed")
	}
	return rsp
}

// leaked returns an observed allocation that Crossplane would delete although
// its host may be running.
func leaked(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) string {
	for name, r := range req.GetObserved().GetResources() {
		o := crossplane.NewObject(r.GetResource())
		if _, desired := rsp.GetDesired().GetResources()[name]; desired || o.Kind != unbounded.KindAllocation || isFatal(rsp) {
			continue
		}
		var a unbounded.Allocation
		if _ = structs.Decode(o.Body, &a); !a.Released() && !a.Meta.Flag(v1beta1.AnnotationAbandon) {
			return name
		}
	}
	return ""
}

func desiredLifecycles(rsp *fnv1.RunFunctionResponse) map[string]int {
	lifecycles := map[string]int{}
	for _, r := range rsp.GetDesired().GetResources() {
		if tree.Text(r.GetResource(), "kind") == unbounded.KindAllocation {
			lifecycles[tree.Text(r.GetResource(), "spec", "lifecycle")]++
		}
	}
	return lifecycles
}

// FuzzObjects spoils two values in a request from a pool at work.
func FuzzObjects(f *testing.F) {
	passes := slices.Concat(
		passesAfter(f, fixture.Object{"replicas": 5}),
		passesAfter(f, fixture.Object{"replicas": 2, "template": fixture.Object{"resources": fixture.Object{"cpu": "7"}}}),
		passesAfter(f, reboot),
	)
	sites := make([][]site, len(passes))
	for i, p := range passes {
		sites[i] = sitesIn(p)
		memory := slices.IndexFunc(sites[i], func(s site) bool { return fmt.Sprint(s.path) == "[status memory]" })
		f.Add(uint8(i), uint16(memory), fmt.Sprintf("%q", tree.Text(p.Composite.Body, "status", "memory")), uint16(97*i), badValues[i%len(badValues)])
	}
	f.Fuzz(func(t *testing.T, pass uint8, first uint16, firstText string, second uint16, secondText string) {
		i := int(pass) % len(passes)
		a, b := sites[i][int(first)%len(sites[i])], sites[i][int(second)%len(sites[i])]
		req := spoil(spoil(passes[i].Request, a, firstText), b, secondText)
		rsp := answer(t, req)
		if name := leaked(req, rsp); name != "" {
			t.Errorf("spoiling %s and %s dropped %s", a, b, name)
		}
		if !proto.Equal(rsp, answer(t, req)) {
			t.Errorf("after spoiling %s and %s, equal requests get different responses", a, b)
		}
	})
}

// FuzzRequest takes any bytes that decode.
func FuzzRequest(f *testing.F) {
	pool := fixture.New(fixture.Options{Function: compose.Function{}, Machines: 1, Classes: 1})
	for range 3 {
		if err := pool.Pass(); err != nil {
			f.Fatal(err)
		}
		data, err := proto.Marshal(pool.Last.Request)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		req := &fnv1.RunFunctionRequest{}
		if proto.Unmarshal(data, req) != nil {
			return
		}
		before := proto.CloneOf(req)
		if answer(t, req); !proto.Equal(before, req) {
			t.Error("the function altered its request, parts of which the codec shares")
		}
	})
}

// A pool of three that is asked for a fourth must launch it, and release none,
// whatever is wrong with one class, one Node or one annotation.
func TestOneMalformedObjectNeverStopsThePool(t *testing.T) {
	t.Parallel()
	p := passesAfter(t, fixture.Object{"replicas": 4})[0]
	chosen, tried := map[string]crossplane.Key{}, map[string]int{}
	for _, at := range sitesIn(p) {
		if _, ok := chosen[at.key.Kind]; !ok {
			chosen[at.key.Kind] = at.key
		}
		mustGoOn := at.key.Kind == unbounded.KindClass || at.key.Kind == kube.KindNode ||
			at.key.Kind == unbounded.KindAllocation && slices.Contains(at.path, "annotations")
		if at.key != chosen[at.key.Kind] {
			continue
		}
		for _, text := range badValues {
			req := spoil(p.Request, at, text)
			rsp := answer(t, req)
			if name := leaked(req, rsp); name != "" {
				t.Errorf("%s = %s: dropped %s", at, text, name)
				break
			}
			if !mustGoOn {
				continue
			}
			tried[at.key.Kind]++
			if got := desiredLifecycles(rsp); isFatal(rsp) || got[unbounded.LifecycleActive] < 4 || got[unbounded.LifecycleReleased] > 0 {
				t.Errorf("%s = %s: desired %v, with results %v", at, text, got, rsp.GetResults())
				break
			}
		}
	}
	if len(tried) != 3 {
		t.Errorf("tried %v, want classes, Nodes and allocations", tried)
	}
}

// The pool still grows and shrinks with an annotation that stays malformed.
func TestMalformedAnnotationOverTime(t *testing.T) {
	t.Parallel()
	for _, annotation := range []string{
		v1beta1.AnnotationRecord, v1beta1.AnnotationPlanned, v1beta1.AnnotationLeaving, v1beta1.AnnotationOffering,
		v1beta1.AnnotationPrice, v1beta1.AnnotationDrainRequested, v1beta1.AnnotationReplace, v1beta1.AnnotationDoNotDisrupt,
	} {
		for _, text := range []string{"junk", "Operation/", `{"fitSince":9e18}`, `{"joined":true,"fitSince":9000000000000000000}`, `{"swap":{"seq":-1},"doubt":-1}`} {
			t.Run(annotation+"="+text, func(t *testing.T) {
				pool := smallPool(t)
				pool.Patch(pool.List(unbounded.KindAllocation)[0].Key, fixture.Object{"metadata": fixture.Object{"annotations": fixture.Object{annotation: text}}})
				for _, replicas := range []int{4, 0} {
					pool.Edit(fixture.Object{"replicas": replicas})
					settle(t, pool)
					wantMachines(t, pool, replicas)
					if got := pool.Status(); int(got.ReadyReplicas) != replicas {
						t.Fatalf("%d of %d are ready: %+v", got.ReadyReplicas, replicas, got.Machines)
					}
				}
			})
		}
	}
}

// Memory is damaged once, at each point of an operation and after its end.
func TestDamagedMemoryReleasesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	is := func(text string) func(string) string { return func(string) string { return text } }
	damage := map[string]func(memory string) string{
		"Gone":      is(""),
		"Junk":      is("junk"),
		"Null":      is("null"),
		"NoVersion": is("{}"),
		"Negative":  is(`{"version":1,"next":-1}`),
		"Exhausted": is(`{"version":1,"next":9999999}`),
		"Truncated": func(m string) string { return m[:len(m)/2] },
		"WrongType": func(m string) string { return strings.Replace(m, `"next":`, `"next":[],"was":`, 1) },
		"Newer":     func(m string) string { return strings.Replace(m, `"version":`, `"version":9`, 1) },
	}
	points := len(passesAfter(t, reboot)) + 2
	for name, harm := range damage {
		for point := range points {
			t.Run(fmt.Sprint(name, "/", point), func(t *testing.T) {
				pool, operated := smallPool(t), map[string]bool{}
				pool.OnPass = func(p *crossplane.Pass) {
					if desiredLifecycles(p.Response)[unbounded.LifecycleReleased] > 0 {
						t.Fatal("a machine was released")
					}
					for _, w := range p.Writes {
						if w.Key.Kind != unbounded.KindOperation || w.Old != nil {
							continue
						}
						machine := tree.Text(w.New.Body, "spec", "machineRef")
						if operated[machine] {
							t.Fatalf("the operation ran twice on %s", machine)
						}
						operated[machine] = true
					}
				}
				pool.Edit(reboot)
				if point == points-1 {
					settle(t, pool)
				}
				for range point {
					if err := pool.Pass(); err != nil {
						t.Fatal(err)
					}
				}
				pool.EditStatus(fixture.Object{"memory": harm(pool.Status().Memory)})
				settle(t, pool)
				wantMachines(t, pool, 3)
			})
		}
	}
}

func TestJobInAnotherNamespaceIsNotThePools(t *testing.T) {
	t.Parallel()
	pool := smallPool(t)
	a := pool.List(unbounded.KindAllocation)[0]
	job := structs.Encode(fixture.Object{
		"apiVersion": kube.JobAPIVersion, "kind": kube.KindJob,
		"metadata": fixture.Object{
			"name": a.Name + "-leave", "namespace": "tenant",
			"labels":      fixture.Object{v1beta1.LabelPool: a.Label(v1beta1.LabelPool), v1beta1.LabelMachine: a.Label(v1beta1.LabelMachine)},
			"annotations": fixture.Object{v1beta1.AnnotationTask: "leave"},
		},
	})
	if err := pool.Create(job); err != nil {
		t.Fatal(err)
	}
	pool.OnPass = func(p *crossplane.Pass) {
		if len(p.Writes) > 0 {
			t.Fatalf("the pool wrote %s", p.Writes[0].Key)
		}
	}
	passes(t, pool, 3)
}

func TestNodeReferenceNeverBecomesAFlag(t *testing.T) {
	t.Parallel()
	pool := smallPool(t)
	for _, a := range pool.List(unbounded.KindAllocation) {
		pool.Patch(a.Key, fixture.Object{"status": fixture.Object{"nodeRef": fixture.Object{"name": "--all"}}})
	}
	for _, n := range pool.List(kube.KindNode) {
		if err := pool.Delete(n.Key); err != nil {
			t.Fatal(err)
		}
	}
	pool.Edit(fixture.Object{"replicas": 2})
	if err := pool.Until(func() bool { return len(pool.List(kube.KindJob)) > 0 }); err != nil {
		t.Fatal(err)
	}
	if spec := tree.Sub(pool.List(kube.KindJob)[0].Body, "spec").String(); strings.Contains(spec, `"--all"`) {
		t.Errorf("kubectl gets the reference as a flag: %s", spec)
	}
}
